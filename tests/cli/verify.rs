//! `--verify`: what it says, and that it passes right results. The command's unit tests give it wrong ones.

use kronwave::ndarray::{Array2, ArrayD, Axis, array, stack};

use crate::{Desk, HAS_F64, Said};

#[track_caller]
fn assert_unconfirmed(said: &Said, words: &[&str]) {
    said.mentions(&["warning: the host's check does not confirm"]);
    said.mentions(words);
    assert!(!said.err.contains("verified"), "{}", said.err);
}

#[test]
fn it_says_what_it_measured() {
    let desk = Desk::with(&[("a.csv", "0.5,0.25\n0,0.5\n")]);
    for job in ["inverse a.csv", "solve a.csv a.csv", "stein a.csv a.csv a.csv", "lyapunov a.csv a.csv"] {
        desk.run(&format!("{job} --verify")).mentions(&["verified: relative residual", "right digits"]);
    }
    desk.run("matmul a.csv a.csv --verify").mentions(&["verified: relative error"]);
    desk.run("eval 'solve(A, A) + 1' A=a.csv --verify").mentions(&["verified: relative error", "step by step"]);
    desk.run("eval 'eye(2) + 1' --verify --mod 7").mentions(&["verified: exact, checked step by step"]);
}

#[test]
fn nan_is_not_verified() {
    let desk = Desk::with(&[("v.csv", "1,0\n")]);
    assert_unconfirmed(&desk.gives("eval 'v / v' v=v.csv --verify", "1,nan"), &["NaN in 1 of its entries"]);
    assert_eq!(desk.gives("eval '1 / v' v=v.csv --verify", "1,inf").verified(), 0.0);
}

#[test]
fn force_leaves_the_other_members_to_be_checked() {
    let desk = Desk::with(&[("b.csv", "1,2\n0,3\n")]);
    desk.save("s.npy", &array![[[2u32, 1], [1, 1]], [[1, 2], [2, 4]], [[1, 0], [3, 1]]]);
    for (ring, cause, rest) in [("--dtype f32", "only NaN", "relative"), ("--mod 7", "no inverse", "exact")] {
        let run = |job: &str| desk.run(&format!("{job} {ring} --force --verify -o x.npy"));
        let rest = format!("for the rest: {rest}");
        for job in ["inverse s.npy", "solve s.npy b.csv", "power s.npy -3"] {
            assert_unconfirmed(&run(job), &[cause, "1 of its 3 members", &rest]);
        }
        for formula in ["inv(S) @ B + 1", "kron(B, inv(S))", "inv(inv(S).mT)", "det(inv(S))"] {
            assert_unconfirmed(&run(&format!("eval '{formula}' S=s.npy B=b.csv")), &[cause, &rest]);
        }
    }
}

#[test]
fn right_results_at_any_scale_pass() {
    let desk = Desk::with(&[("turn.csv", "0.15,-0.2\n0.2,0.15\n"), ("tiny.csv", "1e-30,2e-30\n3e-30,1e-30\n")]);
    desk.put("scaled.csv", "2e18,1,1e9\n1,3e-18,1e-9\n-1e9,1e-9,4\n");
    for job in [
        "inverse scaled.csv",
        "power scaled.csv -1",
        "power turn.csv 200",
        "matmul tiny.csv tiny.csv",
        "kron tiny.csv tiny.csv",
        "iterate turn.csv tiny.csv --steps 3 --skip 100",
        "eval 'A @ A + A * A' A=tiny.csv",
        "eval 'sum(A) * 1e-30 * 1e30' A=tiny.csv",
    ] {
        assert!(desk.run(&format!("{job} --dtype f32 --verify -o x.npy")).verified() < 1e-4, "{job}");
    }
    if *HAS_F64 {
        desk.save("huge.npy", &Array2::from_elem((30, 30), 1.5e308));
        desk.save("eye.npy", &Array2::<f64>::eye(30));
        for job in ["matmul huge.npy eye.npy", "matmul eye.npy huge.npy", "power huge.npy 1"] {
            assert!(desk.run(&format!("{job} --verify -o x.npy")).verified() < 1e-12, "{job}");
        }
    }
}

#[test]
fn an_empty_array_may_have_a_huge_axis() {
    const HUGE: usize = 1 << 40;
    let desk = Desk::with(&[("one.csv", "1\n")]);
    for (name, shape) in [
        ("tall", &[HUGE, 0][..]),
        ("wide", &[0, HUGE]),
        ("none", &[0, 0]),
        ("many", &[HUGE, 0, 0]),
        ("few", &[0, 3, 3]),
        ("row", &[0, 3]),
        ("column", &[2, 0]),
    ] {
        desk.save(&format!("{name}.npy"), &ArrayD::<u32>::zeros(shape));
    }
    for job in [
        "matmul tall.npy none.npy",
        "matmul none.npy wide.npy",
        "matmul column.npy row.npy",
        "det none.npy",
        "nullspace row.npy --mod 7",
        "kron tall.npy one.csv",
        "inverse many.npy",
        "inverse few.npy",
        "power many.npy 3",
        "solve none.npy wide.npy",
        "lyapunov many.npy none.npy",
        "kron-sum many.npy one.csv",
        "kron-sum many.npy none.npy --apply none.npy",
        "iterate none.npy wide.npy --steps 2",
        "rank tall.npy --mod 7",
        "rank wide.npy --mod 7",
        "rref tall.npy --mod 7",
        "nullspace tall.npy --mod 7",
        "eval 'sum(A.T * 2 + b) + sum(A @ N)' A=tall.npy N=none.npy b=one.csv",
        "eval 'exp(A) + b' A=many.npy b=one.csv",
    ] {
        desk.run(&format!("{job} --verify -o x.npy")).mentions(&["verified"]);
    }
}

#[test]
fn it_follows_every_function_of_the_table() {
    let desk = Desk::with(&[("a.csv", "2,1\n1,3\n")]);
    for function in kronwave::untyped::Function::all() {
        // Each parameter is named in the usage. Arrays get the matrix, and sizes and exponents a small number.
        let usage = function.to_string().replace(['[', ']'], "").replace(", ...", "");
        let (name, parameters) = usage.trim_end_matches(')').split_once('(').unwrap();
        let argument = |parameter| match (name, parameter) {
            ("logical_and" | "logical_or" | "logical_not" | "where", "x" | "condition") => "A > 1",
            ("logical_and" | "logical_or", "y") => "A < 3",
            ("max" | "min", "y") => "None",
            (_, "rcond" | "tol") => "0.01",
            ("arccos", _) => "A / 4",
            ("reshape", "shape" | "size") => "4",
            (_, "shape") => "(3, 2, 2)",
            (_, "axes" | "index" | "indices") => "(1, 0)",
            (_, "arrays") => "[A, 2 * A]",
            (_, "terms" | "first" | "exponent" | "order" | "skip" | "start" | "step" | "value" | "min") => "2",
            (_, "end" | "steps" | "stop") => "3",
            (_, "axis=None" | "axis=0" | "k=0" | "offset=0") => "-1",
            _ => parameter.split_once('=').map_or("A", |(_, default)| default),
        };
        let formula = format!("{name}({})", parameters.split(", ").map(argument).collect::<Vec<_>>().join(","));
        let formula = formula.replace("power(A,A)", "A ** A");
        let formula = match function.results() {
            _ if name == "complex" => format!("abs({formula})"),
            [] => formula,
            names => format!("{} = {formula}; {}", names.join(","), names.join(" + ")),
        };
        let ring = if function.help().contains("finite field") || name == "pivots" { "--mod 7" } else { "--dtype f32" };
        desk.run(&format!("eval '{formula}' A=a.csv {ring} --verify -o x.npy")).mentions(&["verified: "]);
    }
}

/// A sum of all results of each function that takes any matrix.
const OF_ANY_MATRIX: [&str; 6] = [
    "P, L, U = lu(A); sum(P) + sum(L) + sum(U)",
    "Q, R = qr(A); sum(abs(Q)) + sum(abs(R))",
    "U, S, V = svd(A, False); sum(abs(U)) + sum(S) + sum(abs(V))",
    "matrix_rank(A)",
    "pinv(A)",
    "lstsq(A, A[..., :1])[0]",
];

#[test]
fn factorisations_of_deficient_empty_and_badly_scaled_matrices_pass() {
    let desk = Desk::with(&[]);
    let deficient = Array2::from_shape_fn((5, 3), |(row, col)| (3 * row + col + 1) as f64);
    let graded = array![[2e18, 1.0, 1e9], [1.0, 3e-18, 1e-9], [1e9, 1e-9, 4.0]];
    let members = [0.0, 1.0, 1e-30, 1e30].map(|scale| &deficient * scale);
    desk.save("tall.npy", &stack(Axis(0), &members.each_ref().map(|member| member.view())).unwrap());
    desk.save("graded.npy", &graded);
    desk.save("empty.npy", &Array2::<f64>::zeros((0, 3)));
    for dtype in ["f32", "f64"].into_iter().filter(|&dtype| dtype == "f32" || *HAS_F64) {
        let passes = |formula: &str, file: &str| {
            let said = desk.run(&format!("eval '{formula}' A={file}.npy --dtype {dtype} --verify -o x.npy"));
            assert!(said.verified() < 1e-4, "{formula} of {file} in {dtype}: {}", said.err);
        };
        for file in ["tall", "graded", "empty"] {
            OF_ANY_MATRIX.iter().for_each(|formula| passes(formula, file));
        }
        for formula in ["cholesky(A)", "eigh(A)[1]", "eigvalsh(A)", "solve_triangular(A, A[0])", "expm(-diag(A[1]))"] {
            passes(formula, "graded");
        }
    }
}

#[test]
fn a_result_that_is_only_rounding_is_no_failure() {
    let desk = Desk::with(&[("a.csv", "1,2,3\n4,5,6\n7,8,9\n"), ("b.csv", "1\n-2\n1\n")]);
    for formula in ["cond(A) + 0 * B", "pinv(A, 0) @ B", "lstsq(A, B)[0]"] {
        let said = desk.run(&format!("eval '{formula}' A=a.csv B=b.csv --dtype f32 --verify -o x.npy"));
        assert!(!said.err.contains("check failed"), "{}", said.err);
    }
}

#[test]
fn factors_may_turn_on_a_rounding_of_their_matrix() {
    let desk = Desk::with(&[("v.csv", "0.3,0.7,1.1,1.9,2.3\n")]);
    for formula in ["qr(exp(v + v.T))[0]", "eigh(exp(v + v.T))[1]", "svd(sin(v + v.T))[0]"] {
        assert!(desk.run(&format!("eval '{formula}' v=v.csv --dtype f32 --verify -o x.npy")).verified() < 1e-4);
    }
}

#[test]
fn force_leaves_the_other_members_of_a_factorisation_to_be_checked() {
    let desk = Desk::with(&[]);
    desk.save("s.npy", &array![[[2.0, 1.0], [1.0, 1.0]], [[1.0, 0.0], [0.0, 0.0]], [[4.0, 1.0], [1.0, 3.0]]]);
    let after_inverse = ["lu(X)[1]", "qr(X)[1]", "eigh(X)[1]", "svdvals(X)", "matrix_rank(X)", "cond(X)", "pinv(X)"];
    let others = ["lstsq(X, S)[0]", "expm(X)", "cholesky(S)", "solve_triangular(S, S)", "abs(inv(S * 1j) @ S)"];
    for formula in after_inverse.iter().chain(&others) {
        let said = desk.run(&format!("eval 'X = inv(S); {formula}' S=s.npy --dtype f32 --force --verify -o x.npy"));
        assert_unconfirmed(&said, &["only NaN", "for the rest: relative"]);
    }
}

#[test]
fn parts_and_ranks_are_followed_mod_a_prime() {
    let desk = Desk::with(&[("a.csv", "1,0\n0,1\n")]);
    for (formula, result) in [("matrix_rank(A)", "2"), ("real(A) + imag(A) + conj(3)", "0,1\n1,0")] {
        desk.gives(&format!("eval '{formula}' A=a.csv --mod 2 --verify"), result).mentions(&["verified: exact"]);
    }
}

#[test]
fn an_exponent_past_the_range_of_the_floats_is_no_operand() {
    let desk = Desk::with(&[("swap.csv", "0,1\n1,0\n")]);
    assert_eq!(
        desk.gives("eval 'matrix_power(P, 2**200 + 1)' P=swap.csv --dtype f32 --verify", "0,1\n1,0").verified(),
        0.0
    );
}

#[test]
fn it_follows_only_what_the_result_needs_and_by_the_rules_of_the_device() {
    let desk = Desk::with(&[("a.csv", "2,1\n1,3\n")]);
    for job in [
        "'rank(eye(3))' --mod 2",
        "'B = inv(0 * A); A + 1' A=a.csv",
        "'prod(concat([arange(1, 201), 1 / arange(1, 201)]))'",
        "'1 / -arange(3)'",
    ] {
        desk.run(&format!("eval {job} --verify -o x.npy")).mentions(&["verified: "]);
    }
    desk.refuses(2, "eval 'zeros((10**7, 10**7))[0, :3]' --verify -o y.npy", &["no room"]);
}

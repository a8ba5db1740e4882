//! `eval`, `stein` and `lyapunov`.

use kronwave::ndarray::array;

use crate::Desk;

const NAMES: &str = "A=a.csv B=b.csv v=v.npy S=stack.npy";

fn desk() -> Desk {
    let desk = Desk::with(&[
        ("a.csv", "2,1\n1,1\n"),
        ("b.csv", "1,2\n0,3\n"),
        ("decay.csv", "0.5,1\n0,0.5\n"),
        ("eye.csv", "1,0\n0,1\n"),
        ("edges.csv", "0,-2,inf,nan,1e30\n"),
        ("one.csv", "1\n"),
        ("minus.csv", "-1\n"),
    ]);
    desk.save("v.npy", &array![1u32, 2]);
    desk.save("stack.npy", &array![[[1u32, 2], [3, 4]], [[5, 6], [7, 8]], [[9, 1], [2, 3]]]);
    desk
}

#[test]
fn a_formula_is_one_submission() {
    let desk = desk();
    let said = desk.gives(&format!("eval 'inv(A) @ B.T @ v - 2 * v' {NAMES} --stats"), "-9; 11");
    assert_eq!(said.stats()["submissions"], 1);
    desk.gives("eval '-A ** 2 + 1' A=a.csv --mod 7", "4,0; 0,0");
    desk.gives("eval --dtype f32 '1 / x' x=edges.csv", "inf,-0.5,0,nan,1e-30");
    desk.gives("eval 'eye(2) / 4'", "0.25,0; 0,0.25");
    assert_eq!(desk.ends(0, "eval x*x x=- --mod 10", "3,4\n").out, "9,6\n");
}

#[test]
fn explain_runs_nothing() {
    let desk = desk();
    desk.refuses(3, "eval 'inv(A - A)' A=a.csv", &["singular"]);
    let steps = desk.run("eval 'inv(A - A)' A=a.csv --explain").out;
    assert!(steps.contains("inverse") && steps.contains("dispatch"), "{steps}");
}

#[test]
fn mistakes_are_pointed_at() {
    let desk = desk();
    desk.refuses(2, "eval 'A + C' A=a.csv", &["no array is named C", "A + C\n", "    ^"]);
    desk.refuses(2, "eval A^2 A=a.csv", &["**", "matrix_power"]);
    desk.refuses(2, "eval 'A @ x' A=a.csv x=edges.csv", &["a.csv", "edges.csv", "1×5"]);
    desk.refuses(2, "eval 'rank(A)' A=a.csv", &["--mod with a prime, such as \"2**31-1\"\n"]);
    desk.refuses(2, "eval A + 1 A=a.csv", &["quotes"]);
}

#[test]
fn verify_follows_the_whole_language() {
    let desk = desk();
    for formula in [
        "-A ** 2 ** 3 * B - -v + +3 - 2 * (A - B.T) ** (2**70 + 1)",
        "inv(A) @ matrix_power(B, -2**65) @ solve(A, v) * det(B)",
        "kron_sum(A, B) + kron_sum(B, A, 1e3) @ kron(A, eye(2))",
        "reshape(kron_sum_apply(A, B, 7, A), 4) + sum(iterate(A, v, 5, 2**64)) + sum(iterate(B, A, 2))",
        "trace(S.mT @ B) + sum(rref(B) + nullspace(A * 0))",
        "rank(S * 50)",
        "stein(A, B, A) - lyapunov(2 * B, A)",
    ] {
        desk.run(&format!("eval '{formula}' {NAMES} --verify --mod 101")).mentions(&["verified: exact"]);
    }
    for formula in [
        "sqrt(abs(sin(A) - cos(pi * B / 3))) + tanh(log(A)) * exp(-B) ** 1.5e-1 - .5 ** A",
        "min(A, v) / max(B, 2.) + norm(S) * slogdet(A + B) + A ** -2",
    ] {
        let error = desk.run(&format!("eval '{formula}' {NAMES} --verify --dtype f32")).verified();
        assert!(error < 1e-4, "{formula}: {error}");
    }
    for (formula, count) in [("1 / (-0.0 * x) + x * x", 3), ("x ** 3 + x ** 0.5", 2)] {
        let said = desk.run(&format!("eval '{formula}' x=edges.csv --verify --dtype f32"));
        said.mentions(&[&format!("NaN in {count} of its entries, as on the host"), "for the rest: relative error"]);
    }
    desk.put("turn.csv", "0.5,-1\n1,0\n");
    desk.refuses(
        1,
        "eval '1 + matrix_power(M, 2**56)' M=turn.csv --portable --dtype f32 --verify -o x.npy",
        &["check failed"],
    );
}

#[test]
fn stein_and_lyapunov() {
    let desk = desk();
    let said = desk.gives("lyapunov decay.csv eye.csv --verify", "4.296296,0.888889; 0.888889,1.333333");
    said.mentions(&["relative residual"]);
    assert!(said.verified() < 1e-5);
    assert!(desk.gives("stein decay.csv eye.csv b.csv --verify", "2,16; 0,6").verified() < 1e-5);
    // The series diverges, yet there is a solution.
    desk.gives("stein minus.csv one.csv one.csv", "0.5");
    desk.gives("stein minus.csv one.csv one.csv --mod 7", "4");
    desk.refuses(3, "stein one.csv one.csv one.csv -o x.npy", &["solution"]);
}

//! Each command gives the right numbers.

use kronwave::ndarray::{Array2, array};

use crate::{Desk, HAS_F64};

fn desk() -> Desk {
    Desk::with(&[
        ("a.csv", "2,1\n1,1\n"),
        ("b.csv", "1,2\n0,3\n"),
        ("three.csv", "3\n"),
        ("fibonacci.csv", "0,1\n1,1\n"),
        ("row.csv", "0 1\n"),
        ("column.csv", "0\n1\n"),
        ("wide.csv", "0,2,4,1\n0,1,2,0\n"),
    ])
}

#[test]
fn kronecker_sums() {
    let desk = desk();
    desk.gives("kron-sum a.csv b.csv", "3,4,1,2; 0,7,0,3; 1,2,2,2; 0,3,0,4");
    desk.gives("kron-sum three.csv b.csv --terms 3 --mod 100", "13,78; 0,91");
    desk.gives("kron-sum a.csv b.csv --rows 1..3 --mod 5", "0,2,0,3; 1,2,2,2");
    // Γ times (0, 1, 1, 1).
    desk.gives("kron-sum a.csv b.csv --apply fibonacci.csv", "7,10; 6,7");
    // The powers of 3 mod 5 sum to 0 in fours.
    desk.put("one.csv", "1\n");
    desk.gives("kron-sum three.csv one.csv --terms 2^70+2 --mod 5", "4");
}

#[test]
fn products_and_powers() {
    let desk = desk();
    desk.gives("kron row.csv b.csv", "0,0,1,2; 0,0,0,3");
    desk.gives("matmul a.csv b.csv", "2,7; 1,5");
    desk.gives("power fibonacci.csv 1e1", "34,55; 55,89");
    desk.gives("power a.csv -2^1 --mod 2^32", "2,4294967293; 4294967293,5");
    desk.gives("power three.csv 2^31-2 --mod 2^31-1", "1");
    assert_eq!(desk.ends(0, "matmul a.csv - --mod 7", "1\n1\n").out, "3\n2\n");
}

#[test]
fn a_start_in_text_is_a_vector_as_a_row_or_a_column() {
    let desk = desk();
    desk.gives("iterate fibonacci.csv row.csv --steps 3", "1,1; 1,2; 2,3");
    desk.gives("iterate fibonacci.csv column.csv --steps 2 --skip 9 --mod 100", "55,89; 89,44");
    desk.gives("iterate three.csv three.csv --steps 2", "9; 27");
    desk.save("column.npy", &array![[0.0], [1.0]]);
    desk.run("iterate fibonacci.csv column.npy --steps 2 -o states.npy");
    assert_eq!(desk.load("states.npy"), array![[[1.0], [1.0]], [[1.0], [2.0]]].into_dyn());
}

#[test]
fn elimination() {
    let desk = desk();
    desk.gives("inverse a.csv", "1,-1; -1,2");
    desk.gives("solve a.csv column.csv", "-1; 2").mentions(&["relative residual"]);
    desk.gives("det b.csv", "3");
    desk.gives("det fibonacci.csv --log", "-1; 0");
    desk.gives("det fibonacci.csv --mod 26", "25");
    desk.gives("rank wide.csv --mod 7", "2");
    desk.gives("rref wide.csv --mod 7", "0,1,2,0; 0,0,0,1");
}

#[test]
fn a_null_space_has_as_many_columns_as_its_dimension() {
    let desk = desk();
    let said = desk.gives("nullspace wide.csv --mod 7 --stats", "1,0; 0,5; 0,1; 0,0");
    assert_eq!(said.stats()["submissions"], 1);
    desk.run("nullspace a.csv --mod 7 -o none.npy").mentions(&["no columns"]);
    assert_eq!(desk.load("none.npy").shape(), [2, 0]);
    desk.save("batch.npy", &array![[[1u32, 0], [0, 1]], [[1, 1], [1, 1]]]);
    desk.run("nullspace batch.npy --mod 7 -o bases.npy").mentions(&["different ranks"]);
    assert_eq!(desk.load("bases.npy"), array![[[0.0], [0.0]], [[6.0], [1.0]]].into_dyn());
}

#[test]
fn the_inputs_choose_the_float_type() {
    let desk = desk();
    desk.save("single.npy", &Array2::<f32>::eye(2));
    let wide = if *HAS_F64 { "float64" } else { "float32" };
    for (operands, dtype) in [
        ("single.npy single.npy", "float32"),
        ("single.npy a.csv", wide),
        ("a.csv a.csv --dtype f32", "float32"),
        ("single.npy single.npy --mod 7", "uint32"),
    ] {
        desk.run(&format!("matmul {operands} -o c.npy"));
        assert_eq!(desk.dtype("c.npy"), dtype, "{operands}");
    }
    desk.run("matmul a.csv b.csv --portable -o c.npy").mentions(&["warning:", "no f64"]);
    assert_eq!((desk.dtype("c.npy"), desk.load("c.npy")), ("float32", array![[2.0, 7.0], [1.0, 5.0]].into_dyn()));
    desk.refuses(2, "matmul a.csv b.csv --portable --dtype f64", &["no f64", "--dtype f32"]);
}

#[test]
fn bands_and_short_submissions_change_no_entry() {
    let desk = desk();
    desk.save("m.npy", &Array2::from_shape_fn((24, 24), |(i, j)| (i * i + 7 * j) as u32));
    for (job, limit) in [
        ("kron-sum m.npy m.npy --terms 3", "--max-memory 512KiB"),
        ("iterate fibonacci.csv row.csv --steps 1e5", "--max-memory 512KiB"),
        ("power m.npy 2^40", "--max-work 1e4"),
    ] {
        assert_eq!(desk.run(&format!("{job} --mod 251 --stats -o whole.npy")).stats()["submissions"], 1);
        let stats = desk.run(&format!("{job} --mod 251 --stats -o parts.npy {limit}")).stats();
        assert!(stats["submissions"].as_u64() > Some(1), "{job}");
        assert!(desk.bytes("whole.npy") == desk.bytes("parts.npy"), "{job}");
    }
}

#[test]
fn verify_confirms_every_command() {
    let desk = desk();
    let in_floats = ["kron-sum a.csv b.csv --rows 1..3", "iterate a.csv row.csv --steps 9 --skip 2", "det b.csv --log"];
    for job in in_floats.into_iter().chain(["solve a.csv b.csv"]) {
        let error = desk.run(&format!("{job} --verify --dtype f32")).verified();
        assert!(error < 1e-5, "{job}: {error}");
    }
    for job in [
        "kron-sum a.csv b.csv --terms 2^70",
        "kron-sum a.csv b.csv --apply fibonacci.csv",
        "kron a.csv wide.csv",
        "matmul a.csv wide.csv",
        "power b.csv -5",
        "inverse b.csv",
        "det b.csv",
        "rank wide.csv",
        "rref wide.csv",
        "nullspace wide.csv",
        "nullspace a.csv",
    ] {
        desk.run(&format!("{job} --verify --mod 101")).mentions(&["verified: exact"]);
    }
}

#[test]
fn verify_refuses_a_result_with_no_right_digit() {
    // The eigenvalues are exactly on the unit circle, and this many squarings leave nothing of two f32s' digits.
    let desk = Desk::with(&[("m.csv", "0.5,-1\n1,0\n")]);
    let job = "power m.csv 2^56 --portable --dtype f32 --verify -o x.npy";
    desk.refuses(1, job, &["check failed", "--force"]);
    desk.run(&format!("{job} --force")).mentions(&["warning: the host's check failed"]);
}

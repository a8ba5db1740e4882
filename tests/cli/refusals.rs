//! A failure has the right status, names its cause and remedy, and loses nothing.

use kronwave::ndarray::{Array2, array};

use crate::{Desk, HAS_F64};

fn desk() -> Desk {
    Desk::with(&[
        ("a.csv", "2,1\n1,1\n"),
        ("singular.csv", "1,2\n2,4\n"),
        ("wide.csv", "1,2,3\n4,5,6\n"),
        ("ragged.csv", "1,2\n3\n"),
        ("nan.csv", "1,nan\n2,3\n"),
        ("half.csv", "1.5,0\n0,1\n"),
        ("huge.csv", "1e30,0\n0,1e30\n"),
        ("v.csv", "1\n0\n"),
    ])
}

#[test]
fn wrong_calls() {
    let desk = desk();
    for (line, word) in [
        ("inverse a.csv --mod 1", "2 to \"2**64\""),
        ("inverse a.csv --mod 2^64+1", "2 to \"2**64\""),
        ("inverse a.csv --mod 7 --dtype f32", "--dtype"),
        ("inverse a.csv --max-memory lots", "64MiB"),
        ("power a.csv 1.5", "not an integer"),
        ("iterate a.csv v.csv --steps -1", "negative"),
        ("iterate a.csv v.csv --steps 2^63", "9223372036854775808×2\n"),
        ("kron-sum a.csv a.csv --terms -1", "negative"),
        ("kron-sum a.csv a.csv --rows 3", "0..100"),
        ("kron-sum a.csv a.csv --rows 3..5", "0..4"),
        ("kron-sum a.csv a.csv --shard 4/4", "counts from 0"),
        ("kron-sum a.csv a.csv --shard 0/4 --apply a.csv", "--apply"),
        ("matmul - -", "only once"),
        ("rank a.csv", "--mod"),
        ("rank a.csv --mod 26", "composite"),
    ] {
        desk.refuses(2, line, &[word]);
    }
    desk.refuses(1, "inverse a.csv --adapter abacus -o x.npy", &["abacus", "choose one of"]);
}

#[test]
fn wrong_inputs() {
    let desk = desk();
    desk.refuses(2, "inverse absent.csv -o x.npy", &["absent.csv", "no such file"]);
    desk.refuses(2, "inverse ragged.csv -o x.npy", &["ragged.csv", "line 2"]);
    desk.refuses(2, "inverse half.csv --mod 7 -o x.npy", &["half.csv", "1.5"]);
    desk.refuses(2, "matmul wide.csv a.csv -o x.npy", &["wide.csv", "a.csv", "3 columns"]);
    desk.refuses(2, "kron-sum a.csv wide.csv -o x.npy", &["wide.csv", "square"]);
    desk.refuses(2, "kron-sum a.csv nan.csv -o x.npy", &["nan.csv", "row 1, column 2"]);
}

#[test]
fn wrong_outputs_are_refused_before_computing() {
    let desk = desk();
    desk.refuses(2, "inverse singular.csv -o x.xlsx", &["x.xlsx", ".png"]);
    desk.refuses(2, "inverse singular.csv -o nowhere/x.npy", &["nowhere", "folder"]);
    for output in ["", "-o x.csv", "-o x.png"] {
        desk.refuses(2, &format!("iterate a.csv a.csv --steps 3 {output}"), &["[3, 2, 2]", ".npy"]);
    }
    desk.refuses(2, "iterate a.csv v.csv --steps 2^54 --mod 7 -o x.npy", &["x.npy", "128.00 PiB", "free"]);
    desk.save("m.npy", &Array2::<f32>::eye(100));
    desk.refuses(2, "inverse m.npy --max-memory 16KiB -o x.npy", &["16.0 KiB", "--max-memory"]);
}

#[test]
fn problems_with_no_answer() {
    let desk = desk();
    desk.put("old.csv", "1,2\n");
    desk.refuses(3, "inverse singular.csv -o old.csv", &["singular.csv", "is singular", "--force"]);
    assert_eq!(desk.bytes("old.csv"), b"1,2\n");
    desk.refuses(3, "inverse singular.csv --mod 26", &["singular", "26"]);
    desk.refuses(3, "det huge.csv --dtype f32", &["--log"]);
    let wider = if *HAS_F64 { "--dtype f64" } else { "" };
    desk.refuses(3, "power a.csv 200 --dtype f32 -o x.npy", &["overflow", "--mod", wider]);
}

#[test]
fn force_writes_the_rest_of_a_batch() {
    let desk = desk();
    desk.save("batch.npy", &array![[[4.0f32]], [[0.0]], [[0.5]]]);
    desk.refuses(3, "inverse batch.npy -o x.npy", &["1 of 3", "index 1"]);
    desk.run("inverse batch.npy --force -o x.npy").mentions(&["warning:", "index 1"]);
    let x = desk.load("x.npy");
    assert!(x[[0, 0, 0]] == 0.25 && x[[1, 0, 0]].is_nan() && x[[2, 0, 0]] == 2.0, "{x}");
}

#[test]
fn force_does_not_hide_an_overflow_elsewhere_in_a_batch() {
    let desk = desk();
    desk.save("batch.npy", &array![[[0.0f32]], [[1e-30]], [[0.5]]]);
    desk.save("small.npy", &array![[[[1.0f32]]], [[[2.0]]]]);
    desk.save("large.npy", &array![[[[1.0f32]]], [[[1e30]]]]);
    desk.run("solve batch.npy small.npy --force -o x.npy").mentions(&["index 0"]);
    assert_eq!(desk.load("x.npy")[[1, 2, 0, 0]], 4.0);
    desk.refuses(3, "solve batch.npy large.npy --force -o y.npy", &["solution", "overflows"]);
    desk.refuses(3, "power batch.npy -2 --force -o y.npy", &["power overflows"]);
    desk.save("tiny.npy", &array![[[0.0f32, 0.0], [0.0, 0.0]], [[1e-36, 1e-36], [1e-36, 1.001e-36]]]);
    desk.refuses(3, "inverse tiny.npy --force -o y.npy", &["inverse overflows"]);
}

#[test]
fn a_formula_is_blamed_for_its_own_nan() {
    let desk = desk();
    for formula in ["log(-x) @ x", "inv(1/(x*0))"] {
        let said = desk.ends(3, &format!("eval '{formula}' x=a.csv --dtype f32"), "");
        said.mentions(&["NaN or infinity", "division by zero", "logarithm"]);
        assert!(!said.err.contains("--"), "{}", said.err);
    }
}

//! Warnings about formulas that run as written, but may not give what their author expects.

use kronwave::ndarray::array;

use crate::Desk;

#[test]
fn integers_that_are_rounded_on_the_way_get_a_warning() {
    let desk = Desk::with(&[
        ("a.csv", "10001\n"),
        ("modulus.csv", "2e11\n"),
        ("half.csv", "0.5\n"),
        // Its square is the identity, from terms near 10^8.
        ("involution.csv", "10000 -9999\n10001 -10000\n"),
        ("turn.csv", "0 -1\n1 -1\n"),
        ("shear.csv", "1 1\n0 1\n"),
        ("diagonal.csv", "10001 0\n0 10001\n"),
        ("row.csv", "5000 1\n"),
        ("column.csv", "1\n5000\n"),
    ]);
    for job in [
        "eval '(a + 1) * (a - 1) - a * a' a=a.csv",
        "eval 'h * (a**3 - (a**3 - 1))' a=a.csv h=half.csv",
        "eval '(a + 2**30) - 2**30' a=a.csv",
        "eval 'abs(a) * a - a * (a - 2)' a=a.csv",
        "eval 'trace(m @ m)' m=involution.csv",
        "eval 'm @ m' m=involution.csv",
        "eval 'a**3 * 100 / 1000 + a * a * a' a=a.csv",
        "eval 'det(d) / 2' d=diagonal.csv",
    ] {
        let said = desk.run(&format!("{job} --dtype f32"));
        said.mentions(&["warning", "2^24"]);
        assert_eq!(said.err.contains("--mod"), !job.contains("half") && !job.contains("abs"), "{job}");
    }
    for (job, result) in [
        ("power involution.csv 2", "1,0; 0,1"),
        ("power turn.csv 3000", "1,0; 0,1"),
        ("eval 'abs(matrix_power(t, 3000))' t=turn.csv", "1,0; 0,1"),
        ("eval 'r @ c' r=row.csv c=column.csv", "10000"),
        ("power shear.csv 1000", "1,1000; 0,1"),
        ("eval 'matrix_power(s, 1000) / 2' s=shear.csv", "0.5,500; 0,0.5"),
        ("eval 'a + (2**70 - 2**70) - 1' a=a.csv", "10000"),
        ("eval '(e + e) * h / e' e=modulus.csv h=half.csv", "1"),
        ("eval '(a * h)**2 / a' a=a.csv h=half.csv", "2500.25"),
    ] {
        let said = desk.gives(&format!("{job} --dtype f32"), result);
        assert!(!said.err.contains("2^24"), "{job}: {}", said.err);
    }
}

#[test]
fn a_text_column_that_meets_a_vector_gets_a_warning() {
    let desk = Desk::with(&[("x.csv", "1\n2\n"), ("m.csv", "1 0\n0 1\n"), ("printed.txt", "[1. 2.]\n")]);
    desk.save("v.npy", &array![1.0, 2.0]);
    desk.save("column.npy", &array![[1.0], [2.0]]);
    let inputs = "x=x.csv m=m.csv v=v.npy p=printed.txt c=column.npy";
    for formula in ["sum(x - v)", "sum(v - m @ x)", "sum(solve(m, 1 * x) - m @ p)", "sum(max(x, v)) - 7"] {
        desk.gives(&format!("eval '{formula}' {inputs}"), "0").mentions(&["warning: x.csv", "2×2", "reshape(x, 2)"]);
    }
    for formula in ["sum(c - v)", "sum(reshape(x, 2) - v)", "sum(x - x.T)", "sum(v @ x) - 5", "sum(m * x - m * v)"] {
        let said = desk.gives(&format!("eval '{formula}' {inputs}"), "0");
        assert!(!said.err.contains("broadcasts"), "{formula}: {}", said.err);
    }
}

#[test]
fn a_printed_vector_of_one_entry_starts_a_recurrence() {
    let desk = Desk::with(&[("m.txt", "[[3]]"), ("v.txt", "[2]")]);
    desk.gives("iterate m.txt v.txt --steps 2 --mod 2**4+0x1", "6; 1");
}

#[test]
fn power_in_a_formula_is_refused_as_it_could_mean_two_things() {
    let desk = Desk::with(&[("m.csv", "1 2\n3 4\n")]);
    desk.refuses(2, "eval 'power(A, 2)' A=m.csv", &["a ** 2", "matrix_power(A, 2)"]);
}

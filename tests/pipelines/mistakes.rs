//! What a wrong formula is told.

use fastrand::Rng;
use kronwave::ndarray::ArrayD;
use kronwave::{Error, ErrorKind, F32, Modular, Result, Ring, Value};

use crate::support::gpu;

/// Adds a formula of a 2×3 A, a vector v of 3 and a batch S of 3×3 matrices to a plan.
fn planned<R: Ring>(ring: R, formula: &str) -> Result<Value> {
    let arrays = [vec![2, 3], vec![3], vec![2, 3, 3]].map(ArrayD::<R::Elem>::default);
    let mut plan = gpu().plan(ring);
    let values = arrays.each_ref().map(|array| plan.input(array).unwrap());
    let result = plan.eval(formula, &[("A", values[0]), ("v", values[1]), ("S", values[2])])?;
    plan.explain(&[result]).map(|_| result)
}

#[track_caller]
fn assert_refused<R: Ring>(ring: R, formula: &str, column: usize, words: &str) {
    let error = planned(ring, formula).unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::Input);
    assert!(message.contains(words), "{message}");
    assert!(message.ends_with(&format!("\n  {formula}\n  {}^", " ".repeat(column))), "{message}");
}

#[test]
fn a_caret_marks_the_place() {
    let cases = [
        ("", 0, "ends where a name"),
        ("1/A +", 5, "ends where a name"),
        ("(A + 1", 6, "')'"),
        ("2 A", 2, "expected an operator"),
        ("A^2", 1, "a ** 2"),
        ("inv(S^-1)", 5, "matrix_power(A, 2) for that of a matrix, or inv(A)"),
        ("nope(A)", 0, "no function is named nope"),
        ("A + missing", 4, "the names are A, S, v"),
        ("π + é", 0, "no array is named π"),
        ("sqrt + 1", 0, "sqrt(x)"),
        ("solve(S)", 0, "solve(A, B)"),
        ("v + A @ A", 6, "2×3 and 2×3"),
        ("A.T * v", 4, "3×2 and a vector of 3"),
        ("1 + inv(A)", 4, "square matrix, not 2×3"),
        ("S.T", 1, ".mT"),
        ("matrix_power(S, 1 / 2)", 16, "whole number"),
        ("eye(-1)", 4, "negative"),
        ("v * 1e39", 4, "too large for f32"),
        ("9 ** 9 ** 9", 2, "16384 bits"),
    ];
    for (formula, column, words) in cases {
        assert_refused(F32, formula, column, words);
    }
}

#[test]
fn what_has_no_meaning_mod_m_is_refused_by_name() {
    let cases = [
        ("1 + sqrt(A)", 4, "sqrt needs floats"),
        ("norm(A)", 0, "norm needs floats"),
        ("A / 2", 2, "division"),
        ("A ** v", 2, "needs floats"),
        ("A * 1.5", 4, "1.5 is not an integer"),
        ("lyapunov(eye(65), eye(65))", 0, "4096 unknowns"),
    ];
    for (formula, column, words) in cases {
        assert_refused(Modular::new(7).unwrap(), formula, column, words);
    }
}

#[test]
fn nesting_has_a_limit_and_the_message_stays_short() {
    for (opening, closing) in [("(", ")"), ("-", ""), ("abs(", ")"), ("v ** ", "")] {
        let error = planned(F32, &format!("{}v{}", opening.repeat(20_000), closing.repeat(20_000))).unwrap_err();
        assert!(matches!(&error, Error::Limit(message) if message.contains("100 levels") && message.len() < 300));
    }
}

#[test]
fn a_name_is_given_once() {
    let mut plan = gpu().plan(F32);
    let unit = plan.eye(1).unwrap();
    assert!(matches!(plan.eval("a", &[("a", unit), ("a", unit)]), Err(Error::Input(_))));
}

fn random_formula(rng: &mut Rng, depth: u32) -> String {
    const ATOMS: &str = "A v S S.mT A.T 0 1 3 -2 0.5 1e30 eye(3) eye(0) pi é ) ,";
    const FUNCTIONS: &str = "abs det eye inv iterate kron kron_sum kron_sum_apply lyapunov matrix_power max norm \
                             nullspace rank reshape rref slogdet solve stein sum trace";
    let pick = |rng: &mut Rng, words: &str| rng.choice(words.split(' ').collect::<Vec<_>>()).unwrap().to_owned();
    match rng.u32(0..=depth.min(2)) {
        0 => pick(rng, ATOMS),
        1 => [random_formula(rng, depth - 1), pick(rng, "+ - * / @ **"), random_formula(rng, depth - 1)].concat(),
        _ => {
            let arguments: Vec<String> = (0..rng.usize(1..4)).map(|_| random_formula(rng, depth - 1)).collect();
            format!("{}({})", pick(rng, FUNCTIONS), arguments.join(","))
        }
    }
}

#[test]
fn random_formulas_are_planned_or_refused_as_input() {
    let mut rng = Rng::with_seed(5);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let formula = random_formula(&mut rng, 2);
        for outcome in [planned(F32, &formula), planned(Modular::new(7).unwrap(), &formula)] {
            accepted += usize::from(outcome.is_ok());
            assert!(outcome.err().is_none_or(|error| error.kind() == ErrorKind::Input), "{formula}");
        }
    }
    assert!(accepted > 5000, "{accepted}");
}

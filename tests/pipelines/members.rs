//! A failure while running names its line, round and members, and under force it spoils those members alone.

use kronwave::ndarray::{Array2, ArrayD, Axis};
use kronwave::{Error, F32, Gpu, Modular, Warning};

use crate::support::{assert_close, attempt, both_lowerings, gpu};

fn multiples_of_identity(factors: &[f64], order: usize) -> ArrayD<f64> {
    ArrayD::from_shape_fn(vec![factors.len(), order, order], |at| if at[1] == at[2] { factors[at[0]] } else { 0.0 })
}

fn forcing(gpu: &Gpu) -> Gpu {
    let mut options = gpu.options().clone();
    options.force = true;
    gpu.reconfigured(&options).unwrap()
}

/// Asserts that member 1 alone is NaN and listed, and that the others are these multiples of the identity.
#[track_caller]
fn assert_spares(gpu: &Gpu, script: &str, a: &ArrayD<f64>, others: [f64; 2]) {
    let (got, report) = attempt(&forcing(gpu), F32, script, &[("A", a)]).unwrap();
    assert!(got.index_axis(Axis(0), 1).iter().all(|entry| entry.is_nan()), "{script}: {got}");
    assert_close(&got.select(Axis(0), &[0, 2]), &multiples_of_identity(&others, a.shape()[1]), 1e-5);
    assert!(
        !report.singular.is_empty() && report.singular.iter().all(|singular| singular.matrices == [1]),
        "{report:?}"
    );
}

#[test]
fn a_singular_member_is_named_with_its_line_and_round() {
    let (a, script) = (
        multiples_of_identity(&[9.0, 2.0, 0.5], 2),
        "x = A\nfor t in range(5):\n    x = x + 0 * inv(A - t * eye(2))\nx",
    );
    for gpu in both_lowerings() {
        let Err(Error::Singular(singular)) = attempt(&gpu, F32, script, &[("A", &a)]) else {
            panic!("2 - 2 has no inverse")
        };
        let place = *singular.place.unwrap();
        assert_eq!((singular.matrices, place.line, place.rounds), (vec![1], Some(3), vec![2]));
        assert_spares(&gpu, script, &a, [9.0, 0.5]);
    }
}

#[test]
fn an_overflow_names_its_member_and_force_does_not_excuse_it() {
    let (a, [gpu, _]) = (multiples_of_identity(&[1.0, 1e10, -0.5], 2), both_lowerings());
    for (script, words) in [
        ("x = A\nfor t in range(4):\n    x = x @ x\nx", "line 3, round 1 (from 0)"),
        ("inv(matrix_power(A, 4))", "overflows"),
        ("inv(A ** 4)", "elementwise"),
    ] {
        for gpu in [gpu.clone(), forcing(&gpu)] {
            let message = attempt(&gpu, F32, script, &[("A", &a)]).unwrap_err().to_string();
            assert!(message.contains(words) && message.contains("1 of 3 matrices (index 1, from 0)"), "{message}");
        }
    }
}

#[test]
fn an_equation_with_no_solution_spoils_one_member() {
    // The larger order is past the reach of the direct method.
    for order in [2, 65] {
        let a = multiples_of_identity(&[0.5, 1.0, 0.0], order);
        assert_spares(&gpu(), &format!("lyapunov(A, eye({order})) @ eye({order})"), &a, [4.0 / 3.0, 1.0]);
    }
    let a = multiples_of_identity(&[3.0, 1.0, 0.0], 2);
    assert_spares(&gpu(), "stein(A, eye(2), eye(2))", &a, [-0.5, 1.0]);
    let (got, report) =
        attempt(&forcing(&gpu()), Modular::new(7).unwrap(), "stein(A, eye(2), eye(2))", &[("A", &a)]).unwrap();
    assert_eq!((got[[0, 0, 0]], got[[2, 1, 1]], &report.singular[0].matrices[..]), (3.0, 1.0, &[1][..]));
}

#[test]
fn a_lyapunov_solution_that_is_no_covariance_gets_a_warning() {
    let (a, q) = (multiples_of_identity(&[0.5, 2.0], 2), Array2::eye(2).into_dyn());
    let (got, report) = attempt(&gpu(), F32, "lyapunov(A, Q)", &[("A", &a), ("Q", &q)]).unwrap();
    assert_close(&got, &multiples_of_identity(&[4.0 / 3.0, -1.0 / 3.0], 2), 1e-6);
    assert!(matches!(&report.warnings[..], [Warning::SeriesDiverged { members, .. }] if *members == [1]), "{report:?}");
}

#[test]
fn a_failure_that_is_about_no_matrix_names_its_entries() {
    let a = multiples_of_identity(&[1.0, 3e38, f64::INFINITY], 2);
    for gpu in both_lowerings() {
        for (script, words) in [
            ("sum(A, axis=(1, 2))", "1 of 3 results (index 1, from 0), the sum overflows"),
            ("cumsum(reshape(A, (3, 4)), axis=1)", "1 of 3 results (index 1, from 0), the running sum overflows"),
            (
                "x = ones(3)\nfor t in range(9):\n    x = take(x, arange(3) - 2 * t)\nx",
                "round 2 (from 0), in the take: for 1 of 3 indices (index 0,",
            ),
        ] {
            let message = attempt(&gpu, F32, script, &[("A", &a)]).unwrap_err().to_string();
            assert!(message.contains(words), "{message}");
        }
        let message = attempt(&gpu, Modular::new(6).unwrap(), "1 / arange(1, 6)", &[]).unwrap_err().to_string();
        assert!(message.contains("3 of 5 divisors (index 1, 2, 3, from 0)"), "{message}");
    }
}

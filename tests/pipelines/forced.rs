//! What `Options::force` excuses after a singular matrix, and what it does not.

use kronwave::ndarray::{ArrayD, Axis, array, stack};
use kronwave::{Error, F32, Gpu};

use crate::support::{TestRing, assert_close, attempt, cramped, eval, gpu, in_f64, portable};

fn forced(gpu: &Gpu) -> Gpu {
    let mut options = gpu.options().clone();
    options.force = true;
    gpu.reconfigured(&options).unwrap()
}

/// A batch of a matrix, a zero matrix, and the first again.
fn around_a_singular_member(sound: &ArrayD<f64>) -> ArrayD<f64> {
    stack(Axis(0), &[sound.view(), (sound * 0.0).view(), sound.view()]).unwrap()
}

fn check_members<R: TestRing>(gpu: &Gpu, ring: R) {
    let (sound, b) = (array![[4.0, 1.0], [-2.0, 3.0]].into_dyn(), array![[0.5, 0.25], [0.0, -0.5]].into_dyn());
    let (batch, v) = (around_a_singular_member(&sound), array![1.0, -3.0].into_dyn());
    let formulas = [
        "inv(A) @ B",
        "B @ inv(A).mT @ (inv(A) + B)",
        "solve(A, v)",
        "solve(inv(A), A)",
        "solve(B, inv(A))",
        "inv(2 * inv(A))",
        "matrix_power(A, -3)",
        "matrix_power(A, -1) + inv(A)",
        "det(inv(A))",
        "slogdet(inv(A))",
        "trace(inv(A))",
        "iterate(inv(A), v, 5)",
        "iterate(B, inv(A), 3, 2)",
        "kron_sum(inv(A), B, 4)",
        "kron_sum_apply(B, inv(A), 5, inv(A))",
        "kron(inv(A), B) @ kron(B, B)",
        "stein(inv(A), B, A)",
        "lyapunov(B, inv(A))",
    ];
    for formula in formulas {
        let wanted = eval(gpu, ring, formula, &[("A", &sound), ("B", &b), ("v", &v)]);
        let (got, report) = attempt(&forced(gpu), ring, formula, &[("A", &batch), ("B", &b), ("v", &v)])
            .unwrap_or_else(|error| panic!("{formula}: {error}"));
        let refused: Vec<_> = report.singular.iter().map(|singular| &singular.matrices[..]).collect();
        assert_eq!((&refused[..], &report.warnings[..], report.stats.submissions), (&[&[1][..]][..], &[][..], 2));
        assert!(got.index_axis(Axis(0), 1).iter().all(|entry| entry.is_nan()), "{formula}: {got}");
        for member in [0, 2] {
            assert_close(&got.index_axis(Axis(0), member).to_owned(), &wanted, 1e-5);
        }
    }
}

#[test]
fn a_singular_member_spoils_only_itself_in_every_operation() {
    check_members(&gpu(), F32);
    check_members(&portable(), F32);
    in_f64(|ring| check_members(&gpu(), ring));
}

#[test]
fn solutions_in_the_rows_or_columns_of_one_matrix_stay_apart() {
    let mut a = ArrayD::from_shape_fn(vec![700, 2, 2], |at| f64::from(at[1] == at[2]) * 2.0);
    a.index_axis_mut(Axis(0), 600).fill(0.0);
    let (b, v) = (array![[1.0, 1.0], [0.0, 1.0]].into_dyn(), array![2.0, 6.0].into_dyn());
    let cases = [
        ("solve(A, v) @ B", [1.0, 4.0]),
        ("(B @ solve(A, v).T).T", [4.0, 3.0]),
        ("solve(B, solve(A, v).T).T", [-2.0, 3.0]),
    ];
    for (gpu, (formula, wanted)) in [gpu(), cramped()].iter().flat_map(|gpu| cases.map(|case| (gpu, case))) {
        let (got, _) = attempt(&forced(gpu), F32, formula, &[("A", &a), ("B", &b), ("v", &v)]).unwrap();
        for (member, row) in got.outer_iter().enumerate() {
            let is_right = if member == 600 { row.iter().all(|x| x.is_nan()) } else { row.iter().eq(&wanted) };
            assert!(is_right, "{formula}: {row} at {member}");
        }
    }
}

#[test]
fn a_total_over_a_spoiled_member_is_nan() {
    let batch = around_a_singular_member(&array![[2.0, 1.0], [0.0, 2.0]].into_dyn());
    for formula in ["sum(inv(A).mT)", "norm(inv(A))", "sum(2 * sum(inv(A)))"] {
        let (got, report) = attempt(&forced(&gpu()), F32, formula, &[("A", &batch)]).unwrap();
        assert!(got[[]].is_nan() && report.warnings.is_empty(), "{formula}: {got}");
    }
}

#[test]
fn an_overflow_in_a_sound_member_or_another_operation_is_still_an_error() {
    let a = around_a_singular_member(&array![[1e-30, 0.0], [0.0, 1e-30]].into_dyn());
    let large = ArrayD::from_elem(vec![2, 2], 1e30);
    let formulas = [
        "inv(A) @ B",
        "solve(A, B)",
        "matrix_power(A, -2)",
        "kron(inv(A), B)",
        "iterate(inv(A), B, 2)",
        "det(inv(A) * B)",
        "det(sqrt(-B) + 0 * B) + inv(A)",
        "inv(A) + B @ B",
        "inv(A) + det(B * B)",
        "inv(A) + solve(A, B)",
    ];
    for formula in formulas {
        let outcome = attempt(&forced(&gpu()), F32, formula, &[("A", &a), ("B", &large)]);
        assert!(matches!(outcome, Err(Error::Overflow(_))), "{formula}: {outcome:?}");
    }
}

#[test]
fn what_would_overflow_in_a_spoiled_member_is_not_an_error() {
    let a = around_a_singular_member(&array![[2.0]].into_dyn());
    let b = array![[[1.0]], [[1e30]], [[1.0]]].into_dyn();
    for (formula, wanted) in [("kron_sum(inv(A), B, 5)", 1.9375), ("trace(inv(A) + B * B)", 1.5)] {
        let (got, _) = attempt(&forced(&gpu()), F32, formula, &[("A", &a), ("B", &b)]).unwrap();
        let got: Vec<f64> = got.into_iter().collect();
        assert!(got[0] == wanted && got[1].is_nan() && got[2] == wanted, "{formula}: {got:?}");
    }
}

use std::cell::LazyCell;

use fastrand::Rng;
use kronwave::ndarray::{Array1, ArrayD, Axis, IxDyn};
use kronwave::{Error, F32, Gpu, Report, Warning};

use crate::inverses::{graded, lu_inverse};
use crate::oracle::{eye, part, relative_error, stacked};
use crate::support::{TestRing, attempt, gpu, in_each_float, matrix, run, sweep, tuned, with};

/// In registers where that is possible, and blocked.
fn both_methods() -> [Gpu; 2] {
    [gpu(), tuned(&gpu(), "registers", &[0, 1])]
}

fn forced<R: TestRing>(gpu: &Gpu, ring: R, a: &ArrayD<f64>) -> (ArrayD<f64>, Report) {
    let outcome =
        attempt(&with(gpu, |options| options.force = true), ring, &[a], &|plan, x| plan.inverse(x[0])).unwrap();
    (outcome.arrays[0].mapv(Into::into), outcome.report)
}

/// Small integers, with one row or column the exact sum of multiples of others.
fn exactly_singular(rng: &mut Rng, order: usize) -> ArrayD<f64> {
    let mut a = ArrayD::from_shape_simple_fn(IxDyn(&[order, order]), || f64::from(rng.i32(-99..=99)));
    let (axis, dependent, share) = (Axis(rng.usize(..2)), rng.usize(..order), rng.f64());
    let mut sum = ArrayD::zeros(IxDyn(&[order]));
    for other in (0..order).filter(|&other| other != dependent) {
        sum.scaled_add(if rng.f64() < share { f64::from(rng.i32(-3..=3)) } else { 0.0 }, &a.index_axis(axis, other));
    }
    a.index_axis_mut(axis, dependent).assign(&sum);
    a
}

#[test]
fn exactly_singular_matrices_are_always_refused() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let rng = &mut Rng::with_seed(1);
        for (batch, order) in sweep([(1000, 2), (3000, 3), (2000, 7)], [(300, 30), (30, 100), (3, 300)]) {
            let a = stacked(&(0..batch).map(|_| exactly_singular(rng, order)).collect::<Vec<_>>());
            assert_eq!(forced(gpu, ring, &a).1.singular[0].matrices.len(), batch, "{ring:?}, order {order}");
        }
    }
    in_each_float!(check);
    check(&tuned(&gpu(), "registers", &[0, 1]), F32);
}

/// Whether LU in f32 leaves fewer than two digits in one of a few orders of elimination. One order can be right by luck
/// at any condition number.
fn lu_loses_digits(a: &ArrayD<f64>) -> bool {
    let order = a.shape()[0];
    let turned = |by: usize| ArrayD::from_shape_fn(a.shape(), |at| a[[at[0], (at[1] + by) % order]]);
    let error = |a: ArrayD<f64>| relative_error(&lu_inverse(&a, |x| x as f32), &lu_inverse(&a, |x| x));
    (0..5).any(|by| error(turned(by * order / 5)) > 0.01)
}

#[test]
fn what_lu_inverts_to_two_digits_is_accepted_and_what_has_no_digit_is_not() {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(2));
    for order in sweep([7, 30], [100]) {
        let conditions = Array1::geomspace(1e4, 1e9, 60).unwrap();
        let a = stacked(
            &conditions.iter().map(|&condition| host.rounded(graded(rng, order, condition))).collect::<Vec<_>>(),
        );
        let outcomes = both_methods().map(|gpu| forced(&gpu, F32, &a));
        for (_, report) in &outcomes {
            assert!(matches!(report.warnings[..], [Warning::IllConditioned(error)] if (0.01..0.25).contains(&error)));
        }
        for index in 0..conditions.len() {
            let a = part(&a, index);
            let (exact, lu_fails) = (LazyCell::new(|| lu_inverse(&a, |x| x)), LazyCell::new(|| lu_loses_digits(&a)));
            for (inverse, report) in &outcomes {
                if report.singular[0].matrices.contains(&index) {
                    assert!(*lu_fails, "order {order}: matrix {index} is refused");
                } else {
                    assert!(relative_error(&part(inverse, index), &exact) < 0.6, "order {order}: matrix {index}");
                }
            }
        }
    }
}

#[test]
fn scale_is_not_singularity() {
    let (a, want) = (matrix(&[[2.0, 1.0], [1.0, 1.0]]), matrix(&[[1.0, -1.0], [-1.0, 2.0]]));
    let powers = |exponents: [i32; 2]| Array1::from(exponents.map(|exponent| 2f64.powi(exponent)).to_vec());
    for gpu in both_methods() {
        for (rows, cols) in [([-70, -70], [0, 0]), ([100, -100], [0, 0]), ([0, 0], [100, -100]), ([50, -50], [-60, 60])]
        {
            let (rows, cols) = (powers(rows), powers(cols));
            let scaled = &a * &cols * rows.view().insert_axis(Axis(1));
            let (inverse, report) = forced(&gpu, F32, &scaled);
            assert!(report.singular.is_empty() && report.warnings.is_empty());
            assert_eq!(inverse * rows * cols.insert_axis(Axis(1)), want);
        }
    }
}

#[test]
fn a_batch_names_its_failures_and_hands_over_the_rest() {
    let mut a = stacked(&vec![eye(3) * 2.0; 70]);
    for index in [5, 64] {
        a[[index, 1, 1]] = 0.0;
    }
    for gpu in both_methods() {
        let error = attempt(&gpu, F32, &[&a], &|plan, x| plan.inverse(x[0])).unwrap_err();
        assert!(matches!(&error, Error::Singular(singular) if singular.matrices == [5, 64]));
        assert!(error.to_string().contains("2 of 70 matrices (index 5, 64"), "{error}");
        let (inverse, _) = forced(&gpu, F32, &a);
        assert!(part(&inverse, 64).iter().all(|entry| entry.is_nan()));
        assert_eq!(part(&inverse, 65), eye(3) * 0.5);
    }
}

#[test]
fn growth_in_elimination_is_never_silent() {
    let rng = &mut Rng::with_seed(3);
    for order in [30, 100] {
        // Partial pivoting doubles the last line at every step.
        let entry = |at: IxDyn| {
            if at[0] == order - 1 {
                1.0 + f64::from(rng.u8(..)) / 512.0
            } else {
                f64::from(at[0] == at[1]) - 0.96875 * f64::from(at[0] < at[1])
            }
        };
        let a = ArrayD::from_shape_fn(IxDyn(&[order, order]), entry);
        for a in [a.t().to_owned(), a] {
            let (inverse, report) = forced(&gpu(), F32, &a);
            let error = relative_error(&F32.host().matmul(&a, &inverse), &eye(order));
            assert!(
                error < 0.05 || !report.singular.is_empty() || !report.warnings.is_empty(),
                "order {order}: {error}"
            );
        }
    }
}

#[test]
fn an_inverse_out_of_range_is_an_overflow() {
    let a = matrix(&[[1.0, 1.0], [1.0, 1.0 + 2f64.powi(-10)]]) * 2f64.powi(-120);
    for gpu in both_methods() {
        assert!(matches!(attempt(&gpu, F32, &[&a], &|plan, x| plan.inverse(x[0])), Err(Error::Overflow(_))));
        assert_eq!(
            run(&gpu, F32, &[&(eye(2) * 2f64.powi(-126))], &|plan, x| plan.inverse(x[0])),
            eye(2) * 2f64.powi(126)
        );
    }
}

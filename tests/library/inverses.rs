use faer::linalg::solvers::DenseSolveCore;
use fastrand::Rng;
use kronwave::ndarray::{Array1, ArrayD, IxDyn};
use kronwave::{Cause, Error, F32, F64, Gpu};

use crate::everywhere;
use crate::oracle::{Host, eye, part, relative_error, stacked};
use crate::support::{TestRing, attempt, cramped, gpu, is_thorough, matrix, modular, run, sweep, tuned};

fn check_inverse<R: TestRing>(gpu: &Gpu, ring: R, batch: usize, order: usize) {
    let (host, rng) = (ring.host(), &mut Rng::with_seed(order as u64));
    let a = stacked(&(0..batch).map(|_| host.regular(rng, order)).collect::<Vec<_>>());
    let inverse = run(gpu, ring, &[&a], &|plan, x| plan.inverse(x[0]));
    for index in 0..batch {
        host.assert_close(&host.matmul(&part(&a, index), &part(&inverse, index)), &eye(order), 10.0 + order as f64);
    }
}

#[test]
fn inverses_on_both_sides_of_every_block() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        for (batch, order) in sweep([(1, 0), (1, 1), (70, 2), (37, 7), (2, 33)], [(3, 17), (1, 100)]) {
            check_inverse(gpu, ring, batch, order);
        }
    }
    everywhere!(check);
    for order in sweep([129], [127, 128, 257]) {
        check_inverse(&gpu(), F32, 1, order);
    }
}

#[test]
fn several_rows_in_a_thread() {
    for (held, order) in [(1, 8), (4, 3), (4, 6), (2, 11)] {
        check_inverse(&tuned(&gpu(), "registers", &[128, held]), F32, 19, order);
    }
}

#[test]
fn narrow_panels_are_replayed_and_blocks_nest() {
    let gpu = tuned(&tuned(&tuned(&gpu(), "registers", &[0, 1]), "panel", &[32, 1024, 16]), "slab", &[12, 16, 2]);
    for order in sweep([97], [128]) {
        check_inverse(&gpu, F32, 2, order);
        check_inverse(&gpu, modular(81), 2, order);
    }
}

#[test]
fn a_later_block_that_is_singular_is_refused() {
    let gpu = tuned(&tuned(&gpu(), "registers", &[0, 1]), "slab", &[12, 8, 2]);
    let mut a = F32.host().regular(&mut Rng::with_seed(5), 50);
    a.index_axis_mut(kronwave::ndarray::Axis(0), 40).fill(0.0);
    let outcome = attempt(&gpu, F32, &[&a], &|plan, x| plan.inverse(x[0]));
    assert!(matches!(outcome, Err(Error::Singular(singular)) if singular.cause == Cause::Singular));
    assert_eq!(attempt(&gpu, F32, &[&a], &|plan, x| plan.det(x[0])).unwrap().arrays[0].sum(), 0.0);
}

#[test]
fn past_1024_rows() {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(1));
    let (a, x) = (host.random(rng, &[1100, 1100]), host.random(rng, &[1100, 2]));
    let inverse = run(&gpu(), F32, &[&a], &|plan, x| plan.inverse(x[0]));
    assert!(relative_error(&host.matmul(&inverse, &host.matmul(&a, &x)), &x) < 0.01);
}

#[test]
fn permutations_invert_exactly() {
    let a = matrix(&[[0.0, 2.0, 0.0], [0.0, 0.0, -4.0], [8.0, 0.0, 0.0]]);
    for gpu in [gpu(), tuned(&gpu(), "registers", &[0, 1])] {
        let want = matrix(&[[0.0, 0.0, 0.125], [0.5, 0.0, 0.0], [0.0, -0.25, 0.0]]);
        assert_eq!(run(&gpu, F32, &[&a], &|plan, x| plan.inverse(x[0])), want);
    }
}

/// A matrix whose singular values fall evenly, on a log scale, from 1 to 1/`condition`.
pub fn graded(rng: &mut Rng, order: usize, condition: f64) -> ArrayD<f64> {
    let host = F64.host();
    host.matmul(
        &(host.regular(rng, order) * Array1::geomspace(1.0, 1.0 / condition, order).unwrap()),
        &host.regular(rng, order),
    )
}

/// The inverse by faer's LU with partial pivoting, in the type that `convert` gives.
pub fn lu_inverse<T: faer::traits::RealField + Copy + Into<f64>>(
    a: &ArrayD<f64>,
    convert: fn(f64) -> T,
) -> ArrayD<f64> {
    let order = a.shape()[0];
    let inverse = faer::Mat::from_fn(order, order, |row, col| convert(a[[row, col]])).partial_piv_lu().inverse();
    ArrayD::from_shape_fn(a.shape(), |at| inverse[(at[0], at[1])].into())
}

#[test]
fn the_error_is_within_ten_times_that_of_lu() {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(2));
    for order in sweep([30, 100], [300]) {
        let columns = host.random(rng, &[order]).mapv(|x| 10f64.powf(8.0 * x));
        let matrices = [
            host.random(rng, &[order, order]),
            graded(rng, order, 1e3),
            graded(rng, order, 1e5),
            graded(rng, order, 100.0) * columns,
        ];
        for a in matrices.map(|a| host.rounded(a)) {
            let exact = lu_inverse(&a, |x| x);
            let ours = relative_error(&run(&gpu(), F32, &[&a], &|plan, x| plan.inverse(x[0])), &exact);
            let theirs = relative_error(&lu_inverse(&a, |x| x as f32), &exact);
            println!("order {order}: {ours:.1e} against {theirs:.1e}");
            assert!(ours <= 10.0 * theirs);
        }
    }
}

#[test]
fn solutions_broadcast() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(3));
        let (a, b) = (host.regular(rng, 33), host.random(rng, &[2, 33, 3]));
        let x = run(gpu, ring, &[&a, &b], &|plan, x| plan.solve(x[0], x[1]));
        host.assert_close(&stacked(&[0, 1].map(|index| host.matmul(&a, &part(&x, index)))), &b, 5.0);
    }
    everywhere!(check);
}

#[test]
fn solutions_have_a_small_residual_when_ill_conditioned() {
    fn check<R: TestRing>(ring: R, condition: f64) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(4));
        for order in sweep([150], [30]) {
            let a = host.rounded(graded(rng, order, condition));
            let b = host.rounded(host.matmul(&a, &host.random(rng, &[order, 3])));
            let outcome = attempt(&gpu(), ring, &[&a, &b], &|plan, x| plan.solve(x[0], x[1])).unwrap();
            host.assert_close(&host.matmul(&a, &outcome.arrays[0].mapv(Into::into)), &b, 10.0);
            let Host::Float(epsilon) = host else { unreachable!() };
            assert!(
                (epsilon / 100.0..100.0 * epsilon).contains(&outcome.report.residual.unwrap()),
                "{:?}",
                outcome.report
            );
        }
    }
    check(F32, 1e5);
    if gpu().adapter().f64 {
        check(F64, 1e13);
    }
}

/// Tiny blocks make these large. Rows and columns have scales of their own, and there is a short last block.
#[test]
fn large_systems_go_by_lu() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R, order: usize) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(order as u64));
        let mut scales = |shape: &[usize]| host.random(rng, shape).mapv(|x| 2f64.powi((25.0 * x) as i32));
        let (rows, cols) = (scales(&[order, 1]), scales(&[order]));
        let a = stacked(&[0, 1, 2].map(|_| host.regular(rng, order)));
        let b = host.random(rng, &[order, 2]);
        let x = run(gpu, ring, &[&(&a * &rows), &(&b * &rows)], &|plan, x| plan.solve(x[0], x[1]));
        let y = run(gpu, ring, &[&(&a * &cols), &b], &|plan, x| plan.solve(x[0], x[1]));
        let logs = run(gpu, ring, &[&(&a * &cols)], &|plan, x| plan.log_det(x[0]));
        for index in 0..3 {
            let want = F64.host().matmul(&lu_inverse(&part(&a, index), |x| x), &b);
            host.assert_close(&part(&x, index), &want, 20.0);
            host.assert_close(&(part(&y, index).reversed_axes() * &cols).reversed_axes(), &want, 20.0);
            let sign = faer::Mat::from_fn(order, order, |row, col| a[[index, row, col]]).determinant().signum();
            assert!(logs[[index, 0]] == sign && (logs[[index, 1]] - cols.ln().sum()).abs() < 1e-3, "{logs}");
        }
    }
    sweep([41], [13, 16, 17, 64]).for_each(|order| check(&cramped(), F32, order));
    sweep([], [cramped()]).filter(|gpu| gpu.adapter().f64).for_each(|gpu| check(&gpu, F64, 33));
}

#[test]
fn lu_leaves_a_small_residual_though_its_blocks_are_ill_conditioned() {
    for gpu in [gpu()].iter().filter(|gpu| gpu.adapter().f64) {
        let (host, rng) = (F64.host(), &mut Rng::with_seed(4));
        let a = graded(rng, 150, 1e12);
        let b = host.matmul(&a, &host.random(rng, &[150, 3]));
        let outcome = attempt(gpu, F64, &[&a, &b], &|plan, x| plan.solve(x[0], x[1])).unwrap();
        assert!(relative_error(&host.matmul(&a, &outcome.arrays[0]), &b) < 1e-14);
        assert_eq!(outcome.report.stats.submissions, 1);
    }
}

#[test]
fn lu_leaves_singular_and_swelling_matrices_to_careful_elimination() {
    let (host, rng, order) = (F32.host(), &mut Rng::with_seed(8), 40);
    let b = host.random(rng, &[order, 1]);
    let solve = |a: &ArrayD<f64>| attempt(&cramped(), F32, &[a, &b], &|plan, x| plan.solve(x[0], x[1]));
    for rank in [0, 17, order - 1] {
        let [left, right] = [[order, rank], [rank, order]].map(|shape| (host.random(rng, &shape) * 5.0).round());
        let a = host.matmul(&left, &right);
        assert!(matches!(solve(&a), Err(Error::Singular(refusal)) if refusal.cause == Cause::Singular), "rank {rank}");
        let det = attempt(&cramped(), F32, &[&a], &|plan, x| plan.det(x[0])).unwrap();
        assert_eq!((det.arrays[0][[]], det.report.warnings.len()), (0.0, 1));
    }
    // Partial pivoting doubles the last column of Wilkinson's matrix at every step.
    let entry = |row, col| if row == col || col == order - 1 { 1.0 } else { -0.99 * f64::from(row > col) };
    let a = host.rounded(ArrayD::from_shape_fn(IxDyn(&[order, order]), |at| entry(at[0], at[1])));
    let x = solve(&a).unwrap().arrays[0].mapv(f64::from);
    host.assert_close(&F64.host().matmul(&a, &x), &b, 100.0);
}

#[test]
fn refinement_goes_on_until_it_has_settled() {
    fn check<R: TestRing>(ring: R, condition: f64) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(5));
        let (a, x) = (host.rounded(graded(rng, 150, condition)), host.random(rng, &[150, 3]));
        let b = host.rounded(F64.host().matmul(&a, &x));
        let outcome = attempt(&gpu(), ring, &[&a, &b], &|plan, x| plan.solve(x[0], x[1])).unwrap();
        let error = relative_error(&outcome.arrays[0].mapv(Into::into), &x);
        assert!(error < 0.3 && outcome.report.stats.submissions <= 3, "{error}: {:?}", outcome.report);
    }
    check(F32, 1e7);
    if gpu().adapter().f64 && is_thorough() {
        check(F64, 2e15);
    }
}

#[test]
fn a_subnormal_residual_is_not_called_large() {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(6));
    let [a, b] = [host.regular(rng, 30), host.random(rng, &[30, 3])].map(|array| array * 2f64.powi(-115));
    let report = attempt(&gpu(), F32, &[&a, &b], &|plan, x| plan.solve(x[0], x[1])).unwrap().report;
    assert!(report.warnings.is_empty() && report.residual.unwrap() < 1e-5, "{report:?}");
}

#[test]
fn determinants_do_not_overflow_on_the_way() {
    let det =
        |a: &ArrayD<f64>| attempt(&gpu(), F32, &[a], &|plan, x| plan.det(x[0])).map(|outcome| outcome.arrays[0][[]]);
    let diagonal = |entries: &[f64]| eye(entries.len()) * Array1::from(entries.to_vec());
    assert!((det(&diagonal(&[1e30, 1e30, 1e-30, 1e-30])).unwrap() - 1.0).abs() < 1e-5);
    assert_eq!(det(&matrix(&[[0.0, 2.0, 0.0], [0.0, 0.0, -4.0], [8.0, 0.0, 0.0]])).unwrap(), -64.0);
    assert_eq!(det(&matrix(&[[1.0, 2.0], [2.0, 4.0]])).unwrap(), 0.0);
    assert_eq!(det(&eye(0)).unwrap(), 1.0);
    for entry in [1e30, 1e-30] {
        assert!(matches!(det(&diagonal(&[entry, entry])), Err(Error::DeterminantRange(_))));
    }
    let singular = attempt(&gpu(), F32, &[&ArrayD::zeros(IxDyn(&[2, 2]))], &|plan, x| plan.log_det(x[0])).unwrap();
    assert_eq!(singular.arrays[0].as_slice().unwrap(), [0.0, f32::NEG_INFINITY]);
}

#[test]
fn log_determinants_agree_with_lu() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(5));
        let a = host.random(rng, &[6, 70, 70]) * 1024.0;
        let want = (0..6).map(|index| faer::Mat::from_fn(70, 70, |row, col| a[[index, row, col]]).determinant());
        let want = matrix(&want.map(|det| [det.signum(), det.abs().ln()]).collect::<Vec<_>>());
        host.assert_close(&run(gpu, ring, &[&a], &|plan, x| plan.log_det(x[0])), &want, 20.0);
    }
    check(&gpu(), F32);
    check(&cramped(), F32);
    if gpu().adapter().f64 {
        check(&gpu(), F64);
    }
}

//! Inverses, solutions and determinants are right, warned or refused, and refused only where LU has no digits either.

use fastrand::Rng;
use kronwave::ndarray::{Array2, ArrayD, Axis, Ix2, IxDyn, arr0, concatenate, s};
use kronwave::{Cause, Error, F32, F64, Gpu, Outcome, Result};

use crate::families::{bidiagonal, block_diagonal, growth, sparse_and_singular, square, to_eliminate, vandermonde};
use crate::oracle::{Host, eye, part, stacked};
use crate::support::{
    Operation, TestRing, attempt, cramped, gpu, in_each_float, is_thorough, matrix, sweep, tuned, with,
};
use crate::wide::{max_error, solved_exactly};

/// The determinant and A⁻¹B by LU with partial pivoting, rounded at every step as the type under test is.
fn by_lu(host: Host, a: &ArrayD<f64>, b: &ArrayD<f64>) -> (f64, ArrayD<f64>) {
    let round = |x: f64| host.rounded(arr0(x).into_dyn())[[]];
    let mut table: Array2<f64> = concatenate![Axis(1), a.view(), b.view()].into_dimensionality::<Ix2>().unwrap();
    let (order, mut determinant) = (a.shape()[0], 1.0);
    let subtract = |table: &mut Array2<f64>, row: usize, factor: f64, step: usize| {
        (0..table.ncols())
            .for_each(|col| table[[row, col]] = round(table[[row, col]] - round(factor * table[[step, col]])));
    };
    for step in 0..order {
        let pivot =
            (step..order).rev().max_by(|&x, &y| table[[x, step]].abs().total_cmp(&table[[y, step]].abs())).unwrap();
        (0..table.ncols()).for_each(|col| table.swap([step, col], [pivot, col]));
        determinant *= if pivot == step { table[[step, step]] } else { -table[[step, step]] };
        for row in step + 1..order {
            let factor = round(table[[row, step]] / table[[step, step]]);
            subtract(&mut table, row, factor, step);
            table[[row, step]] = 0.0;
        }
    }
    for step in (0..order).rev() {
        let pivot = table[[step, step]];
        table.row_mut(step).mapv_inplace(|x| round(x / pivot));
        for row in 0..step {
            let factor = table[[row, step]];
            subtract(&mut table, row, factor, step);
        }
    }
    (determinant, table.slice(s![.., order..]).to_owned().into_dyn())
}

fn inverted<R: TestRing>(gpu: &Gpu, ring: R, a: &ArrayD<f64>) -> Result<Outcome<R::Elem>> {
    attempt(gpu, ring, &[a], &|plan, x| plan.inverse(x[0]))
}

fn cause_of<E: std::fmt::Debug>(outcome: Result<Outcome<E>>) -> Cause {
    match outcome {
        Err(Error::Singular(singular)) => singular.cause,
        other => panic!("not refused: {other:?}"),
    }
}

fn assert_promise_kept<R: TestRing>(gpu: &Gpu, ring: R, name: &str, a: &ArrayD<f64>) {
    let (host, order, a) = (ring.host(), a.shape()[0], &ring.host().rounded(a.clone()));
    let b = &host.rounded(a.sum_axis(Axis(1)).insert_axis(Axis(1)));
    let operations: [Operation<R>; 3] =
        [&|plan, x| plan.inverse(x[0]), &|plan, x| plan.solve(x[0], x[1]), &|plan, x| plan.det(x[0])];
    let [inverse, solution, determinant] = operations.map(|operation| attempt(gpu, ring, &[a, b], operation));

    let both = concatenate![Axis(1), eye(order), b.view()];
    let Some(exact) = solved_exactly(a, &both) else {
        assert_eq!([cause_of(inverse), cause_of(solution)], [Cause::Singular; 2], "{name}");
        let determinant = determinant.unwrap();
        return assert!(determinant.arrays[0][[]].into() == 0.0 && !determinant.report.warnings.is_empty(), "{name}");
    };
    let [exact, plain] = [exact, by_lu(host, a, &both)].map(|(determinant, x)| {
        [
            x.slice(s![.., ..order]).to_owned().into_dyn(),
            x.slice(s![.., order..]).to_owned().into_dyn(),
            arr0(determinant).into_dyn(),
        ]
    });
    for (job, outcome) in [inverse, solution, determinant].into_iter().enumerate() {
        let (theirs, context) =
            (max_error(&plain[job], &exact[job]), format!("job {job} of {name}, order {order}, {ring:?}"));
        match outcome {
            Ok(outcome) => {
                let ours = max_error(&outcome.arrays[0].mapv(Into::into), &exact[job]);
                let excused = !outcome.report.warnings.is_empty() && theirs > 0.001;
                assert!(ours < 0.01 || excused, "{context}: {ours:e} against {theirs:e}");
            }
            Err(Error::Singular(singular)) => {
                assert!(theirs > 0.001 && singular.cause != Cause::Singular, "{context}: {theirs:e}")
            }
            Err(error) => {
                let out_of_range = max_error(&host.rounded(exact[job].clone()), &exact[job]) > 1e-7;
                assert!(out_of_range || (job == 2 && exact[2][[]].abs() < 1.2e-38), "{context}: {error}");
            }
        }
    }
}

#[test]
fn structured_matrices_are_right_warned_or_refused() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let rng = &mut Rng::with_seed(1);
        for gpu in sweep([gpu], [gpu, &tuned(gpu, "registers", &[0, 1])]) {
            to_eliminate(rng).iter().for_each(|(name, a)| assert_promise_kept(gpu, ring, name, a));
        }
    }
    in_each_float!(check);
    to_eliminate(&mut Rng::with_seed(2)).iter().for_each(|(name, a)| assert_promise_kept(&cramped(), F32, name, a));
}

#[test]
fn every_sparse_singular_matrix_is_refused() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let rng = &mut Rng::with_seed(3);
        let a = stacked(&(0..6000).map(|_| sparse_and_singular(rng, 6)).collect::<Vec<_>>());
        let Err(Error::Singular(singular)) = inverted(gpu, ring, &a) else { panic!("{ring:?}: not refused") };
        assert_eq!((singular.matrices.len(), singular.cause), (6000, Cause::Singular));
    }
    in_each_float!(check);
    if is_thorough() {
        check(&with(&gpu(), |options| options.max_memory = Some(6 << 20)), F32);
    }
}

#[test]
fn no_memory_budget_makes_a_regular_matrix_singular() {
    let a = F32.host().rounded(crate::inverses::graded(&mut Rng::with_seed(6), 100, 6e5));
    for budget in [200, 300, 400, 600, 800] {
        let outcome = inverted(&with(&gpu(), |options| options.max_memory = Some(budget << 10)), F32, &a).unwrap();
        assert!(
            max_error(&outcome.arrays[0].mapv(f64::from), &crate::inverses::lu_inverse(&a, |x| x)) < 0.1,
            "{budget}"
        );
    }
}

#[test]
fn the_errors_of_equal_blocks_do_not_spoil_a_determinant() {
    let block = F32.host().rounded(matrix(&[[1.9249485, 1.3250932], [1.957094, 1.3472561]]));
    let a = (1..8).fold(block.clone(), |a, _| block_diagonal(&a, &block));
    let outcome = attempt(&gpu(), F32, &[&a], &|plan, x| plan.det(x[0])).unwrap();
    assert!((f64::from(outcome.arrays[0][[]]) / solved_exactly(&a, &eye(16)).unwrap().0 - 1.0).abs() < 1e-3);
}

#[test]
fn what_lu_gets_exactly_is_exact() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let value = |inputs: &[&ArrayD<f64>], operation: Operation<R>| {
            let outcome = attempt(gpu, ring, inputs, operation).unwrap();
            assert!(outcome.report.warnings.is_empty(), "{:?}", outcome.report);
            outcome.arrays[0].mapv(Into::into)
        };
        let triangular = square(10, |row, col| if row < col { 1000.0 } else { f64::from(row == col) });
        assert_eq!(value(&[&triangular], &|plan, x| plan.det(x[0]))[[]], 1.0);
        let a = bidiagonal(10, -1000.0);
        assert_eq!(
            value(&[&a, &a.sum_axis(Axis(1))], &|plan, x| plan.solve(x[0], x[1])),
            ArrayD::<f64>::ones(IxDyn(&[10]))
        );
    }
    in_each_float!(check);
}

#[test]
fn so_it_is_at_large_orders() {
    for order in sweep([70], [520]) {
        let a = bidiagonal(order, -1000.0);
        let outcome = attempt(&gpu(), F32, &[&a, &a.sum_axis(Axis(1))], &|plan, x| plan.solve(x[0], x[1])).unwrap();
        assert!(outcome.arrays[0].iter().all(|&x| x == 1.0) && outcome.report.warnings.is_empty());
    }
}

#[test]
fn a_large_triangular_determinant_is_right_though_the_inverse_overflows() {
    for order in sweep([70], [520]) {
        let a = square(order, |row, col| if row < col { 1000.0 } else { f64::from(row == col) });
        let outcome = attempt(&gpu(), F32, &[&a], &|plan, x| plan.det(x[0])).unwrap();
        assert_eq!(outcome.arrays[0][[]], 1.0);
        assert!(outcome.report.warnings.is_empty(), "{:?}", outcome.report);
    }
}

#[test]
fn the_other_orientation_is_tried_before_a_refusal() {
    // A small binding leaves no room for extended numbers, as a large order does.
    for gpu in [gpu(), with(&gpu(), |options| options.max_binding = Some(64 << 10))] {
        for a in [growth(90), growth(90).reversed_axes()].map(|a| F32.host().rounded(a)) {
            let outcome = inverted(&gpu, F32, &a).unwrap();
            let product = F32.host().matmul(&outcome.arrays[0].mapv(f64::from), &a);
            assert!(max_error(&product, &eye(90)) < 1e-4 && outcome.report.warnings.is_empty());
        }
    }
    if gpu().adapter().f64 {
        let inverse = inverted(&gpu(), F64, &vandermonde(14)).unwrap().arrays.remove(0);
        assert!(max_error(&inverse, &solved_exactly(&vandermonde(14), &eye(14)).unwrap().1) < 1e-12);
    }
}

#[test]
fn a_refusal_names_its_true_cause() {
    let nearly = matrix(&[[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]]);
    let beside_a_large_inverse =
        block_diagonal(&matrix(&[[3.0, 7.0, 10.0], [11.0, 5.0, 16.0], [13.0, 9.0, 22.0]]), &bidiagonal(22, -10.0));
    let in_both_orientations = block_diagonal(&growth(75), &growth(75).reversed_axes());
    let causes = [nearly, beside_a_large_inverse, in_both_orientations].map(|a| cause_of(inverted(&gpu(), F32, &a)));
    assert_eq!(causes, [Cause::IllConditioned, Cause::Singular, Cause::Growth]);
}

#[test]
fn right_hand_sides_broadcast_in_a_careful_run_too() {
    let a = stacked(&[bidiagonal(8, -1000.0), eye(8) * 2.0]);
    let x = ArrayD::from_shape_fn(IxDyn(&[3, 2, 8, 2]), |at| (at[0] + 2 * at[1] + at[2] % 3 + 5 * at[3]) as f64);
    let images = |index: usize| {
        stacked(&[0, 1].map(|member| F32.host().matmul(&part(&a, member), &part(&part(&x, index), member))))
    };
    let outcome =
        attempt(&gpu(), F32, &[&a, &stacked(&[0, 1, 2].map(images))], &|plan, x| plan.solve(x[0], x[1])).unwrap();
    assert_eq!((outcome.arrays[0].mapv(f64::from), outcome.report.stats.submissions), (x, 2));
}

#[test]
fn a_few_suspects_in_a_batch_are_settled_in_their_places() {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(5));
    let mut members: Vec<_> = (0..100).map(|_| host.regular(rng, 8)).collect();
    (members[3], members[40], members[99]) = (bidiagonal(8, -1000.0), sparse_and_singular(rng, 8), growth(8) * 0.0);
    let (a, forced) = (stacked(&members), with(&gpu(), |options| options.force = true));
    let b = host.rounded(a.sum_axis(Axis(2)).insert_axis(Axis(2)));
    let outcome = attempt(&forced, F32, &[&a, &b], &|plan, x| plan.solve(x[0], x[1])).unwrap();
    assert_eq!((&outcome.report.singular[0].matrices[..], outcome.report.singular[0].batch), (&[40, 99][..], 100));
    assert_eq!(outcome.report.stats.submissions, 2);
    for (index, x) in outcome.arrays[0].outer_iter().enumerate() {
        assert!(
            x.iter().all(|x| if [40, 99].contains(&index) { x.is_nan() } else { (x - 1.0).abs() < 1e-5 }),
            "{index}: {x}"
        );
    }
    let outcome = attempt(&gpu(), F32, &[&a], &|plan, x| plan.det(x[0])).unwrap();
    assert!(outcome.report.warnings[0].to_string().contains("2 of 100 matrices (index 40, 99"));
    let sizes = outcome.arrays[0].abs();
    assert!(sizes.iter().enumerate().all(|(index, size)| (size - f32::from(![40, 99].contains(&index))).abs() < 1e-5));
}

#[test]
fn an_overflow_that_a_forced_inverse_causes_spoils_only_its_member() {
    let a = stacked(&[matrix(&[[0.1, 0.2], [0.3, 0.6000001]]), eye(2) * 0.5]);
    let outcome =
        attempt(&with(&gpu(), |options| options.force = true), F32, &[&a], &|plan, x| plan.power(x[0], -6)).unwrap();
    let power = outcome.arrays[0].mapv(f64::from);
    assert!(part(&power, 0).iter().all(|x| x.is_nan()) && part(&power, 1) == eye(2) * 64.0, "{power}");
}

#[test]
fn ordinary_matrices_raise_no_doubt() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(4));
        for (batch, order) in sweep([(100, 2), (100, 7), (1, 150)], [(10, 30)]) {
            let inputs = [&host.random(rng, &[batch, order, order]), &host.random(rng, &[order, 3])];
            let operations: [Operation<R>; 3] =
                [&|plan, x| plan.inverse(x[0]), &|plan, x| plan.solve(x[0], x[1]), &|plan, x| plan.log_det(x[0])];
            for (job, operation) in operations.into_iter().enumerate() {
                let report = attempt(gpu, ring, &inputs, operation).unwrap().report;
                assert!(
                    report.warnings.is_empty() && report.stats.submissions == 1,
                    "{ring:?}, {order}, {job}: {report:?}"
                );
            }
        }
    }
    in_each_float!(check);
}

//! Jumping ahead is never much worse than the plain loop, and what has no digits says so.

use fastrand::Rng;
use kronwave::ndarray::{ArrayD, Axis, IxDyn};
use kronwave::{Error, F32, Gpu, Outcome};

use crate::families::{block_diagonal, companion, square, to_iterate};
use crate::oracle::{Host, eye, part, stacked};
use crate::support::{
    Operation, TestRing, attempt, cramped, gpu, in_each_float, is_thorough, matrix, portable, run, sweep, with,
};
use crate::wide::{Wide, max_error};

/// V, M V, M² V, ... by the plain loop in the type under test, and in wide numbers.
fn sequences(host: Host, m: &ArrayD<f64>, v: &ArrayD<f64>, count: usize) -> (Vec<ArrayD<f64>>, Vec<Wide>) {
    let step = |state: &ArrayD<f64>| {
        let terms = (0..m.shape()[0]).map(|k| &m.select(Axis(1), &[k]) * &state.select(Axis(0), &[k]));
        terms.fold(state * 0.0, |sum, term| host.rounded(sum + host.rounded(term)))
    };
    let wide_m = Wide::of(m);
    (
        std::iter::successors(Some(v.clone()), |state| Some(step(state))).take(count).collect(),
        std::iter::successors(Some(Wide::of(v)), |state| Some(wide_m.times(state))).take(count).collect(),
    )
}

fn epsilon(host: Host) -> f64 {
    if let Host::Float(epsilon) = host { epsilon } else { 0.0 }
}

/// Runs an operation whose plain loop gave `plain`, and holds it to the promise.
#[track_caller]
fn assert_as_good<R: TestRing>(
    gpu: &Gpu,
    ring: R,
    inputs: &[&ArrayD<f64>],
    operation: Operation<R>,
    [plain, exact]: [&ArrayD<f64>; 2],
    name: &str,
) {
    if ring.host().rounded(exact.clone()).iter().any(|x| !x.is_finite()) {
        return assert!(matches!(attempt(gpu, ring, inputs, operation), Err(Error::Overflow(_))), "{name}");
    }
    let outcome = attempt(gpu, ring, inputs, operation).unwrap_or_else(|error| panic!("{name}, {ring:?}: {error}"));
    let (ours, theirs) = (max_error(&outcome.arrays[0].mapv(Into::into), exact), max_error(plain, exact));
    let warned = !outcome.report.warnings.is_empty();
    assert!(ours <= 100.0 * theirs + 1000.0 * epsilon(ring.host()), "{name}, {ring:?}: {ours:e} against {theirs:e}");
    assert!(if warned { theirs > 0.01 } else { ours < 0.01 }, "{name}, {ring:?}: {ours:e}, {:?}", outcome.report);
}

/// States, a skip, a power and both kinds of Kronecker sum.
fn assert_all_as_good<R: TestRing>(gpu: &Gpu, ring: R, m: &ArrayD<f64>, count: usize, name: &str) {
    let (host, order, m) = (ring.host(), m.shape()[0], &ring.host().rounded(m.clone()));
    let v = &ArrayD::from_shape_fn(IxDyn(&[order, 1]), |at| (order - at[0]) as f64);
    let check =
        |inputs: &[&ArrayD<f64>], operation: Operation<R>, plain: &ArrayD<f64>, exact: &ArrayD<f64>, job: &str| {
            assert_as_good(gpu, ring, inputs, operation, [plain, exact], &format!("{job} of {name}, {count} steps"));
        };
    let totals = |plain: &[ArrayD<f64>], wide: &[Wide]| {
        let plain = plain[1..count].iter().fold(plain[0].clone(), |sum, term| host.rounded(sum + term));
        (plain, wide[1..count].iter().fold(wide[0].clone(), |sum, term| sum.plus(term)).rounded())
    };

    let (plain, wide) = sequences(host, m, v, count + 1);
    let exact: Vec<_> = wide.iter().map(Wide::rounded).collect();
    check(
        &[m, v],
        &|plan, x| plan.iterate(x[0], x[1], count, 0),
        &stacked(&plain[1..]),
        &stacked(&exact[1..]),
        "states",
    );
    let (plain_sum, exact_sum) = totals(&plain, &wide);
    check(&[m, &eye(1), v], &|plan, x| plan.kron_sum_apply(x[0], x[1], count, x[2]), &plain_sum, &exact_sum, "image");
    let skip = count / 8;
    let [plain, exact] = [&plain, &exact].map(|states| stacked(&states[skip + 1..skip + 4]));
    check(&[m, v], &|plan, x| plan.iterate(x[0], x[1], 3, skip), &plain, &exact, "skip");

    if order <= 8 {
        let (plain, wide) = sequences(host, m, &eye(order), count);
        check(&[m], &|plan, x| plan.power(x[0], skip), &plain[skip], &wide[skip].rounded(), "power");
        let (plain, exact) = totals(&plain, &wide);
        check(&[m, &eye(1)], &|plan, x| plan.kron_sum(x[0], x[1], count), &plain, &exact, "sum");
    }
}

#[test]
fn structured_matrices_keep_the_digits_of_the_plain_loop() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let rng = &mut Rng::with_seed(1);
        for count in sweep([300], [1500]) {
            to_iterate(rng).iter().for_each(|(name, m)| assert_all_as_good(gpu, ring, m, count, name));
        }
    }
    in_each_float!(check);
}

#[test]
fn so_do_larger_ones_and_those_cut_into_pieces() {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(2));
    for (gpu, order) in sweep([(cramped(), 3), (gpu(), 15)], [(gpu(), 64)]) {
        let m = block_diagonal(&host.regular(rng, order), &companion(&[0.99; 3]));
        assert_all_as_good(&gpu, F32, &m, 400, "a companion beside a rotation");
    }
}

#[test]
fn a_recurrence_counts_exactly() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (m, v) = (companion(&[1.0; 4]), matrix(&[[4.0], [3.0], [2.0], [1.0]]));
        let want = ArrayD::from_shape_fn(IxDyn(&[20_000, 4, 1]), |at| (at[0] + 5 - at[1]) as f64);
        let outcome = attempt(gpu, ring, &[&m, &v], &|plan, x| plan.iterate(x[0], x[1], 20_000, 0)).unwrap();
        assert!(max_error(&outcome.arrays[0].mapv(Into::into), &want) <= 1000.0 * epsilon(ring.host()));
        assert!(outcome.report.warnings.is_empty());
    }
    in_each_float!(check);
}

#[test]
fn seams_are_found_wherever_the_work_is_cut() {
    let (m, v) = (stacked(&vec![companion(&[1.0; 4]); 3]), matrix(&[[4.0], [3.0], [2.0], [1.0]]));
    for (steps, most_work) in [(7001, 1 << 20), (11_003, 3 << 20)] {
        let gpu =
            with(&portable(), |options| (options.max_work, options.max_binding) = (Some(most_work), Some(20 << 10)));
        let states =
            attempt(&gpu, F32, &[&m, &v], &|plan, x| plan.iterate(x[0], x[1], steps, 0)).unwrap().arrays.remove(0);
        assert!(states.indexed_iter().all(|(at, &x)| x == (at[1] + 5 - at[2]) as f32), "{steps}");
    }
}

#[test]
fn a_large_member_does_not_hide_a_wrong_one() {
    let host = F32.host();
    let (m, v) = (host.rounded(companion(&[0.997; 3])), matrix(&[[1.0], [0.0], [0.0]]));
    let inputs = [&stacked(&[eye(3), m.clone()]), &stacked(&[&v * 1e30, v.clone()])];
    let got =
        attempt(&gpu(), F32, &inputs, &|plan, x| plan.iterate(x[0], x[1], 3000, 0)).unwrap().arrays[0].mapv(f64::from);
    let want: Vec<_> = sequences(host, &m, &v, 3001).1[1..].iter().map(Wide::rounded).collect();
    assert!(max_error(&part(&got, 1), &stacked(&want)) < 1e-4);
}

#[test]
fn a_band_is_judged_by_its_own_rows() {
    let (host, one) = (F32.host(), eye(2));
    let hump = host.rounded(companion(&[0.9375; 4]));
    let beside_a_large_block = block_diagonal(&hump, &matrix(&[[1.25]]));
    for a in [hump.clone(), hump.reversed_axes(), beside_a_large_block] {
        for inputs in [[&a, &one], [&one, &a]] {
            let whole = host.kron_sum(inputs[0], inputs[1], 300);
            for rows in [0..1, 1..4, 2..3, 3..4] {
                let band = attempt(&gpu(), F32, &inputs, &|plan, x| plan.kron_sum_rows(x[0], x[1], 300, rows.clone()))
                    .unwrap();
                let want = whole.slice_axis(Axis(0), rows.clone().into()).to_owned();
                assert!(max_error(&band.arrays[0].mapv(f64::from), &want) < 1e-4, "{rows:?} of {inputs:?}");
            }
        }
    }
}

#[test]
fn large_powers_go_from_perturbed_pairs_to_wider_numbers() {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(3));
    let hump = host.rounded(companion(&[0.99; 3]));
    let (order, wide) = (if is_thorough() { 260 } else { 70 }, Wide::of(&hump).power(300).rounded());
    let shift = square(order - 3, |row, col| f64::from((row + 1) % (order - 3) == col));
    let outcome = attempt(&gpu(), F32, &[&block_diagonal(&hump, &shift)], &|plan, x| plan.power(x[0], 300)).unwrap();
    assert!(max_error(&outcome.arrays[0].mapv(f64::from), &block_diagonal(&wide, &host.power(&shift, 300))) < 1e-6);

    let rotation = host.regular(rng, 70);
    host.assert_close(
        &run(&gpu(), F32, &[&rotation], &|plan, x| plan.power(x[0], 100)),
        &host.power(&rotation, 100),
        500.0,
    );
}

#[test]
fn a_huge_exponent_is_judged_by_its_error_and_not_by_its_size() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let powered = |a: &ArrayD<f64>, exponent: u128| attempt(gpu, ring, &[a], &|plan, x| plan.power(x[0], exponent));
        let silently = |outcome: Outcome<R::Elem>| {
            assert!(outcome.report.warnings.is_empty(), "{:?}", outcome.report);
            outcome.arrays[0].mapv(Into::into)
        };
        let (shear, swap) = (matrix(&[[1.0, 1.0], [0.0, 1.0]]), matrix(&[[0.0, 1.0], [1.0, 0.0]]));
        assert_eq!(silently(powered(&shear, 1 << 100).unwrap()), matrix(&[[1.0, 2f64.powi(100)], [0.0, 1.0]]));
        assert_eq!(silently(powered(&swap, (1 << 100) + 1).unwrap()), swap);
        assert_eq!(silently(powered(&matrix(&[[0.3, 0.2], [-0.1, 0.6]]), 1 << 100).unwrap()), eye(2) * 0.0);

        // The eigenvalues are exactly on the unit circle, and the powers are not exact.
        let rotation = matrix(&[[0.5, -1.0], [1.0, 0.0]]);
        assert!(
            max_error(&silently(powered(&rotation, 1 << 30).unwrap()), &Wide::of(&rotation).power(1 << 30).rounded())
                < 1e-3
        );
        for exponent in [1 << 112, 1 << 120, u128::MAX] {
            match powered(&rotation, exponent) {
                Ok(outcome) => assert!(!outcome.report.warnings.is_empty(), "{ring:?}: {:?}", outcome.arrays),
                Err(error) => assert!(error.to_string().contains("rounding error"), "{error}"),
            }
        }
    }
    in_each_float!(check);
}

#[test]
fn scales_that_cancel_neither_underflow_nor_overflow() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let host = ring.host();
        let (start, steps) = if epsilon(host) > 1e-10 { (1e30, 280) } else { (1e300, 2101) };
        for order in [1, 20] {
            let (m, v) = (host.rounded(eye(order) * 0.6), host.rounded(ArrayD::from_elem(IxDyn(&[order]), start)));
            let want = (0..steps).fold(v[0], |state, _| state * m[[0, 0]]);
            for (kept, skip) in [(1, steps - 1), (steps, 0)] {
                let outcome = attempt(gpu, ring, &[&m, &v], &|plan, x| plan.iterate(x[0], x[1], kept, skip)).unwrap();
                let got: f64 = outcome.arrays[0][[kept - 1, 0]].into();
                assert!((got / want - 1.0).abs() < 1000.0 * epsilon(host), "{ring:?}: {got:e}, not {want:e}");
            }
        }
        let (a, b) = (host.rounded(matrix(&[[0.99, 1e12], [0.0, 0.99]])), host.rounded(matrix(&[[0.99]])));
        let sum = attempt(gpu, ring, &[&a, &b], &|plan, x| plan.kron_sum(x[0], x[1], 128)).unwrap();
        assert!(max_error(&sum.arrays[0].mapv(Into::into), &host.kron_sum(&a, &b, 128)) < 1000.0 * epsilon(host));
    }
    in_each_float!(check);
}

#[test]
fn a_series_whose_squares_are_swamped_is_summed_term_by_term() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let a = ring.host().rounded(companion(if epsilon(ring.host()) > 1e-10 { &[0.875; 5] } else { &[0.96875; 8] }));
        let (wide, order) = (Wide::of(&a), a.shape()[0]);
        let (mut gramian, mut sum, mut power) = (Wide::of(&eye(order)), Wide::of(&eye(order)), wide);
        for _ in 0..14 {
            gramian = gramian.plus(&power.times(&gramian).times(&power.transposed()));
            (sum, power) = (sum.plus(&power.times(&sum)), power.times(&power));
        }
        let operations: [Operation<R>; 2] =
            [&|plan, x| plan.lyapunov(x[0], x[1]), &|plan, x| plan.kron_sum(x[0], x[2], 1u128 << 70)];
        for (operation, want) in operations.into_iter().zip([gramian, sum]) {
            let outcome = attempt(gpu, ring, &[&a, &eye(order), &eye(1)], operation).unwrap();
            let error = max_error(&outcome.arrays[0].mapv(Into::into), &want.rounded());
            assert!(error < 1e-3 && outcome.report.warnings.is_empty(), "{ring:?}: {error:e}, {:?}", outcome.report);
        }
    }
    in_each_float!(check);
}

#[test]
fn ordinary_matrices_raise_no_doubt() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(4));
        for order in sweep([2, 20], [7, 40]) {
            let weights = host.random(rng, &[order, order]).abs();
            let decaying = host.random(rng, &[order, order]) / (order as f64).sqrt();
            for m in
                [host.regular(rng, order), &weights / &weights.sum_axis(Axis(0)), decaying].map(|m| host.rounded(m))
            {
                let inputs = [&m, &host.random(rng, &[order, 2]), &host.regular(rng, 2)];
                let operations: [Operation<R>; 6] = [
                    &|plan, x| plan.iterate(x[0], x[1], 3000, 0),
                    &|plan, x| plan.iterate(x[0], x[1], 50, 100_000),
                    &|plan, x| plan.power(x[0], 100_000),
                    &|plan, x| plan.kron_sum(x[0], x[2], 100),
                    &|plan, x| plan.kron_sum(x[0], x[2], 1100),
                    &|plan, x| plan.kron_sum_apply(x[0], x[2], 100_000, x[1]),
                ];
                for (index, operation) in operations.into_iter().enumerate() {
                    let report = attempt(gpu, ring, &inputs, operation).unwrap().report;
                    assert!(
                        report.warnings.is_empty() && report.stats.submissions == 1,
                        "{ring:?}, {order}, {index}: {report:?}"
                    );
                }
            }
        }
    }
    in_each_float!(check);
}

#[test]
fn a_fallback_that_does_not_fit_leaves_a_warning() {
    let m = block_diagonal(&F32.host().rounded(companion(&[0.99; 3])), &eye(97));
    let small = with(&gpu(), |options| options.max_memory = Some(330_000));
    let report = attempt(&small, F32, &[&m], &|plan, x| plan.power(x[0], 256)).unwrap().report;
    assert!(matches!(&report.warnings[..], [warning] if warning.to_string().contains("lost digits")), "{report:?}");
}

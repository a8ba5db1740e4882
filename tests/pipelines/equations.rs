//! Stein and Lyapunov equations, against known solutions and the plain iteration.

use fastrand::Rng;
use kronwave::ndarray::{Array2, ArrayD, Axis, array, stack};
use kronwave::{Error, F32, Gpu, Modular};

use crate::support::{TestRing, assert_close, attempt, cramped, eval, gpu, has_run, in_f64, matrix, uniform, with};

/// A random matrix whose spectral radius is about 0.6.
fn stable(rng: &mut Rng, order: usize) -> ArrayD<f64> {
    uniform(rng, &[order, order]).mapv(|entry| f64::from((entry / (order as f64).sqrt()) as f32))
}

/// The fixed point of X ← A X B + C.
fn iterated(a: &ArrayD<f64>, b: &ArrayD<f64>, c: &ArrayD<f64>) -> ArrayD<f64> {
    let (a, b, c) = (matrix(a), matrix(b), matrix(c));
    (0..200).fold(c.clone(), |x, _| a.dot(&x).dot(&b) + &c).into_dyn()
}

fn check_series<R: TestRing>(gpu: &Gpu, ring: R, sizes: &[(usize, usize)], tolerance: f64) {
    let mut rng = Rng::with_seed(6);
    for &(n, m) in sizes {
        let (a, b) = (stable(&mut rng, n) * 0.75, stable(&mut rng, m));
        let (c, q) = (uniform(&mut rng, &[n, m]), uniform(&mut rng, &[n, n]));
        let inputs = [("A", &a), ("B", &b), ("C", &c), ("Q", &q)];
        let (x, report) = attempt(gpu, ring, "stein(A, B, C)", &inputs).unwrap();
        assert_close(&x, &iterated(&a, &b, &c), tolerance);
        assert_eq!(report.stats.submissions, 1);
        assert!(x.is_empty() || report.residual.unwrap() < tolerance);
        assert_close(&eval(gpu, ring, "lyapunov(A, Q)", &inputs), &iterated(&a, &a.t().to_owned(), &q), tolerance);
    }
}

#[test]
fn a_convergent_series_takes_one_submission() {
    check_series(&gpu(), F32, &[(0, 2), (1, 1), (3, 5), (65, 31)], 2e-6);
    check_series(&cramped(), F32, &[(35, 7)], 2e-6);
    in_f64(|ring| check_series(&gpu(), ring, &[(33, 2)], 1e-14));
}

#[test]
fn batches_broadcast_and_converge_at_their_own_rates() {
    let a = ArrayD::from_shape_fn(vec![300, 1, 1], |index| index[0] as f64 / 256.0 - 0.25);
    let (b, c) = (array![[1.0]].into_dyn(), array![[[[1.0]]], [[[-3.0]]]].into_dyn());
    assert_close(&eval(&gpu(), F32, "stein(A, B, C)", &[("A", &a), ("B", &b), ("C", &c)]), &(&c / (1.0 - &a)), 1e-6);
}

#[test]
fn a_large_batch_of_small_equations_is_a_resident_loop_that_hands_over_its_failures() {
    let (rng, gpu) = (&mut Rng::with_seed(8), with(|options| options.profile = true));
    let members: Vec<_> =
        (0..300).map(|_| [stable(rng, 3) * 0.5, stable(rng, 2) * 0.5, uniform(rng, &[3, 2])]).collect();
    let batch =
        |matrices: Vec<ArrayD<f64>>| stack(Axis(0), &Vec::from_iter(matrices.iter().map(|x| x.view()))).unwrap();
    let [mut a, b, c] = [0, 1, 2].map(|part| batch(members.iter().map(|member| member[part].clone()).collect()));
    let (x, report) = attempt(&gpu, F32, "stein(A * 2**60, B / 2**60, C)", &[("A", &a), ("B", &b), ("C", &c)]).unwrap();
    assert!(has_run(&report, "resident") && report.stats.submissions == 1, "{report:?}");
    assert_close(&x, &batch(members.iter().map(|[a, b, c]| iterated(a, b, c)).collect()), 2e-6);

    // One series overflows, and the other neither grows nor decays.
    for (eigenvalue, wanted) in [(2.0, Some(-1.0 / 3.0)), (1.0, None)] {
        a.index_axis_mut(Axis(0), 170).assign(&(Array2::eye(3) * eigenvalue));
        match attempt(&gpu, F32, "lyapunov(A, eye(3))", &[("A", &a)]) {
            Ok((x, _)) => assert!((x[[170, 1, 1]] - wanted.unwrap()).abs() < 1e-6),
            Err(error) => assert!(wanted.is_none() && error.to_string().contains("170"), "{error}"),
        }
    }
}

#[test]
fn only_the_product_of_the_spectral_radii_matters() {
    let mut rng = Rng::with_seed(7);
    let (a, b, c) = (stable(&mut rng, 3), stable(&mut rng, 5), uniform(&mut rng, &[3, 5]));
    let x = eval(&gpu(), F32, "stein(A * 2**60, B / 2**60, C)", &[("A", &a), ("B", &b), ("C", &c)]);
    assert_close(&x, &iterated(&a, &b, &c), 2e-6);
}

#[test]
fn slow_decay_and_transient_growth_are_summed_to_the_end() {
    in_f64(|ring| {
        let (slow, unit) = (1.0 - 2f64.powi(-30), Array2::eye(2).into_dyn());
        let (x, report) = attempt(&gpu(), ring, "lyapunov(A, Q)", &[("A", &(&unit * slow)), ("Q", &unit)]).unwrap();
        assert!(report.warnings.is_empty() && report.stats.submissions == 2);
        assert_close(&x, &(&unit / ((1.0 - slow) * (1.0 + slow))), 1e-6);
        let a = array![[0.5, 1e6], [0.0, 0.5]].into_dyn();
        let x = eval(&gpu(), ring, "lyapunov(A, Q)", &[("A", &a), ("Q", &unit)]);
        assert_close(&(x / iterated(&a, &a.t().to_owned(), &unit)), &ArrayD::ones(vec![2, 2]), 1e-14);
    });
}

#[test]
fn a_divergent_series_falls_back_to_the_direct_method() {
    let mut rng = Rng::with_seed(8);
    let mut integers = |rows, cols| matrix(&(uniform(&mut rng, &[rows, cols]) * 4.0).round());
    let (a, b, x) = (integers(4, 4), integers(3, 3), integers(4, 3));
    let [c, a, b, x] = [&x - a.dot(&x).dot(&b), a, b, x].map(Array2::into_dyn);
    let inputs = [("A", &a), ("B", &b), ("C", &c)];
    let (got, report) = attempt(&gpu(), F32, "stein(A, B, C)", &inputs).unwrap();
    assert_close(&got, &x, 1e-4);
    assert!(report.stats.submissions >= 2 && report.residual.unwrap() < 1e-6);
    let exact = eval(&gpu(), Modular::new(65521).unwrap(), "stein(A, B, C)", &inputs);
    assert_eq!(exact, x.mapv(|entry| entry.rem_euclid(65521.0)));
}

#[test]
fn zero_increments_are_not_convergence() {
    let one = array![[1.0f32]];
    assert_eq!(gpu().stein(&array![[[0.5]], [[-1.0]]], &one, &one).unwrap(), array![[[2.0]], [[0.5]]].into_dyn());
}

#[track_caller]
fn assert_no_solution<T: std::fmt::Debug>(outcome: kronwave::Result<T>, words: &str) {
    assert!(matches!(&outcome, Err(Error::NoSolution(message)) if message.contains(words)), "{outcome:?}");
}

#[test]
fn an_equation_without_a_unique_solution_is_refused_even_by_force() {
    let (gpu, ones) = (with(|options| options.force = true), Array2::ones((2, 2)));
    let (reciprocal, rotation) = (array![[2.0f32, 0.0], [0.0, 0.5]], array![[0.6f32, -0.8], [0.8, 0.6]]);
    assert_no_solution(gpu.lyapunov(&rotation, &ones), "so ill-conditioned that it has no unique solution");
    assert_no_solution(
        gpu.lyapunov(&reciprocal, &ones),
        "an eigenvalue of the left factor times one of the right is 1",
    );
    assert_no_solution(
        crate::support::gpu().lyapunov(&stack![Axis(0), rotation * 0.5, reciprocal], &ones),
        "at index 1",
    );
    // All that is left of 1 - ab is the rounding of b.
    let [a, b, c] = [41.0f32, 1.0 / 41.0, 1.0].map(|entry| array![[entry]]);
    assert_no_solution(gpu.stein(&a, &b, &c), "no unique solution");
    assert_no_solution(
        attempt(&gpu, Modular::new(26).unwrap(), "stein(3 * eye(1), eye(1), eye(1))", &[]),
        "factor of 2",
    );
}

#[test]
fn no_partial_sum_is_returned_past_the_direct_methods_size() {
    let unit = Array2::<f32>::eye(65);
    assert_no_solution(gpu().stein(&-&unit, &unit, &unit), "4096 unknowns");
    assert_no_solution(gpu().lyapunov(&stack![Axis(0), &unit * 0.5, &unit * 2.0], &unit), "at index 1");
}

#[test]
fn a_solution_out_of_range_is_an_overflow() {
    for order in [1, 65] {
        let unit = Array2::<f32>::eye(order);
        assert!(matches!(gpu().lyapunov(&(&unit * 0.9), &(&unit * 1e38)), Err(Error::Overflow(_))));
    }
}

#[test]
fn a_prepared_equation_serves_both_kinds_of_input_in_turn() {
    let one = array![[1.0]];
    let mut plan = gpu().plan(F32);
    let (a, one) = (plan.input(&one).unwrap(), plan.input(&one).unwrap());
    let x = plan.stein(a, one, one).unwrap();
    let mut prepared = plan.prepare(&[x]).unwrap();
    for (factor, wanted, submissions) in [(0.5, 2.0, 1), (3.0, -0.5, 2), (0.0, 1.0, 1)] {
        prepared.set_input(a, &array![[factor]]).unwrap();
        let outcome = prepared.run().unwrap();
        assert_eq!((outcome.arrays[0][[0, 0]], outcome.report.stats.submissions), (wanted, submissions));
    }
}

#[test]
fn near_the_edge_of_stability_a_result_is_right_or_doubted() {
    let one = array![[1.0]];
    let mut plan = gpu().plan(F32);
    let (a, one) = (plan.input(&one).unwrap(), plan.input(&one).unwrap());
    let x = plan.lyapunov(a, one).unwrap();
    let mut prepared = plan.prepare(&[x]).unwrap();
    for floats_below_one in (1..20).chain((20..400).step_by(7)) {
        let factor = f32::from_bits(1f32.to_bits() - floats_below_one);
        prepared.set_input(a, &array![[factor]]).unwrap();
        match prepared.run() {
            Ok(outcome) => {
                let error = f64::from(outcome.arrays[0][[0, 0]]) * (1.0 - f64::from(factor).powi(2)) - 1.0;
                assert!(error.abs() < 0.03 || !outcome.report.warnings.is_empty(), "{factor}: {error}");
            }
            Err(error) => assert!(matches!(error, Error::NoSolution(_)) && floats_below_one < 5, "{factor}: {error}"),
        }
    }
}

use fastrand::Rng;
use kronwave::ndarray::{ArrayD, Axis, IxDyn};
use kronwave::{Error, F32, Gpu};

use crate::everywhere;
use crate::oracle::{Host, part, relative_error, stacked};
use crate::support::{TestRing, attempt, gpu, matrix, portable, run};

fn plain_loop(host: Host, m: &ArrayD<f64>, v: &ArrayD<f64>, steps: usize, skip: u128) -> ArrayD<f64> {
    let mut state = host.matmul(&host.power(m, skip), v);
    let mut states = ArrayD::zeros(IxDyn(&[steps, v.shape()[0], v.shape()[1]]));
    for mut row in states.outer_iter_mut() {
        state = host.matmul(m, &state);
        row.assign(&state);
    }
    states
}

#[test]
fn every_state_for_any_order_and_starts() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(1));
        let cases = [
            (3, 1, 0, 0),
            (1, 1, 1, 0),
            (7, 1, 1025, 0),
            (3, 1, 9000, 0),
            (3, 2, 63, 100),
            (17, 1, 300, 5),
            (18, 3, 40, 0),
        ];
        for (order, starts, steps, skip) in cases {
            let (m, v) = (host.regular(rng, order), host.random(rng, &[order, starts]));
            let got = run(gpu, ring, &[&m, &v], &|plan, x| plan.iterate(x[0], x[1], steps, skip));
            host.assert_close(&got, &plain_loop(host, &m, &v, steps, skip), 200.0 + steps as f64);
        }
    }
    everywhere!(check);
}

#[test]
fn batches_of_matrices_share_a_vector() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(2));
        let (m, v) = (stacked(&[0, 1, 2].map(|_| host.regular(rng, 7))), host.random(rng, &[7]));
        let column = v.clone().insert_axis(Axis(1));
        let want = [0, 1, 2].map(|index| plain_loop(host, &part(&m, index), &column, 50, 0).remove_axis(Axis(2)));
        host.assert_close(
            &run(gpu, ring, &[&m, &v], &|plan, x| plan.iterate(x[0], x[1], 50, 0)),
            &stacked(&want),
            200.0,
        );
    }
    everywhere!(check);
}

#[test]
fn long_runs_in_f32_are_accurate_with_or_without_f64() {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(3));
    let (m, v) = (host.regular(rng, 7), host.random(rng, &[7, 1]));
    let want = host.matmul(&host.power(&m, 1_000_000), &v);
    for gpu in [gpu(), portable()] {
        let outcome = attempt(&gpu, F32, &[&m, &v], &|plan, x| plan.iterate(x[0], x[1], 1_000_000, 0)).unwrap();
        assert_eq!(outcome.report.stats.submissions, 1);
        let error = relative_error(&outcome.arrays[0].index_axis(Axis(0), 999_999).mapv(f64::from), &want);
        assert!(error < 1e-6 && outcome.report.warnings.is_empty(), "{error}");
    }
}

#[test]
fn only_true_overflow_is_reported() {
    let m = matrix(&[[16.0, 0.0], [0.0, -1.0]]);
    let outcome =
        attempt(&gpu(), F32, &[&m, &matrix(&[[0.0], [1.0]])], &|plan, x| plan.iterate(x[0], x[1], 2001, 0)).unwrap();
    assert_eq!(part(&outcome.arrays[0].mapv(f64::from), 2000), matrix(&[[0.0], [-1.0]]));

    let growing = attempt(&gpu(), F32, &[&m, &matrix(&[[1.0], [1.0]])], &|plan, x| plan.iterate(x[0], x[1], 2001, 0));
    assert!(matches!(growing, Err(Error::Overflow(_))));
    let largest = run(&gpu(), F32, &[&m, &matrix(&[[1.0], [1.0]])], &|plan, x| plan.iterate(x[0], x[1], 31, 0));
    assert_eq!(part(&largest, 30), matrix(&[[16f64.powi(31)], [-1.0]]));
}

#[test]
fn a_skip_overflows_only_if_a_state_does() {
    let m = matrix(&[[16.0, 0.0], [0.0, -1.0]]);
    let skipped = |gpu: &Gpu, first: f64, skip: u128| {
        attempt(gpu, F32, &[&m, &matrix(&[[first], [1.0]])], &|plan, x| plan.iterate(x[0], x[1], 1, skip))
    };
    for gpu in [gpu(), portable()] {
        for (skip, want) in [(1000, -1.0), (1001, 1.0)] {
            assert_eq!(part(&skipped(&gpu, 0.0, skip).unwrap().arrays[0].mapv(f64::from), 0), matrix(&[[0.0], [want]]));
        }
        assert!(matches!(skipped(&gpu, 1.0, 1000), Err(Error::Overflow(_))));
        assert!(matches!(skipped(&gpu, 1.0, 1 << 100), Err(Error::Overflow(_))));
    }
}

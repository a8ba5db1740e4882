use fastrand::Rng;
use kronwave::ndarray::{ArrayD, Axis, IxDyn, Slice, array};
use kronwave::{Error, F32, Gpu};

use crate::everywhere;
use crate::oracle::{eye, part, stacked};
use crate::support::{TestRing, attempt, gpu, matrix, modular, run, sweep};

#[test]
fn sums_of_any_orders_and_terms() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(1));
        for (n, m, terms) in
            sweep([(0, 2, 3), (1, 1, 3), (3, 5, 0), (3, 5, 1), (1, 6, 2), (6, 1, 5), (12, 12, 17)], [(17, 11, 66)])
        {
            let (a, b) = (host.regular(rng, n), host.regular(rng, m));
            let got = run(gpu, ring, &[&a, &b], &|plan, x| plan.kron_sum(x[0], x[1], terms));
            host.assert_close(&got, &host.kron_sum(&a, &b, terms), 300.0);
        }
    }
    everywhere!(check);
}

#[test]
fn bands_batches_and_long_sums() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(2));
        let (a, b) = (stacked(&[host.regular(rng, 4), host.regular(rng, 4)]), host.regular(rng, 3));
        // The longer sum is made by doubling.
        for terms in [5, 9001] {
            let want = stacked(&[0, 1].map(|index| host.kron_sum(&part(&a, index), &b, terms)));
            for rows in [0..12, 2..11, 4..5, 7..7] {
                let got = run(gpu, ring, &[&a, &b], &|plan, x| plan.kron_sum_rows(x[0], x[1], terms, rows.clone()));
                host.assert_close(&got, &want.slice_axis(Axis(1), Slice::from(rows)).to_owned(), 10.0 * terms as f64);
            }
        }
    }
    everywhere!(check);
}

#[test]
fn applying_the_sum_without_forming_it() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(3));
        let (a, b, x) = (host.regular(rng, 5), host.regular(rng, 3), host.random(rng, &[5, 3]));
        for terms in [0, 1, 2, 8, 77] {
            let got = run(gpu, ring, &[&a, &b, &x], &|plan, v| plan.kron_sum_apply(v[0], v[1], terms, v[2]));
            let want = host.matmul(&host.kron_sum(&a, &b, terms), &x.to_shape(IxDyn(&[15, 1])).unwrap().to_owned());
            host.assert_close(&got, &want.into_shape_with_order(IxDyn(&[5, 3])).unwrap(), 500.0);
        }
    }
    everywhere!(check);
}

#[test]
fn a_huge_sum_telescopes() {
    let (ring, rng) = (modular(65521), &mut Rng::with_seed(4));
    let (host, terms) = (ring.host(), (1u128 << 100) + 12345);
    let (a, b) = (host.regular(rng, 3), host.regular(rng, 2));
    let gamma = run(&gpu(), ring, &[&a, &b], &|plan, x| plan.kron_sum(x[0], x[1], terms));
    // Γ·(A⊗B) + I = Γ + (A⊗B)^K
    let step = (host.kron_sum(&a, &b, 2) - eye(6)).mapv(|x| x.rem_euclid(65521.0));
    let reduce = |array: ArrayD<f64>| array.mapv(|x| x % 65521.0);
    assert_eq!(reduce(host.matmul(&gamma, &step) + eye(6)), reduce(gamma + host.power(&step, terms)));
}

#[test]
fn a_long_sum_that_does_not_converge_keeps_its_digits() {
    // This turns by an angle θ with 2 cos θ = 1/2, so the sum is (I − A)⁻¹ (I − Aᴷ).
    let (turn, one, resolvent) =
        (matrix(&[[0.5, -1.0], [1.0, 0.0]]), matrix(&[[1.0]]), matrix(&[[1.0, -1.0], [1.0, 0.5]]) / 1.5);
    for terms in [10_000, 1 << 18, 3 << 20] {
        let (host, got) = (F32.host(), run(&gpu(), F32, &[&turn, &one], &|plan, x| plan.kron_sum(x[0], x[1], terms)));
        host.assert_close(&got, &host.matmul(&resolvent, &(eye(2) - host.power(&turn, terms))), 10.0);
    }
}

#[test]
fn growth_against_decay_is_no_overflow() {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(5));
    for (n, m) in [(4, 3), (4, 4)] {
        let (a, b) = (host.regular(rng, n), host.regular(rng, m));
        let (large, small) = (&a * 1024.0, &b / 1024.0);
        let got = run(&gpu(), F32, &[&large, &small], &|plan, x| plan.kron_sum(x[0], x[1], 100));
        host.assert_close(&got, &host.kron_sum(&a, &b, 100), 500.0);
        let overflowing = attempt(&gpu(), F32, &[&large, &b], &|plan, x| plan.kron_sum(x[0], x[1], 100));
        assert!(matches!(overflowing, Err(Error::Overflow(_))));
    }
    let (nilpotent, large) = (matrix(&[[0.0, 1.0], [0.0, 0.0]]), matrix(&[[4096.0]]));
    for terms in [100u64, 1 << 40] {
        let got = run(&gpu(), F32, &[&nilpotent, &large], &|plan, x| plan.kron_sum(x[0], x[1], terms));
        assert_eq!(got, matrix(&[[1.0, 4096.0], [0.0, 1.0]]));
    }
}

#[test]
fn kronecker_products_follow_numpy() {
    let (a, b) = (array![[1f32, 2.0], [3.0, 4.0]], array![1f32, 10.0, 100.0]);
    let want = array![[1.0, 10.0, 100.0, 2.0, 20.0, 200.0], [3.0, 30.0, 300.0, 4.0, 40.0, 400.0]];
    assert_eq!(gpu().kron(&a, &b).unwrap(), want.into_dyn());

    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(6));
        let (a, b) = (host.random(rng, &[2, 9, 7]), host.random(rng, &[3, 5, 11]));
        let entry =
            |at: IxDyn| host.mul_add(a[[at[0] / 3, at[1] / 5, at[2] / 11]], b[[at[0] % 3, at[1] % 5, at[2] % 11]], 0.0);
        let got = run(gpu, ring, &[&a, &b], &|plan, x| plan.kron(x[0], x[1]));
        host.assert_close(&got, &ArrayD::from_shape_fn(IxDyn(&[6, 45, 77]), entry), 1.0);
    }
    everywhere!(check);
}

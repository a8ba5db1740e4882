//! These hold on every adapter. On one with matrix units they also hold that the units did the work,
//! and with `KRONWAVE_EXPECT_MATRIX_UNITS` set, that the adapter has them.

use fastrand::Rng;
use kronwave::ndarray::{ArrayD, Axis, IxDyn};
use kronwave::{F32, Gpu};

use crate::oracle::relative_error;
use crate::support::{Operation, TestRing, attempt, gpu, modular, sweep, tuned, with};

fn eager(fast: bool) -> Gpu {
    let [_, down, across] = gpu().tuning().get("units").unwrap().try_into().unwrap();
    with(&tuned(&gpu(), "units", &[0, down, across]), |options| (options.fast, options.profile) = (fast, true))
}

fn run<R: TestRing>(
    gpu: &Gpu,
    ring: R,
    inputs: &[&ArrayD<f64>],
    on_units: bool,
    operation: Operation<R>,
) -> ArrayD<f64> {
    assert!(gpu.adapter().has_matrix_units() || std::env::var_os("KRONWAVE_EXPECT_MATRIX_UNITS").is_none());
    let outcome = attempt(gpu, ring, inputs, operation).unwrap();
    let used = outcome.report.stats.kernels.iter().any(|share| share.kernel == "unit_gemm");
    assert_eq!(used, on_units && gpu.adapter().has_matrix_units(), "{ring:?}");
    outcome.arrays[0].mapv(Into::into)
}

#[test]
fn residues_are_exact_in_any_number_of_limbs() {
    for modulus in
        sweep([251, (1 << 31) - 1, (1 << 32) - 1], [2, 3, 256, 257, 65535, 65536, 65537, (1 << 24) - 1, (1 << 24) + 1])
    {
        let (ring, rng) = (modular(modulus), &mut Rng::with_seed(modulus));
        let host = ring.host();
        let (mut a, mut b) = (host.random(rng, &[65, 2100]), host.random(rng, &[2100, 67]));
        // The residues whose digits are all as large as they can be.
        let limbs = (modulus - 1).ilog2() / 8 + 1;
        let base = (2u64..).step_by(2).find(|base| base.pow(limbs) >= modulus).unwrap();
        let largest = (0..limbs).fold(1, |entry, limb| entry + (base / 2 - 1) * base.pow(limb)) % modulus;
        for (line, entry) in
            [modulus / 2, modulus.div_ceil(2), largest, (modulus - largest) % modulus].into_iter().enumerate()
        {
            a.index_axis_mut(Axis(0), line).fill(entry as f64);
            b.index_axis_mut(Axis(1), line).fill(entry as f64);
        }
        // Bits are packed, and have a kernel of their own.
        assert_eq!(
            run(&eager(false), ring, &[&a, &b], modulus != 2, &|plan, x| plan.matmul(x[0], x[1])),
            host.matmul(&a, &b),
            "mod {modulus}"
        );
    }
}

#[test]
fn row_reduction_uses_them_whether_or_not_the_rank_becomes_full() {
    let (ring, rng) = (modular(65537), &mut Rng::with_seed(3));
    let (host, gpu) = (ring.host(), tuned(&eager(false), "slab", &[128, 128, 8]));
    // In the second, the pivots lie in a block that is gated.
    for first_pivot in [0, 130] {
        let mut echelon = host.random(rng, &[70, 400]);
        for (at, entry) in echelon.indexed_iter_mut().filter(|(at, _)| at[1] < first_pivot + 70) {
            *entry = f64::from(at[1] == first_pivot + at[0]);
        }
        let a = host.matmul(&host.regular(rng, 70), &echelon);
        assert_eq!(run(&gpu, ring, &[&a], true, &|plan, x| plan.rref(x[0])), echelon);
    }
}

#[test]
fn a_replayed_loop_uses_them_in_each_round() {
    let (ring, rng) = (modular(65521), &mut Rng::with_seed(4));
    let (host, script) = (ring.host(), "x = A\nfor t in range(99):\n    x = x @ x\n    if t == 4: break\nx");
    let a = host.random(rng, &[130, 130]);
    let wanted = (0..5).fold(a.clone(), |x, _| host.matmul(&x, &x));
    assert_eq!(run(&eager(false), ring, &[&a], true, &|plan, x| plan.eval(script, &[("A", x[0])])), wanted);
}

#[test]
fn kronecker_sums_keep_their_permuted_store() {
    let rng = &mut Rng::with_seed(1);
    for (n, m) in [(9, 12), (13, 11)] {
        let (ring, host) = (modular(251), modular(251).host());
        let (a, b) = (host.random(rng, &[n, n]), host.random(rng, &[m, m]));
        assert_eq!(
            run(&eager(false), ring, &[&a, &b], true, &|plan, x| plan.kron_sum(x[0], x[1], 40)),
            host.kron_sum(&a, &b, 40)
        );
        let host = F32.host();
        let (a, b) = (host.regular(rng, n), host.regular(rng, m));
        let got = run(&eager(true), F32, &[&a, &b], true, &|plan, x| plan.kron_sum(x[0], x[1], 40));
        host.assert_close(&got, &host.kron_sum(&a, &b, 40), 100.0);
    }
}

#[test]
fn floats_use_them_only_when_asked_and_at_any_scale() {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(2));
    let scales =
        |rng: &mut Rng, shape: &[usize]| ArrayD::from_shape_simple_fn(IxDyn(shape), || 2f64.powi(rng.i32(-50..50)));
    let (rows, cols) = (scales(rng, &[130, 1]), scales(rng, &[1, 68]));
    let (a, b) = (host.random(rng, &[130, 300]), host.random(rng, &[300, 68]));
    for fast in [false, true] {
        let got = run(&eager(fast), F32, &[&(&a * &rows), &(&b * &cols)], fast, &|plan, x| plan.matmul(x[0], x[1]));
        assert!(relative_error(&(got / &rows / &cols), &host.matmul(&a, &b)) < 3e-6);
    }
}

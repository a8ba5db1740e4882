//! A short tour of all kernels, on folded grids and through tiny bindings, for back ends on which the whole suite would
//! take too long. Each test names the kernels that it must dispatch, and together they must name every one.

use std::collections::BTreeSet;

use fastrand::Rng;
use kronwave::ndarray::{ArrayD, Axis, IxDyn, concatenate, s};
use kronwave::{Cause, Error, F32, Gpu, Plan, Value};

use crate::exact_oracle::{Exact, Matrix};
use crate::families::{companion, growth, vandermonde};
use crate::oracle::{eye, part, stacked};
use crate::support::{Operation, TestRing, attempt, cramped, matrix, modular, tuned, with};
use crate::wide::{Wide, max_error, solved_exactly};

/// A device on which any dispatch of more than four workgroups is folded, and the kernels that it has dispatched.
struct Tour {
    gpu: Gpu,
    dispatched: BTreeSet<&'static str>,
}

impl Tour {
    fn new() -> Self {
        let gpu = with(&cramped(), |options| (options.max_workgroups, options.profile) = (Some(4), true));
        Self { gpu, dispatched: BTreeSet::new() }
    }

    fn tune(&mut self, name: &str, values: &[u32]) {
        self.gpu = tuned(&self.gpu, name, values);
    }

    fn without_f64(&mut self) {
        self.gpu = with(&self.gpu, |options| options.portable = true);
    }

    /// Runs an operation, which must give no warning.
    #[track_caller]
    fn run<R: TestRing>(&mut self, ring: R, inputs: &[&ArrayD<f64>], operation: Operation<R>) -> ArrayD<f64> {
        let outcome = attempt(&self.gpu, ring, inputs, operation).unwrap();
        assert!(outcome.report.warnings.is_empty(), "{:?}", outcome.report.warnings);
        self.dispatched.extend(outcome.report.stats.kernels.iter().map(|share| share.kernel));
        outcome.arrays[0].mapv(Into::into)
    }

    fn multiply<R: TestRing>(&mut self, ring: R, [rows, depth, cols]: [usize; 3]) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(1));
        let (a, b) = (host.random(rng, &[rows, depth]), host.random(rng, &[depth, cols]));
        host.assert_close(&self.run(ring, &[&a, &b], &|plan, x| plan.matmul(x[0], x[1])), &host.matmul(&a, &b), 10.0);
    }

    fn invert<R: TestRing>(&mut self, ring: R, batch: usize, order: usize) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(2));
        let a: Vec<_> = (0..batch).map(|_| host.regular(rng, order)).collect();
        let inverses = self.run(ring, &[&stacked(&a)], &|plan, x| plan.inverse(x[0]));
        for (index, a) in a.iter().enumerate() {
            host.assert_close(&host.matmul(a, &part(&inverses, index)), &eye(order), 10.0 + order as f64);
        }
    }
}

/// Declares a test for each of the functions below, which must dispatch the kernels beside its name.
macro_rules! tours {
    ($($name:ident: $($kernel:ident),*;)*) => {
        const REACHED: &[&str] = &[$($(stringify!($kernel),)*)*];

        mod on_folded_grids {
            $(#[test]
            fn $name() {
                let mut tour = super::Tour::new();
                super::$name(&mut tour);
                for kernel in [$(stringify!($kernel)),*] {
                    assert!(tour.dispatched.contains(kernel), "{kernel} is not in {:?}", tour.dispatched);
                }
            })*
        }
    };
}

tours! {
    a_transpose_is_exact: elementwise, completion;
    a_short_last_axis_is_joined_in_one_pass: join;
    products: dot, dot_tile, gemm, sum_shares, tall;
    small_inverses: invert_small;
    blocked_inverses: panel, panel_update, extract_leads, arrange, probe, max_abs;
    later_blocks_in_the_open_rows: open_rows, enter_pivots;
    complex_inverses: invert_small, panel, panel_update, extract_leads, arrange, probe;
    panels_too_tall_for_registers: panel_tall;
    solutions: solve_small, doubt, row_order, gather;
    determinants: determinant_small, determinant, determinant_value, parity;
    an_echelon_form: full_rank;
    bits: bit_pack, bit_transpose, bit_gemm, bit_panel, bit_update, bit_gather;
    wide_rings: gemm, panel, panel_update, invert_small;
    fractions: prime_residues, prime_pivot, prime_update;
    a_recurrence: jump, seams;
    a_kronecker_sum: rebalance, term_sizes;
    a_stein_equation: convergence;
    reductions_and_indices: reduce, take, iota;
    loops: resident, next_round, set_status;
    small_factorisations: cholesky, triangular, lu, householder, jacobi;
    tiny_triangular_systems: triangular_tiny;
    many_triangular_sides: triangular_wide;
    blocked_factorisations: swap_rows, householder_tall, jacobi_update, sort_spectrum;
    complex_factorisations: cholesky, triangular, lu, householder, jacobi;
    a_refused_factor: spoil;
    powers_in_extended_numbers: extended_convert, extended_product;
    single_steps_in_extended_numbers: extended_steps;
    elimination_in_extended_numbers: lu_pivot, lu_update, ratio, final_verdict;
    careful_elimination_with_no_room_for_extended_numbers: pseudorandom;
}

#[test]
fn the_tour_reaches_every_kernel_but_those_of_the_matrix_units() {
    let files = std::fs::read_dir("shaders").unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let kernels: BTreeSet<_> = files.filter_map(|name| Some(name.strip_suffix(".wgsl")?.to_owned())).collect();
    assert_eq!(kernels, REACHED.iter().chain(&["unit_gemm", "unit_pack"]).map(|name| name.to_string()).collect());
}

fn a_transpose_is_exact(tour: &mut Tour) {
    let x = ArrayD::from_shape_fn(IxDyn(&[201, 201]), |at| (at[0] * 201 + at[1]) as f64);
    tour.tune("elementwise", &[64, 1]);
    assert_eq!(tour.run(F32, &[&x], &|plan, x| plan.eval("x.T + 1", &[("x", x[0])])), &x.t() + 1.0);
}

fn a_short_last_axis_is_joined_in_one_pass(tour: &mut Tour) {
    let x = ArrayD::from_shape_fn(IxDyn(&[3, 301, 5]), |at| ((at[0] * 301 + at[1]) * 5 + at[2]) as f64);
    let want = concatenate![Axis(2), x.slice(s![.., 1.., ..]), x.slice(s![.., ..-1, ..;3])].into_dyn();
    assert_eq!(
        tour.run(F32, &[&x], &|plan, x| plan.eval("concat([x[:, 1:], x[:, :-1, ::3]], 2)", &[("x", x[0])])),
        want
    );
}

fn products(tour: &mut Tour) {
    tour.tune("tall", &[16, 1, 64]);
    for shape in [[700, 70, 2], [333, 16, 16], [301, 7, 150], [1, 40, 700], [7, 300, 5]] {
        tour.multiply(F32, shape);
        tour.multiply(modular(251), shape);
    }
    tour.multiply(modular(4294967291), [301, 7, 150]);
}

fn small_inverses(tour: &mut Tour) {
    tour.tune("registers", &[8, 2]);
    tour.invert(F32, 70, 7);
    tour.invert(modular(4294967291), 70, 3);
    tour.invert(modular(81), 70, 3);
}

fn blocked_inverses(tour: &mut Tour) {
    tour.tune("panel", &[32, 384, 4]);
    tour.invert(F32, 7, 19);
    tour.invert(modular(4294967291), 7, 19);
}

fn later_blocks_in_the_open_rows(tour: &mut Tour) {
    tour.tune("panel", &[32, 384, 4]);
    tour.invert(F32, 5, 37);
}

fn complex_inverses(tour: &mut Tour) {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(13));
    tour.tune("panel", &[32, 384, 4]);
    for (batch, order) in [(70, 3), (5, 19)] {
        let a = stacked(&(0..batch).map(|_| host.regular(rng, order)).collect::<Vec<_>>());
        let b = host.rounded(host.random(rng, a.shape()) / order as f64);
        let script = "Z = A + 1j * B\nP = inv(Z) @ Z\nreal(P) + abs(imag(P))";
        let got = tour.run(F32, &[&a, &b], &|plan, x| plan.eval(script, &[("A", x[0]), ("B", x[1])]));
        host.assert_close(&got, &stacked(&vec![eye(order); batch]), 10.0 + order as f64);
    }
}

fn panels_too_tall_for_registers(tour: &mut Tour) {
    tour.tune("panel", &[32, 64, 8]);
    tour.invert(F32, 7, 19);
    tour.invert(modular(4294967291), 7, 19);
}

fn solutions(tour: &mut Tour) {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(8));
    tour.tune("registers", &[8, 2]);
    for (batch, order) in [(90, 7), (1, 19)] {
        let a: Vec<_> = (0..batch).map(|_| host.regular(rng, order)).collect();
        let b = host.random(rng, &[batch, order, 2]);
        let x = tour.run(F32, &[&stacked(&a), &b], &|plan, x| plan.solve(x[0], x[1]));
        for (index, a) in a.iter().enumerate() {
            host.assert_close(&host.matmul(a, &part(&x, index)), &part(&b, index), 10.0);
        }
    }
}

fn determinants(tour: &mut Tour) {
    let rng = &mut Rng::with_seed(3);
    let a: Vec<_> = (0..40).map(|_| F32.host().rounded(F32.host().regular(rng, 6) * 3.0)).collect();
    let want = ArrayD::from_shape_fn(IxDyn(&[40]), |at| solved_exactly(&a[at[0]], &eye(6)).unwrap().0);
    for most_in_registers in [8, 4] {
        tour.tune("registers", &[most_in_registers, 2]);
        assert!(max_error(&tour.run(F32, &[&stacked(&a)], &|plan, x| plan.det(x[0])), &want) < 1e-5);
    }
}

fn an_echelon_form(tour: &mut Tour) {
    let (ring, rng) = (modular(4294967291), &mut Rng::with_seed(4));
    let echelon = concatenate![Axis(1), eye(5), ring.host().random(rng, &[5, 30])];
    let a = ring.host().matmul(&ring.host().regular(rng, 5), &echelon);
    assert_eq!(tour.run(ring, &[&a], &|plan, x| plan.rref(x[0])), echelon);
}

fn bits(tour: &mut Tour) {
    let (ring, rng) = (Exact::modular(2), &mut Rng::with_seed(10));
    let [echelon, a] = ring.with_pivots(rng, [300, 330], &Vec::from_iter((0..330).step_by(3)));
    let (got, report) = ring.attempt(&tour.gpu, "rref(A.T.T + 0) | A.T @ A[:, 0]", &[a.clone().into_dyn()]).unwrap();
    assert_eq!(got[0], echelon.into_dyn());
    assert_eq!(got[1], (a.t().dot(&a.column(0)) % 2).into_dyn());
    tour.dispatched.extend(report.stats.kernels.iter().map(|share| share.kernel));
}

fn wide_rings(tour: &mut Tour) {
    for ring in [Exact::modular((1 << 64) - 59), Exact::field(8)] {
        let rng = &mut Rng::with_seed(11);
        let (a, b) = (ring.regular(rng, 19), ring.regular(rng, 3));
        let (got, report) = ring.attempt(&tour.gpu, "inv(A) @ A | inv(B) @ B", &[a.into_dyn(), b.into_dyn()]).unwrap();
        assert_eq!(got, [19, 3].map(|order| Matrix::eye(order).into_dyn()));
        tour.dispatched.extend(report.stats.kernels.iter().map(|share| share.kernel));
    }
}

fn fractions(tour: &mut Tour) {
    let report = crate::fractions::check_order(&tour.gpu, 9, 5);
    tour.dispatched.extend(report.stats.kernels.iter().map(|share| share.kernel));
}

fn a_recurrence(tour: &mut Tour) {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(5));
    let (m, v) = (host.regular(rng, 3), host.random(rng, &[3, 1]));
    let want: Vec<_> = (1..=200).map(|step| host.matmul(&host.power(&m, step), &v)).collect();
    host.assert_close(&tour.run(F32, &[&m, &v], &|plan, x| plan.iterate(x[0], x[1], 200, 0)), &stacked(&want), 300.0);
}

fn a_kronecker_sum(tour: &mut Tour) {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(6));
    let (a, b) = (host.regular(rng, 9), host.regular(rng, 7));
    host.assert_close(
        &tour.run(F32, &[&a, &b], &|plan, x| plan.kron_sum(x[0], x[1], 6)),
        &host.kron_sum(&a, &b, 6),
        30.0,
    );
}

fn a_stein_equation(tour: &mut Tour) {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(7));
    let (a, b, c) = (host.regular(rng, 5) * 0.5, host.regular(rng, 3), host.random(rng, &[5, 3]));
    let x = tour.run(F32, &[&a, &b, &c], &|plan, x| plan.stein(x[0], x[1], x[2]));
    host.assert_close(&(host.matmul(&host.matmul(&a, &x), &b) + &c), &x, 30.0);
}

fn reductions_and_indices(tour: &mut Tour) {
    let x = ArrayD::from_shape_fn(IxDyn(&[70, 90]), |at| ((at[0] + 1) * at[1] % 89) as f64);
    let script =
        "take(sum(x, axis=0), arange(1300) * 0 + argmax(x[0])) + norm(x[0, 3:5]) + prod(x[0, 1:4]) * any(x > 87)";
    let want = ArrayD::from_elem(IxDyn(&[1300]), x.index_axis(Axis(1), 88).sum() + 11.0);
    assert_eq!(tour.run(F32, &[&x], &|plan, x| plan.eval(script, &[("x", x[0])])), want);
}

/// Each member stops in its own round. The inner loop of the second script makes that one replayed, with epilogues.
fn loops(tour: &mut Tour) {
    fn check<R: TestRing>(tour: &mut Tour, ring: R, inner: &str) {
        let script = format!(
            "x = A; kept = zeros((9, 40))\nfor t in range(40):\n    x = solve(A, A @ A @ x * det(A)[:, None, None])\n    \
             kept[:, t] = sum(x[:, 0], axis=1) + 1{inner}\n    if arange(9) == t: break\nkept"
        );
        let a = stacked(&vec![matrix(&[[2.0, 1.0], [1.0, 1.0]]); 9]);
        let sums = [9.0, 22.0, 56.0, 145.0, 378.0, 988.0, 2585.0, 6766.0, 17712.0];
        let want = ArrayD::from_shape_fn(IxDyn(&[9, 40]), |at| if at[1] <= at[0] { sums[at[1]] } else { 0.0 });
        ring.host().assert_close(&tour.run(ring, &[&a], &|plan, x| plan.eval(&script, &[("A", x[0])])), &want, 300.0);
    }
    tour.tune("resident", &[32, 32, 1, 9]);
    check(tour, F32, "");
    check(tour, modular(65521), "");
    check(tour, F32, "\n    for u in range(2): x = x + 0 * u");
}

/// Multiplies out each factorisation of a batch, to which `imaginary` is added.
fn factor(tour: &mut Tour, shape: [usize; 3], imaginary: &str) {
    let script = format!(
        "A = X{imaginary}\nG = conj(A).mT @ A + eye({})\nL = cholesky(G)\nP, M, U = lu(A)\nQ, R = qr(A)\n\
         W, S, Vh = svd(A, False)\nw, V = eigh(G)\n\
         abs(concat([solve_triangular(L, G, True) - conj(L).mT, P @ M @ U - A, Q @ R - A, W * S[:, None] @ Vh - A, \
         V * w[:, None] @ conj(V).mT - G], 1))",
        shape[2]
    );
    let x = F32.host().random(&mut Rng::with_seed(9), &shape);
    let gaps = tour.run(F32, &[&x], &|plan, x| plan.eval(&script, &[("X", x[0])]));
    assert!(gaps.iter().all(|&gap| gap < 1e-4), "{gaps}");
}

fn small_factorisations(tour: &mut Tour) {
    factor(tour, [70, 5, 3], "");
}

fn tiny_triangular_systems(tour: &mut Tour) {
    tour.tune("registers", &[8, 2]);
    let (host, rng) = (F32.host(), &mut Rng::with_seed(14));
    let (t, b) = (host.rounded(host.random(rng, &[400, 3, 3]) + eye(3) * 4.0), host.random(rng, &[400, 3, 1]));
    let product =
        |plan: &mut Plan<F32>, x: &[Value]| plan.eval("triu(T) @ solve_triangular(T, B)", &[("T", x[0]), ("B", x[1])]);
    host.assert_close(&tour.run(F32, &[&t, &b], &product), &b, 10.0);
}

fn many_triangular_sides(tour: &mut Tour) {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(12));
    tour.tune("factor", &[20, 4, 4, 4]);
    let (t, b) = (host.rounded(host.random(rng, &[7, 7]) + eye(7) * 4.0), host.random(rng, &[7, 150]));
    let product =
        |plan: &mut Plan<F32>, x: &[Value]| plan.eval("triu(T) @ solve_triangular(T, B)", &[("T", x[0]), ("B", x[1])]);
    host.assert_close(&tour.run(F32, &[&t, &b], &product), &b, 10.0);
}

fn blocked_factorisations(tour: &mut Tour) {
    tour.tune("factor", &[5, 4, 4, 4]);
    factor(tour, [2, 11, 9], "");
}

fn complex_factorisations(tour: &mut Tour) {
    factor(tour, [9, 4, 3], " + 1j * X[::-1]");
}

fn a_refused_factor(tour: &mut Tour) {
    let a = stacked(&Vec::from_iter((0..200).map(|member| eye(3) * if member == 170 { -4.0 } else { 4.0 })));
    let gpu = with(&tour.gpu, |options| options.force = true);
    let outcome = attempt(&gpu, F32, &[&a], &|plan, x| plan.cholesky(x[0])).unwrap();
    tour.dispatched.extend(outcome.report.stats.kernels.iter().map(|share| share.kernel));
    for (at, &entry) in outcome.arrays[0].indexed_iter() {
        assert!(if at[0] == 170 { entry.is_nan() } else { entry == 2.0 * f32::from(at[1] == at[2]) }, "{at:?}");
    }
}

/// This needs nearly all 48 bits of a pair of f32, so it fails if a compiler simplifies a two-sum.
fn powers_in_extended_numbers(tour: &mut Tour) {
    tour.without_f64();
    let rotation = matrix(&[[0.5, -1.0], [1.0, 0.0]]);
    let error = max_error(
        &tour.run(F32, &[&rotation], &|plan, x| plan.power(x[0], 1 << 24)),
        &Wide::of(&rotation).power(1 << 24).rounded(),
    );
    assert!(error < 1e-6, "{error:e}");
}

fn single_steps_in_extended_numbers(tour: &mut Tour) {
    tour.without_f64();
    let (m, v) = (companion(&[1.0; 4]), matrix(&[[4.0], [3.0], [2.0], [1.0]]));
    let want = ArrayD::from_shape_fn(IxDyn(&[20_000, 4, 1]), |at| (at[0] + 5 - at[1]) as f64);
    tour.gpu = with(&tour.gpu, |options| {
        (options.max_binding, options.max_buffer, options.max_workgroups) = (Some(1 << 20), None, Some(16));
    });
    assert_eq!(max_error(&tour.run(F32, &[&m, &v], &|plan, x| plan.iterate(x[0], x[1], 20_000, 0)), &want), 0.0);
}

fn elimination_in_extended_numbers(tour: &mut Tour) {
    tour.without_f64();
    let a = F32.host().rounded(vandermonde(8));
    let error =
        max_error(&tour.run(F32, &[&a], &|plan, x| plan.inverse(x[0])), &solved_exactly(&a, &eye(8)).unwrap().1);
    assert!(error < 1e-6, "{error:e}");
    let singular =
        attempt(&tour.gpu, F32, &[&matrix(&[[3.0, 7.0, 10.0], [11.0, 5.0, 16.0], [13.0, 9.0, 22.0]])], &|plan, x| {
            plan.inverse(x[0])
        });
    assert!(matches!(singular, Err(Error::Singular(refusal)) if refusal.cause == Cause::Singular));
}

fn careful_elimination_with_no_room_for_extended_numbers(tour: &mut Tour) {
    tour.without_f64();
    for a in [growth(40), growth(40).reversed_axes()].map(|a| F32.host().rounded(a)) {
        let inverse = tour.run(F32, &[&a], &|plan, x| plan.inverse(x[0]));
        assert!(max_error(&F32.host().matmul(&inverse, &a), &eye(40)) < 1e-4);
    }
}

//! The checks, given the device's results as they are and with damage.

use kronwave::DType;
use kronwave::ndarray::{Axis, array, s};
use kronwave::untyped::Graph;

use super::*;
use crate::bench::shared_gpu;
use crate::verify::formula::arrays_for_check;

type Arrays = Vec<ArrayD<Complex64>>;

/// A call in single precision, with its operands, its results and its witness.
struct Case {
    call: Call,
    arrays: [Arrays; 3],
}

impl Case {
    fn new(text: &str, operands: &[&ArrayD<Complex64>]) -> Self {
        let mut graph = Graph::new(DType::F32).unwrap();
        let is_complex = operands[0].iter().any(|entry| entry.im != 0.0);
        let dtype = if is_complex { DType::C64 } else { DType::F32 };
        let inputs = operands.iter().map(|operand| graph.placeholder(dtype, operand.shape()).unwrap().into());
        let names = Vec::from_iter(["A", "B", "C"].into_iter().zip(inputs));
        graph.script(text, &names).unwrap();
        let call = graph.calls().last().unwrap().clone();
        Self { arrays: arrays_for_check(shared_gpu(), &graph, &call, operands), call }
    }

    fn finding(&self, damage: impl FnOnce(&mut [Arrays; 3])) -> Finding {
        let mut arrays = self.arrays.clone();
        damage(&mut arrays);
        LinalgCheck::of(&self.call).unwrap().run(Host::of(kronwave::F32), arrays.each_ref().map(Vec::as_slice))
    }

    #[track_caller]
    fn assert_wrong(&self, damage: impl FnOnce(&mut Arrays)) {
        let finding = self.finding(|arrays| damage(&mut arrays[1]));
        assert!(finding.error >= 0.2, "{}: {finding:?}", self.call.function);
    }

    /// It passes, and fails at the second member once the last entry of any result or of the witness is changed.
    #[track_caller]
    fn assert_each_result_counts(&self) {
        let (name, finding) = (self.call.function, self.finding(|_| ()));
        assert!(finding.members == 2 && finding.overall_error() < 1e-3, "{name}: {finding:?}");
        for (kind, position) in (1..3).flat_map(|kind| (0..self.arrays[kind].len()).map(move |at| (kind, at))) {
            for damage in [-3.0 * matrix::largest(&self.arrays[kind][position]).max(1.0), f64::INFINITY] {
                let finding = self.finding(|arrays| *arrays[kind][position].last_mut().unwrap() += damage);
                assert!(finding.error >= 0.2 && finding.worst == 1, "{name}, {kind}, {position}: {finding:?}");
            }
        }
    }
}

/// Two matrices whose lower triangles stand for positive definite ones.
fn pair(rows: usize, cols: usize, is_complex: bool) -> ArrayD<Complex64> {
    let mut rng = fastrand::Rng::with_seed((rows * 31 + cols) as u64);
    let mut part = || f64::from(rng.i32(-16..16)) / 128.0;
    ArrayD::from_shape_fn(vec![2, rows, cols], |at| {
        Complex64::new(part() + f64::from(at[1] == at[2]), if is_complex { part() } else { 0.0 })
    })
}

fn real(matrix: Array2<f64>) -> ArrayD<Complex64> {
    matrix.mapv(|entry| f64::from(entry as f32).into()).into_dyn()
}

#[test]
fn a_wrong_entry_of_any_result_is_caught() {
    for is_complex in [false, true] {
        let [square, tall, wide, b] = [(5, 5), (5, 3), (3, 5), (5, 2)].map(|(m, n)| pair(m, n, is_complex));
        for text in ["cholesky(A)", "w, V = eigh(A)", "eigvalsh(A)", "expm(A)", "P, L, U = lu(A, True)"] {
            Case::new(text, &[&square]).assert_each_result_counts();
        }
        for text in ["P, L, U = lu(A)", "Q, R = qr(A, True)", "U, S, V = svd(A)", "svdvals(A)", "cond(A)", "pinv(A)"] {
            Case::new(text, &[&tall]).assert_each_result_counts();
            Case::new(text, &[&wide]).assert_each_result_counts();
        }
        Case::new("matrix_rank(A, 0.5)", &[&tall]).assert_each_result_counts();
        Case::new("X, e, r, S = lstsq(A, B)", &[&tall, &b]).assert_each_result_counts();
        for text in ["solve_triangular(A, B)", "solve_triangular(A, B, True, True)"] {
            Case::new(text, &[&square, &b]).assert_each_result_counts();
        }
    }
}

#[test]
fn a_conjugated_result_of_a_complex_operation_is_caught() {
    let (a, b, c) =
        (pair(3, 3, true) * Complex64::new(0.25, 0.5), pair(2, 2, true) * Complex64::new(0.5, 0.5), pair(3, 2, true));
    let c = c * Complex64::new(1.0, 1.0);
    let cases: [(&[&str], &[_]); 5] = [
        (&["inv(A)", "det(A)", "slogdet(A)", "matrix_power(A, -3)", "lyapunov(A, A)", "expm(A)"], &[&a]),
        (&["A @ B", "solve(A, B)", "iterate(A, B, 3, 2)"], &[&a, &c]),
        (&["kron_sum(A, B)", "kron_sum_rows(A, B, 2, 1, 4)"], &[&a, &b]),
        (&["stein(A, B, C)"], &[&a, &b, &c]),
        (&["kron_sum_apply(A, B, 3, C)"], &[&a, &b, &c]),
    ];
    for (texts, operands) in cases {
        for case in texts.iter().map(|text| Case::new(text, operands)) {
            case.assert_each_result_counts();
            case.assert_wrong(|results| results[0].mapv_inplace(|entry| entry.conj()));
        }
    }
}

#[test]
fn factors_with_the_right_product_must_have_their_form() {
    let a = real(array![[4.0, 1.0], [1.0, 3.0]]);
    let (eye, swap) = (real(Array2::eye(2)), |x: &mut ArrayD<Complex64>, axis| x.invert_axis(Axis(axis)));
    Case::new("cholesky(A)", &[&a]).assert_wrong(|l| l[0].mapv_inplace(|entry| -entry));
    let qr = Case::new("Q, R = qr(A)", &[&a]);
    qr.assert_wrong(|factors| *factors = vec![eye.clone(), a.clone()]);
    qr.assert_wrong(|factors| *factors = vec![a.clone(), eye.clone()]);
    Case::new("w, V = eigh(A)", &[&a]).assert_wrong(|factors| (0..2).for_each(|at| swap(&mut factors[at], at)));
    let svd = Case::new("U, S, V = svd(A)", &[&a]);
    svd.assert_wrong(|factors| factors.iter_mut().zip([1, 0, 0]).for_each(|(factor, axis)| swap(factor, axis)));
    svd.assert_wrong(|factors| factors[..2].iter_mut().for_each(|factor| factor.mapv_inplace(|entry| -entry)));

    let unpivoted = [array![[0.0, 1.0], [1.0, 0.0]], array![[1.0, 0.0], [4.0, 1.0]], array![[1.0, 3.0], [0.0, -11.0]]];
    Case::new("P, L, U = lu(A)", &[&a]).assert_wrong(|factors| *factors = unpivoted.map(real).into());
    let lu = Case::new("P, L, U = lu(A, True)", &[&real(Array2::ones((2, 2)))]);
    lu.assert_wrong(|factors| factors[0].fill(Complex64::ZERO));
}

#[test]
fn a_small_row_of_a_cholesky_factor_counts() {
    let case = Case::new("cholesky(A)", &[&real(array![[1e20, 0.0], [0.5, 1e-20]])]);
    assert!(case.finding(|_| ()).error < 1e-6);
    case.assert_wrong(|l| l[0].slice_mut(s![1, ..]).mapv_inplace(|entry| entry * 2.0));
}

#[test]
fn a_least_squares_solution_must_be_the_shortest_and_right_in_itself() {
    let (ones, b) = (real(Array2::ones((3, 2))), real(array![[1.0], [2.0], [3.0]]));
    let case = Case::new("X, e, r, S = lstsq(A, B)", &[&ones, &b]);
    assert!(case.finding(|_| ()).overall_error() < 1e-5);
    case.assert_wrong(|results| results[0] = real(array![[2.0], [0.0]]));
    Case::new("pinv(A)", &[&ones]).assert_wrong(|x| x[0] = real(array![[1.0, 1.0, 1.0], [0.0, 0.0, 0.0]] / 3.0));

    let graded = real(array![[1.0, 0.0], [0.0, 1e-4]]);
    Case::new("pinv(A)", &[&graded]).assert_wrong(|x| x[0][[1, 1]] = Complex64::ZERO);
    Case::new("pinv(A, 1e-2)", &[&graded]).assert_wrong(|x| x[0][[1, 1]] = 1e4.into());
    Case::new("cond(A)", &[&graded]).assert_wrong(|cond| cond[0].fill(f64::INFINITY.into()));
}

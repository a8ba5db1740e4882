//! The benchmarks that are a user's own loops: their scripts, and the same work on the host in f64.

use kronwave::ndarray::{Array1, Array2, ArrayD, ArrayView2, ArrayViewD, Axis, Ix2, NewAxis, s};
use rayon::prelude::*;

use crate::number::Number;

/// The states and the observations of a filter.
pub const FILTER: [usize; 2] = [10, 3];
pub const SINKHORN_ROUNDS: usize = 500;
/// The host checks about so many filters, which are spread over the batch and include the last.
const CHECKED_FILTERS: usize = 256;

/// The log likelihood of the observations Y under each of a batch of models.
pub const KALMAN: &str = "
x = A[..., :1] * 0
P = A * 0 + eye(10)
total = A[:, 0, 0] * 0
for t in range(steps):
    S = C @ P @ C.mT + eye(3)
    e = Y[t, :, None] - C @ x
    K = P @ C.mT @ inv(S)
    total -= ((e.mT @ inv(S) @ e)[:, 0, 0] + slogdet(S)[:, 1]) / 2
    x = A @ (x + K @ e)
    P = A @ (P - K @ C @ P) @ A.mT + eye(10)
total";

/// Each round has a test of its values, and the bound is not known to be reached.
pub const SINKHORN: &str = "
v = K[0] * 0 + 1
for t in range(10**6):
    u = 1 / (K @ v)
    v = 1 / (K.T @ u)
    if (t + 1 >= steps) | (max(abs(u)) <= 0): break
u";

fn widened<E: Number>(array: ArrayViewD<E>) -> Array2<f64> {
    array.mapv(Into::into).into_dimensionality::<Ix2>().unwrap_or_default()
}

/// The largest relative difference, which is infinite for NaN.
fn worst(pairs: impl ParallelIterator<Item = (f64, f64)>) -> f64 {
    pairs
        .map(|(got, wanted)| if got.is_nan() { f64::INFINITY } else { (got / wanted - 1.0).abs() })
        .reduce(|| 0.0, f64::max)
}

pub fn kalman_error<E: Number>(operands: &[ArrayD<E>], result: &ArrayD<E>) -> f64 {
    let observations = widened(operands[2].view());
    let members = (0..result.len()).into_par_iter().rev().step_by(result.len().div_ceil(CHECKED_FILTERS));
    worst(members.map(|member| {
        let [a, c] = [0, 1].map(|at| widened(operands[at].index_axis(Axis(0), member)));
        (result[member].into(), log_likelihood(a.view(), c.view(), observations.view()))
    }))
}

/// The noise of the observations is the identity, so the host can take them one at a time and invert nothing.
fn log_likelihood(a: ArrayView2<f64>, c: ArrayView2<f64>, observations: ArrayView2<f64>) -> f64 {
    let (mut x, mut p, mut total) = (Array1::zeros(a.nrows()), Array2::eye(a.nrows()), 0.0);
    for y in observations.rows() {
        for (row, y) in c.rows().into_iter().zip(y) {
            let spread: Array1<f64> = p.dot(&row);
            let (variance, error): (f64, f64) = (row.dot(&spread) + 1.0, y - row.dot(&x));
            total -= (error * error / variance + variance.ln()) / 2.0;
            x.scaled_add(error / variance, &spread);
            p -= &(&spread.slice(s![.., NewAxis]) * &spread / variance);
        }
        (x, p) = (a.dot(&x), a.dot(&p).dot(&a.t()) + Array2::<f64>::eye(a.nrows()));
    }
    total
}

pub fn sinkhorn_error<E: Number>(k: &ArrayD<E>, result: &ArrayD<E>) -> f64 {
    let k = widened(k.view());
    let transposed = k.t().as_standard_layout().into_owned();
    let (mut u, mut v) = (Array1::zeros(0), Array1::ones(k.ncols()));
    for _ in 0..SINKHORN_ROUNDS {
        u = 1.0 / k.dot(&v);
        v = 1.0 / transposed.dot(&u);
    }
    worst((0..u.len()).into_par_iter().map(|at| (result[at].into(), u[at])))
}

//! Checks of solutions, by their residuals on random vectors.

use kronwave::Ring;
use kronwave::ndarray::ArrayView2;

use super::gap::Gap;
use super::host::peak;
use super::stack::{Batch, Stack};
use super::{Array, Host};

/// A·X or X·A against the identity. Either bounds the relative error of X, and badly scaled rows or
/// columns inflate only one of them, so this takes the smaller.
pub fn inverse<R: Ring>(ring: R, a: &Array<R>, inverse: &Array<R>) -> f64 {
    let (host, a, inverse) = (Host::of(ring), Stack::new(a), Stack::new(inverse));
    let (batch, probes) = (Batch::of(&[&a]), host.probes(a.rows));
    let residual = |left: ArrayView2<R::Elem>, right: ArrayView2<R::Elem>| -> Gap {
        probes.iter().map(|x| Gap::between(host.apply(left, &host.apply(right, x)), x.iter().copied())).sum()
    };
    let compare = |index: usize| {
        let (a, inverse) = (a.at(&batch, index), inverse.at(&batch, index));
        let left = residual(inverse, a);
        let right = if host.modulus.is_none() { residual(a, inverse) } else { left };
        if left.error(host) <= right.error(host) { left } else { right }
    };
    Gap::over(batch.count(), compare).error(host)
}

/// A·X against B, relative to max|A|·max|X|: the backward error.
pub fn solve<R: Ring>(ring: R, a: &Array<R>, b: &Array<R>, x: &Array<R>) -> f64 {
    let (host, a, b) = (Host::of(ring), Stack::new(a), Stack::new(b));
    let batch = Batch::of(&[&a, &b]);
    let (x, probes) = (Stack::shaped(x, &batch.0, b.rows, b.cols), host.probes(b.cols));
    let compare = |index: usize| {
        let [a, b, x] = [&a, &b, &x].map(|stack| stack.at(&batch, index));
        let residual = |probe: &Vec<f64>| Gap::between(host.apply(a, &host.apply(x, probe)), host.apply(b, probe));
        probes.iter().map(residual).sum::<Gap>().normalised(peak(a) * peak(x))
    };
    Gap::over(batch.count(), compare).error(host)
}

/// A·X·B + C against X.
pub fn stein<R: Ring>(ring: R, a: &Array<R>, b: &Array<R>, c: &Array<R>, x: &Array<R>) -> f64 {
    let (host, [a, b, c]) = (Host::of(ring), [a, b, c].map(Stack::new));
    let batch = Batch::of(&[&a, &b, &c]);
    let (x, probes) = (Stack::shaped(x, &batch.0, c.rows, c.cols), host.probes(c.cols));
    let compare = |index: usize| {
        let [a, b, c, x] = [&a, &b, &c, &x].map(|stack| stack.at(&batch, index));
        let residual = |probe: &Vec<f64>| {
            let image = host.apply(a, &host.apply(x, &host.apply(b, probe)));
            let sum = image.into_iter().zip(host.apply(c, probe)).map(|(image, c)| host.mul_add(1.0, image, c));
            Gap::between(sum, host.apply(x, probe))
        };
        probes.iter().map(residual).sum::<Gap>().normalised(peak(x).max(peak(c)))
    };
    Gap::over(batch.count(), compare).error(host)
}

/// A·X·Aᵀ + Q against X.
pub fn lyapunov<R: Ring>(ring: R, a: &Array<R>, q: &Array<R>, x: &Array<R>) -> f64 {
    let mut transposed = a.view();
    if let Some(rows) = a.ndim().checked_sub(2) {
        transposed.swap_axes(rows, rows + 1);
    }
    stein(ring, a, &transposed, q, x)
}

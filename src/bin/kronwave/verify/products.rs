//! Checks of products and powers.

use kronwave::ndarray::Array2;
use kronwave::{Integer, Ring};

use super::elimination::host_inverse;
use super::gap::Gap;
use super::host::peak;
use super::stack::{Batch, Stack};
use super::{Array, Host};

/// C·x against A·(B·x), with NumPy's rules for vectors and batches.
pub fn matmul<R: Ring>(ring: R, a: &Array<R>, b: &Array<R>, c: &Array<R>) -> f64 {
    let host = Host::of(ring);
    let (a, b) = (if a.ndim() == 1 { Stack::shaped(a, &[], 1, a.len()) } else { Stack::new(a) }, Stack::new(b));
    let batch = Batch::of(&[&a, &b]);
    let (c, probes) = (Stack::shaped(c, &batch.0, a.rows, b.cols), host.probes(b.cols));
    let compare = |index: usize| {
        let [a, b, c] = [&a, &b, &c].map(|stack| stack.at(&batch, index));
        probes.iter().map(|x| Gap::between(host.apply(c, x), host.apply(a, &host.apply(b, x)))).sum()
    };
    Gap::over(batch.count(), compare).error(host)
}

/// Every entry of NumPy's `kron`.
pub fn kron<R: Ring>(ring: R, a: &Array<R>, b: &Array<R>, product: &Array<R>) -> f64 {
    let (host, rank) = (Host::of(ring), product.ndim().max(1));
    let [a_shape, b_shape] = [a, b].map(|factor| [&vec![1; rank - factor.ndim()][..], factor.shape()].concat());
    let standard = [a, b, product].map(|array| array.as_standard_layout());
    let [a, b, product] = standard.each_ref().map(|array| array.as_slice().unwrap_or_default());
    let (a_width, b_width) = (a_shape[rank - 1], b_shape[rank - 1]);
    let width = a_width * b_width;
    let compare = |row: usize| {
        let (mut rest, mut a_start, mut b_start, mut a_stride, mut b_stride) = (row, 0, 0, a_width, b_width);
        for (&a_size, &b_size) in a_shape.iter().zip(&b_shape).rev().skip(1) {
            b_start += rest % b_size * b_stride;
            a_start += rest / b_size % a_size * a_stride;
            (rest, a_stride, b_stride) = (rest / (a_size * b_size), a_stride * a_size, b_stride * b_size);
        }
        let scaled = |&a: &R::Elem| b[b_start..][..b_width].iter().map(move |&b| host.mul_add(a.into(), b.into(), 0.0));
        let got = product[row * width..][..width].iter().map(|&entry| entry.into());
        Gap::between(got, a[a_start..][..a_width].iter().flat_map(scaled))
    };
    Gap::over(product.len().checked_div(width).unwrap_or(0), compare).error(host)
}

/// Every entry of Σ_{k<terms} Aᵏ X (Bᵏ)ᵀ, in O(n³ log terms).
pub fn kron_sum_apply<R: Ring>(
    ring: R,
    a: &Array<R>,
    b: &Array<R>,
    terms: &Integer,
    x: &Array<R>,
    result: &Array<R>,
) -> f64 {
    let (host, [a, b, x]) = (Host::of(ring), [a, b, x].map(Stack::new));
    let batch = Batch::of(&[&a, &b, &x]);
    let result = Stack::shaped(result, &batch.0, x.rows, x.cols);
    let compare = |index: usize| {
        let [a, b, x, result] = [&a, &b, &x, &result].map(|stack| stack.widened(&batch, index));
        Gap::between(result, host.series([a, b], terms, x.view())).normalised(0.0)
    };
    Gap::over(batch.count(), compare).error(host)
}

/// P·x against A applied to x `exponent` times. A negative power mod m must undo the positive one.
pub fn power<R: Ring>(ring: R, a: &Array<R>, exponent: &Integer, power: &Array<R>) -> f64 {
    let (host, a, power) = (Host::of(ring), Stack::new(a), Stack::new(power));
    let (batch, probes) = (Batch::of(&[&a]), host.probes(a.rows));
    let as_columns =
        |vectors: &[Vec<f64>]| Array2::from_shape_fn((a.rows, vectors.len()), |(row, col)| vectors[col][row]);
    let compare = |index: usize| {
        let (a, power) = (a.widened(&batch, index), power.at(&batch, index));
        let images: Vec<_> = probes.iter().map(|x| host.apply(power, x)).collect();
        let (x, images) = (as_columns(&probes), as_columns(&images));
        if exponent.is_negative() && host.modulus.is_some() {
            return Gap::between(host.advance(a.view(), exponent, images), x);
        }
        let base = if exponent.is_negative() { host_inverse(a.view()) } else { a };
        Gap::between(images, host.advance(base.view(), exponent, x)).normalised(peak(power))
    };
    Gap::over(batch.count(), compare).error(host)
}

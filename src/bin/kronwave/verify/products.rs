//! Checks of products and powers.

use kronwave::ndarray::{Array2, ArrayView2};
use kronwave::{Element, Integer, Ring};
use rayon::prelude::*;

use super::elimination::unless_singular;
use super::gap::Gap;
use super::host::{GRAIN, max_abs};
use super::probing::{CLEAR, Operator, Probing, as_columns, unit_columns};
use super::reference::{Arithmetic, Computation, Lu, Real, advance, reference};
use super::stack::{Batch, Stack};
use super::{Array, Finding, Host, TWO_DIGITS};

/// A product of powers of matrices, such as A·B or A⁻¹·B. Mod m no exponent is negative.
pub(super) struct Chain {
    host: Host,
    factors: Vec<(Array2<f64>, Integer)>,
}

impl Chain {
    pub fn new<E: Element>(host: Host, factors: &[(ArrayView2<E>, Integer)]) -> Self {
        Self { host, factors: factors.iter().map(|(a, exponent)| (a.mapv(Into::into), exponent.clone())).collect() }
    }

    /// Checks a matrix that should equal it.
    pub fn check<E: Element>(&self, got: ArrayView2<E>) -> Finding {
        Finding::of_gap(self.host, Probing::whole(self.host, got, self))
    }
}

impl Operator for Chain {
    fn times(&self, x: Array2<f64>) -> Option<Array2<f64>> {
        let factors = self.factors.iter().rev().map(|(a, exponent)| (a.view(), exponent)).collect();
        reference(self.host, &Image { factors, x })
    }

    fn rows(&self, indices: &[usize]) -> Option<Array2<f64>> {
        let factors = self.factors.iter().map(|(a, exponent)| (a.t(), exponent)).collect();
        let x = unit_columns(self.factors[0].0.nrows(), indices);
        reference(self.host, &Image { factors, x }).map(Array2::reversed_axes)
    }
}

/// X, multiplied from the left by each power in turn.
struct Image<'a> {
    factors: Vec<(ArrayView2<'a, f64>, &'a Integer)>,
    x: Array2<f64>,
}

impl Computation for Image<'_> {
    fn run(&self, arithmetic: &impl Arithmetic) -> Array2<f64> {
        let image = self.factors.iter().fold(Real::matrix(self.x.view()), |x, &(a, exponent)| {
            let (a, identity) = (Real::matrix(a), || Real::matrix(Array2::eye(a.nrows()).view()));
            if !exponent.is_negative() {
                advance(arithmetic, a.view(), exponent, x)
            } else if *exponent == Integer::from(-1) {
                Lu::new(arithmetic, a).solve(x.view())
            } else {
                advance(arithmetic, Lu::new(arithmetic, a).solve(identity().view()).view(), exponent, x)
            }
        });
        image.map(Real::nearest)
    }
}

/// C·x against A·(B·x), with NumPy's rules for vectors and batches.
pub fn matmul<R: Ring>(ring: R, a: &Array<R>, b: &Array<R>, c: &Array<R>) -> Finding {
    if c.is_empty() {
        return Finding::default();
    }
    let host = Host::of(ring);
    let (a, b) = (if a.ndim() == 1 { Stack::shaped(a, &[], 1, a.len()) } else { Stack::new(a) }, Stack::new(b));
    let batch = Batch::of(&[&a, &b]);
    let probes = host.probes(b.cols);
    Finding::of_members(&batch, &Stack::shaped(c, &batch.0, a.rows, b.cols), |index, c| {
        let [a, b] = [&a, &b].map(|stack| stack.at(&batch, index));
        let gap: Gap = probes.iter().map(|x| Gap::between(host.apply(c, x), host.apply(a, &host.apply(b, x)))).sum();
        if host.modulus.is_some() {
            return Finding::of(gap.error(host));
        }
        // Plain f64 settles nearly every product, with no copy of the operands.
        let (own_rounding, max_abs_c) = (f64::EPSILON * max_abs(a) * max_abs(b) * a.ncols() as f64, max_abs(c));
        if max_abs_c.is_finite() && gap.difference + own_rounding <= CLEAR * max_abs_c {
            return Finding::of(gap.with_scale(max_abs_c).error(host));
        }
        match Probing::whole(host, c, &Chain::new(host, &[(a, 1.into()), (b, 1.into())])) {
            Some(gap) if gap.error(host) >= TWO_DIGITS && gap.difference < usual_rounding(host, a, b) => {
                Finding::cancelled()
            }
            gap => Finding::of_gap(host, gap),
        }
    })
}

/// About the most that the device's roundings add to an entry of A·B, also on matrix units.
fn usual_rounding<E: Element>(host: Host, a: ArrayView2<E>, b: ArrayView2<E>) -> f64 {
    let rounding = (16.0 + (a.ncols() as f64).sqrt()) * host.epsilon;
    let row_errors: Vec<f64> = b.rows().into_iter().map(|row| rounding * max_abs(row)).collect();
    max_abs(&host.apply(a.mapv(|entry| entry.into().abs()).view(), &row_errors))
}

/// Every entry of NumPy's `kron`.
pub fn kron<R: Ring>(ring: R, a: &Array<R>, b: &Array<R>, product: &Array<R>) -> Finding {
    if product.is_empty() {
        return Finding::default();
    }
    let (host, rank) = (Host::of(ring), product.ndim().max(2));
    let [a_shape, b_shape] = [a, b].map(|factor| [&vec![1; rank - factor.ndim()][..], factor.shape()].concat());
    let standard = [a, b, product].map(|array| array.as_standard_layout());
    let [a, b, product] = standard.each_ref().map(|array| array.as_slice().unwrap_or_default());
    let (a_width, b_width) = (a_shape[rank - 1], b_shape[rank - 1]);
    let (height, width) = (a_shape[rank - 2] * b_shape[rank - 2], a_width * b_width);
    let compare = |row: usize| {
        let (mut rest, mut a_start, mut b_start, mut a_stride, mut b_stride) = (row, 0, 0, a_width, b_width);
        for (&a_size, &b_size) in a_shape.iter().zip(&b_shape).rev().skip(1) {
            b_start += rest % b_size * b_stride;
            a_start += rest / b_size % a_size * a_stride;
            (rest, a_stride, b_stride) = (rest / (a_size * b_size), a_stride * a_size, b_stride * b_size);
        }
        let scaled = |&a: &R::Elem| b[b_start..][..b_width].iter().map(move |&b| host.mul_add(a.into(), b.into(), 0.0));
        let got = product[row * width..][..width].iter().map(|&entry| entry.into());
        Gap::of_entries(host, got, a[a_start..][..a_width].iter().flat_map(scaled))
    };
    Finding::over(product.len() / (height * width), |member| {
        let rows = (member * height..(member + 1) * height).into_par_iter().with_min_len(GRAIN.div_ceil(width));
        Finding::of(rows.map(compare).reduce(Gap::default, Gap::and).error(host))
    })
}

/// P·x against A applied to x `exponent` times. A negative power mod m must undo the positive one.
pub fn power<R: Ring>(ring: R, a: &Array<R>, exponent: &Integer, power: &Array<R>) -> Finding {
    let (host, a) = (Host::of(ring), Stack::new(a));
    let batch = Batch::of(&[&a]);
    Finding::of_members(&batch, &Stack::new(power), |index, power| {
        if host.modulus.is_none() || !exponent.is_negative() {
            return Chain::new(host, &[(a.at(&batch, index), exponent.clone())]).check(power);
        }
        let (a, probes) = (a.widened(&batch, index), host.probes(a.rows));
        let images: Vec<_> = probes.iter().map(|x| host.apply(power, x)).collect();
        let gap = Gap::between(advance(&host, a.view(), exponent, as_columns(&images)), as_columns(&probes));
        unless_singular(host, || a, gap.error(host))
    })
}

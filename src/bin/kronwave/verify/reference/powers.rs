//! Powers of a matrix, and sums of them.

use kronwave::Integer;
use kronwave::ndarray::{Array2, ArrayView2};

use super::{Arithmetic, Real};

/// A series ends once its remaining terms are below 2 to this power, relative to its partial sums.
const NEGLIGIBLE: f64 = -100.0;

/// A^|exponent|·V: by the plain loop while that is the cheaper way, else by squaring.
pub fn advance<A: Arithmetic>(
    arithmetic: &A,
    a: ArrayView2<A::Number>,
    exponent: &Integer,
    mut v: Array2<A::Number>,
) -> Array2<A::Number> {
    let squaring = (exponent.bits().count() * a.nrows() / v.ncols().max(1)) as u64;
    if let Some(steps) = exponent.to_u64().filter(|&steps| steps <= (squaring / 8).max(1)) {
        return (0..steps).fold(v, |v, _| arithmetic.product(a, v.view()));
    }
    let mut square = a.to_owned();
    for (place, bit) in exponent.bits().enumerate() {
        if place > 0 {
            square = arithmetic.product(square.view(), square.view());
        }
        if bit {
            v = arithmetic.product(square.view(), v.view());
        }
    }
    v
}

/// A partial sum of Σ Aᵏ X (Bᵏ)ᵀ.
pub struct PartialSum<N> {
    pub sum: Array2<N>,
    /// Whether any further terms would be negligible.
    pub converged: bool,
}

/// The sum of the first `terms`, by Horner's rule over the bits of that number.
pub fn series<A: Arithmetic>(
    arithmetic: &A,
    factors: [ArrayView2<f64>; 2],
    terms: &Integer,
    x: ArrayView2<f64>,
) -> PartialSum<A::Number> {
    type Pair<A> = [Array2<<A as Arithmetic>::Number>; 2];
    let plus_image = |mut start: Array2<A::Number>, [a, b]: &Pair<A>, middle: &Array2<A::Number>| {
        arithmetic.add_product(start.view_mut(), arithmetic.product(a.view(), middle.view()).view(), b.t());
        start
    };
    let times = |left: &Pair<A>, right: &Pair<A>| {
        balanced(arithmetic, [0, 1].map(|side| arithmetic.product(left[side].view(), right[side].view())))
    };
    if terms.bits().next().is_none() {
        return PartialSum { sum: Array2::default(x.dim()), converged: false };
    }
    let (x, factors) = (A::Number::matrix(x), balanced(arithmetic, factors.map(A::Number::matrix)));
    let (mut sum, mut powers) = (x.clone(), factors.clone());
    for bit in terms.bits().rev().skip(1) {
        if powers.iter().map(A::Number::log_max_abs).sum::<f64>() + (x.len() as f64).log2() < NEGLIGIBLE {
            return PartialSum { sum, converged: true };
        }
        (sum, powers) = (plus_image(sum.clone(), &powers, &sum), times(&powers, &powers));
        if bit {
            (sum, powers) = (plus_image(x.clone(), &factors, &sum), times(&powers, &factors));
        }
    }
    PartialSum { sum, converged: false }
}

/// Floats scaled against each other by a power of two, so that neither overflows before A ⊗ B does.
fn balanced<A: Arithmetic>(arithmetic: &A, [a, b]: [Array2<A::Number>; 2]) -> [Array2<A::Number>; 2] {
    let shift = (A::Number::log_max_abs(&b) - A::Number::log_max_abs(&a)) / 2.0;
    if arithmetic.is_modular() || !shift.is_finite() {
        return [a, b];
    }
    [a.map(|entry| entry.scaled(shift as i64)), b.map(|entry| entry.scaled(-shift as i64))]
}

//! What a computation on the host needs of its numbers.

use std::ops::Neg;

use kronwave::ndarray::{Array2, ArrayView2, ArrayViewMut2};

use crate::verify::Host;
use crate::verify::host::times_power_of_two;

/// A binary float, whose default is zero. These operations do not round.
pub trait Real: Clone + Default + From<f64> + Neg<Output = Self> + Send + Sync + 'static {
    /// The nearest f64, or one next to it.
    fn nearest(&self) -> f64;
    /// log₂ of the magnitude: minus infinity for zero, and infinity for NaN.
    fn log_size(&self) -> f64;
    /// self·2^exponent.
    fn scaled(&self, exponent: i64) -> Self;

    fn matrix(matrix: ArrayView2<f64>) -> Array2<Self> {
        Array2::from_shape_fn(matrix.dim(), |at| matrix[at].into())
    }

    fn log_max_abs<'a>(entries: impl IntoIterator<Item = &'a Self>) -> f64 {
        entries.into_iter().map(Self::log_size).fold(f64::NEG_INFINITY, f64::max)
    }
}

/// The operations that round.
pub trait Arithmetic {
    type Number: Real;

    /// Σ aᵢ·bᵢ.
    fn dot(&self, a: &[Self::Number], b: &[Self::Number]) -> Self::Number;
    /// Adds A·B to `sum`.
    fn add_product(&self, sum: ArrayViewMut2<Self::Number>, a: ArrayView2<Self::Number>, b: ArrayView2<Self::Number>);
    /// Only for floats.
    fn quotient(&self, a: &Self::Number, b: &Self::Number) -> Self::Number;

    fn is_modular(&self) -> bool {
        false
    }

    fn product(&self, a: ArrayView2<Self::Number>, b: ArrayView2<Self::Number>) -> Array2<Self::Number> {
        let mut product = Array2::default((a.nrows(), b.ncols()));
        self.add_product(product.view_mut(), a, b);
        product
    }
}

impl Real for f64 {
    fn nearest(&self) -> f64 {
        *self
    }

    fn log_size(&self) -> f64 {
        if self.is_nan() { f64::INFINITY } else { self.abs().log2() }
    }

    fn scaled(&self, exponent: i64) -> Self {
        times_power_of_two(*self, exponent)
    }
}

impl Arithmetic for Host {
    type Number = f64;

    fn dot(&self, a: &[f64], b: &[f64]) -> f64 {
        Host::dot(*self, a, b)
    }

    fn add_product(&self, sum: ArrayViewMut2<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) {
        Host::add_product(*self, sum, a, b);
    }

    fn quotient(&self, a: &f64, b: &f64) -> f64 {
        a / b
    }

    fn is_modular(&self) -> bool {
        self.modulus.is_some()
    }
}

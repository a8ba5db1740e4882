//! Floats with a mantissa of any length, and an exponent far wider than f64's.

use std::ops::Neg;

use kronwave::ndarray::{ArrayView2, ArrayViewMut2, Axis};
use num_bigint::{BigInt, Sign};
use rayon::prelude::*;

use super::{Arithmetic, Real};
use crate::verify::host::{integer_parts, times_power_of_two};

/// A number with an exponent below minus this is zero, and one above it stays there, in place of infinity.
const EXPONENT_RANGE: i64 = 1 << 40;
/// A sum is exact for terms that lie within this many bits of each other, as any two products of f64s do.
const SUM_SPAN: i64 = 4200;

/// mantissa·2^exponent.
#[derive(Clone, Debug, Default)]
pub struct BigFloat {
    mantissa: BigInt,
    exponent: i64,
}

/// Arithmetic that keeps this many bits of each sum and quotient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BigFloats {
    pub bits: u64,
}

impl BigFloat {
    fn is_zero(&self) -> bool {
        self.mantissa.sign() == Sign::NoSign
    }

    /// The exponent of the power of two next above it.
    fn top(&self) -> i64 {
        self.exponent + self.mantissa.bits() as i64
    }

    /// Its leading bits, and their exponent.
    fn leading(&self) -> (f64, i64) {
        let dropped = self.mantissa.bits().saturating_sub(62);
        (i64::try_from(&self.mantissa >> dropped).unwrap_or(0) as f64, self.exponent + dropped as i64)
    }
}

impl From<f64> for BigFloat {
    fn from(value: f64) -> Self {
        let (mantissa, exponent) = integer_parts(value);
        Self { mantissa: mantissa.into(), exponent }
    }
}

impl Neg for BigFloat {
    type Output = Self;

    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, ..self }
    }
}

impl Real for BigFloat {
    fn nearest(&self) -> f64 {
        let (mantissa, exponent) = self.leading();
        times_power_of_two(mantissa, exponent)
    }

    fn log_size(&self) -> f64 {
        let (mantissa, exponent) = self.leading();
        mantissa.abs().log2() + exponent as f64
    }

    fn scaled(&self, exponent: i64) -> Self {
        Self { mantissa: self.mantissa.clone(), exponent: self.exponent + exponent }
    }
}

impl BigFloats {
    fn rounded(self, mantissa: BigInt, exponent: i64) -> BigFloat {
        let dropped = mantissa.bits().saturating_sub(self.bits).max(mantissa.trailing_zeros().unwrap_or(0));
        match exponent + dropped as i64 {
            exponent if exponent < -EXPONENT_RANGE => BigFloat::default(),
            exponent => BigFloat { mantissa: mantissa >> dropped, exponent: exponent.min(EXPONENT_RANGE) },
        }
    }

    /// Σ aᵢ·bᵢ, rounded once.
    fn sum_of_products<'a>(self, pairs: impl Iterator<Item = (&'a BigFloat, &'a BigFloat)> + Clone) -> BigFloat {
        let pairs = pairs.filter(|(a, b)| !a.is_zero() && !b.is_zero());
        let ends = pairs.clone().map(|(a, b)| (a.exponent + b.exponent, a.top() + b.top()));
        let Some((bottom, top)) = ends.reduce(|all, own| (all.0.min(own.0), all.1.max(own.1))) else {
            return BigFloat::default();
        };
        let unit = bottom.max(top - self.bits as i64 - SUM_SPAN);
        let aligned = |(a, b): (&BigFloat, &BigFloat)| match a.exponent + b.exponent - unit {
            shift if shift >= 0 => (&a.mantissa * &b.mantissa) << shift,
            shift => (&a.mantissa * &b.mantissa) >> -shift,
        };
        self.rounded(pairs.map(aligned).sum(), unit)
    }
}

impl Arithmetic for BigFloats {
    type Number = BigFloat;

    fn dot(&self, a: &[BigFloat], b: &[BigFloat]) -> BigFloat {
        self.sum_of_products(a.iter().zip(b))
    }

    fn add_product(&self, mut sum: ArrayViewMut2<BigFloat>, a: ArrayView2<BigFloat>, b: ArrayView2<BigFloat>) {
        let (one, grain) = (BigFloat::from(1.0), 256usize.div_ceil(b.len().max(1)));
        let rows: Vec<_> = sum.axis_iter_mut(Axis(0)).zip(a.rows()).collect();
        rows.into_par_iter().with_min_len(grain).for_each(|(mut sums, row)| {
            for (sum, column) in sums.iter_mut().zip(b.columns()) {
                *sum = self.sum_of_products(row.iter().zip(column.iter()).chain([(&*sum, &one)]));
            }
        });
    }

    fn quotient(&self, a: &BigFloat, b: &BigFloat) -> BigFloat {
        if b.is_zero() {
            return BigFloat { mantissa: 1.into(), exponent: EXPONENT_RANGE };
        }
        let shift = self.bits + b.mantissa.bits();
        self.rounded((&a.mantissa << shift) / &b.mantissa, a.exponent - b.exponent - shift as i64)
    }
}

//! A system of fractions as one of integers, with a bound on its answer.

use ndarray::ArrayViewD;
use num_bigint::{BigInt, BigUint};
use num_integer::Integer as _;
use rayon::prelude::*;

use super::Fraction;
use crate::{Error, Result};

/// The most bits of a bound. It keeps the limbs of an entry within the iterations that every adapter runs.
const MOST_BITS: u64 = 1 << 19;

/// [A | B], in which each row was multiplied by its denominators in A, and then B by all that were left.
pub(super) struct System {
    pub order: usize,
    pub sides: usize,
    /// In row-major order.
    pub entries: Vec<BigInt>,
    row_scales: Vec<BigInt>,
    side_scale: BigInt,
    /// The determinant and the entries of adj(A)·B are below 2 to this power in magnitude.
    pub bits: u64,
}

impl System {
    pub fn new(a: ArrayViewD<Fraction>, b: ArrayViewD<Fraction>) -> Result<Self> {
        let (order, sides) = (a.shape()[0], b.shape()[1]);
        let row_scales = a.outer_iter().map(common_denominator).collect::<Result<Vec<_>>>()?;
        let (side_scale, mut entries) = (common_denominator(&b)?, Vec::with_capacity(order * (order + sides)));
        // Hadamard's bound is the product of the rows' lengths. None counts as less than 1, so it holds for the minors too.
        let (mut squared_bound, mut side_bits) = (BigUint::from(1u8), 0);
        for ((left, right), scale) in a.outer_iter().zip(b.outer_iter()).zip(&row_scales) {
            entries.extend(left.iter().map(|entry| times(entry, scale)));
            let squares = entries[entries.len() - order..].iter().map(|entry| entry.magnitude() * entry.magnitude());
            squared_bound *= squares.sum::<BigUint>().max(1u8.into());
            within_limit(squared_bound.bits() / 2)?;
            let scale = scale * &side_scale;
            entries.extend(right.iter().map(|entry| times(entry, &scale)));
            side_bits = entries[entries.len() - sides..].iter().map(BigInt::bits).fold(side_bits, u64::max);
        }
        let sum_bits = if sides == 0 { 0 } else { side_bits + u64::from(order.next_power_of_two().ilog2()) };
        let bits = within_limit(squared_bound.bits().div_ceil(2) + sum_bits)?;
        Ok(Self { order, sides, entries, row_scales, side_scale, bits })
    }

    /// What the determinant was multiplied by.
    pub fn row_scale(&self) -> BigInt {
        self.row_scales.iter().product()
    }

    /// X in lowest terms, from adj(A)·B and the determinant. It is zero if that is.
    pub fn solution(&self, numerators: Vec<BigInt>, determinant: &BigInt) -> Vec<Fraction> {
        if *determinant == BigInt::ZERO {
            return vec![Fraction::default(); numerators.len()];
        }
        let (sign, denominator) =
            (BigInt::from_biguint(determinant.sign(), 1u8.into()), determinant * &self.side_scale);
        // Whatever a numerator shares with the denominator divides this too, which is mostly far shorter than either.
        let nonzero = numerators.par_iter().filter(|&numerator| *numerator != BigInt::ZERO).cloned();
        let shared = nonzero.reduce(|| 1.into(), |left, right| left * right % &denominator).gcd(&denominator);
        let fraction = |numerator: BigInt| {
            if numerator == BigInt::ZERO {
                return Fraction::default();
            }
            let divisor = (&numerator % &shared).gcd(&shared) * &sign;
            Fraction::new_raw(numerator / &divisor, &denominator / divisor)
        };
        numerators.into_par_iter().map(fraction).collect()
    }
}

/// For a `scale` that the denominator divides.
fn times(entry: &Fraction, scale: &BigInt) -> BigInt {
    if entry.denom() == scale { entry.numer().clone() } else { scale / entry.denom() * entry.numer() }
}

fn common_denominator<'a>(entries: impl IntoIterator<Item = &'a Fraction>) -> Result<BigInt> {
    entries.into_iter().filter(|entry| !entry.is_integer()).try_fold(BigInt::from(1), |common, entry| {
        if *entry.denom() == BigInt::ZERO {
            return Err(Error::Input("a fraction has the denominator 0".into()));
        }
        within_limit(common.bits().max(entry.denom().bits()))?;
        let shared = (&common % entry.denom()).gcd(entry.denom());
        Ok(common * (entry.denom() / shared))
    })
}

fn within_limit(bits: u64) -> Result<u64> {
    if bits > MOST_BITS {
        return Err(Error::Limit(format!(
            "the numbers of this exact problem may pass {MOST_BITS} bits, which is the limit"
        )));
    }
    Ok(bits)
}

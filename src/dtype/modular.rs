//! Integers mod m.

use super::{DType, NumberSystem, Ring, Sealed};
use crate::{Error, Result};

/// Exact integers mod m, for any 2 ≤ m ≤ 2³², prime or not. Entries are `u32` in `0..m`.
///
/// ```
/// let ring = kronwave::Modular::new(26)?;
/// assert_eq!(ring.reduce(-3), 23);
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Modular {
    modulus: u64,
    /// The smallest prime that divides the modulus.
    prime: u32,
}

impl Modular {
    pub(crate) const WORDS: Self = Self { modulus: 1 << 32, prime: 2 };

    /// A prime of no special form, mod which floats are tested for singularity.
    pub(crate) const WITNESS: Self = Self { modulus: 2_038_074_743, prime: 2_038_074_743 };

    /// The integers mod `modulus`.
    ///
    /// # Errors
    /// [`Error::Input`] unless 2 ≤ `modulus` ≤ 2³².
    pub fn new(modulus: u64) -> Result<Self> {
        if !(2..=1 << 32).contains(&modulus) {
            return Err(Error::Input(format!("the modulus must be from 2 to 2**32, but is {modulus}")));
        }
        Ok(Self::of(modulus))
    }

    fn of(modulus: u64) -> Self {
        let prime = (2..=modulus.isqrt()).find(|&divisor| modulus.is_multiple_of(divisor)).unwrap_or(modulus);
        Self { modulus, prime: prime as u32 }
    }

    /// The modulus m.
    pub fn modulus(&self) -> u64 {
        self.modulus
    }

    /// The residue of `value` in `0..m`.
    pub fn reduce(&self, value: impl Into<i128>) -> u32 {
        value.into().rem_euclid(self.modulus.into()) as u32
    }

    /// The smallest prime that divides m.
    pub(crate) fn prime(&self) -> u32 {
        self.prime
    }

    pub(crate) fn is_prime(&self) -> bool {
        self.modulus == u64::from(self.prime)
    }

    /// The rings mod each prime power of m, whose product this ring is.
    pub(crate) fn prime_powers(&self) -> Vec<Self> {
        let prime = u64::from(self.prime);
        let mut modulus = prime;
        while (self.modulus / modulus).is_multiple_of(prime) {
            modulus *= prime;
        }
        let mut powers = vec![Self { modulus, prime: self.prime }];
        if modulus < self.modulus {
            powers.extend(Self::of(self.modulus / modulus).prime_powers());
        }
        powers
    }

    /// For a prime power: the exponent that inverts a unit, by Euler's theorem.
    pub(crate) fn inverting_exponent(&self) -> u32 {
        (self.modulus - self.modulus / u64::from(self.prime) - 1) as u32
    }

    /// The number of units, which is Euler's φ(m).
    pub(crate) fn units(&self) -> u64 {
        self.prime_powers().iter().map(|part| u64::from(part.inverting_exponent()) + 1).product()
    }

    /// The residue that is 1 mod `part`, one of [`Self::prime_powers`], and 0 mod the others.
    pub(crate) fn idempotent(&self, part: Self) -> u32 {
        let rest = self.modulus / part.modulus;
        self.mul(self.reduce(rest), part.pow(part.reduce(rest), part.inverting_exponent().into()))
    }

    fn mul(&self, a: u32, b: u32) -> u32 {
        (u64::from(a) * u64::from(b) % self.modulus) as u32
    }

    pub(crate) fn pow(&self, base: u32, exponent: u64) -> u32 {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, |power, bit| {
            let square = self.mul(power, power);
            if exponent >> bit & 1 == 1 { self.mul(square, base) } else { square }
        })
    }

    fn signed(&self, negative: bool, magnitude: u32) -> u32 {
        if negative { self.reduce(-i64::from(magnitude)) } else { magnitude }
    }
}

impl Ring for Modular {
    type Elem = u32;
}

impl NumberSystem for Modular {
    type Scalar = u32;

    fn dtype(&self) -> DType {
        DType::Mod(*self)
    }
}

const FRACTION: &str = "is not an integer, which arithmetic mod m needs";

impl Sealed<u32> for Modular {
    fn of_integer(&self, value: i128) -> u32 {
        self.reduce(value)
    }

    fn of_float(&self, value: f64) -> std::result::Result<u32, &'static str> {
        if !value.is_finite() || value.fract() != 0.0 {
            return Err(FRACTION);
        }
        // A float this large is its 53-bit mantissa times a power of two.
        let shift = (value.to_bits() >> 52 & 0x7ff).saturating_sub(1023 + 52);
        let mantissa = f64::from_bits(value.to_bits() - (shift << 52));
        Ok(self.mul(self.reduce(mantissa as i64), self.pow(self.reduce(2), shift)))
    }

    fn of_text(&self, text: &str) -> std::result::Result<u32, &'static str> {
        if let Ok(small) = text.parse::<i64>() {
            return Ok(self.reduce(small));
        }
        // Only the syntax is taken from this: the digits never pass through a float.
        text.parse::<f64>().map_err(|_| "is not a number")?;
        let unsigned = text.trim_start_matches(['-', '+']);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = format!("{whole}{fraction}");
        let significant = digits.trim_end_matches('0');
        if !significant.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(FRACTION);
        }
        if significant.is_empty() {
            return Ok(0);
        }
        let exponent: i32 = exponent.parse().map_err(|_| "has an exponent that is out of range")?;
        let zeros = i64::from(exponent) + whole.len() as i64 - significant.len() as i64;
        let zeros = u64::try_from(zeros).map_err(|_| FRACTION)?;
        let residue = significant.bytes().fold(0, |sum, digit| (sum * 10 + u64::from(digit - b'0')) % self.modulus);
        Ok(self.signed(text.starts_with('-'), self.mul(residue as u32, self.pow(self.reduce(10), zeros))))
    }
}

//! A modulus of up to 2⁶⁴, and the arithmetic that the host does with it.

use num_bigint::BigUint;

use super::{DType, Modular, Modular64};

/// Any 2 ≤ m ≤ 2⁶⁴.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Modulus {
    /// m − 1.
    largest: u64,
    /// The smallest prime that divides m.
    prime: u64,
}

const FRACTION: &str = "is not an integer, which exact arithmetic needs";

impl Modulus {
    pub const WORDS: Self = Self { largest: u32::MAX as u64, prime: 2 };
    pub const DOUBLE_WORDS: Self = Self { largest: u64::MAX, prime: 2 };

    pub const fn of_prime(prime: u64) -> Self {
        Self { largest: prime - 1, prime }
    }

    /// None outside the range.
    pub fn new(value: u128) -> Option<Self> {
        let largest = u64::try_from(value.checked_sub(1)?).ok().filter(|&largest| largest > 0)?;
        let prime = match u64::try_from(value) {
            Ok(odd) if odd % 2 == 1 => {
                let found = machine_factor::factorize(odd);
                found.factors[..found.len].iter().copied().min()?
            }
            _ => 2,
        };
        Some(Self { largest, prime })
    }

    pub fn value(self) -> u128 {
        u128::from(self.largest) + 1
    }

    /// The type of its residues.
    pub fn dtype(self) -> DType {
        if self.value() <= 1 << 32 { DType::Mod(Modular(self)) } else { DType::Mod64(Modular64(self)) }
    }

    pub fn reduce(self, value: impl Into<i128>) -> u64 {
        let value: i128 = value.into();
        // Most entries of a file need no division, which is slow in 128 bits.
        u64::try_from(value)
            .ok()
            .filter(|&small| small <= self.largest)
            .unwrap_or_else(|| value.rem_euclid(self.value().cast_signed()) as u64)
    }

    pub fn reduce_big(self, value: &BigUint) -> u64 {
        (value % self.value()).iter_u64_digits().next().unwrap_or(0)
    }

    /// The smallest prime that divides m.
    pub fn prime(self) -> u64 {
        self.prime
    }

    pub fn is_prime(self) -> bool {
        self.largest == self.prime - 1
    }

    /// The prime powers whose product is m.
    pub fn prime_powers(self) -> Vec<Self> {
        let prime = u128::from(self.prime);
        let mut power = prime;
        while (self.value() / power).is_multiple_of(prime) {
            power *= prime;
        }
        let rest = Self::new(self.value() / power).map_or(Vec::new(), Self::prime_powers);
        [vec![Self { largest: (power - 1) as u64, ..self }], rest].concat()
    }

    /// For a prime power: the exponent that inverts a unit, by Euler's theorem.
    pub fn inverting_exponent(self) -> u64 {
        self.largest - (self.value() / u128::from(self.prime)) as u64
    }

    /// The number of units, which is Euler's φ(m).
    pub fn units(self) -> u64 {
        self.prime_powers().iter().map(|part| part.inverting_exponent() + 1).product()
    }

    /// The residue that is 1 mod `part`, one of [`Self::prime_powers`], and 0 mod the others.
    pub fn idempotent(self, part: Self) -> u64 {
        let rest = (self.value() / part.value()) as u64;
        self.mul(rest, part.pow(part.reduce(rest), part.inverting_exponent()))
    }

    /// a·b + c.
    pub fn mul_add(self, a: u64, b: u64, c: u64) -> u64 {
        ((u128::from(a) * u128::from(b) + u128::from(c)) % self.value()) as u64
    }

    pub fn mul(self, a: u64, b: u64) -> u64 {
        self.mul_add(a, b, 0)
    }

    pub fn pow(self, base: u64, exponent: u64) -> u64 {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, |power, bit| {
            let square = self.mul(power, power);
            if exponent >> bit & 1 == 1 { self.mul(square, base) } else { square }
        })
    }

    /// The residue of a float, which must be a whole number.
    pub fn of_float(self, value: f64) -> Result<u64, &'static str> {
        if !value.is_finite() || value.fract() != 0.0 {
            return Err(FRACTION);
        }
        // A float this large is its 53-bit mantissa times a power of two.
        let shift = (value.to_bits() >> 52 & 0x7ff).saturating_sub(1023 + 52);
        let mantissa = f64::from_bits(value.to_bits() - (shift << 52));
        Ok(self.mul(self.reduce(mantissa as i64), self.pow(2, shift)))
    }

    /// The residue of decimal text, which must stand for a whole number.
    pub fn of_text(self, text: &str) -> Result<u64, &'static str> {
        if let Ok(small) = text.parse::<i128>() {
            return Ok(self.reduce(small));
        }
        let (digits, zeros) = decimal_parts(text)?;
        let zeros = u64::try_from(zeros).map_err(|_| FRACTION)?;
        let residue = digits.bytes().fold(0, |sum, digit| self.mul_add(sum, 10, (digit - b'0').into()));
        let size = i128::from(self.mul(residue, self.pow(10, zeros)));
        Ok(self.reduce(if text.starts_with('-') { -size } else { size }))
    }
}

/// The magnitude of a finite decimal number, as digits that do not end in a zero, and the power of ten for them.
pub(crate) fn decimal_parts(text: &str) -> Result<(String, i64), &'static str> {
    // Only the syntax is taken from this: the digits never pass through a float.
    text.parse::<f64>().map_err(|_| "is not a number")?;
    let unsigned = text.trim_start_matches(['-', '+']);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    if !significant.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(FRACTION);
    } else if significant.is_empty() {
        return Ok((String::new(), 0));
    }
    let exponent: i32 = exponent.parse().map_err(|_| "has an exponent that is out of range")?;
    Ok((significant.into(), i64::from(exponent) + whole.len() as i64 - significant.len() as i64))
}

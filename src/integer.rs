//! Integers of any size, for exponents, skips and term counts.

use std::fmt;
use std::str::FromStr;

use num_bigint::{BigInt, BigUint, Sign};

use crate::{Error, Result};

/// Each bit of an exponent is a round of dispatches, so this bounds a plan's length.
pub(crate) const MAX_BITS: u64 = 16384;

/// An exponent, a skip or a number of terms: an integer of up to 16384 bits.
///
/// Any primitive integer converts into one, and text may use a power or a decimal exponent.
///
/// ```
/// use kronwave::Integer;
/// assert_eq!("2^127".parse::<Integer>()?, Integer::from(1u128 << 127));
/// assert_eq!("2^64-1".parse::<Integer>()?, Integer::from(u64::MAX));
/// assert_eq!("-2.5e6".parse::<Integer>()?, Integer::from(-2_500_000));
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Integer(pub(crate) BigInt);

impl Integer {
    /// The value, if it is in the range of `u64`.
    pub fn to_u64(&self) -> Option<u64> {
        u64::try_from(&self.0).ok()
    }

    /// Whether the value is below zero.
    pub fn is_negative(&self) -> bool {
        self.0.sign() == Sign::Minus
    }

    /// The binary digits of the absolute value, lowest first; none for zero.
    pub fn bits(&self) -> impl DoubleEndedIterator<Item = bool> + '_ {
        (0..self.0.bits()).map(|bit| self.0.magnitude().bit(bit))
    }

    /// The value as a count of `what`.
    pub(crate) fn count(&self, what: &str) -> Result<BigUint> {
        self.0.to_biguint().ok_or_else(|| Error::Input(format!("{what} must not be negative, but is {self}")))
    }
}

macro_rules! from_primitives {
    ($($primitive:ty)*) => {$(
        impl From<$primitive> for Integer {
            fn from(value: $primitive) -> Self {
                Self(value.into())
            }
        }
    )*};
}
from_primitives!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

impl From<&Integer> for Integer {
    fn from(value: &Integer) -> Self {
        value.clone()
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Integer {
    type Err = Error;

    /// Reads `123`, `-5`, `1e6`, `2.5e6`, `2^127`, `2**127` or `2^128-1`.
    fn from_str(text: &str) -> Result<Self> {
        let shown: String = text.chars().take(40).collect();
        let malformed = || Error::Input(format!("'{shown}' is not an integer; write it as 1000, 1e6 or 2^127"));
        let too_large = || Error::Limit(format!("'{shown}' has more than {MAX_BITS} bits, which is the limit"));
        let digits = |text: &str| match text.len() as u64 {
            length if length > MAX_BITS => Err(too_large()),
            _ if !text.bytes().all(|byte| byte.is_ascii_digit()) => Err(malformed()),
            _ => text.parse::<BigInt>().map_err(|_| malformed()),
        };
        let raise = |base: BigInt, exponent: &str| match u32::try_from(digits(exponent)?) {
            Ok(exponent) if base.bits().saturating_sub(1) * u64::from(exponent) <= MAX_BITS => Ok(base.pow(exponent)),
            _ => Err(too_large()),
        };

        let text = text.trim().replace("**", "^");
        let sign: i32 = if text.starts_with('-') { -1 } else { 1 };
        let text = text.strip_prefix(['-', '+']).unwrap_or(&text);
        let value: BigInt = if let Some((base, rest)) = text.split_once('^') {
            let (exponent, tail) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
            let offset = match tail.split_at_checked(1) {
                Some(("-", amount)) => -digits(amount)?,
                Some((_, amount)) => digits(amount)?,
                None => BigInt::ZERO,
            };
            sign * raise(digits(base)?, exponent)? + offset
        } else {
            let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
            let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
            let scaled = digits(&format!("{whole}{fraction}"))? * raise(10.into(), exponent.trim_start_matches('+'))?;
            let divisor = BigInt::from(10).pow(fraction.len() as u32);
            if &scaled % &divisor != BigInt::ZERO {
                return Err(malformed());
            }
            sign * scaled / divisor
        };
        if value.bits() > MAX_BITS { Err(too_large()) } else { Ok(Self(value)) }
    }
}

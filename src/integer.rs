//! Integers of any size, for exponents, skips and term counts.

mod syntax;

use std::fmt;
use std::str::FromStr;

use num_bigint::{BigInt, BigUint, Sign};

use crate::text::excerpt;
use crate::{Error, Result};
use syntax::{MAX_NESTING, Refusal};

/// Each bit of an exponent is a round of dispatches, so this bounds a plan's length.
pub(crate) const MAX_BITS: u64 = 32768;

/// An exponent, a skip or a number of terms: an integer of up to 32768 bits.
///
/// Any primitive integer converts into one. Text may have sums, products and powers of whole numbers.
///
/// ```
/// use kronwave::Integer;
/// assert_eq!("2^127".parse::<Integer>()?, Integer::from(1u128 << 127));
/// assert_eq!("2^64-1".parse::<Integer>()?, Integer::from(u64::MAX));
/// assert_eq!("15 * 2**27 + 1".parse::<Integer>()?, "0x78000001".parse()?);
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

    /// Reads `123`, `-5`, `2.5e6`, `0x1f`, `2^127`, `2**31 - 2**27 + 1` or `3*(2^20+1)`, with Python's precedence.
    fn from_str(text: &str) -> Result<Self> {
        let shown = excerpt(text);
        syntax::evaluate(text).map(Self).map_err(|refusal| match refusal {
            Refusal::Malformed => {
                Error::Input(format!("'{shown}' is not an integer; write it as 1000, 1e6, 0x1f or \"2**31-2**27+1\""))
            }
            Refusal::TooLarge => Error::Limit(format!("'{shown}' has more than {MAX_BITS} bits, which is the limit")),
            Refusal::TooDeep => {
                Error::Limit(format!("'{shown}' nests more than {MAX_NESTING} levels deep, which is the limit"))
            }
        })
    }
}

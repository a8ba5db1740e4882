//! The numbers in a script. As in Python, arithmetic among them is done before they meet an array:
//! exactly for whole numbers, and in f64 for the rest. They enter the ring only then.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_complex::Complex64;

use super::syntax::Operator;
use crate::dtype::{Literal, Sealed};
use crate::integer::MAX_BITS;
use crate::text::excerpt;
use crate::{Error, F64, Integer, Result};

impl Literal {
    /// It is a `Real` only where there are `floats`.
    pub(super) fn parse(text: &str, floats: bool) -> Result<Self> {
        if let Some(size) = text.strip_suffix(['j', 'J']) {
            let size = if floats { F64.of_text(size) } else { Err("is complex, and arithmetic mod m needs integers") };
            return size.map(|size| Self::Complex(Complex64::new(0.0, size))).map_err(|reason| refused(text, reason));
        }
        match text.parse::<Integer>() {
            // 0.0 has a sign to keep.
            Ok(whole) if !floats || whole.0 != BigInt::ZERO || !text.contains(['.', 'e', 'E']) => {
                Ok(Self::Whole(whole))
            }
            _ if floats => F64.of_text(text).map(Self::Real).map_err(|reason| refused(text, reason)),
            Err(Error::Limit(_)) => Err(too_large()),
            _ => Err(refused(text, "is not an integer, which arithmetic mod m needs")),
        }
    }

    pub(super) fn negated(self) -> Self {
        match self {
            Self::Whole(whole) => Self::Whole(Integer(-whole.0)),
            Self::Real(real) => Self::Real(-real),
            Self::Complex(complex) => Self::Complex(-complex),
        }
    }

    /// The outcome of an operator, if it is a comparison.
    pub(super) fn compared(&self, operator: Operator, other: &Self) -> Option<bool> {
        let order = match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => a.0.partial_cmp(&b.0),
            (Self::Complex(_), _) | (_, Self::Complex(_)) => return None,
            _ => self.to_f64().partial_cmp(&other.to_f64()),
        };
        Some(match operator {
            Operator::Equal => order.is_some_and(Ordering::is_eq),
            Operator::NotEqual => order.is_none_or(Ordering::is_ne),
            Operator::Less => order.is_some_and(Ordering::is_lt),
            Operator::LessEqual => order.is_some_and(Ordering::is_le),
            Operator::Greater => order.is_some_and(Ordering::is_gt),
            Operator::GreaterEqual => order.is_some_and(Ordering::is_ge),
            _ => return None,
        })
    }

    /// The outcome of an operator; none if it is for the plan to refuse.
    pub(super) fn combined(&self, operator: Operator, other: &Self, floats: bool) -> Result<Option<Self>> {
        if let (Self::Whole(a), Self::Whole(b)) = (self, other)
            && let Some(whole) = exactly(&a.0, operator, b)?
        {
            return if whole.bits() > MAX_BITS { Err(too_large()) } else { Ok(Some(Self::Whole(Integer(whole)))) };
        } else if !floats {
            return Ok(None);
        } else if self.is_complex() || other.is_complex() {
            return Ok(in_complex(self.to_complex(), operator, other).map(Self::Complex));
        }
        let (a, b) = (self.entry(&F64)?, other.entry(&F64)?);
        Ok(Some(Self::Real(match operator {
            Operator::Add => a + b,
            Operator::Sub => a - b,
            Operator::Mul => a * b,
            Operator::Div => a / b,
            Operator::Pow => a.powf(b),
            _ => return Ok(None),
        })))
    }
}

fn in_complex(a: Complex64, operator: Operator, b: &Literal) -> Option<Complex64> {
    Some(match operator {
        Operator::Add => a + b.to_complex(),
        Operator::Sub => a - b.to_complex(),
        Operator::Mul => a * b.to_complex(),
        Operator::Div => a.fdiv(b.to_complex()),
        Operator::Pow => match b.to_i32() {
            // `powi` inverts by the squared modulus, which leaves the range long before the result does.
            Some(whole) => if whole < 0 { a.finv() } else { a }.powu(whole.unsigned_abs()),
            None => a.powc(b.to_complex()),
        },
        _ => return None,
    })
}

/// The outcome of an operator, if that is a whole number.
fn exactly(a: &BigInt, operator: Operator, b: &Integer) -> Result<Option<BigInt>> {
    Ok(Some(match operator {
        Operator::Add => a + &b.0,
        Operator::Sub => a - &b.0,
        Operator::Mul => a * &b.0,
        Operator::Pow if !b.is_negative() => match u32::try_from(&b.0) {
            Ok(exponent) if a.bits().saturating_sub(1) * u64::from(exponent) <= MAX_BITS => a.pow(exponent),
            _ if a.bits() <= 1 => a.pow(2 - u32::from(b.0.bit(0))),
            _ => return Err(too_large()),
        },
        _ => return Ok(None),
    }))
}

/// Whether an operator on whole numbers had a carry. Only then does it differ from that on polynomials mod 2, and each carry
/// loses a one.
pub(super) fn has_carry(a: &Integer, operator: Operator, b: &Integer, result: &Integer) -> bool {
    let [left, right, ones] = [a, b, result].map(|whole| whole.0.magnitude().count_ones());
    let without_carries = match operator {
        Operator::Add => Some(left + right),
        Operator::Sub => left.checked_sub(right),
        Operator::Mul => Some(left * right),
        _ => u32::try_from(&b.0).ok().and_then(|exponent| left.checked_pow(exponent)),
    };
    without_carries != Some(ones) || [a, b, result].iter().any(|whole| whole.is_negative())
}

fn refused(text: &str, reason: &str) -> Error {
    Error::Input(format!("{} {reason}", excerpt(text)))
}

fn too_large() -> Error {
    Error::Limit(format!("this number has more than {MAX_BITS} bits, which is the limit"))
}

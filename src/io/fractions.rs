//! A file's numbers as exact fractions. The readers move elements of a fixed size, so an element is a position in a list.

use num_bigint::BigInt;

use super::conversion::{Conversion, Converted};
use crate::dtype::{DType, decimal_parts};
use crate::exact::Fraction;

/// The most digits of a number, with the zeros that an exponent stands for. The time to read one grows with their square.
const MOST_DIGITS: usize = 100_000;
const TOO_LONG: &str = "has more than 100000 digits, which is the limit for an exact number";

/// The fractions so far, after the one zero.
pub(super) struct FractionList(pub Vec<Fraction>);

impl FractionList {
    pub fn new() -> Self {
        Self(vec![Fraction::default()])
    }

    fn enter(&mut self, negative: bool, fraction: Fraction) -> Converted<Self> {
        if fraction == self.0[0] {
            return Ok(0);
        }
        self.0.try_reserve(1).map_err(|_| "does not fit in memory beside the others")?;
        self.0.push(if negative { -fraction } else { fraction });
        Ok(self.0.len() as u64 - 1)
    }
}

fn whole(digits: &str, radix: u32) -> Result<BigInt, &'static str> {
    if digits.len() > MOST_DIGITS {
        Err(TOO_LONG)
    } else {
        Ok(BigInt::parse_bytes(digits.as_bytes(), radix).unwrap_or_default())
    }
}

impl Conversion for FractionList {
    type Elem = u64;

    fn dtype(&self) -> Option<DType> {
        None
    }

    fn integer(&mut self, value: i128) -> Converted<Self> {
        self.enter(false, BigInt::from(value).into())
    }

    /// A float is taken only if it is an integer that no other rounds to, or is exactly a short decimal number.
    fn float(&mut self, value: f64, digits: u32) -> Converted<Self> {
        if !value.is_finite() {
            return Err("is not finite");
        } else if value.abs() >= (1u64 << digits) as f64 {
            return Err("is a float so large that its last digits may have been rounded away");
        } else if value.fract() == 0.0 {
            return self.integer(value as i128);
        }
        // A type tells apart all decimal numbers of this many digits. No `f64` has more than 767.
        let (most, text) = (((digits - 1) * 3 / 10) as usize, format!("{value:.767e}"));
        if decimal_parts(&text)?.0.len() > most {
            Err("is a rounded float, and not exactly what was typed")
        } else {
            self.decimal(&text)
        }
    }

    fn decimal(&mut self, text: &str) -> Converted<Self> {
        if let Ok(small) = text.parse() {
            return self.integer(small);
        }
        if text.parse::<f64>().is_ok() && !text.contains(|symbol: char| symbol.is_ascii_digit()) {
            return Err("is not finite");
        }
        let (digits, exponent) = decimal_parts(text)?;
        if digits.len() as u64 + exponent.unsigned_abs() > MOST_DIGITS as u64 {
            return Err(TOO_LONG);
        }
        let (digits, power) = (whole(&digits, 10)?, BigInt::from(10).pow(exponent.unsigned_abs() as u32));
        self.enter(
            text.starts_with('-'),
            if exponent < 0 { Fraction::new(digits, power) } else { (digits * power).into() },
        )
    }

    fn long_hexadecimal(&mut self, negative: bool, digits: &str) -> Converted<Self> {
        self.enter(negative, whole(digits, 16)?.into())
    }

    fn fraction(&mut self, negative: bool, numerator: &str, denominator: &str) -> Converted<Self> {
        self.enter(negative, Fraction::new(whole(numerator, 10)?, whole(denominator, 10)?))
    }

    fn sum(&mut self, a: u64, b: u64) -> Converted<Self> {
        self.enter(false, &self.0[a as usize] + &self.0[b as usize])
    }

    fn negative(&mut self, a: u64) -> Converted<Self> {
        self.enter(true, self.0[a as usize].clone())
    }

    fn nearest(&self, _: u64) -> f64 {
        f64::NAN
    }
}

//! Turns a file's numbers into a ring's elements, and watches whether they are all integers.

use super::exact;
use super::spelling::Spelling;
use crate::dtype::{DType, Sealed};
use crate::{Modular, Ring};

/// From here on, an `f64` is a whole number and not every whole number is an `f64`.
const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A conversion's result. The error completes the sentence "the value ...".
pub(super) type Converted<R> = Result<<R as Ring>::Elem, &'static str>;

pub(super) struct Entries<R> {
    pub ring: R,
    /// The largest magnitude so far, rounded up, while every entry is an integer.
    pub integer_bound: Option<f64>,
    /// The digits of the file's floats, if one became a residue though it is too large for all its digits to be kept.
    rounded_residue: Option<u32>,
}

impl<R: Ring> Entries<R> {
    pub fn new(ring: R) -> Self {
        Self { ring, integer_bound: Some(0.0), rounded_residue: None }
    }

    pub fn integer(&mut self, value: i128) -> R::Elem {
        // Files hold at most 64 bits, and this conversion is far cheaper than that of 128.
        let magnitude = value.unsigned_abs() as u64;
        let rounded = magnitude as f64;
        self.watch(if rounded >= EXACT && (rounded as u64) < magnitude { rounded.next_up() } else { rounded });
        self.ring.of_integer(value)
    }

    /// A float from a type with this many binary digits.
    pub fn float(&mut self, value: f64, digits: u32) -> Converted<R> {
        self.watch(value);
        self.watch_residue(value, digits);
        self.ring.of_float(value)
    }

    /// A number in any [`Spelling`], with a point as its decimal mark.
    pub fn text(&mut self, text: &str) -> Converted<R> {
        self.decimal(text).or_else(|_| match Spelling::of(text) {
            Spelling::Decimal(plain) => self.decimal(&plain),
            Spelling::Hexadecimal { negative, digits } => self.hexadecimal(negative, digits),
            Spelling::Fraction { negative, numerator, denominator } => {
                self.integer_bound = None;
                exact::fraction(self.ring, negative, numerator, denominator)
            }
        })
    }

    fn decimal(&mut self, text: &str) -> Converted<R> {
        let element = self.ring.of_text(text)?;
        if self.integer_bound.is_some() {
            self.integer_bound = self.integer_bound.zip(integer_magnitude(text)).map(|(bound, new)| bound.max(new));
        }
        if !self.ring.dtype().rounds() && text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E')) {
            self.watch_residue(text.parse().unwrap_or(0.0), f64::MANTISSA_DIGITS);
        }
        Ok(element)
    }

    fn hexadecimal(&mut self, negative: bool, digits: &str) -> Converted<R> {
        let sign = if negative { "-" } else { "" };
        match (exact::decimal_digits(digits), self.ring.dtype()) {
            (Some(digits), _) => self.decimal(&format!("{sign}{digits}")),
            (None, DType::Mod(ring)) => {
                self.integer_bound = self.integer_bound.and(Some(f64::INFINITY));
                self.ring.of_text(&format!("{sign}{}", exact::residue(digits, ring)))
            }
            (None, DType::F32 | DType::F64 | DType::C64 | DType::C128) => Err("is too large for a float"),
            (None, DType::Bool | DType::I32) => Err("is too large for an index"),
        }
    }

    fn watch_residue(&mut self, float: f64, digits: u32) {
        // The first integer past the limit rounds to the limit itself.
        if !self.ring.dtype().rounds() && float.abs() >= (1u64 << digits) as f64 {
            self.rounded_residue = Some(digits);
        }
    }

    /// What the user should know about the numbers so far.
    pub fn note(&self) -> Option<String> {
        self.rounded_residue.map(|digits| {
            format!(
                "took floats of 2^{digits} or more as residues, though their last digits may have been rounded \
                 away before they were saved; save the numbers as integers"
            )
        })
    }

    /// Takes account of an entry that needs no conversion.
    pub fn watch(&mut self, value: f64) {
        if let Some(bound) = self.integer_bound {
            let size = value.abs();
            let whole = if size < EXACT { size as i64 as f64 == size } else { size.is_finite() };
            self.integer_bound = whole.then_some(if size > bound { size } else { bound });
        }
    }

    pub fn sum(&mut self, a: R::Elem, b: R::Elem) -> Converted<R> {
        let sum = a.into() + b.into();
        if self.ring.dtype().rounds() {
            self.watch(sum);
        }
        self.ring.of_float(sum)
    }

    pub fn negative(&self, a: R::Elem) -> Converted<R> {
        self.ring.of_float(0.0 - a.into())
    }

    /// What to do about a value that is a number, but not one of this ring.
    pub fn remedy(&self) -> &'static str {
        match self.ring.dtype() {
            DType::F32 | DType::C64 => "correct it, or compute in f64",
            DType::F64 | DType::C128 => "correct it, or scale the data",
            DType::Mod(_) | DType::Bool | DType::I32 => "correct it, or compute in floats",
        }
    }
}

/// The magnitude, rounded up, of a number whose digits make it an integer.
fn integer_magnitude(text: &str) -> Option<f64> {
    if let Ok(small) = text.parse::<i32>() {
        return Some(small.unsigned_abs().into());
    }
    let low_bits = Modular::WORDS.of_text(text).ok()?;
    let value: f64 = text.parse().ok()?;
    let exact = Modular::WORDS.of_float(value) == Ok(low_bits);
    Some(if exact { value.abs() } else { value.abs().next_up() })
}

//! Turns a file's numbers into a ring's elements, and watches whether they are all integers.

use crate::ring::{Arith, Sealed};
use crate::{Modular, Ring};

/// From here on, an `f64` is a whole number and not every whole number is an `f64`.
const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A conversion's result. The error completes the sentence "the value ...".
pub(super) type Converted<R> = Result<<R as Ring>::Elem, &'static str>;

pub(super) struct Entries<R> {
    pub ring: R,
    /// The largest magnitude so far, rounded up, while every entry is an integer.
    pub integer_bound: Option<f64>,
}

impl<R: Ring> Entries<R> {
    pub fn new(ring: R) -> Self {
        Self { ring, integer_bound: Some(0.0) }
    }

    pub fn integer(&mut self, value: i128) -> R::Elem {
        // Files hold at most 64 bits, and this conversion is far cheaper than that of 128.
        let magnitude = value.unsigned_abs() as u64;
        let rounded = magnitude as f64;
        self.watch(if rounded >= EXACT && (rounded as u64) < magnitude { rounded.next_up() } else { rounded });
        self.ring.of_integer(value)
    }

    pub fn float(&mut self, value: f64) -> Converted<R> {
        self.watch(value);
        self.ring.of_float(value)
    }

    /// Decimal text with a point. Fortran's `1D3` and the typographic minus are numbers too.
    pub fn text(&mut self, text: &str) -> Converted<R> {
        self.plain_text(text).or_else(|_| self.plain_text(&plain(text)))
    }

    fn plain_text(&mut self, text: &str) -> Converted<R> {
        let element = self.ring.of_text(text)?;
        if self.integer_bound.is_some() {
            self.integer_bound = self.integer_bound.zip(integer_magnitude(text)).map(|(bound, new)| bound.max(new));
        }
        Ok(element)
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
        if self.ring.arith().is_float() { self.float(sum) } else { self.ring.of_float(sum) }
    }

    pub fn negative(&self, a: R::Elem) -> Converted<R> {
        self.ring.of_float(0.0 - a.into())
    }

    /// What to do about a value that is a number, but not one of this ring.
    pub fn remedy(&self) -> &'static str {
        match self.ring.arith() {
            Arith::F32 => "compute in f64",
            Arith::F64 => "scale the data",
            Arith::Mod(_) => "correct it, or compute in floats",
        }
    }
}

/// Whether [`Entries::text`] takes `text` for a number.
pub(super) fn is_number(text: &str) -> bool {
    text.parse::<f64>().is_ok() || plain(text).parse::<f64>().is_ok()
}

fn plain(text: &str) -> String {
    text.replace('\u{2212}', "-").replace(['D', 'd'], "e")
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

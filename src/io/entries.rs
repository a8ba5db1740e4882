//! Turns a file's numbers into a ring's elements, and watches whether they are all integers.
//!
//! The readers know only rings. A complex array is a list of real elements in which each real part is followed by its
//! imaginary one, so a text can turn out to be complex at any entry and still be read in one pass.

use super::complex::Parts;
use super::exact;
use super::input::Name;
use super::spelling::Spelling;
use crate::dtype::{DType, Sealed};
use crate::{Element, Modular, Ring};

/// From here on, an `f64` is a whole number and not every whole number is an `f64`.
const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A conversion's result. The error completes the sentence "the value ...".
pub(super) type Converted<R> = Result<<R as Ring>::Elem, &'static str>;

const COMPLEX: &str = "is complex";

/// A number from text.
#[derive(Clone, Copy)]
pub(super) struct Entry<E> {
    pub real: E,
    /// None if it is written as a real number.
    pub imaginary: Option<E>,
}

pub(super) struct Entries<R> {
    pub ring: R,
    takes_complex: bool,
    /// Whether the file has turned out to be complex, so that the array has two elements for each entry.
    pub is_complex: bool,
    /// The largest magnitude so far, rounded up, while every entry is an integer.
    pub integer_bound: Option<f64>,
    /// The digits of the file's floats, if one became a residue though it is too large for all its digits to be kept.
    rounded_residue: Option<u32>,
}

impl<R: Ring> Entries<R> {
    pub fn new(ring: R, takes_complex: bool) -> Self {
        Self { ring, takes_complex, is_complex: false, integer_bound: Some(0.0), rounded_residue: None }
    }

    /// The elements for each entry.
    pub fn parts(&self) -> usize {
        1 + usize::from(self.is_complex)
    }

    /// Takes account of a header which says that the entries are complex.
    pub fn declare_complex(&mut self) -> Result<(), String> {
        if !self.takes_complex {
            return Err(format!("the entries are complex; {}", self.remedy(COMPLEX)));
        }
        (self.is_complex, self.integer_bound) = (true, None);
        Ok(())
    }

    /// A real or a complex number.
    pub fn entry(&mut self, text: &str) -> Result<Entry<R::Elem>, &'static str> {
        if let Ok(real) = self.decimal(text) {
            return Ok(Entry { real, imaginary: None });
        }
        match Parts::of(text) {
            Some(parts) if self.takes_complex => {
                self.integer_bound = None;
                let (real, size) = (self.text(parts.real.unwrap_or("0"))?, self.text(parts.imaginary)?);
                let imaginary = if parts.is_negative() { self.ring.of_float(-size.into())? } else { size };
                Ok(Entry { real, imaginary: Some(imaginary) })
            }
            Some(_) if Parts::of_number(text).is_some() => Err(COMPLEX),
            _ => self.text(text).map(|real| Entry { real, imaginary: None }),
        }
    }

    /// Appends an entry to an array, which the first complex one makes complex.
    pub fn append(&mut self, entry: Entry<R::Elem>, data: &mut Vec<R::Elem>, name: &Name) -> crate::Result<()> {
        if entry.imaginary.is_some() && !std::mem::replace(&mut self.is_complex, true) {
            make_complex(data, name)?;
        }
        if data.capacity() - data.len() < 2 {
            name.reserve(data, 2)?;
        }
        data.push(entry.real);
        if self.is_complex {
            data.push(entry.imaginary.unwrap_or_default());
        }
        Ok(())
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

    /// A real number in any [`Spelling`], with a point as its decimal mark.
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

    /// What to do about a value that is a number, but that a conversion refused with this `problem`.
    pub fn remedy(&self, problem: &str) -> &'static str {
        match (self.ring.dtype(), problem == COMPLEX) {
            (DType::F32 | DType::C64, true) => "compute in c64, or save the real part alone",
            (DType::F64 | DType::C128, true) => "compute in c128, or save the real part alone",
            (DType::Mod(_) | DType::Bool | DType::I32, true) => "compute in floats, as residues have no imaginary part",
            (DType::F32 | DType::C64, false) if self.takes_complex => "correct it, or compute in c128",
            (DType::F32 | DType::C64, false) => "correct it, or compute in f64",
            (DType::F64 | DType::C128, false) => "correct it, or scale the data",
            (DType::Mod(_) | DType::Bool | DType::I32, false) => "correct it, or compute in floats",
        }
    }
}

/// Puts an imaginary part of zero after each element.
pub(super) fn make_complex<E: Element>(data: &mut Vec<E>, name: &Name) -> crate::Result<()> {
    let count = data.len();
    name.reserve(data, count)?;
    data.resize(2 * count, E::default());
    for at in (1..count).rev() {
        data[2 * at] = std::mem::take(&mut data[at]);
    }
    Ok(())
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

//! Turns a file's numbers into a ring's elements, and watches whether they are all integers.
//!
//! The readers know only rings. A complex array is a list of real elements in which each real part is followed by its
//! imaginary one, so a text can turn out to be complex at any entry and still be read in one pass.

use super::complex::Parts;
use super::conversion::{Conversion, Converted};
use super::exact;
use super::input::Name;
use super::spelling::Spelling;
use crate::dtype::{BitArray, DType, Sealed, decimal_parts};
use crate::{Modular, Scalar};

/// From here on, an `f64` is a whole number and not every whole number is an `f64`.
const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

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
    /// Whether a fraction was read from as many decimal places as a float is printed with.
    has_printed_float: bool,
    /// Whether a reader should put long rows into `bits`, and return no elements.
    pub packs: bool,
    pub bits: Option<BitArray>,
}

impl<R: Conversion> Entries<R> {
    pub fn new(ring: R, takes_complex: bool) -> Self {
        Self {
            ring,
            takes_complex,
            is_complex: false,
            integer_bound: Some(0.0),
            rounded_residue: None,
            has_printed_float: false,
            packs: false,
            bits: None,
        }
    }

    fn rounds(&self) -> bool {
        self.ring.dtype().is_some_and(DType::rounds)
    }

    /// Whether an array of this shape is to be read as bits.
    pub fn packs_shape(&self, shape: &[usize]) -> bool {
        self.packs && matches!(shape, [.., _, cols] if *cols as u64 >= BitArray::LEAST_COLS)
    }

    /// Zeros of this shape, if it is such.
    pub fn bits_for(&self, shape: &[usize]) -> crate::Result<Option<BitArray>> {
        self.packs_shape(shape).then(|| BitArray::zeros(shape)).transpose()
    }

    /// The elements for some bits, or none if it keeps them packed.
    pub fn of_bits(&mut self, bits: BitArray, name: &Name) -> crate::Result<Vec<R::Elem>> {
        let has_ones = bits.words.iter().any(|&word| word != 0);
        let one = self.integer(has_ones.into()).map_err(|problem| name.error(problem))?;
        let (count, mut data) = (bits.shape().iter().product(), Vec::new());
        if self.packs_shape(bits.shape()) {
            self.bits = Some(bits);
        } else if count > 0 {
            name.reserve(&mut data, count)?;
            data.extend(bits.entries().map(|bit| if bit == 1 { one } else { R::Elem::default() }));
        }
        Ok(data)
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
                let imaginary = if parts.is_negative() {
                    self.ring.float(-self.ring.nearest(size), f64::MANTISSA_DIGITS)?
                } else {
                    size
                };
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

    pub fn integer(&mut self, value: i128) -> Converted<R> {
        // Files hold at most 64 bits, and this conversion is far cheaper than that of 128.
        let magnitude = value.unsigned_abs() as u64;
        let rounded = magnitude as f64;
        self.watch(if rounded >= EXACT && (rounded as u64) < magnitude { rounded.next_up() } else { rounded });
        self.ring.integer(value)
    }

    /// A float from a type with this many binary digits.
    pub fn float(&mut self, value: f64, digits: u32) -> Converted<R> {
        self.watch(value);
        self.watch_residue(value, digits);
        self.ring.float(value, digits)
    }

    /// A real number in any [`Spelling`], with a point as its decimal mark.
    pub fn text(&mut self, text: &str) -> Converted<R> {
        self.decimal(text).or_else(|_| match Spelling::of(text) {
            Spelling::Decimal(plain) => self.decimal(&plain),
            Spelling::Hexadecimal { negative, digits } => self.hexadecimal(negative, digits),
            Spelling::Fraction { denominator: "0", .. } => Err("divides by zero"),
            Spelling::Fraction { negative, numerator, denominator } => {
                self.integer_bound = None;
                self.ring.fraction(negative, numerator, denominator)
            }
        })
    }

    fn decimal(&mut self, text: &str) -> Converted<R> {
        let element = self.ring.decimal(text)?;
        if self.integer_bound.is_some() {
            self.integer_bound = self.integer_bound.zip(integer_magnitude(text)).map(|(bound, new)| bound.max(new));
        }
        if !self.rounds() && text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E')) {
            self.has_printed_float |=
                decimal_parts(text).is_ok_and(|(digits, exponent)| exponent < 0 && digits.len() >= 15);
            self.watch_residue(text.parse().unwrap_or(0.0), f64::MANTISSA_DIGITS);
        }
        Ok(element)
    }

    fn hexadecimal(&mut self, negative: bool, digits: &str) -> Converted<R> {
        let sign = if negative { "-" } else { "" };
        if let Some(digits) = exact::decimal_digits(digits) {
            return self.decimal(&format!("{sign}{digits}"));
        }
        self.integer_bound = self.integer_bound.and(Some(f64::INFINITY));
        self.ring.long_hexadecimal(negative, digits)
    }

    fn watch_residue(&mut self, float: f64, digits: u32) {
        // The first integer past the limit rounds to the limit itself.
        if !self.rounds() && float.abs() >= (1u64 << digits) as f64 {
            self.rounded_residue = Some(digits);
        }
    }

    /// What the user should know about the numbers so far.
    pub fn note(&self) -> Option<String> {
        if self.has_printed_float {
            let remedy = "if they are rounded, write them as fractions such as 1/3";
            return Some(format!("took decimal numbers of 15 digits or more exactly as they are written; {remedy}"));
        }
        let kind = if self.ring.dtype().is_some() { "residues" } else { "integers" };
        self.rounded_residue.map(|digits| {
            format!(
                "took floats of 2^{digits} or more as {kind}, though their last digits may have been rounded \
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
        if self.rounds() {
            self.watch(self.ring.nearest(a) + self.ring.nearest(b));
        }
        self.ring.sum(a, b)
    }

    /// What to do about a value that is a number, but that a conversion refused with this `problem`.
    pub fn remedy(&self, problem: &str) -> String {
        use DType::{Bool, C64, C128, F32, F64, Field, I32, Mod, Mod64};
        match (self.ring.dtype(), problem == COMPLEX) {
            (Some(F32 | C64), true) => "compute in c64, or save the real part alone",
            (Some(F64 | C128), true) => "compute in c128, or save the real part alone",
            (Some(Mod(_) | Mod64(_) | Field(_) | Bool | I32), true) => {
                "compute in floats, as residues have no imaginary part"
            }
            (None, true) => "compute in floats, as fractions have no imaginary part",
            (Some(F32 | C64), false) if self.takes_complex => "correct it, or compute in c128",
            (Some(F32 | C64), false) => "correct it, or compute in f64",
            (Some(F64 | C128), false) => "correct it, or scale the data",
            (Some(Mod(_) | Mod64(_) | Bool | I32), false) => "correct it, or compute in floats",
            (Some(Field(field)), false) => {
                return format!("the elements of {field} are from 0 to {}", field.order() - 1);
            }
            (None, false) => "save integers, or text such as 0.1 or 1/3, which is taken as it is written",
        }
        .into()
    }
}

/// Puts an imaginary part of zero after each element.
pub(super) fn make_complex<E: Scalar>(data: &mut Vec<E>, name: &Name) -> crate::Result<()> {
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

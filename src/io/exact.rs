//! Fractions and hexadecimal integers on their way into a ring: exact mod m, and rounded once in floats.

use num_bigint::BigUint;

use crate::Ring;
use crate::dtype::Modulus;

/// The longest part of a fraction in floats, where the time grows with the square of the length.
const MAX_DIGITS: usize = 10_000;
/// A point halfway between two `f64` has at most this many significant decimal digits.
const DECIDING_DIGITS: usize = 768;

/// The quotient of two runs of decimal digits that have no zeros in front.
pub(super) fn rounded_fraction<R: Ring>(
    ring: R,
    negative: bool,
    numerator: &str,
    denominator: &str,
) -> Result<R::Elem, &'static str> {
    let (sign, exact_below) = (if negative { -1 } else { 1 }, 1 << ring.dtype().digits().unwrap_or(0));
    let small = |digits: &str| digits.parse::<u64>().ok().filter(|&value| value < exact_below);
    if let Some((above, below)) = small(numerator).zip(small(denominator)) {
        // A quotient of two f32 that passes through f64 is still correctly rounded.
        return ring.of_float(f64::from(sign) * above as f64 / below as f64);
    }
    if numerator.len().max(denominator.len()) > MAX_DIGITS {
        return Err("has more than 10000 digits above or below the line, which is the limit in floats");
    }
    let shift = (DECIDING_DIGITS + denominator.len()).saturating_sub(numerator.len());
    let scaled = whole(numerator, 10)? * BigUint::from(10u8).pow(shift as u32);
    let divisor = whole(denominator, 10)?;
    // One more digit stands for the remainder, so that a value beside a tie is not taken for the tie.
    let (quotient, last) = (&scaled / &divisor, u8::from(&scaled % &divisor != BigUint::ZERO));
    ring.of_text(&format!("{}{quotient}{last}e-{}", if negative { "-" } else { "" }, shift + 1))
}

/// The decimal digits of a hexadecimal integer; none if it is past the range of every float.
pub(super) fn decimal_digits(hexadecimal: &str) -> Option<String> {
    let significant = hexadecimal.trim_start_matches('0');
    if significant.len() * 4 > f64::MAX_EXP as usize {
        return None;
    }
    Some(whole(significant, 16).unwrap_or_default().to_string())
}

pub(super) fn inverse(residue: u64, ring: Modulus) -> Result<u64, &'static str> {
    let inverse = BigUint::from(residue).modinv(&ring.value().into()).and_then(|inverse| u64::try_from(inverse).ok());
    inverse.ok_or("has a denominator with no inverse, as it shares a factor with the modulus")
}

fn whole(digits: &str, radix: u32) -> Result<BigUint, &'static str> {
    BigUint::parse_bytes(digits.as_bytes(), radix).ok_or("is not a number")
}

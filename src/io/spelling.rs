//! The ways in which programs write a number, besides plain decimal text.

use super::complex::Parts;

/// A real number's text, taken apart.
pub(super) enum Spelling<'a> {
    /// Text for the decimal parser, which may still refuse it.
    Decimal(String),
    /// The digits after `0x`.
    Hexadecimal { negative: bool, digits: &'a str },
    /// Two runs of decimal digits.
    Fraction { negative: bool, numerator: &'a str, denominator: &'a str },
}

impl<'a> Spelling<'a> {
    pub fn of(text: &'a str) -> Self {
        let (negative, unsigned) = split_sign(text);
        if let Some(digits) = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X"))
            && !digits.is_empty()
            && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
        {
            return Self::Hexadecimal { negative, digits };
        }
        // Julia writes 1//2.
        if let Some((numerator, rest)) = unsigned.split_once("//").or(unsigned.split_once('/'))
            && let (below_zero, denominator) = split_sign(rest)
            && is_unpadded(numerator)
            && is_unpadded(denominator)
        {
            return Self::Fraction { negative: negative != below_zero, numerator, denominator };
        }
        Self::Decimal(decimal(text))
    }
}

/// Whether `text` is a number in some number system.
pub(super) fn is_number(text: &str) -> bool {
    is_real(text) || Parts::of_number(text).is_some()
}

/// Whether `text` is a number in some ring.
pub(super) fn is_real(text: &str) -> bool {
    match Spelling::of(text) {
        Spelling::Decimal(plain) => plain.parse::<f64>().is_ok(),
        Spelling::Hexadecimal { .. } | Spelling::Fraction { .. } => true,
    }
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A zero in front marks a date, such as 03/2024, and not a fraction.
fn is_unpadded(digits: &str) -> bool {
    is_digits(digits) && (digits == "0" || !digits.starts_with('0'))
}

fn split_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix(['-', '\u{2212}']) {
        Some(unsigned) => (true, unsigned),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// `text` with an ASCII minus and with `e` before its exponent.
fn decimal(text: &str) -> String {
    let mut plain = text.replace('\u{2212}', "-").replace(['D', 'd'], "e").replace("*^", "e");
    // Mathematica marks a number's precision: 1.5`20.*^-7.
    if let Some(mark) = plain.find('`').filter(|&mark| mark > 0) {
        let rest = plain[mark..].trim_start_matches('`').trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        plain = format!("{}{rest}", &plain[..mark]);
    }
    // Fortran drops the letter to make room for an exponent of three digits: 0.25-100.
    if let Some(sign) = plain.rfind(['-', '+'])
        && let (mantissa, exponent) = (&plain[..sign], &plain[sign + 1..])
        && mantissa.contains('.')
        && !mantissa.contains(['e', 'E'])
        && exponent.len() == 3
        && is_unpadded(exponent)
    {
        plain.insert(sign, 'e');
    }
    plain
}

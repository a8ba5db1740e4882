//! The ways in which programs write a complex number: `(1+2j)`, `1 + 2i`, `-2i`, `1.0 - 2.0im`, `1/2 + 3/4*I`.

use super::spelling::is_real;

const MINUS: [char; 2] = ['-', '\u{2212}'];
pub(super) const SIGNS: [char; 3] = ['+', '-', '\u{2212}'];
/// The names of the imaginary unit. Julia's is `im`, and SymPy, Sage and PARI write `I`.
const UNITS: [&str; 5] = ["i", "j", "im", "I", "J"];

/// A complex number's text, taken apart. Neither part is known to be a number yet.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    /// None for an imaginary number, such as `-2i`.
    pub real: Option<&'a str>,
    /// The sign of the imaginary part, if it is written.
    pub sign: Option<char>,
    /// The imaginary part without its sign.
    pub imaginary: &'a str,
}

impl<'a> Parts<'a> {
    /// A unit with neither a sign nor a factor is no number, since `i` and `j` are far more often names.
    pub fn of(text: &'a str) -> Option<Self> {
        let text = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).map_or(text, str::trim);
        let unitless = UNITS.iter().find_map(|unit| text.strip_suffix(unit))?;
        let is_product = unitless.ends_with('*');
        let unitless = unitless.strip_suffix('*').unwrap_or(unitless);
        let is_of_exponent = |at: usize| unitless[..at].ends_with(['e', 'E', 'd', 'D', '^']);
        let (real, sign, imaginary) = match unitless.rmatch_indices(SIGNS).find(|&(at, _)| !is_of_exponent(at)) {
            Some((at, sign)) => {
                (unitless[..at].trim_end(), sign.chars().next(), unitless[at + sign.len()..].trim_start())
            }
            None => ("", None, unitless),
        };
        // A format such as `%g+%gi` gives `1+-2i`.
        let real = real.strip_suffix('+').filter(|_| sign != Some('+')).map_or(real, str::trim_end);
        let imaginary = if imaginary.is_empty() && sign.is_some() && !is_product { "1" } else { imaginary };
        // `3/4i` may be 3/(4i).
        let is_clear = !imaginary.is_empty() && (is_product || !imaginary.contains('/'));
        is_clear.then_some(Self { real: Some(real).filter(|real| !real.is_empty()), sign, imaginary })
    }

    /// As [`of`](Self::of), if both parts are numbers.
    pub fn of_number(text: &'a str) -> Option<Self> {
        Self::of(text).filter(|parts| parts.real.is_none_or(is_real) && is_real(parts.imaginary))
    }

    pub fn is_negative(&self) -> bool {
        self.sign.is_some_and(|sign| MINUS.contains(&sign))
    }
}

/// Whether `text` is the imaginary unit alone.
pub(super) fn is_unit(text: &str) -> bool {
    UNITS.contains(&text)
}

/// Whether `text` would be a complex number if it ended in the unit.
pub(super) fn lacks_unit(text: &str) -> bool {
    let with_unit = format!("{}i", text.trim_start_matches('('));
    Parts::of_number(&with_unit).is_some_and(|parts| parts.real.is_some())
}

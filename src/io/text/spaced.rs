//! Complex numbers with spaces in them, in text where spaces may also stand between the entries.

use crate::Result;
use crate::io::complex::{Parts, SIGNS, is_unit};
use crate::io::entries::Entry;
use crate::io::input::Name;
use crate::io::quoted;

/// Makes one word of each number that is written like MATLAB's `1.0000 + 2.0000i`. A sign with a space after it cannot
/// start an entry, so that has one meaning. The spaces go behind the number, and the line keeps its length.
pub(super) fn close_up(line: &mut String) {
    if !['i', 'j', 'I', 'J'].into_iter().any(|unit| line.contains(unit)) {
        return;
    }
    let (mut closed, mut done) = (String::new(), 0);
    for (at, sign) in line.match_indices(SIGNS).filter(|(at, sign)| line[at + sign.len()..].starts_with(' ')) {
        let Some(before) = line.get(done..at).map(|before| before.trim_end_matches(' ')) else { continue };
        let after = line[at + sign.len()..].trim_start_matches(' ');
        let word = after.split(|next: char| next.is_whitespace() || ",;\"')]}|".contains(next)).next().unwrap_or("");
        let is_imaginary = || is_unit(word) || Parts::of_number(word).is_some_and(|parts| parts.real.is_none());
        if ends_in_a_number(before) && is_imaginary() {
            let word = &after[..word.len() + usize::from(after[word.len()..].starts_with(')'))];
            done = line.len() - after.len() + word.len();
            closed.extend([before, sign, word]);
            closed.extend(std::iter::repeat_n(' ', done - closed.len()));
        }
    }
    if done > 0 {
        line.replace_range(..done, &closed);
    }
}

fn ends_in_a_number(text: &str) -> bool {
    let last = text.get(text.len().saturating_sub(3)..).unwrap_or("");
    text.ends_with(|last: char| last.is_ascii_digit() || last == '.') || is_not_finite(last)
}

fn is_not_finite(word: &str) -> bool {
    ["nan", "inf"].iter().any(|name| word.eq_ignore_ascii_case(name))
}

/// Whether two words are the parts of one number as NumPy pads it, like `1. +2.j`.
pub(super) fn are_padded_parts(real: &str, imaginary: &str) -> bool {
    let is_float = |part: &str| part.contains('.') || is_not_finite(part.trim_start_matches('-'));
    let is_signed_float = |parts: Parts| parts.real.is_none() && parts.sign.is_some() && is_float(parts.imaginary);
    imaginary.ends_with('j')
        && Parts::of(imaginary).is_some_and(is_signed_float)
        && is_float(real)
        && Parts::of(real).is_none()
}

/// An imaginary number with a sign that has only spaces between it and a real one, as in `1 -2i`.
struct Neighbour {
    line: usize,
    column: usize,
    word: String,
}

/// Watches for pairs like `1 -2i`, which MATLAB reads as two entries, and `%g %+gi` prints for one.
#[derive(Default)]
pub(super) struct Neighbours {
    /// The line of the last entry, if that was real.
    after_real: Option<usize>,
    entries: usize,
    pairs: usize,
    /// The first pair with a plus, which an entry of its own would hardly have, or else the first.
    example: Option<Neighbour>,
}

impl Neighbours {
    /// Says that something other than spaces has followed the last entry.
    pub fn part(&mut self) {
        self.after_real = None;
    }

    pub fn see<E>(&mut self, entry: &Entry<E>, word: &str, line: usize, column: usize) {
        self.entries += 1;
        let after_real = std::mem::replace(&mut self.after_real, entry.imaginary.is_none().then_some(line));
        if entry.imaginary.is_some()
            && after_real == Some(line)
            && word.starts_with(SIGNS)
            && Parts::of(word).is_some_and(|parts| parts.real.is_none())
        {
            self.pairs += 1;
            if self.example.as_ref().is_none_or(|first| word.starts_with('+') && !first.word.starts_with('+')) {
                self.example = Some(Neighbour { line, column, word: word.into() });
            }
        }
    }

    /// Refuses a file whose pairs are likely to be single numbers, and notes any others.
    pub fn finish(self, name: &Name, notes: &mut Vec<String>) -> Result<()> {
        let Some(Neighbour { line, column, word }) = self.example else { return Ok(()) };
        let shown = quoted(&word);
        if word.starts_with('+') || 2 * self.pairs == self.entries {
            let problem = format!(
                "{shown} may be an entry, or the imaginary part of the number before it; remove the space before it, \
                 or put commas between the entries"
            );
            return Err(name.cell_error(line, column, problem));
        }
        notes.push(format!("read {shown} on line {line} as an entry, not as a part of the number before it"));
        Ok(())
    }
}

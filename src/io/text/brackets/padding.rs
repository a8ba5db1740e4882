//! NumPy pads the parts of complex numbers to one width, as in `[1. +2.j 3.5-4.j]`. In MATLAB that would be three entries.

use crate::Result;
use crate::io::complex::Parts;
use crate::io::entries::Entry;
use crate::io::input::Name;
use crate::io::quoted;

/// Watches whether an array that has padded numbers is like NumPy's in all else.
#[derive(Default)]
pub(super) struct Padding {
    /// The line, the column and the text of the first padded number.
    first: Option<(usize, usize, String)>,
    /// Whether some entry has only one part, which NumPy never prints.
    has_lone_part: bool,
    /// Whether some entry has both parts and no space between them.
    has_unpadded: bool,
}

impl Padding {
    pub fn see<E>(&mut self, entry: &Entry<E>, word: &str, line: usize, column: usize) {
        if entry.imaginary.is_none() || Parts::of(word).is_none_or(|parts| parts.real.is_none()) {
            self.has_lone_part = true;
        } else if word.contains(' ') && word.ends_with('j') {
            self.first.get_or_insert_with(|| (line, column, word.into()));
        } else {
            self.has_unpadded = true;
        }
    }

    /// Refuses padded numbers in an array that is not NumPy's, unless commas show where its entries end.
    pub fn finish(self, commas: bool, is_matlab: bool, name: &Name, notes: &mut Vec<String>) -> Result<()> {
        let Some((line, column, word)) = self.first.filter(|_| is_matlab || !commas) else { return Ok(()) };
        let word = quoted(&word);
        if is_matlab || self.has_lone_part {
            let remedy = "remove the space in it, or put a comma there";
            return Err(name.cell_error(line, column, format_args!("{word} may be one number or two; {remedy}")));
        }
        if !self.has_unpadded {
            notes
                .push(format!("read {word} as one number, as NumPy prints it; if it is two, put a comma between them"));
        }
        Ok(())
    }
}

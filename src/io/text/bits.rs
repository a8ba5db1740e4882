//! Rows of bits with no separators, which is how matrices mod 2 are often printed.

use crate::dtype::DType;
use crate::io::entries::Entries;
use crate::io::input::Name;
use crate::{Result, Ring};

/// Watches a table of one column for cells that are all runs of 0s and 1s.
pub(super) struct Bits {
    mod_2: bool,
    all_runs: bool,
    shortest: usize,
    longest: usize,
    /// Whether some run starts with a zero that a number would not have.
    padded: bool,
    /// The runs, one after another. They are kept only mod 2.
    digits: String,
}

impl Bits {
    pub fn new(columns: usize, ring: impl Ring) -> Self {
        let mod_2 = matches!(ring.dtype(), DType::Mod(ring) if ring.modulus() == 2);
        Self { mod_2, all_runs: columns == 1, shortest: usize::MAX, longest: 0, padded: false, digits: String::new() }
    }

    pub fn see(&mut self, cell: &str) {
        self.all_runs = self.all_runs && cell.bytes().all(|digit| matches!(digit, b'0' | b'1'));
        if self.all_runs {
            (self.shortest, self.longest) = (self.shortest.min(cell.len()), self.longest.max(cell.len()));
            self.padded |= cell.len() > 1 && cell.starts_with('0');
            if self.mod_2 {
                self.digits.push_str(cell);
            }
        }
    }

    /// An entry for each bit, if the rows are to be read as bits.
    pub fn finish<R: Ring>(
        self,
        name: &Name,
        entries: &mut Entries<R>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Vec<R::Elem>>> {
        let Self { shortest, longest, .. } = self;
        if !self.all_runs || longest < 2 {
            return Ok(None);
        }
        if !self.mod_2 || shortest < longest {
            if self.mod_2 {
                notes.push(format!(
                    "read each line as one number, as they have from {shortest} to {longest} digits; rows of bits \
                     must all have one length"
                ));
            } else if self.padded {
                notes.push("read each line as one decimal number; rows of bits are read only mod 2".into());
            }
            return Ok(None);
        }
        notes.push(format!("read each line as a row of {longest} bits, not as one number"));
        let mut data = Vec::new();
        name.reserve(&mut data, self.digits.len())?;
        entries.integer_bound = Some(0.0);
        let [zero, one] = [0, i128::from(self.digits.contains('1'))].map(|bit| entries.integer(bit));
        data.extend(self.digits.bytes().map(|digit| if digit == b'1' { one } else { zero }));
        Ok(Some(data))
    }
}

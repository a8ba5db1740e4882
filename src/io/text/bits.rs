//! Rows of bits with no separators, which is how matrices mod 2 are often printed.

use crate::Result;
use crate::dtype::{BitArray, DType};
use crate::io::conversion::Conversion;
use crate::io::entries::Entries;
use crate::io::input::Name;

/// Watches a table of one column for cells that are all runs of 0s and 1s.
pub(super) struct Bits {
    mod_2: bool,
    all_runs: bool,
    shortest: usize,
    longest: usize,
    /// Whether some run starts with a zero that a number would not have.
    padded: bool,
    /// The runs so far. They are kept only mod 2, and while they have one length.
    rows: Option<BitArray>,
}

impl Bits {
    pub fn new(columns: usize, dtype: Option<DType>) -> Self {
        let mod_2 = dtype == Some(DType::BITS);
        Self { mod_2, all_runs: columns == 1, shortest: usize::MAX, longest: 0, padded: false, rows: None }
    }

    pub fn see(&mut self, cell: &str) -> Result<()> {
        self.all_runs = self.all_runs && cell.bytes().all(|digit| matches!(digit, b'0' | b'1'));
        if self.all_runs {
            (self.shortest, self.longest) = (self.shortest.min(cell.len()), self.longest.max(cell.len()));
            self.padded |= cell.len() > 1 && cell.starts_with('0');
        }
        if self.all_runs && self.mod_2 && self.shortest == self.longest && cell.len() > 1 {
            let rows = self.rows.take().map_or_else(|| BitArray::zeros(&[0, cell.len()]), Ok)?;
            self.rows.insert(rows).push_row(cell.bytes().map(|digit| digit == b'1'))?;
        }
        Ok(())
    }

    /// The length of a row and an entry for each bit, if the rows are to be read as bits.
    pub fn finish<R: Conversion>(
        self,
        name: &Name,
        entries: &mut Entries<R>,
        notes: &mut Vec<String>,
    ) -> Result<Option<(usize, Vec<R::Elem>)>> {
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
        let Some(rows) = self.rows else { return Ok(None) };
        entries.integer_bound = Some(0.0);
        Ok(Some((longest, entries.of_bits(rows, name)?)))
    }
}

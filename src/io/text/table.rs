//! Reads delimited text. The first lines decide the layout, and the rest streams through it.

use super::bits::Bits;
use super::cells::Splitter;
use super::content::Content;
use super::doubts::Doubts;
use super::layout::Layout;
use super::numbers::Numbers;
use crate::Result;
use crate::dtype::BitArray;
use crate::io::conversion::Conversion;
use crate::io::entries::Entries;
use crate::io::input::{Line, Name};
use crate::text::counted;

/// The shape, and the entries in row-major order.
pub(super) fn read<R: Conversion>(
    head: Vec<Line>,
    content: &mut Content,
    name: &Name,
    entries: &mut Entries<R>,
    notes: &mut Vec<String>,
) -> Result<(Vec<usize>, Vec<R::Elem>)> {
    let layout = Layout::find(&head, name, notes)?;
    let columns = layout.width - usize::from(layout.labelled);
    let mut table = Table {
        name,
        layout: &layout,
        first_line: head[layout.skipped].number,
        splitter: Splitter::new(layout.separator),
        bits: Bits::new(columns, entries.ring.dtype()),
        packed: entries.bits_for(&[0, columns])?,
        numbers: Numbers::new(entries, name, layout.separator),
        doubts: Doubts::new(&layout),
        data: Vec::new(),
        rows: 0,
    };
    content.for_each(head.into_iter().skip(layout.skipped), |line| table.add_row(line))?;

    let Table { numbers, doubts, bits, packed, data, rows, .. } = table;
    numbers.finish(notes)?;
    entries.bits = packed;
    let array = match bits.finish(name, entries, notes)? {
        Some((length, bits)) => (vec![rows, length], bits),
        None => doubts.finish(rows, columns, name, notes).map(|()| (vec![rows, columns], data))?,
    };
    content.note_skipped(true, notes);
    Ok(array)
}

struct Table<'a, R: Conversion> {
    name: &'a Name,
    layout: &'a Layout,
    first_line: usize,
    splitter: Splitter,
    numbers: Numbers<'a, R>,
    doubts: Doubts,
    bits: Bits,
    /// The finished rows, if they are to be packed. `data` then has only the row in hand.
    packed: Option<BitArray>,
    data: Vec<R::Elem>,
    rows: usize,
}

impl<R: Conversion> Table<'_, R> {
    fn add_row(&mut self, line: &Line) -> Result<()> {
        let (name, width, labels) = (self.name, self.layout.width, usize::from(self.layout.labelled));
        let ragged = |column, what| {
            let (first, cells) = (self.first_line, counted(width, "cell"));
            let problem = format!("the row is too {what}, as line {first} has {cells}; give all rows the same length");
            Err(name.cell_error(line.number, column, problem))
        };
        let mut length = 0;
        for cell in self.splitter.split(&line.text) {
            length += 1;
            if length <= labels || length > width && cell.is_empty() {
                continue;
            }
            if length > width {
                return ragged(length, "long");
            }
            if cell.is_empty() {
                let is_corner = self.rows == 0 && length == 1;
                let hint = if is_corner { ", or delete the header and the index if that is what they are" } else { "" };
                let problem = format!("the cell is empty; fill in a number{hint}");
                return Err(name.cell_error(line.number, length, problem));
            }
            self.numbers.read(cell, line.number, length, &mut self.data)?;
            self.doubts.see_cell(cell, length - 1);
            self.bits.see(cell)?;
        }
        if length < width {
            return ragged(length + 1, "short");
        }
        if let Some(packed) = &mut self.packed {
            packed.push_row(self.data.drain(..).map(|entry| entry != R::Elem::default()))?;
        }
        self.doubts.see_row(line);
        self.rows += 1;
        Ok(())
    }
}

//! Tables that are valid as they stand, but that a common program writes with another meaning.

use super::cells::{Separator, is_grouped};
use super::layout::Layout;
use crate::Result;
use crate::io::complex::Parts;
use crate::io::input::{Line, Name};
use crate::io::quoted;
use crate::io::spelling::is_digits;

/// What is true of every row so far.
pub(super) struct Doubts {
    first: Option<Line>,
    /// The first row is 0, 1, 2, ..., which pandas writes for columns with no names.
    numbered: bool,
    /// Below that row, each cell is written as a float or as one of Python's complex numbers.
    floats: bool,
    /// Below that row, each cell is one digit, as in a unit vector.
    digits: bool,
    /// The row is one number if its comma is a decimal comma.
    decimal: bool,
    /// The row is one number if its commas are between thousands.
    grouped: bool,
    /// The first row, and the first column, holds only what may be dates such as 10/2024, and no other cell a fraction.
    dated: [bool; 2],
}

impl Doubts {
    pub fn new(layout: &Layout) -> Self {
        let commas = layout.separator == Separator::Comma && !layout.has_header;
        Self {
            first: None,
            numbered: !layout.has_header,
            floats: true,
            digits: true,
            decimal: commas,
            grouped: commas,
            dated: [true, !layout.labelled],
        }
    }

    pub fn see_cell(&mut self, cell: &str, index: usize) {
        for (dated, is_first) in self.dated.iter_mut().zip([self.first.is_none(), index == 0]) {
            *dated = *dated && if is_first { may_be_date(cell) } else { !cell.contains('/') };
        }
        if self.numbered && self.first.is_none() {
            self.numbered = cell == index.to_string();
        } else if self.numbered {
            self.floats = self.floats && cell.contains(['.', 'e', 'j']);
            self.digits &= cell.len() == 1;
        }
    }

    /// Follows the calls for the row's cells.
    pub fn see_row(&mut self, line: &Line) {
        let text = line.text.trim();
        let is_decimal = |(whole, fraction): (&str, &str)| {
            let fraction = Parts::of(fraction).map_or(fraction, |parts| parts.real.unwrap_or(parts.imaginary));
            is_digits(whole.trim_start_matches('-')) && is_digits(fraction)
        };
        self.decimal = self.decimal && text.split_once(',').is_some_and(is_decimal);
        self.grouped = self.grouped && is_grouped(text, ',');
        self.first.get_or_insert_with(|| line.clone());
    }

    pub fn finish(self, rows: usize, columns: usize, name: &Name, notes: &mut Vec<String>) -> Result<()> {
        let Some(Line { number, text }) = self.first else { return Ok(()) };
        if rows == 1 && starts_with_its_size(&text, columns) {
            let remedy = "if its first two numbers are a size, as FLINT prints it, print the matrix with brackets";
            notes.push(format!("read line {number} as one row; {remedy}"));
        }
        if let Some((_, line)) =
            self.dated.iter().zip(["row", "column"]).find(|(dated, _)| **dated && rows.min(columns) > 1)
        {
            notes.push(format!("read the first {line} as fractions; if they are dates, delete it"));
        }
        let text = quoted(text.trim());
        let square = rows == columns;
        if self.numbered && rows > 1 {
            if self.floats && columns > 1 && !square {
                let remedy = "delete the line if it is a header, or write its 0 as 0.0 if it is data";
                return Err(name.line_error(number, format_args!("{text} may be pandas's column numbers; {remedy}")));
            }
            let too_common = square && columns == 2 || (square || columns == 1) && self.digits;
            if !too_common {
                notes.push(format!("read line {number}, {text}, as data; if it is pandas's header, delete it"));
            }
        }
        if self.grouped || self.decimal && !square {
            let remedy = "if a line is one number, write it with a decimal point and no thousands separators";
            notes.push(format!("read lines like {text} as {columns} columns; {remedy}"));
        }
        Ok(())
    }
}

/// Small denominators are far more often those of fractions.
fn may_be_date(cell: &str) -> bool {
    cell.split_once('/')
        .is_some_and(|(first, second)| is_digits(first) && second.parse::<u16>().is_ok_and(|second| second > 12))
}

/// Whether a row of this many cells is like `2 2  1 0 0 1`, a whole matrix from FLINT's `fmpz_mat_print`.
fn starts_with_its_size(row: &str, cells: usize) -> bool {
    let size = row.split_once("  ").and_then(|(size, _)| size.split_once(' '));
    let count = size.and_then(|(rows, columns)| rows.parse::<usize>().ok()?.checked_mul(columns.parse().ok()?));
    count.is_some_and(|count| count > 1 && cells.checked_sub(2) == Some(count))
}

//! The numbers in cells: decimal points and commas, and what may be a thousands separator.

use super::cells::{Separator, is_grouped, is_missing};
use super::spaced::Neighbours;
use crate::Result;
use crate::io::complex::{Parts, is_unit, lacks_unit};
use crate::io::conversion::Conversion;
use crate::io::entries::Entries;
use crate::io::input::Name;
use crate::io::quoted;
use crate::io::spelling::is_number;

/// The first cell with a point, or with a comma.
struct Mark {
    line: usize,
    column: usize,
    cell: String,
    /// Whether some cell shows that the mark is not between thousands.
    is_decimal: bool,
}

/// Reads cells, and holds a file to one decimal mark.
pub(super) struct Numbers<'a, R> {
    entries: &'a mut Entries<R>,
    name: &'a Name,
    separator: Separator,
    point: Option<Mark>,
    comma: Option<Mark>,
    with_point: String,
    neighbours: Neighbours,
}

impl<'a, R: Conversion> Numbers<'a, R> {
    pub fn new(entries: &'a mut Entries<R>, name: &'a Name, separator: Separator) -> Self {
        let (with_point, neighbours) = Default::default();
        Self { entries, name, separator, point: None, comma: None, with_point, neighbours }
    }

    /// Appends a cell's number to `data`.
    pub fn read(&mut self, cell: &str, line: usize, column: usize, data: &mut Vec<R::Elem>) -> Result<()> {
        let mut text = cell;
        let settled = self.point.as_ref().is_some_and(|point| point.is_decimal);
        if !settled && cell.contains('.') {
            record(&mut self.point, '.', cell, line, column);
        }
        if self.separator != Separator::Space
            && let Some(comma) = cell.bytes().position(|byte| byte == b',')
            && cell[comma + 1..].starts_with(|next: char| next.is_ascii_digit())
        {
            record(&mut self.comma, ',', cell, line, column);
            self.with_point.clear();
            // A complex number may have a second one.
            match cell[comma + 1..].split_once(',') {
                Some((between, rest)) => self.with_point.extend([&cell[..comma], ".", between, ".", rest]),
                None => self.with_point.extend([&cell[..comma], ".", &cell[comma + 1..]]),
            }
            text = &self.with_point;
        }
        let entry = self.entries.entry(text).map_err(|problem| {
            let remedy = if is_number(text) { self.entries.remedy(problem) } else { remedy(cell, column).into() };
            self.name.cell_error(line, column, format_args!("{} {problem}; {remedy}", quoted(cell)))
        })?;
        if self.separator == Separator::Space {
            self.neighbours.see(&entry, cell, line, column);
        }
        self.entries.append(entry, data, self.name)
    }

    /// Refuses a file whose marks or spaces could be read in two ways.
    pub fn finish(self, notes: &mut Vec<String>) -> Result<()> {
        self.neighbours.finish(self.name, notes)?;
        let semicolons = self.separator == Separator::Semicolon;
        let refuse = |mark: &Mark, problem: &str| {
            Err(self.name.cell_error(mark.line, mark.column, format_args!("{} {problem}", quoted(&mark.cell))))
        };
        match (&self.point, &self.comma) {
            (Some(point), Some(comma)) => {
                let (cell, line) = (quoted(&point.cell), point.line);
                let remedy = "use one decimal mark and no thousands separators";
                refuse(comma, &format!("has a comma, but {cell} on line {line} has a point; {remedy}"))
            }
            (Some(point), None) if semicolons && !point.is_decimal => refuse(
                point,
                "may have a decimal point or a thousands separator; remove the separators, or add a 0 to the decimals",
            ),
            (None, Some(comma)) if !semicolons && !comma.is_decimal => refuse(
                comma,
                "may have a decimal comma or a thousands separator; remove the separators, or use decimal points",
            ),
            (None, Some(comma)) if !comma.is_decimal => {
                notes.push(format!("read the comma in {} as a decimal comma, not for thousands", quoted(&comma.cell)));
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

fn record(first: &mut Option<Mark>, mark: char, cell: &str, line: usize, column: usize) {
    let first = first.get_or_insert_with(|| Mark { line, column, cell: cell.into(), is_decimal: false });
    first.is_decimal = first.is_decimal || {
        let parts = Parts::of(cell).map_or([cell, ""], |parts| [parts.real.unwrap_or(""), parts.imaginary]);
        parts.iter().any(|part| part.contains(mark) && !is_grouped(part, mark))
    };
}

/// The likely cure for a cell that is not a number.
pub(super) fn remedy(cell: &str, column: usize) -> &'static str {
    let is_mark = |c: char| matches!(c, ',' | '.' | '\'' | '\u{2019}' | '_') || c.is_whitespace();
    if is_missing(cell) {
        "fill in the missing value"
    } else if is_unit(cell) {
        "write the imaginary unit as 1i, or put a header with an empty first cell above row labels"
    } else if lacks_unit(cell) || cell.strip_prefix('(').is_some_and(is_number) {
        "end a complex number with i or j, and put semicolons between the cells if there are decimal commas"
    } else if cell.starts_with('[') {
        "print one array with all its numbers in brackets, or save it as CSV, as R's write.csv does"
    } else if cell == "*" {
        "if this is MATLAB's common scale factor, print the matrix with mat2str"
    } else if cell.contains('/') && cell.trim_end_matches(')').ends_with(['i', 'j']) {
        "write an imaginary fraction like 3/4*i"
    } else if cell.contains('/') {
        "write a fraction like -3/4, and put a header above a column of dates"
    } else if is_number(&cell.replace(is_mark, "")) {
        "use no thousands separators, one separator between all cells, and semicolons if there are decimal commas"
    } else if cell.contains(char::is_numeric) && cell.contains(['+', '-']) && cell.contains(['i', 'j']) {
        "write a complex number like 1.5-2e-3j, with the real part first"
    } else if column == 1 && cell.starts_with(char::is_alphabetic) {
        "correct it, start a line of text with #, or put a header with an empty first cell above row labels"
    } else {
        "write it like -1234.5 or 1e-3"
    }
}

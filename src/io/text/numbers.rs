//! The numbers in cells: decimal points and commas, and what may be a thousands separator.

use super::cells::{Separator, is_grouped, is_missing};
use crate::io::entries::Entries;
use crate::io::input::Name;
use crate::io::quoted;
use crate::io::spelling::is_number;
use crate::{Result, Ring};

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
}

impl<'a, R: Ring> Numbers<'a, R> {
    pub fn new(entries: &'a mut Entries<R>, name: &'a Name, separator: Separator) -> Self {
        Self { entries, name, separator, point: None, comma: None, with_point: String::new() }
    }

    pub fn read(&mut self, cell: &str, line: usize, column: usize) -> Result<R::Elem> {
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
            self.with_point.extend([&cell[..comma], ".", &cell[comma + 1..]]);
            text = &self.with_point;
        }
        self.entries.text(text).map_err(|problem| {
            let remedy = if is_number(text) { self.entries.remedy() } else { remedy(cell, column) };
            self.name.cell_error(line, column, format_args!("{} {problem}; {remedy}", quoted(cell)))
        })
    }

    /// Refuses a file whose marks could be read in two ways.
    pub fn finish(self, notes: &mut Vec<String>) -> Result<()> {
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
    first.is_decimal = first.is_decimal || !is_grouped(cell, mark);
}

/// The likely cure for a cell that is not a number.
pub(super) fn remedy(cell: &str, column: usize) -> &'static str {
    let is_mark = |c: char| matches!(c, ',' | '.' | '\'' | '\u{2019}' | '_') || c.is_whitespace();
    let imaginary = cell.trim_end_matches(')').strip_suffix(['i', 'j']);
    if is_missing(cell) {
        "fill in the missing value"
    } else if imaginary.is_some_and(|rest| rest.ends_with(|last: char| last.is_ascii_digit() || last == '.')) {
        "complex entries are not supported"
    } else if cell.starts_with('[') {
        "print one array with all its numbers in brackets, or save it as CSV, as R's write.csv does"
    } else if cell == "*" {
        "if this is MATLAB's common scale factor, print the matrix with mat2str"
    } else if cell.contains('/') {
        "write a fraction like -3/4, and put a header above a column of dates"
    } else if is_number(&cell.replace(is_mark, "")) {
        "use no thousands separators, one separator between all cells, and semicolons if there are decimal commas"
    } else if column == 1 && cell.starts_with(char::is_alphabetic) {
        "correct it, start a line of text with #, or put a header with an empty first cell above row labels"
    } else {
        "write it like -1234.5 or 1e-3"
    }
}

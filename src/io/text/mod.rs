//! Reads delimited text. The first lines decide the layout, and the rest streams through it.

mod cells;
mod doubts;
mod layout;
mod numbers;

use cells::{FORMULA_ERRORS, Splitter};
use doubts::Doubts;
use layout::Layout;
use numbers::Numbers;

use super::counted;
use super::entries::Entries;
use super::input::{Input, Line, Name};
use crate::{Result, Ring};

/// The layout is taken from this many lines with content.
const HEAD_LINES: usize = 64;
/// Fewer lines do, once this many of them are long.
const LONG_LINES: usize = 4;
const LONG_LINE: usize = 1 << 14;

/// The shape, and the entries in row-major order.
pub(super) fn read<R: Ring>(
    input: &mut Input,
    entries: &mut Entries<R>,
    notes: &mut Vec<String>,
) -> Result<(Vec<usize>, Vec<R::Elem>)> {
    let name = input.name.clone();
    let mut content = Content { input, comments: 0, gaps: 0, blanks: 0, started: false };
    let (mut head, mut line, mut long) = (Vec::new(), Line::default(), 0);
    while head.len() < HEAD_LINES && long < LONG_LINES && content.next(&mut line)? {
        long += usize::from(line.text.len() > LONG_LINE);
        head.push(line.clone());
    }
    let layout = Layout::find(&head, &name, notes)?;
    let mut table = Table {
        name: &name,
        layout: &layout,
        first_line: head[layout.skipped].number,
        splitter: Splitter::new(layout.separator),
        numbers: Numbers::new(entries, &name, layout.separator),
        doubts: Doubts::new(&layout),
        data: Vec::new(),
        rows: 0,
    };
    head.into_iter().skip(layout.skipped).try_for_each(|line| table.add_row(&line))?;
    while content.next(&mut line)? {
        table.add_row(&line)?;
    }

    let Table { numbers, doubts, mut data, rows, .. } = table;
    let columns = layout.width - usize::from(layout.labelled);
    numbers.finish(notes)?;
    doubts.finish(rows, columns, &name, notes)?;
    for (count, what) in [(content.comments, "comment"), (content.gaps, "empty line")] {
        if count > 0 {
            notes.push(format!("skipped {}", counted(count, what)));
        }
    }
    data.shrink_to_fit();
    Ok((vec![rows, columns], data))
}

/// The lines of an input that are neither comments nor empty.
struct Content<'a> {
    input: &'a mut Input,
    comments: usize,
    /// Empty lines that may stand for a lost row: those between others, and those with separators.
    gaps: usize,
    /// Empty lines since the last with content.
    blanks: usize,
    started: bool,
}

impl Content<'_> {
    fn next(&mut self, line: &mut Line) -> Result<bool> {
        while self.input.next_line(line)? {
            let text = line.text.trim();
            if text.is_empty() {
                self.blanks += usize::from(self.started);
            } else if text.chars().all(|c| matches!(c, ',' | ';' | '"') || c.is_whitespace()) {
                self.gaps += 1;
            } else if is_comment(text) {
                self.comments += 1;
            } else {
                if text.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '-' | '+' | '.'))
                    && let Some(at) = line.text.find('#')
                    && line.text[..at].ends_with(' ')
                    && is_comment(&line.text[at..])
                {
                    line.text.truncate(at);
                    self.comments += 1;
                }
                self.gaps += std::mem::take(&mut self.blanks);
                self.started = true;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn is_comment(text: &str) -> bool {
    // The last is the fence around a table that was copied from Markdown.
    ["#", "%", "//", "```"].iter().any(|start| text.starts_with(start))
        && !FORMULA_ERRORS.iter().any(|error| text.starts_with(error))
}

struct Table<'a, R: Ring> {
    name: &'a Name,
    layout: &'a Layout,
    first_line: usize,
    splitter: Splitter,
    numbers: Numbers<'a, R>,
    doubts: Doubts,
    data: Vec<R::Elem>,
    rows: usize,
}

impl<R: Ring> Table<'_, R> {
    fn add_row(&mut self, line: &Line) -> Result<()> {
        let (name, width, labels) = (self.name, self.layout.width, usize::from(self.layout.labelled));
        let ragged = |column, what| {
            let (first, cells) = (self.first_line, counted(width, "cell"));
            let problem = format!("the row is too {what}, as line {first} has {cells}; give all rows the same length");
            Err(name.cell_error(line.number, column, problem))
        };
        name.reserve(&mut self.data, width)?;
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
            self.data.push(self.numbers.read(cell, line.number, length)?);
            self.doubts.see_cell(cell, length - 1);
        }
        if length < width {
            return ragged(length + 1, "short");
        }
        self.doubts.see_row(line);
        self.rows += 1;
        Ok(())
    }
}

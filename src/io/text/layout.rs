//! Finds the table in the first lines of a text: its separator, its first row, and a column of labels.

use super::cells::{Separator, Splitter, is_imaginary_word, is_label, is_name, is_value, lookalikes_as_digits};
use crate::Result;
use crate::io::input::{Line, Name};
use crate::io::quoted;
use crate::io::spelling::{is_number, is_real};
use crate::text::counted;

pub(super) struct Layout {
    pub separator: Separator,
    /// How many of the first lines are titles and headers.
    pub skipped: usize,
    /// Whether the last of those has a name for each column.
    pub has_header: bool,
    /// Whether the first column holds labels or an index.
    pub labelled: bool,
    /// The cells in a row, with the label.
    pub width: usize,
}

/// A line's cells, less the empty ones at its end.
struct Row<'a> {
    line: &'a Line,
    cells: Vec<String>,
    /// How many cells there are with the empty ones.
    span: usize,
    has_values: bool,
    /// For each cell, what its quotes say about it.
    quoting: Vec<Quoting>,
}

/// R quotes its labels and leaves its numbers bare.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Bare,
    /// In quotes that a decimal comma explains.
    Needed,
    /// In quotes that a number would not need.
    Label,
}

impl<'a> Row<'a> {
    fn new(line: &'a Line, splitter: &mut Splitter) -> Self {
        let mut cells: Vec<String> = splitter.split(&line.text).map(String::from).collect();
        let span = cells.len();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        // Alone on its line, `l2` has no neighbour to show that it is a mistyped 12.
        let mistyped = |cell: &str| cell.contains(char::is_numeric) && is_number(&lookalikes_as_digits(cell));
        let has_values = cells.iter().any(|cell| is_value(cell)) || matches!(&cells[..], [cell] if mistyped(cell));
        let quoting = cells.iter().zip(splitter.quotes(&line.text)).map(|(cell, quoted)| match quoted {
            false => Quoting::Bare,
            true if cell.contains(',') && is_value(cell) => Quoting::Needed,
            true => Quoting::Label,
        });
        Self { line, quoting: quoting.collect(), cells, span, has_values }
    }

    fn first(&self) -> &str {
        self.cells.first().map_or("", String::as_str)
    }
}

impl Layout {
    pub fn find(lines: &[Line], name: &Name, notes: &mut Vec<String>) -> Result<Self> {
        let separator = choose_separator(lines);
        let mut splitter = Splitter::new(separator);
        let mut rows: Vec<Row> = lines.iter().map(|line| Row::new(line, &mut splitter)).collect();
        if !is_real_table(&rows) {
            rows.iter_mut().for_each(|row| row.has_values |= row.cells.iter().any(|cell| is_imaginary_word(cell)));
        }
        let Some(mut skipped) = first_row(&rows) else {
            return Err(name.error(match lines.last() {
                None => "there are no numbers in it; check the program that wrote it".into(),
                Some(last) => format!("there are no numbers up to line {}; start lines of text with #", last.number),
            }));
        };
        if is_numbered_header(&rows[skipped..]) || is_quoted_header(&rows[skipped..]) {
            skipped += 1;
        }
        let (above, body) = rows.split_at(skipped);
        let header = above.last().map_or(Ok(Header::Title), |row| Header::of(row, body, separator, name))?;
        let (has_header, labelled) = (header != Header::Title, header == Header::Labels || has_quoted_labels(body));
        // A column with a name and no values is not a stray separator at the end of the rows.
        let names =
            above.last().map(|row| row.cells.len()).filter(|&names| header == Header::Labels || names <= body[0].span);
        let width = body[0].cells.len().max(names.unwrap_or(0));

        for (at, row) in above.iter().enumerate() {
            let what = if has_header && at + 1 == skipped { "the header" } else { "a title" };
            notes.push(format!("skipped line {}, {what}: {}", row.line.number, quoted(row.line.text.trim())));
        }
        if body.iter().all(|row| row.span > width) {
            notes.push(format!("skipped column {}, which is empty", width + 1));
        }
        if labelled {
            notes.push(format!("skipped column 1, the rows' labels: {}, ...", quoted(body[0].first())));
        } else if skipped > 0 && width > 1 && body.len() > 2 && counts(body.iter().map(Row::first)) {
            notes.push("read column 1 as data, though it counts the rows; if it is an index, delete it".into());
        }
        Ok(Self { separator, skipped, has_header, labelled, width })
    }
}

/// Whether there are rows of values, and none of them holds a complex number.
fn is_real_table(rows: &[Row]) -> bool {
    let is_complex = |cell: &String| is_number(cell) && !is_real(cell) && !is_imaginary_word(cell);
    rows.iter().any(|row| row.has_values) && !rows.iter().any(|row| row.cells.iter().any(is_complex))
}

/// The separator that yields the most values.
fn choose_separator(lines: &[Line]) -> Separator {
    let suggested: Vec<_> = lines.iter().map(|line| Separator::of(&line.text)).collect();
    let score = |separator| {
        let last = suggested.iter().rposition(|&other| other == Some(separator))?;
        let mut splitter = Splitter::new(separator);
        let voters = lines.iter().zip(&suggested).filter(|&(_, &other)| other == Some(separator));
        let values = voters.map(|(line, _)| splitter.split(&line.text).filter(|cell| is_value(cell)).count());
        Some((values.sum::<usize>(), last)).filter(|&(values, _)| values > 0)
    };
    let all = [Separator::Comma, Separator::Semicolon, Separator::Tab, Separator::Space];
    all.into_iter().max_by_key(|&separator| score(separator)).unwrap_or(Separator::Space)
}

/// The position of the first row that is not a title or a header of names.
fn first_row(rows: &[Row]) -> Option<usize> {
    let widths: Vec<usize> = rows.iter().filter(|row| row.has_values).map(|row| row.cells.len()).collect();
    let width = *widths.iter().max_by_key(|&width| widths.iter().filter(|&other| other == width).count())?;
    let mut below_header = false;
    rows.iter().position(|row| {
        // A title may hold a number, as in `Run 3`. As wide as the table, it could be a mistyped row.
        let is_title = !below_header && is_name(row.first()) && row.cells.len() != width;
        below_header |= !row.has_values && row.cells.len() > 1 && (width - 1..=width).contains(&row.cells.len());
        row.has_values && !is_title
    })
}

/// Whether the first row is a header like pandas's `,0,1`, and not a row that lacks its first value.
fn is_numbered_header(rows: &[Row]) -> bool {
    let [header, body @ ..] = rows else { return false };
    let labels = || body.iter().map(Row::first);
    let numbered = || counts(header.cells.iter().skip(1).map(String::as_str)) && counts(labels());
    is_corner(header.first()) && !body.is_empty() && (labels().all(is_label) || numbered())
}

/// Whether the first row is a header like R's `"1","2"`: all in quotes, above numbers that are not.
fn is_quoted_header(rows: &[Row]) -> bool {
    let [header, body @ ..] = rows else { return false };
    let labels = usize::from(has_quoted_labels(body));
    header.quoting.iter().all(|&quoting| quoting == Quoting::Label)
        && are_bare(body, labels)
        && (body[0].cells.len() - labels..=body[0].cells.len()).contains(&header.cells.len())
}

/// Whether each row starts with a label in quotes, before numbers that are not in quotes.
fn has_quoted_labels(rows: &[Row]) -> bool {
    rows.iter().all(|row| row.quoting.first() == Some(&Quoting::Label)) && are_bare(rows, 1)
}

/// Whether the cells from a column on show that their writer puts no needless quotes around numbers.
fn are_bare(rows: &[Row], from: usize) -> bool {
    let has = |wanted| rows.iter().any(|row| row.quoting.iter().skip(from).any(|&quoting| quoting == wanted));
    has(Quoting::Bare) && !has(Quoting::Label)
}

/// Whether a header's first cell stands above an index.
fn is_corner(cell: &str) -> bool {
    matches!(cell, "" | "Unnamed: 0")
}

/// Whether the cells are 0, 1, 2, ... or 1, 2, 3, ...
fn counts<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    [0, 1].into_iter().any(|start| cells.clone().zip(start..).all(|(cell, count)| cell.parse() == Ok::<u64, _>(count)))
}

/// What the line above the first row is.
#[derive(Clone, Copy, PartialEq)]
enum Header {
    Title,
    Names,
    /// Names, over a table whose first column is not data.
    Labels,
}

impl Header {
    fn of(row: &Row, body: &[Row], separator: Separator, name: &Name) -> Result<Self> {
        let (names, width) = (row.cells.len(), body[0].cells.len());
        let labels = || body.iter().map(Row::first);
        // One label alone could be a mistyped number.
        let named_rows = body.len() > 1 && labels().all(is_label);
        if width > 1 && (names >= width && is_corner(row.first()) || names == width && named_rows) {
            return Ok(Self::Labels);
        }
        if names == width {
            return Ok(Self::Names);
        }
        if names == 0 || names + 1 != width {
            return Ok(Self::Title);
        }
        // R writes no name above its row names, and quotes those but not the numbers.
        let counted_rows = body.len() > 1 && counts(labels());
        let spaced = separator == Separator::Space;
        // Between spaces, an empty cell above the index shows only as an indent.
        let indented = spaced && row.line.text.starts_with(' ') && !body[0].line.text.starts_with(' ');
        // Any title is one cell long, or splits at its spaces.
        let may_be_title = !indented && (names == 1 || spaced);
        if named_rows || has_quoted_labels(body) || counted_rows && !may_be_title {
            Ok(Self::Labels)
        } else if may_be_title && (names == 1 || !counted_rows) {
            Ok(Self::Title)
        } else {
            let (header, names) = (quoted(row.line.text.trim()), counted(names, "name"));
            let problem = format!(
                "{header} has {names} for {width} columns, so column 1 may be an index or data; \
                 delete an index, name a column of data, or start a title with #"
            );
            Err(name.line_error(row.line.number, problem))
        }
    }
}

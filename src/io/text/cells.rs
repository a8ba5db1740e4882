//! Splits lines into cells, and tells names from numbers.

use std::io::{Cursor, SeekFrom};

use csv::{Position, StringRecord};

use crate::io::complex::Parts;
use crate::io::spelling::{is_digits, is_number};

/// What spreadsheets put in a cell whose formula failed. At the start of a line it is not a comment.
pub(super) const FORMULA_ERRORS: [&str; 9] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#ERROR!"];

/// What programs and people write for a missing value.
const MISSING: [&str; 11] = ["na", "n/a", "<na>", "null", "none", "missing", "-", "--", "\u{2013}", "?", "."];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    Comma = b',' as isize,
    Semicolon = b';' as isize,
    Tab = b'\t' as isize,
    /// Any run of spaces and tabs.
    Space = b' ' as isize,
}

impl Separator {
    /// The separator that a line suggests; none for a single cell.
    pub fn of(line: &str) -> Option<Self> {
        let unquoted = || line.trim().split('"').step_by(2);
        let has = |pattern| unquoted().any(|part| part.contains(pattern));
        // Commas come after semicolons and tabs, between which they are decimal commas.
        let order =
            [(";", Self::Semicolon), (",\t", Self::Comma), ("\t", Self::Tab), (",", Self::Comma), (" ", Self::Space)];
        order.into_iter().find(|&(pattern, _)| has(pattern)).map(|(_, separator)| separator)
    }
}

/// Splits one line at a time, so that a stray quote in a title cannot swallow the rows below it.
pub(super) struct Splitter {
    pub separator: Separator,
    reader: csv::Reader<Cursor<Vec<u8>>>,
    record: StringRecord,
}

impl Splitter {
    pub fn new(separator: Separator) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator as u8).has_headers(false).flexible(true);
        Self { separator, reader: builder.from_reader(Cursor::default()), record: StringRecord::new() }
    }

    /// The cells of `line`, without their quotes and the spaces around them.
    pub fn split(&mut self, line: &str) -> impl Iterator<Item = &str> + use<'_> {
        let spaced = self.separator == Separator::Space;
        let bytes = self.reader.get_mut().get_mut();
        bytes.clear();
        bytes.extend(line.bytes().map(|byte| if spaced && byte == b'\t' { b' ' } else { byte }));
        let rewound = self.reader.seek_raw(SeekFrom::Start(0), Position::new());
        if rewound.and_then(|()| self.reader.read_record(&mut self.record)).is_err() {
            self.record = StringRecord::from(vec![line]);
        }
        self.record.iter().map(bare).filter(move |cell| !(spaced && cell.is_empty()))
    }

    /// For each cell of `line`, whether it is in double quotes.
    pub fn quotes(&mut self, line: &str) -> Vec<bool> {
        // No line holds a NUL, so one can stand for the text between two quotes.
        let masked = line.split('"').step_by(2).collect::<Vec<_>>().join("\0");
        self.split(&masked).map(|cell| cell.starts_with('\0')).collect()
    }
}

/// Also removes the quotes that CSV does not count as such: single ones, and those after a space.
fn bare(cell: &str) -> &str {
    let cell = cell.trim();
    match cell.as_bytes() {
        [b'"', .., b'"'] | [b'\'', .., b'\''] => cell[1..cell.len() - 1].trim(),
        _ => cell,
    }
}

/// Whether a cell was meant as a value, even a mistyped or missing one: `1.5`, `2O`, `$3`, `O.5`, `NA`.
pub(super) fn is_value(cell: &str) -> bool {
    let starts_with_digit = cell.chars().find(|first| first.is_alphanumeric()).is_some_and(char::is_numeric);
    if starts_with_digit {
        let is_phrase = cell.contains(' ') && cell.chars().filter(|letter| letter.is_alphabetic()).count() > 3;
        return !is_phrase || is_number(cell);
    }
    is_number(cell) && !is_imaginary_word(cell)
        || is_missing(cell)
        || cell.contains('.') && is_number(&lookalikes_as_digits(cell))
}

/// Whether a cell is an imaginary number with no digit, such as `-I` or `Nani`. Among real numbers that is a name.
pub(super) fn is_imaginary_word(cell: &str) -> bool {
    !cell.contains(char::is_numeric) && Parts::of_number(cell).is_some_and(|parts| parts.real.is_none())
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().chain(&FORMULA_ERRORS).any(|word| cell.eq_ignore_ascii_case(word))
}

pub(super) fn lookalikes_as_digits(cell: &str) -> String {
    cell.replace(['O', 'o'], "0").replace(['l', 'I'], "1")
}

pub(super) fn is_name(cell: &str) -> bool {
    !cell.is_empty() && !is_value(cell)
}

/// Whether a cell can only be a row's label: a name, a date or a time.
pub(super) fn is_label(cell: &str) -> bool {
    let has_parts = |mark| cell.split(mark).filter(|part| part.starts_with(|c: char| c.is_ascii_digit())).count() > 2;
    is_name(cell) || ['-', '/', ':'].into_iter().any(has_parts) && !is_number(cell)
}

/// Whether `text` is an integer with `mark` between its thousands, like `-12,345`.
pub(super) fn is_grouped(text: &str, mark: char) -> bool {
    text.trim_start_matches(['-', '+']).split_once(mark).is_some_and(|(head, rest)| {
        let is_group = |group: &str| group.len() == 3 && is_digits(group);
        head.len() <= 3 && is_digits(head) && !head.starts_with('0') && rest.split(mark).all(is_group)
    })
}

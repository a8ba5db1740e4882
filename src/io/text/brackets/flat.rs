//! The shape of one pair of brackets with no others in it.
//!
//! In MATLAB a line's end starts a row, but NumPy wraps a long vector in just the same way. What tells them apart is
//! that NumPy breaks a line only when it is full.

/// NumPy's line width.
const LINE_WIDTH: usize = 75;
/// A line that one more entry would take past this width is full. It allows for the padding that NumPy trims.
const FULL: usize = 66;

#[derive(Default)]
pub(super) struct Flat {
    rows: usize,
    /// The entries of the first row.
    width: usize,
    /// The entries of the row that is being read.
    length: usize,
    /// The line of the first row that has another length.
    ragged: Option<usize>,
    has_semicolon: bool,
    longest_line: usize,
    longest_word: usize,
}

impl Flat {
    pub fn entry(&mut self, word: &str) {
        self.length += 1;
        self.longest_word = self.longest_word.max(word.len());
    }

    pub fn semicolon(&mut self, line: usize) {
        self.has_semicolon = true;
        self.end_row(line);
    }

    /// The end of a line of `length` bytes, with no comma to carry the row on.
    pub fn line_end(&mut self, line: usize, length: usize) {
        self.longest_line = self.longest_line.max(length);
        self.end_row(line);
    }

    pub fn has_semicolon(&self) -> bool {
        self.has_semicolon
    }

    fn end_row(&mut self, line: usize) {
        let length = std::mem::take(&mut self.length);
        if length == 0 {
            return;
        }
        if self.rows == 0 {
            self.width = length;
        } else if length != self.width {
            self.ragged.get_or_insert(line);
        }
        self.rows += 1;
    }

    /// The shape of `count` entries whose bracket closes on `line`, and a note if it is in doubt. The error is the
    /// line of a row with the wrong length.
    pub fn close(mut self, line: usize, count: usize, commas: bool) -> Result<(Vec<usize>, Option<String>), usize> {
        self.end_row(line);
        let Self { rows, width, .. } = self;
        if rows < 2 && !self.has_semicolon {
            return Ok((vec![count], None));
        }
        let pitch = self.longest_line.div_ceil(width.max(1)).max(self.longest_word + 1);
        let may_be_wrapped = !self.has_semicolon && !commas && (width + 1).saturating_mul(pitch) > FULL;
        let note = |reading: String| Some(format!("read {rows} lines in one pair of brackets as {reading}"));
        let as_vector = || note(format!("a vector of {count}; if they are rows, end each with a semicolon"));
        let as_matrix = || note(format!("a {rows}×{width} matrix; if they are a vector, put them on one line"));
        match (self.ragged, may_be_wrapped, self.longest_line <= LINE_WIDTH) {
            (None, false, _) => Ok((vec![rows, width], None)),
            (Some(line), false, _) => Err(line),
            (None, true, false) => Ok((vec![rows, width], as_matrix())),
            (Some(_), true, true) => Ok((vec![count], None)),
            (None, true, true) | (Some(_), true, false) => Ok((vec![count], as_vector())),
        }
    }
}

//! The lines of a text that hold something.

use super::cells::FORMULA_ERRORS;
use super::spaced::close_up;
use crate::Result;
use crate::io::input::{Input, Line};
use crate::text::counted;

/// The form of a text is taken from this many lines with content.
const HEAD_LINES: usize = 64;
/// Fewer lines do, once this many of them are long.
const LONG_LINES: usize = 4;
const LONG_LINE: usize = 1 << 14;

/// The lines of an input that are neither comments nor empty.
pub(super) struct Content<'a> {
    input: &'a mut Input,
    comments: usize,
    /// Empty lines that may stand for a lost row: those between others, and those with separators.
    gaps: usize,
    /// Empty lines since the last with content.
    blanks: usize,
    started: bool,
}

impl<'a> Content<'a> {
    pub fn new(input: &'a mut Input) -> Self {
        Self { input, comments: 0, gaps: 0, blanks: 0, started: false }
    }

    /// Takes the first lines, from which the form of the text is told.
    pub fn head(&mut self) -> Result<Vec<Line>> {
        let (mut head, mut line, mut long) = (Vec::new(), Line::default(), 0);
        while head.len() < HEAD_LINES && long < LONG_LINES && self.next(&mut line)? {
            long += usize::from(line.text.len() > LONG_LINE);
            head.push(std::mem::take(&mut line));
        }
        Ok(head)
    }

    /// Hands `take` the lines that were taken already, and then all the others.
    pub fn for_each(
        &mut self,
        taken: impl IntoIterator<Item = Line>,
        mut take: impl FnMut(&Line) -> Result<()>,
    ) -> Result<()> {
        taken.into_iter().try_for_each(|line| take(&line))?;
        let mut line = Line::default();
        while self.next(&mut line)? {
            take(&line)?;
        }
        Ok(())
    }

    /// Says what was skipped. Empty lines are worth a note only if they may stand for lost rows.
    pub fn note_skipped(&self, gaps_matter: bool, notes: &mut Vec<String>) {
        for (count, what) in [(self.comments, "comment"), (if gaps_matter { self.gaps } else { 0 }, "empty line")] {
            if count > 0 {
                notes.push(format!("skipped {}", counted(count, what)));
            }
        }
    }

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
                if text
                    .trim_start_matches('(')
                    .starts_with(|first: char| first.is_ascii_digit() || matches!(first, '-' | '+' | '.'))
                    && let Some(at) = line.text.find('#')
                    && line.text[..at].ends_with(' ')
                    && is_comment(&line.text[at..])
                {
                    line.text.truncate(at);
                    self.comments += 1;
                }
                close_up(&mut line.text);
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

//! Errors that point into a script.

use crate::text::{EXCERPT, excerpt};
use crate::{Error, printable};

/// An error, and the byte of the script that it is about.
pub(super) struct Mistake {
    error: Error,
    pub at: usize,
    /// Whether the text is meant as statements, though the mistake is early in it.
    pub is_certain: bool,
}

pub(super) type Located<T> = Result<T, Mistake>;

impl Mistake {
    pub fn new(at: usize, error: Error) -> Self {
        Self { error, at, is_certain: false }
    }

    pub fn input(at: usize, message: impl Into<String>) -> Self {
        Self::new(at, Error::Input(message.into()))
    }

    pub fn certain(self) -> Self {
        Self { is_certain: true, ..self }
    }

    /// The error, followed by the script around the place and a caret under that. If there are several lines, it starts
    /// with the number of its own.
    pub fn shown_in(mut self, script: &str) -> Error {
        let (before, after) = script.split_at(self.at.min(script.trim_end().len()));
        let line = if script.trim_end().contains('\n') {
            format!("line {}: ", before.split('\n').count())
        } else {
            String::new()
        };
        let (before, after) = (before.rsplit('\n').next().unwrap_or(before), after.lines().next().unwrap_or(after));
        let start = before.char_indices().rev().nth(EXCERPT - 1).map_or(0, |(index, _)| index);
        let lead = format!("{}{}", if start > 0 { "..." } else { "" }, printable(&before[start..]));
        if let Error::Input(message) | Error::Shape(message) | Error::Unsupported(message) | Error::Limit(message) =
            &mut self.error
        {
            *message = format!("{line}{message}\n  {lead}{}\n  {}^", excerpt(after), " ".repeat(lead.chars().count()));
        }
        self.error
    }
}

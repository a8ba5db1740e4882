//! Errors that point into a formula.

use crate::text::{EXCERPT, excerpt};
use crate::{Error, printable};

/// An error, and the byte of the formula that it is about.
pub(super) struct Mistake {
    error: Error,
    at: usize,
}

pub(super) type Located<T> = Result<T, Mistake>;

impl Mistake {
    pub fn new(at: usize, error: Error) -> Self {
        Self { error, at }
    }

    pub fn input(at: usize, message: impl Into<String>) -> Self {
        Self::new(at, Error::Input(message.into()))
    }

    /// The error, followed by the formula around the place and a caret under that.
    pub fn shown_in(mut self, formula: &str) -> Error {
        let (before, after) = formula.split_at(self.at);
        let start = before.char_indices().rev().nth(EXCERPT - 1).map_or(0, |(index, _)| index);
        let lead = format!("{}{}", if start > 0 { "..." } else { "" }, printable(&before[start..]));
        if let Error::Input(message) | Error::Shape(message) | Error::Unsupported(message) | Error::Limit(message) =
            &mut self.error
        {
            *message += &format!("\n  {lead}{}\n  {}^", excerpt(after), " ".repeat(lead.chars().count()));
        }
        self.error
    }
}

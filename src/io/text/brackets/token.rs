//! The parts of a line in a printed array.

use crate::io::complex::Parts;
use crate::io::text::spaced::are_padded_parts;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    /// An opening bracket, given by the one that closes it.
    Open(char),
    Close(char),
    Comma,
    Semicolon,
    Word(&'a str),
}

/// The tokens of a line, up to a comment.
#[derive(Clone)]
pub(super) struct Tokens<'a> {
    rest: &'a str,
    /// Whether the line may have NumPy's complex numbers.
    has_unit: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(line: &'a str) -> Self {
        Self { rest: line, has_unit: line.contains('j') }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.rest = self.rest.trim_start_matches(is_gap);
        let first = self.rest.chars().next()?;
        if matches!(first, '#' | '%') && !self.rest.starts_with("#N/A") {
            return None;
        }
        let word = |length: usize| (Token::Word(&self.rest[..length]), length);
        let (token, length) = match punctuation(first) {
            Some(token @ Token::Open(')')) => complex_length(self.rest).map_or((token, 1), word),
            Some(token) => (token, 1),
            None => word(word_length(self.rest, self.has_unit)),
        };
        self.rest = &self.rest[length..];
        Some(token)
    }
}

fn punctuation(character: char) -> Option<Token<'static>> {
    Some(match character {
        '[' => Token::Open(']'),
        '{' => Token::Open('}'),
        '(' => Token::Open(')'),
        ']' | '}' | ')' => Token::Close(character),
        ',' => Token::Comma,
        ';' => Token::Semicolon,
        _ => return None,
    })
}

/// Sage draws a bar between the blocks of a matrix.
fn is_gap(character: char) -> bool {
    character.is_whitespace() || character == '|'
}

/// The length of a complex number in Python's round brackets, if `text` starts with one.
fn complex_length(text: &str) -> Option<usize> {
    let close = 1 + text[1..].find(|next| punctuation(next).is_some())?;
    Parts::of_number(&text[..=close]).map(|_| close + 1)
}

fn plain_length(text: &str) -> usize {
    text.find(|next| is_gap(next) || punctuation(next).is_some()).unwrap_or(text.len())
}

/// The two parts of a complex number that NumPy has padded are one word.
fn word_length(text: &str, has_unit: bool) -> usize {
    let length = plain_length(text);
    if has_unit
        && let next = text[length..].trim_start_matches(' ')
        && next.starts_with(['+', '-'])
        && let imaginary = &next[..plain_length(next)]
        && are_padded_parts(&text[..length], imaginary)
    {
        return text.len() - next.len() + imaginary.len();
    }
    // A list of NumPy's scalars prints as [np.float64(1.5), ...].
    if text.starts_with("np.")
        && let Some(argument) = text[length..].strip_prefix('(')
        && let Some(close) = argument.find(|next| punctuation(next).is_some())
        && argument[close..].starts_with(')')
    {
        return length + close + 2;
    }
    length
}

/// The number in a word: without JSON's quotes or NumPy's type, and 0 or 1 for a truth value.
pub(super) fn number_in(word: &str) -> &str {
    let typed = word.strip_prefix("np.").and_then(|call| call.split_once('(')?.1.strip_suffix(')'));
    match typed.or_else(|| word.strip_prefix('"')?.strip_suffix('"')).unwrap_or(word) {
        "True" | "true" | "np.True_" => "1",
        "False" | "false" | "np.False_" => "0",
        number => number,
    }
}

/// Whether a word stands for entries that a program left out.
pub(super) fn is_ellipsis(word: &str) -> bool {
    word.starts_with("...") || word.starts_with(['…', '⋯', '⋮', '⋱']) || word.starts_with("<<")
}

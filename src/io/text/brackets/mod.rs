//! Reads an array that is printed with brackets, as by NumPy, Sage, FLINT, MATLAB, Mathematica or a JSON writer.

mod flat;
mod nesting;
mod opening;
mod padding;
mod token;

use nesting::Nesting;
pub(super) use opening::Opening;
use padding::Padding;
use token::{Token, Tokens, is_ellipsis, number_in};

use super::content::Content;
use super::numbers::remedy;
use super::spaced::Neighbours;
use crate::io::conversion::Conversion;
use crate::io::entries::Entries;
use crate::io::input::{Line, Name};
use crate::io::quoted;
use crate::io::spelling::is_number;
use crate::{Error, Result};

/// The shape, and the entries in row-major order.
pub(super) fn read<R: Conversion>(
    opening: Opening,
    mut head: Vec<Line>,
    content: &mut Content,
    name: &Name,
    entries: &mut Entries<R>,
    notes: &mut Vec<String>,
) -> Result<(Vec<usize>, Vec<R::Elem>)> {
    for title in head.drain(..opening.titles) {
        notes.push(format!("skipped line {}, a title: {}", title.number, quoted(title.text.trim())));
    }
    head[0].text.drain(..opening.offset);
    let mut reader = Reader {
        name,
        entries,
        nesting: Nesting::new(name),
        data: Vec::new(),
        call: if opening.in_call { Call::Array } else { Call::Outside },
        previous: Previous::Opening,
        commas: None,
        continuation: None,
        semicolons: 0,
        is_matlab: false,
        neighbours: Neighbours::default(),
        padding: Padding::default(),
    };
    content.for_each(head, |line| reader.read_line(line))?;
    content.note_skipped(reader.nesting.has_loose_rows(), notes);
    let shape = reader.nesting.finish(notes)?;
    reader.padding.finish(reader.commas == Some(true), reader.is_matlab, name, notes)?;
    if !reader.is_matlab {
        reader.neighbours.finish(name, notes)?;
    }
    if reader.call != Call::Outside {
        return Err(name.error("the call around the array is never closed; copy the whole array again"));
    }
    Ok((shape, reader.data))
}

/// The place in a call such as `array([1, 2], dtype=int8)`.
#[derive(Clone, Copy, PartialEq)]
enum Call {
    Array,
    /// In the keyword arguments, and in this many brackets of their own.
    Keywords(usize),
    /// After the call, or in an array that has none.
    Outside,
}

/// The last token, as far as it limits the next.
#[derive(Clone, Copy, PartialEq)]
enum Previous {
    /// An opening bracket, or a semicolon.
    Opening,
    Comma,
    Entry,
    /// A closing bracket, or a line's end, after which a comma is allowed but not needed.
    Closing,
}

struct Reader<'a, R: Conversion> {
    name: &'a Name,
    entries: &'a mut Entries<R>,
    nesting: Nesting<'a>,
    data: Vec<R::Elem>,
    call: Call,
    previous: Previous,
    /// Whether commas, and not spaces, stand between the entries of a row.
    commas: Option<bool>,
    /// The first line that ends in `...`. It is MATLAB's continuation only if the array has MATLAB's semicolons.
    continuation: Option<usize>,
    /// The semicolons since the last entry.
    semicolons: usize,
    /// Whether a semicolon has ended a row, so that `1 -2i` is two entries.
    is_matlab: bool,
    neighbours: Neighbours,
    padding: Padding,
}

impl<R: Conversion> Reader<'_, R> {
    fn read_line(&mut self, line: &Line) -> Result<()> {
        let text = line.text.trim_end();
        if is_rule(text.trim_start()) {
            return Ok(());
        }
        let (mut tokens, mut column) = (Tokens::new(text), 0);
        while let Some(token) = tokens.next() {
            match token {
                _ if self.nesting.depth() == 0 && self.takes_outside(token, line.number)? => {}
                Token::Word("...") if self.continues(&tokens, column) => {
                    self.continuation.get_or_insert(line.number);
                    return Ok(());
                }
                Token::Word(word) => {
                    column += 1;
                    self.entry(word, line.number, column)?;
                }
                Token::Open(closer) => {
                    self.nesting.open(closer, line.number)?;
                    self.previous = Previous::Opening;
                }
                Token::Close(closer) => self.close(closer, line.number)?,
                Token::Comma => self.comma(line.number)?,
                Token::Semicolon => {
                    self.nesting.semicolon(line.number)?;
                    self.semicolons += 1;
                    self.is_matlab = true;
                    self.previous = Previous::Opening;
                }
            }
        }
        if let Some(flat) = self.nesting.flat().filter(|_| self.previous == Previous::Entry) {
            flat.line_end(line.number, text.len());
            self.previous = Previous::Closing;
        }
        Ok(())
    }

    /// Whether a `...` ends a line that has entries, in an array that may be MATLAB's.
    fn continues(&mut self, rest: &Tokens, entries: usize) -> bool {
        entries > 0 && self.nesting.flat().is_some() && rest.clone().next().is_none()
    }

    /// Deals with a token outside the array's brackets. False if it is left to the rules of the inside.
    fn takes_outside(&mut self, token: Token, line: usize) -> Result<bool> {
        self.call = match (self.call, token) {
            (Call::Keywords(depth), Token::Open(_)) => Call::Keywords(depth + 1),
            (Call::Array | Call::Keywords(0), Token::Close(')')) => Call::Outside,
            (Call::Keywords(depth @ 1..), Token::Close(_)) => Call::Keywords(depth - 1),
            (Call::Keywords(_), _) | (_, Token::Comma | Token::Semicolon) => self.call,
            (Call::Array, Token::Word(word)) if word.contains('=') => Call::Keywords(0),
            (_, Token::Word(word)) if is_ellipsis(word) => return Err(self.elided(line)),
            (_, Token::Word(word)) => {
                let problem = format!("{} follows the array; delete it, or keep one array in a file", quoted(word));
                return Err(self.name.line_error(line, problem));
            }
            (_, Token::Open(_) | Token::Close(_)) => return Ok(false),
        };
        Ok(true)
    }

    fn entry(&mut self, word: &str, line: usize, column: usize) -> Result<()> {
        if is_ellipsis(word) {
            return Err(self.elided(line));
        } else if std::mem::take(&mut self.semicolons) > 1 {
            let problem = "repeated semicolons start another axis in Julia, which is not read; save the array as .npy";
            return Err(self.name.line_error(line, problem));
        }
        let number = number_in(word);
        let entry = self.entries.entry(number).map_err(|problem| {
            let remedy = match word.starts_with('"') && !is_number(number) {
                true => "JSON must be one array of numbers, with no object around it".into(),
                false if is_number(number) => self.entries.remedy(problem),
                false => remedy(word, 0).into(),
            };
            self.name.cell_error(line, column, format_args!("{} {problem}; {remedy}", quoted(word)))
        })?;
        self.nesting.entry(word, line)?;
        let after_comma = self.previous == Previous::Comma;
        if (after_comma || self.previous == Previous::Entry) && *self.commas.get_or_insert(after_comma) != after_comma {
            let problem = "both commas and spaces separate the entries; use one of them, and decimal points";
            return Err(self.name.cell_error(line, column, problem));
        }
        if self.previous != Previous::Entry {
            self.neighbours.part();
        }
        self.neighbours.see(&entry, word, line, column);
        self.padding.see(&entry, word, line, column);
        self.entries.append(entry, &mut self.data, self.name)?;
        self.previous = Previous::Entry;
        Ok(())
    }

    fn close(&mut self, closer: char, line: usize) -> Result<()> {
        if let Some(continued) = self.continuation.take()
            && !self.nesting.flat().is_some_and(|flat| flat.has_semicolon())
        {
            return Err(self.elided(continued));
        }
        self.previous = Previous::Closing;
        self.nesting.close(closer, line)
    }

    fn comma(&mut self, line: usize) -> Result<()> {
        if matches!(self.previous, Previous::Opening | Previous::Comma) {
            return Err(self.name.line_error(line, "a comma has no entry before it; fill in a number"));
        }
        self.nesting.comma();
        self.previous = Previous::Comma;
        Ok(())
    }

    fn elided(&self, line: usize) -> Error {
        let remedy = "save the array in a file, as np.save does, or print all of it";
        self.name.line_error(line, format_args!("the printout leaves out entries, where it has '...'; {remedy}"))
    }
}

/// Whether a line is like `[---+--]`, which Sage draws between the blocks of a matrix, or like SymPy's `[    ]`.
fn is_rule(line: &str) -> bool {
    let inside = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inside.is_some_and(|inside| {
        inside.len() > 2 && (inside.trim_matches(['-', '+']).is_empty() || inside.trim().is_empty())
    })
}

//! The words of a formula.

use winnow::Parser;
use winnow::ascii::{digit0, digit1};
use winnow::combinator::{alt, opt};
use winnow::error::EmptyError;
use winnow::token::{any, one_of, take_while};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Number,
    Name,
    /// `**`, or any other character.
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'f> {
    pub kind: Kind,
    pub text: &'f str,
    /// Its first byte in the formula.
    pub at: usize,
}

impl<'f> Token<'f> {
    /// The first token from a byte of the formula on.
    pub fn first(formula: &'f str, from: usize) -> Self {
        let mut rest = formula[from..].trim_start();
        let at = formula.len() - rest.len();
        let (kind, text) = kind.with_taken().parse_next(&mut rest).unwrap_or((Kind::End, ""));
        Self { kind, text, at }
    }
}

fn kind(input: &mut &str) -> Result<Kind, EmptyError> {
    let mantissa = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1);
    let name =
        (one_of(|c: char| c.is_alphabetic() || c == '_'), take_while(0.., |c: char| c.is_alphanumeric() || c == '_'));
    alt((
        (mantissa, opt(exponent)).value(Kind::Number),
        name.value(Kind::Name),
        alt(("**".void(), any.void())).value(Kind::Symbol),
    ))
    .parse_next(input)
}

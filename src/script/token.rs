//! The words of a script.

use winnow::Parser;
use winnow::ascii::{digit0, digit1, hex_digit1, line_ending};
use winnow::combinator::{alt, opt, repeat};
use winnow::error::EmptyError;
use winnow::token::{any, one_of, take_till, take_while};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Number,
    Name,
    /// An operator, or any other character.
    Symbol,
    /// The end of a statement's line, with all blank lines and comments after it, and the next line's indentation.
    Newline,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'f> {
    pub kind: Kind,
    pub text: &'f str,
    /// Its first byte in the script.
    pub at: usize,
}

impl<'f> Token<'f> {
    /// The first token from a byte of the script on. The end of a line is one only if `lines_count`.
    pub fn first(script: &'f str, from: usize, lines_count: bool) -> Self {
        let mut rest = &script[from..];
        let _ = blank(lines_count).parse_next(&mut rest);
        let at = script.len() - rest.len();
        let (kind, text) = kind.with_taken().parse_next(&mut rest).unwrap_or((Kind::End, ""));
        Self { kind, text, at }
    }
}

/// Spaces and comments, and the ends of lines unless those count. A backslash joins two lines.
fn blank<'f>(lines_count: bool) -> impl Parser<&'f str, (), EmptyError> {
    let space = one_of(move |c: char| c.is_whitespace() && !(lines_count && c == '\n'));
    repeat(0.., alt((space.void(), ('#', take_till(0.., '\n')).void(), ('\\', line_ending).void())))
}

fn kind(input: &mut &str) -> Result<Kind, EmptyError> {
    let mantissa = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1);
    let name =
        (one_of(|c: char| c.is_alphabetic() || c == '_'), take_while(0.., |c: char| c.is_alphanumeric() || c == '_'));
    let with_equals = (one_of(['+', '-', '*', '/', '@', '&', '|', '<', '>', '=', '!']), '=');
    alt((
        (alt(("0x", "0X")), hex_digit1).value(Kind::Number),
        (mantissa, opt(exponent), opt(one_of(['j', 'J']))).value(Kind::Number),
        name.value(Kind::Name),
        ('\n', blank(false)).value(Kind::Newline),
        alt((("**", opt('=')).void(), "//".void(), "...".void(), with_equals.void(), any.void())).value(Kind::Symbol),
    ))
    .parse_next(input)
}

//! Finds where a printed array starts, and tells it from a table whose title or header has brackets.

use super::token::{Token, Tokens, is_ellipsis, number_in};
use crate::io::complex::Parts;
use crate::io::input::Line;
use crate::io::text::cells::is_value;

/// The calls that hold an array and leave it as it is. Any other, such as `diag([1, 2])`, would change it.
const CONSTRUCTORS: [&str; 5] = ["array", "asarray", "matrix", "tensor", "vector"];

/// The place of an array's first bracket.
#[derive(Clone, Copy)]
pub(in crate::io::text) struct Opening {
    /// The lines above it, which are titles.
    pub(super) titles: usize,
    /// The bytes before it in its line.
    pub(super) offset: usize,
    /// Whether it is in a call such as `array(`.
    pub(super) in_call: bool,
}

impl Opening {
    /// The opening among the first lines of a text, unless they have numbers outside all brackets.
    pub fn find(lines: &[Line]) -> Option<Self> {
        let opening = lines.iter().enumerate().find_map(|(titles, line)| Self::in_line(&line.text, titles))?;
        let (titles, printed) = lines.split_at(opening.titles);
        // FLINT's title is like <2 x 2 integer matrix mod 7>, which counts as a phrase.
        if titles.iter().any(|title| is_value(title.text.trim())) {
            return None;
        }
        let texts = printed.iter().map(|line| line.text.as_str());
        let texts = std::iter::once(&printed[0].text[opening.offset..]).chain(texts.skip(1));
        let mut depth = usize::from(opening.in_call);
        for token in texts.flat_map(Tokens::new) {
            match token {
                Token::Open(_) => depth += 1,
                Token::Close(_) => depth = depth.saturating_sub(1),
                Token::Word(word) if depth == 0 && is_value(word) => return None,
                _ => {}
            }
        }
        Some(opening)
    }

    fn in_line(line: &str, titles: usize) -> Option<Self> {
        let text = line.trim_start();
        // Such as `A =`, `A :=`, `Out[3]:` or `Out[3]=`.
        let after_name = text.split_once(['=', ':']).filter(|_| text.starts_with(char::is_alphabetic));
        let after_name = after_name.map(|(_, rest)| rest.trim_start_matches('=').trim_start());
        [Some(text), after_name].into_iter().flatten().find_map(|start| {
            let argument = argument_of_constructor(start);
            let array = argument.unwrap_or(start);
            // `shape: (2, 2)` is a title.
            let is_remark = array.starts_with('(') && argument.is_none() && start.len() < text.len();
            let opening = Self { titles, offset: line.len() - array.len(), in_call: argument.is_some() };
            (!is_remark && (starts_array(array) || opening.in_call && array.is_empty())).then_some(opening)
        })
    }
}

/// What follows the bracket of a call such as `np.array(`.
fn argument_of_constructor(text: &str) -> Option<&str> {
    let (function, argument) = text.split_once('(')?;
    let (module, name) = function.rsplit_once('.').unwrap_or(("", function));
    let is_known = CONSTRUCTORS.iter().any(|known| name.eq_ignore_ascii_case(known));
    (is_known && module.chars().all(|letter| letter.is_alphanumeric() || letter == '.')).then(|| argument.trim_start())
}

/// Whether a row of a table starts with a complex number that has decimal commas, like `(1,5+2j);3`.
fn starts_complex_cell(text: &str) -> bool {
    let first = text.split([';', '\t']).next().unwrap_or(text).trim_end();
    let has_one_meaning = first.len() < text.trim_end().len() || first.matches(',').count() == 2;
    has_one_meaning && Parts::of_number(&first.replace(',', ".")).is_some()
}

/// Whether brackets open, and what comes first in them is not a name, as it is in a header like `[m],[s]`.
fn starts_array(text: &str) -> bool {
    matches!(Tokens::new(text).next(), Some(Token::Open(_)))
        && text.starts_with(['[', '{', '('])
        && !(text.starts_with('(') && starts_complex_cell(text))
        && match Tokens::new(text).find(|token| !matches!(token, Token::Open(_))) {
            Some(Token::Word(word)) => is_value(number_in(word)) || is_ellipsis(word) || word.starts_with('"'),
            Some(Token::Close(_)) | None => true,
            Some(_) => false,
        }
}

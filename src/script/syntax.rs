//! The grammar of expressions, which is Python's for the operators that it has:
//!
//! ```text
//! comparison = either [("==" | "!=" | "<" | "<=" | ">" | ">=") either]
//! either     = both {"|" both}
//! both       = sum {"&" sum}
//! sum        = product {("+" | "-") product}
//! product    = signed {("*" | "/" | "@") signed}
//! signed     = ("+" | "-" | "~") signed | power
//! power      = atom {".T" | ".mT" | "[" index {"," index} "]"} ["**" signed]
//! index      = comparison | "..." | [comparison] ":" [comparison] [":" [comparison]]
//! atom       = number | name | name "(" {[name "="] comparison ","} ")" | "(" {comparison ","} ")" | "[" {comparison ","} "]"
//! ```
//!
//! The last comma of a list may be left out. The result is a flat list, so that only nesting takes stack, here and nowhere
//! else.

use super::caret::{Located, Mistake};
use super::token::{Kind, Token};
use crate::Error;
use crate::text::excerpt;

pub(super) const MAX_NESTING: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Matmul,
    Pow,
    And,
    Or,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

/// From the loosest binding to the tightest.
pub(super) const LEVELS: [&[(&str, Operator)]; 5] = {
    use Operator::*;
    [
        &[("==", Equal), ("!=", NotEqual), ("<", Less), ("<=", LessEqual), (">", Greater), (">=", GreaterEqual)],
        &[("|", Or)],
        &[("&", And)],
        &[("+", Add), ("-", Sub)],
        &[("*", Mul), ("/", Div), ("@", Matmul)],
    ]
};

/// What a step does to a stack of operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action<'f> {
    Number(&'f str),
    Name(&'f str),
    /// A part of a slice that is left out.
    Omitted,
    Ellipsis,
    Negate,
    Invert,
    Transpose {
        batched: bool,
    },
    Binary(Operator),
    /// Names the parameter that the operand is for.
    Keyword(&'f str),
    /// A function and the number of its arguments.
    Call(&'f str, usize),
    Sequence(usize),
    Slice,
    /// An array and an index.
    Subscript,
}

impl Action<'_> {
    pub fn operand_count(self) -> usize {
        match self {
            Self::Number(_) | Self::Name(_) | Self::Omitted | Self::Ellipsis => 0,
            Self::Negate | Self::Invert | Self::Transpose { .. } | Self::Keyword(_) => 1,
            Self::Binary(_) | Self::Subscript => 2,
            Self::Slice => 3,
            Self::Call(_, count) | Self::Sequence(count) => count,
        }
    }
}

/// An action, and the byte of the script that asks for it.
pub(super) type Step<'f> = (Action<'f>, usize);

/// Steps in postfix order.
pub(super) type Expression<'f> = Vec<Step<'f>>;

pub(super) struct Parser<'f> {
    pub script: &'f str,
    pub next: Token<'f>,
    /// Whether the text is read as statements, which end with their lines unless a bracket is open.
    has_lines: bool,
    open_brackets: usize,
    steps: Expression<'f>,
    nesting: usize,
}

type Rule<'f> = fn(&mut Parser<'f>) -> Located<()>;

impl<'f> Parser<'f> {
    pub fn new(script: &'f str, has_lines: bool) -> Self {
        Self {
            script,
            next: Token::first(script, 0, false),
            has_lines,
            open_brackets: 0,
            steps: Vec::new(),
            nesting: 0,
        }
    }

    pub fn advance(&mut self) -> Token<'f> {
        match self.next.text {
            "(" | "[" => self.open_brackets += 1,
            ")" | "]" => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
        let following = self.following();
        std::mem::replace(&mut self.next, following)
    }

    /// The token after the next.
    pub fn following(&self) -> Token<'f> {
        Token::first(self.script, self.next.at + self.next.text.len(), self.has_lines && self.open_brackets == 0)
    }

    /// Takes the next token if it is this one, and returns its place.
    pub fn take(&mut self, text: &str) -> Option<usize> {
        (self.next.text == text).then(|| self.advance().at)
    }

    pub fn expect(&mut self, text: &str, wanted: &str) -> Located<usize> {
        self.take(text).ok_or_else(|| self.expected(wanted))
    }

    pub fn expected(&self, wanted: &str) -> Mistake {
        let message = match self.next.text {
            "" => {
                format!("the {} ends where {wanted} should follow", if self.has_lines { "script" } else { "formula" })
            }
            _ if self.next.kind == Kind::Newline => format!("the line ends where {wanted} should follow"),
            "^" => "there is no ^; write a ** 2 for the power of each entry, matrix_power(A, 2) for that of a \
                    matrix, or inv(A) for its inverse"
                .into(),
            "and" | "or" | "not" => {
                "there is no and, or or not; write (x > 0) & (y > 0), (x > 0) | (y > 0) or ~(x > 0)".into()
            }
            "//" | "%" => "there is no // or %; write floor_divide(x, y) or remainder(x, y)".into(),
            found => format!("expected {wanted}, but found '{}'", excerpt(found)),
        };
        Mistake::input(self.next.at, message)
    }

    pub fn expression(&mut self) -> Located<Expression<'f>> {
        self.comparison().map(|()| std::mem::take(&mut self.steps))
    }

    fn nested(&mut self, at: usize, rule: Rule<'f>) -> Located<()> {
        if self.nesting == MAX_NESTING {
            let message = format!("the formula nests more than {MAX_NESTING} levels deep, which is the limit");
            return Err(Mistake::new(at, Error::Limit(message)));
        }
        self.nesting += 1;
        rule(self)?;
        self.nesting -= 1;
        Ok(())
    }

    fn comparison(&mut self) -> Located<()> {
        self.chain(0)
    }

    /// Operands with the operators of a level between them, which group from the left.
    fn chain(&mut self, level: usize) -> Located<()> {
        let Some(operators) = LEVELS.get(level) else { return self.signed() };
        self.chain(level + 1)?;
        let mut is_first = true;
        while let Some((at, operator)) = operators.iter().find_map(|&(text, which)| Some((self.take(text)?, which))) {
            if level == 0 && !std::mem::take(&mut is_first) {
                return Err(Mistake::input(
                    at,
                    "comparisons do not chain, and & and | bind tighter than they do; write (0 < x) & (x < 1)",
                ));
            }
            self.chain(level + 1)?;
            self.steps.push((Action::Binary(operator), at));
        }
        Ok(())
    }

    fn signed(&mut self) -> Located<()> {
        let signs = [("-", Some(Action::Negate)), ("~", Some(Action::Invert)), ("+", None)];
        let Some((at, action)) = signs.into_iter().find_map(|(text, action)| Some((self.take(text)?, action))) else {
            return self.power();
        };
        self.nested(at, Self::signed)?;
        self.steps.extend(action.map(|action| (action, at)));
        Ok(())
    }

    fn power(&mut self) -> Located<()> {
        self.atom()?;
        loop {
            if let Some(at) = self.take(".") {
                let batched = self.next.text == "mT";
                self.expect(if batched { "mT" } else { "T" }, "T or mT")?;
                self.steps.push((Action::Transpose { batched }, at));
            } else if let Some(at) = self.take("[") {
                let start = self.next.at;
                match self.list(at, "]", Self::index)? {
                    (0, _) => return Err(Mistake::input(start, "the index is missing")),
                    // One part is a tuple too, so that the list in `A[[1, 0]]` is not taken for the parts of `A[1, 0]`.
                    (count, _) => self.steps.push((Action::Sequence(count), start)),
                }
                self.steps.push((Action::Subscript, start));
            } else {
                break;
            }
        }
        if let Some(at) = self.take("**") {
            self.nested(at, Self::signed)?;
            self.steps.push((Action::Binary(Operator::Pow), at));
        }
        Ok(())
    }

    fn index(&mut self) -> Located<()> {
        let at = self.next.at;
        if self.take("...").is_some() {
            self.steps.push((Action::Ellipsis, at));
            return Ok(());
        }
        self.bound(&[":"])?;
        if self.take(":").is_some() {
            self.bound(&[":", ",", "]"])?;
            if self.take(":").is_some() {
                self.bound(&[",", "]"])?
            } else {
                self.steps.push((Action::Omitted, at))
            }
            self.steps.push((Action::Slice, at));
        }
        Ok(())
    }

    /// A part of a slice, which is left out if one of these tokens is next.
    fn bound(&mut self, ends: &[&str]) -> Located<()> {
        if !ends.contains(&self.next.text) {
            return self.comparison();
        }
        self.steps.push((Action::Omitted, self.next.at));
        Ok(())
    }

    fn atom(&mut self) -> Located<()> {
        for (opening, closing) in [("(", ")"), ("[", "]")] {
            if let Some(at) = self.take(opening) {
                let (count, has_last_comma) = self.list(at, closing, Self::comparison)?;
                self.steps
                    .extend((opening == "[" || count != 1 || has_last_comma).then_some((Action::Sequence(count), at)));
                return Ok(());
            }
        }
        if !matches!(self.next.kind, Kind::Number | Kind::Name)
            || (self.next.text == "not" && self.following().kind == Kind::Name)
        {
            return Err(self.expected("a name, a number or '('"));
        }
        let Token { kind, text, at } = self.advance();
        let action = match kind {
            Kind::Number => Action::Number(text),
            _ if self.take("(").is_some() => Action::Call(text, self.list(at, ")", Self::argument)?.0),
            _ => Action::Name(text),
        };
        self.steps.push((action, at));
        Ok(())
    }

    fn argument(&mut self) -> Located<()> {
        if self.next.kind != Kind::Name || self.following().text != "=" {
            return self.comparison();
        }
        let (name, _) = (self.advance(), self.advance());
        self.comparison().map(|()| self.steps.push((Action::Keyword(name.text), name.at)))
    }

    /// Takes items and their closing bracket. Returns their number, and whether a comma follows the last.
    fn list(&mut self, at: usize, closing: &str, item: Rule<'f>) -> Located<(usize, bool)> {
        let (mut count, mut has_comma) = (0, true);
        while self.take(closing).is_none() {
            if !has_comma {
                return Err(self.expected(&format!("an operator, ',' or '{closing}'")));
            }
            self.nested(at, item)?;
            (count, has_comma) = (count + 1, self.take(",").is_some());
        }
        Ok((count, has_comma))
    }
}

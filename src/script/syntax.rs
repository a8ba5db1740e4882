//! The grammar, which is Python's for the operators that it has:
//!
//! ```text
//! sum     = product {("+" | "-") product}
//! product = signed {("*" | "/" | "@") signed}
//! signed  = ("+" | "-") signed | power
//! power   = atom {".T" | ".mT"} ["**" signed]
//! atom    = number | name | name "(" [sum {"," sum}] ")" | "(" sum ")"
//! ```
//!
//! The result is a flat list, so that only nesting takes stack, here and nowhere else.

use super::caret::{Located, Mistake};
use super::token::{Kind, Token};
use crate::Error;
use crate::text::excerpt;

const MAX_NESTING: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Matmul,
    Pow,
}

/// What a step does to a stack of operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action<'f> {
    Number(&'f str),
    Name(&'f str),
    Negate,
    Transpose {
        batched: bool,
    },
    Binary(Operator),
    /// A function and the number of its arguments.
    Call(&'f str, usize),
}

impl Action<'_> {
    pub fn operand_count(self) -> usize {
        match self {
            Self::Number(_) | Self::Name(_) => 0,
            Self::Negate | Self::Transpose { .. } => 1,
            Self::Binary(_) => 2,
            Self::Call(_, count) => count,
        }
    }
}

/// An action, and the byte of the formula that asks for it.
pub(super) type Step<'f> = (Action<'f>, usize);

/// The steps of a formula in postfix order.
pub(super) fn parse(formula: &str) -> Located<Vec<Step<'_>>> {
    let mut parser = Parser { formula, next: Token::first(formula, 0), steps: Vec::new(), nesting: 0 };
    parser.sum()?;
    if parser.next.kind == Kind::End { Ok(parser.steps) } else { Err(parser.expected("an operator")) }
}

struct Parser<'f> {
    formula: &'f str,
    next: Token<'f>,
    steps: Vec<Step<'f>>,
    nesting: usize,
}

impl<'f> Parser<'f> {
    fn advance(&mut self) -> Token<'f> {
        let following = Token::first(self.formula, self.next.at + self.next.text.len());
        std::mem::replace(&mut self.next, following)
    }

    /// Takes the next token if it is this one, and returns its place.
    fn take(&mut self, text: &str) -> Option<usize> {
        (self.next.text == text).then(|| self.advance().at)
    }

    fn expected(&self, wanted: &str) -> Mistake {
        let message = match self.next.text {
            "" => format!("the formula ends where {wanted} should follow"),
            "^" => "there is no ^; write a ** 2 for the power of each entry, matrix_power(A, 2) for that of a \
                    matrix, or inv(A) for its inverse"
                .into(),
            found => format!("expected {wanted}, but found '{}'", excerpt(found)),
        };
        Mistake::input(self.next.at, message)
    }

    fn nested(&mut self, at: usize, rule: fn(&mut Self) -> Located<()>) -> Located<()> {
        if self.nesting == MAX_NESTING {
            let message = format!("the formula nests more than {MAX_NESTING} levels deep, which is the limit");
            return Err(Mistake::new(at, Error::Limit(message)));
        }
        self.nesting += 1;
        rule(self)?;
        self.nesting -= 1;
        Ok(())
    }

    /// Operands with operators between them, which group from the left.
    fn chain(&mut self, operators: &[(&str, Operator)], operand: fn(&mut Self) -> Located<()>) -> Located<()> {
        operand(self)?;
        while let Some((at, operator)) = operators.iter().find_map(|&(text, which)| Some((self.take(text)?, which))) {
            operand(self)?;
            self.steps.push((Action::Binary(operator), at));
        }
        Ok(())
    }

    fn sum(&mut self) -> Located<()> {
        self.chain(&[("+", Operator::Add), ("-", Operator::Sub)], Self::product)
    }

    fn product(&mut self) -> Located<()> {
        self.chain(&[("*", Operator::Mul), ("/", Operator::Div), ("@", Operator::Matmul)], Self::signed)
    }

    fn signed(&mut self) -> Located<()> {
        if let Some(at) = self.take("-") {
            self.nested(at, Self::signed)?;
            self.steps.push((Action::Negate, at));
            return Ok(());
        }
        match self.take("+") {
            Some(at) => self.nested(at, Self::signed),
            None => self.power(),
        }
    }

    fn power(&mut self) -> Located<()> {
        self.atom()?;
        while let Some(at) = self.take(".") {
            let batched = self.next.text == "mT";
            self.take(if batched { "mT" } else { "T" }).ok_or_else(|| self.expected("T or mT"))?;
            self.steps.push((Action::Transpose { batched }, at));
        }
        if let Some(at) = self.take("**") {
            self.nested(at, Self::signed)?;
            self.steps.push((Action::Binary(Operator::Pow), at));
        }
        Ok(())
    }

    fn atom(&mut self) -> Located<()> {
        if let Some(at) = self.take("(") {
            self.nested(at, Self::sum)?;
            return self.take(")").map(drop).ok_or_else(|| self.expected("an operator or ')'"));
        } else if !matches!(self.next.kind, Kind::Number | Kind::Name) {
            return Err(self.expected("a name, a number or '('"));
        }
        let Token { kind, text, at } = self.advance();
        let action = match kind {
            Kind::Number => Action::Number(text),
            _ if self.take("(").is_some() => Action::Call(text, self.arguments(at)?),
            _ => Action::Name(text),
        };
        self.steps.push((action, at));
        Ok(())
    }

    /// Takes the arguments of a call and its closing bracket, and returns their number.
    fn arguments(&mut self, at: usize) -> Located<usize> {
        let mut count = 0;
        while self.take(")").is_none() {
            if count > 0 {
                self.take(",").ok_or_else(|| self.expected("an operator, ',' or ')'"))?;
            }
            self.nested(at, Self::sum)?;
            count += 1;
        }
        Ok(count)
    }
}

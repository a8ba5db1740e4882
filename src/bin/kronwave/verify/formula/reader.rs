//! Reads a formula by precedence climbing. The library has accepted it, which bounds its nesting.

use kronwave::ndarray::ArrayD;
use kronwave::{Integer, Result, Ring};

use super::{Replay, Term, unknown};
use crate::number::Number;

/// How tightly a sign binds: less than the power after it, more than a product.
const SIGN: u8 = 3;
/// Each operator, how tightly it binds, and the loosest one that its right operand may hold.
const OPERATORS: [(&str, u8, u8); 6] =
    [("**", 4, SIGN), ("*", 2, SIGN), ("/", 2, SIGN), ("@", 2, SIGN), ("+", 1, 2), ("-", 1, 2)];

impl<'a, R: Ring<Elem: Number>> Replay<'a, R> {
    pub(super) fn whole_formula(&mut self) -> Result<ArrayD<f64>> {
        let term = self.expression(0)?;
        if self.rest.trim().is_empty() { Ok(self.array(term)) } else { Err(unknown(self.rest)) }
    }

    fn expression(&mut self, loosest: u8) -> Result<Term> {
        let mut left = self.operand()?;
        while let Some(&(operator, _, right)) =
            OPERATORS.iter().find(|(operator, binding, _)| *binding >= loosest && self.take(operator))
        {
            let right = self.expression(right)?;
            left = match operator {
                "@" => self.on_device(operator, vec![left, right])?,
                _ => self.binary(operator, left, right)?,
            };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Term> {
        if self.take("-") {
            let negated = self.expression(SIGN)?;
            return self.binary("*", Term::Whole((-1).into()), negated);
        } else if self.take("+") {
            return self.expression(SIGN);
        }
        let mut term = self.atom()?;
        while self.take(".") {
            self.word();
            let mut array = self.array(term);
            if let Some(rows) = array.ndim().checked_sub(2) {
                array.swap_axes(rows, rows + 1);
            }
            term = Term::Array(array);
        }
        Ok(term)
    }

    fn atom(&mut self) -> Result<Term> {
        if self.take("(") {
            return self.arguments()?.pop().ok_or_else(|| unknown("()"));
        } else if self.rest.starts_with(|letter: char| letter.is_ascii_digit() || letter == '.') {
            return self.number();
        }
        let word = self.word();
        if self.take("(") {
            let arguments = self.arguments()?;
            return self.call(word, arguments);
        }
        match self.names.iter().find(|(name, _)| *name == word) {
            Some((_, array)) => Ok(Term::Array(array.mapv(Into::into))),
            None if word == "pi" => Ok(Term::Real(std::f64::consts::PI)),
            None => Err(unknown(word)),
        }
    }

    /// Reads up to a closing bracket.
    fn arguments(&mut self) -> Result<Vec<Term>> {
        let mut arguments = Vec::new();
        while !self.take(")") {
            arguments.push(self.expression(0)?);
            self.take(",");
        }
        Ok(arguments)
    }

    fn number(&mut self) -> Result<Term> {
        let (mut previous, mut has_point) = (' ', false);
        let text = self.run_of(|letter| match (std::mem::replace(&mut previous, letter), letter) {
            (_, '.' | 'e' | 'E') => !std::mem::replace(&mut has_point, true) || letter != '.',
            (before, '+' | '-') => matches!(before, 'e' | 'E'),
            _ => letter.is_ascii_digit(),
        });
        let whole = text.parse::<Integer>().ok().and_then(|whole| whole.to_string().parse().ok());
        match (whole, text.parse::<f64>()) {
            // 0.0 can take a sign.
            (_, Ok(value)) if value == 0.0 && has_point && self.host.modulus.is_none() => Ok(Term::Real(value)),
            (Some(whole), _) => Ok(Term::Whole(whole)),
            (None, value) => value.map(Term::Real).map_err(|_| unknown(text)),
        }
    }

    fn word(&mut self) -> &'a str {
        self.run_of(|letter| letter.is_alphanumeric() || letter == '_')
    }

    fn run_of(&mut self, belongs: impl FnMut(char) -> bool) -> &'a str {
        let start = self.rest.trim_start();
        self.rest = start.trim_start_matches(belongs);
        &start[..start.len() - self.rest.len()]
    }

    fn take(&mut self, symbol: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }
}

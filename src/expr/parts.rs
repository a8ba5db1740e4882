//! A formula's parts, from which the command derives its warnings.

use std::ops::RangeInclusive;

use super::evaluate::{by_name, evaluate};
use super::functions::Term;
use super::number::Number;
use super::syntax::{Action, Operator, Step, parse};
use crate::{F64, Plan, Result, Ring, Value};

/// A parsed formula. This is for the `kronwave` command, and may change in any release.
#[derive(Debug)]
pub struct Formula<'f> {
    text: &'f str,
    steps: Vec<Step<'f>>,
}

/// A name, a number or an operation of a [`Formula`]. This is for the `kronwave` command too.
#[derive(Debug)]
#[non_exhaustive]
pub struct FormulaPart<'f> {
    /// An input's name, an operator or a function; `neg` and `T` for a sign and a transpose.
    pub name: &'f str,
    /// The positions of its operands among the parts, all of which are earlier.
    pub operands: Vec<usize>,
    /// The positions of all parts that it is made of, ending with its own.
    pub span: RangeInclusive<usize>,
    /// The shape of its value.
    pub shape: Vec<usize>,
    /// Whether it is an input.
    pub is_input: bool,
    /// Its value, if it is made of numbers alone and so is computed on the host.
    pub number: Option<f64>,
}

impl<'f> Formula<'f> {
    /// Reads a formula.
    ///
    /// # Errors
    /// Those of [`Plan::eval`] for the syntax.
    pub fn parse(text: &'f str) -> Result<Self> {
        Ok(Self { text, steps: parse(text).map_err(|mistake| mistake.shown_in(text))? })
    }

    /// Adds the formula to a plan, and describes its parts in postfix order.
    ///
    /// # Errors
    /// Those of [`Plan::eval`].
    pub fn parts<R: Ring>(&self, plan: &mut Plan<R>, names: &[(&str, Value)]) -> Result<Vec<FormulaPart<'f>>> {
        let (names, mut parts, mut stack) = (by_name(plan, names)?, Vec::<FormulaPart>::new(), Vec::new());
        let described = evaluate(plan, &self.steps, &names, |plan, action, term| {
            let operands = stack.split_off(stack.len() - action.operand_count());
            let start = operands.first().map_or(parts.len(), |&first: &usize| *parts[first].span.start());
            let (shape, number) = match term {
                Term::Array(value) => (plan.shape(*value).unwrap_or_default(), None),
                Term::Number(number) => (Vec::new(), Some(nearest(number))),
            };
            let is_input = matches!(action, Action::Name(_)) && number.is_none();
            stack.push(parts.len());
            parts.push(FormulaPart {
                name: name(action),
                operands,
                span: start..=parts.len(),
                shape,
                is_input,
                number,
            });
        });
        described.map(|_| parts).map_err(|mistake| mistake.shown_in(self.text))
    }

    /// Adds one of this formula's parts to a plan, which may be in another ring.
    ///
    /// # Errors
    /// Those of [`Plan::eval`].
    pub fn eval<R: Ring>(&self, part: &FormulaPart, plan: &mut Plan<R>, names: &[(&str, Value)]) -> Result<Value> {
        let names = by_name(plan, names)?;
        evaluate(plan, &self.steps[part.span.clone()], &names, |_, _, _| {})
            .map_err(|mistake| mistake.shown_in(self.text))
    }
}

fn name(action: Action<'_>) -> &str {
    match action {
        Action::Number(name) | Action::Name(name) | Action::Call(name, _) => name,
        Action::Negate => "neg",
        Action::Transpose { .. } => "T",
        Action::Binary(Operator::Add) => "+",
        Action::Binary(Operator::Sub) => "-",
        Action::Binary(Operator::Mul) => "*",
        Action::Binary(Operator::Div) => "/",
        Action::Binary(Operator::Matmul) => "@",
        Action::Binary(Operator::Pow) => "**",
    }
}

/// The nearest `f64`, or an infinity.
fn nearest(number: &Number) -> f64 {
    let is_negative = matches!(number, Number::Whole(whole) if whole.is_negative());
    number.element(F64).unwrap_or(if is_negative { f64::NEG_INFINITY } else { f64::INFINITY })
}

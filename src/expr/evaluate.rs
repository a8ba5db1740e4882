//! Carries out a formula's steps on a plan.

use std::collections::BTreeMap;

use super::caret::{Located, Mistake, excerpt};
use super::functions::{self, Operand, Term};
use super::number::Number;
use super::syntax::{Action, Operator, Step};
use crate::{Error, Plan, Result, Ring, Value};

pub(super) type Names<'n> = BTreeMap<&'n str, Value>;

pub(super) fn by_name<'n, R: Ring>(plan: &Plan<R>, names: &[(&'n str, Value)]) -> Result<Names<'n>> {
    let mut known = Names::new();
    for &(name, value) in names {
        plan.shape(value)?;
        if known.insert(name, value).is_some() {
            return Err(Error::Input(format!("the name {} is given twice", excerpt(name))));
        }
    }
    Ok(known)
}

/// `observe` sees what each step comes to.
pub(super) fn evaluate<'f, R: Ring>(
    plan: &mut Plan<R>,
    steps: &[Step<'f>],
    names: &Names,
    mut observe: impl FnMut(&Plan<R>, Action<'f>, &Term),
) -> Located<Value> {
    let floats = plan.ring().arith().is_float();
    let mut stack: Vec<Operand> = Vec::new();
    for &(action, at) in steps {
        let here = |error| Mistake::new(at, error);
        let operands = stack.split_off(stack.len() - action.operand_count());
        let term = match action {
            Action::Number(text) => Term::Number(Number::parse(text, floats).map_err(here)?),
            Action::Name(name) => named(name, names, floats).map_err(here)?,
            Action::Negate => match &operands[0].term {
                Term::Number(number) => Term::Number(number.clone().negated()),
                Term::Array(value) => Term::Array(plan.neg(*value).map_err(here)?),
            },
            Action::Transpose { batched } => {
                let value = operands[0].value(plan)?;
                Term::Array(transpose(plan, value, batched).map_err(here)?)
            }
            Action::Binary(operator) => binary(plan, &operands[0], operator, &operands[1], at)?,
            Action::Call(name, _) => Term::Array(functions::call(plan, name, &operands, at)?),
        };
        observe(plan, action, &term);
        stack.push(Operand { term, at: operands.first().map_or(at, |first| first.at.min(at)) });
    }
    stack[0].value(plan)
}

fn named(name: &str, names: &Names, floats: bool) -> Result<Term> {
    const LISTED: usize = 12;
    if let Some(&value) = names.get(name) {
        return Ok(Term::Array(value));
    } else if name == "pi" && floats {
        return Ok(Term::Number(Number::Real(std::f64::consts::PI)));
    }
    let listed: Vec<String> = names.keys().take(LISTED).map(|name| excerpt(name)).collect();
    let remedy = match functions::usage(name) {
        Some(usage) => format!("the function is written {usage}"),
        None if listed.is_empty() => "no names are given".into(),
        None => format!("the names are {}{}", listed.join(", "), if names.len() > LISTED { ", ..." } else { "" }),
    };
    Err(Error::Input(format!("no array is named {}; {remedy}", excerpt(name))))
}

fn transpose<R: Ring>(plan: &mut Plan<R>, value: Value, batched: bool) -> Result<Value> {
    let shape = plan.shape(value)?;
    // NumPy's .T would reverse the batch axes too, which is seldom what a formula means.
    if shape.len() > 2 && !batched {
        let shape: Vec<String> = shape.iter().map(usize::to_string).collect();
        let shape = shape.join("×");
        return Err(Error::Shape(format!(".T needs one matrix, not {shape}; write .mT to transpose each of a batch")));
    }
    plan.transpose(value)
}

fn binary<R: Ring>(plan: &mut Plan<R>, a: &Operand, operator: Operator, b: &Operand, at: usize) -> Located<Term> {
    let here = |error| Mistake::new(at, error);
    if let (Term::Number(a), Term::Number(b)) = (&a.term, &b.term)
        && let Some(number) = a.combined(operator, b, plan.ring().arith().is_float()).map_err(here)?
    {
        return Ok(Term::Number(number));
    }
    let left = a.value(plan)?;
    let method = match (operator, &b.term) {
        (Operator::Pow, Term::Number(Number::Whole(exponent))) => {
            return plan.powi(left, exponent).map(Term::Array).map_err(here);
        }
        // NumPy does the same, which shows at -0 and at minus infinity.
        (Operator::Pow, Term::Number(Number::Real(0.5))) => return plan.sqrt(left).map(Term::Array).map_err(here),
        (Operator::Pow, _) => Plan::pow,
        (Operator::Add, _) => Plan::add,
        (Operator::Sub, _) => Plan::sub,
        (Operator::Mul, _) => Plan::mul,
        (Operator::Div, _) => Plan::div,
        (Operator::Matmul, _) => Plan::matmul,
    };
    let right = b.value(plan)?;
    method(plan, left, right).map(Term::Array).map_err(here)
}

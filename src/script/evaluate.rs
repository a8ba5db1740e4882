//! Carries out the steps of an expression on a graph.

use std::collections::BTreeMap;

use super::caret::{Located, Mistake};
use super::number::has_carry;
use super::syntax::{Action, MAX_NESTING, Operator, Step};
use crate::dtype::{DType, Literal};
use crate::graph::{Argument, BadCall, Function, Graph, Value, shape_text};
use crate::ops::field_element::integers_in_field;
use crate::ops::{comparisons, elementwise, index, matmul, transpose};
use crate::text::excerpt;
use crate::{Error, Result};

/// The most items of a list, with those of the lists in it.
const MAX_ITEMS: usize = 4096;

/// What each name stands for, or why it cannot be read.
pub(super) type Names<'n> = BTreeMap<&'n str, std::result::Result<Operand<'n>, String>>;

/// What a part of an expression came to, and the byte where that part starts.
#[derive(Clone)]
pub(super) struct Operand<'f> {
    pub argument: Argument,
    pub at: usize,
    keyword: Option<&'f str>,
    /// Whether it has a number that was worked out as an integer, and would be another in a binary field.
    has_carried: bool,
}

impl Operand<'_> {
    pub fn new(argument: Argument, at: usize) -> Self {
        Self { argument, at, keyword: None, has_carried: false }
    }

    /// One of its items, or itself under a name.
    pub fn part(&self, argument: Argument) -> Self {
        Self { has_carried: self.has_carried && argument.array().is_none(), ..Self::new(argument, self.at) }
    }

    /// Fails if it is to become an entry of this type, and could be either of two.
    pub fn check_meaning(&self, dtype: DType) -> Result<()> {
        if self.has_carried && matches!(dtype, DType::Field(_)) { Err(integers_in_field(dtype)) } else { Ok(()) }
    }
}

pub(super) fn evaluate<'f>(graph: &mut Graph, steps: &[Step<'f>], names: &Names) -> Located<Operand<'f>> {
    let mut stack: Vec<Operand> = Vec::new();
    for &(action, at) in steps {
        let operands = stack.split_off(stack.len() - action.operand_count());
        let keyword = if let Action::Keyword(keyword) = action { Some(keyword) } else { None };
        stack.push(Operand { keyword, ..step(graph, (action, at), &operands, names)? });
    }
    Ok(stack.swap_remove(0))
}

pub(super) fn step<'f>(
    graph: &mut Graph,
    (action, at): Step,
    operands: &[Operand],
    names: &Names,
) -> Located<Operand<'f>> {
    let argument = outcome(graph, (action, at), operands, names)?;
    let carries = match (action, operands, &argument) {
        (Action::Name(name), ..) => {
            names.get(name).is_some_and(|known| known.as_ref().is_ok_and(|known| known.has_carried))
        }
        (Action::Binary(operator), [a, b], result) => match [&a.argument, &b.argument, result].map(Argument::whole) {
            [Some(a), Some(b), Some(result)] => has_carry(a, operator, b, result),
            _ => false,
        },
        _ => false,
    };
    // The index into a list does not become an entry.
    let passed_on = if matches!(action, Action::Subscript) { &operands[..1] } else { operands };
    let has_numbers =
        matches!(argument, Argument::Literal(_) | Argument::Sequence(_)) && !matches!(action, Action::Call(..));
    let has_carried = has_numbers && (carries || passed_on.iter().any(|operand| operand.has_carried));
    Ok(Operand { has_carried, ..Operand::new(argument, operands.first().map_or(at, |first| first.at.min(at))) })
}

fn outcome(graph: &mut Graph, (action, at): Step, operands: &[Operand], names: &Names) -> Located<Argument> {
    let (floats, here) = (graph.number_type().rounds(), |error| Mistake::new(at, error));
    let arguments: Vec<&Argument> = operands.iter().map(|operand| &operand.argument).collect();
    let call = |graph: &mut Graph, function: &Function| call(graph, function, operands, at);
    match (action, &arguments[..]) {
        (Action::Number(text), _) => Literal::parse(text, floats).map(Argument::Literal).map_err(here),
        (Action::Name(name), _) => named(name, names, floats).map_err(here),
        (Action::Omitted, _) => Ok(Argument::None),
        (Action::Ellipsis, _) => Ok(Argument::Ellipsis),
        (Action::Keyword(_), _) => Ok(arguments[0].clone()),
        (Action::Negate, [Argument::Literal(literal)]) => Ok(Argument::Literal(literal.clone().negated())),
        (Action::Negate, _) => call(graph, &elementwise::NEGATIVE),
        (Action::Invert, _) => call(graph, &comparisons::LOGICAL_NOT),
        (Action::Transpose { batched }, _) => {
            if !batched && let Some(value) = arguments[0].array() {
                check_one_matrix(graph, value).map_err(here)?;
            }
            call(graph, &transpose::MATRIX_TRANSPOSE)
        }
        (Action::Binary(operator), [Argument::Literal(a), Argument::Literal(b)]) => {
            let folded = match a.compared(operator, b) {
                Some(truth) => Some(Argument::Truth(truth)),
                None => a.combined(operator, b, floats).map_err(here)?.map(Argument::Literal),
            };
            folded.map_or_else(|| call(graph, function_of(operator)), Ok)
        }
        (Action::Binary(operator), _) => call(graph, function_of(operator)),
        // The command `power` is that of a matrix, and NumPy's function that of each entry.
        (Action::Call("power", _), _) => {
            let advice = "write a ** 2 for the power of each entry, or matrix_power(A, 2) for that of a matrix";
            Err(here(Error::Input(format!("power could mean two things; {advice}"))))
        }
        (Action::Call(name, _), _) => call(graph, Function::named(name).map_err(here)?),
        (Action::Sequence(_), _) => sequence(&arguments).map_err(here),
        (Action::Slice, _) => {
            let [start, stop, step] = [0, 1, 2].map(|part| slice_bound(&operands[part]));
            Ok(Argument::Slice { start: start?, stop: stop?, step: step? })
        }
        (Action::Subscript, [Argument::Sequence(items), index]) if matches!(index.items(), [Argument::Literal(_)]) => {
            let (index, count) = (index.items()[0].index().map_err(here)?, items.len() as i64);
            let item = (-count..count).contains(&index).then(|| items[index.rem_euclid(count) as usize].clone());
            item.ok_or_else(|| here(Error::Shape(format!("index {index} is out of range for {count} items"))))
        }
        (Action::Subscript, _) => call(graph, &index::GETITEM),
    }
}

pub(super) fn call(graph: &mut Graph, function: &Function, operands: &[Operand], at: usize) -> Located<Argument> {
    let (positional, named) =
        operands.split_at(operands.iter().take_while(|operand| operand.keyword.is_none()).count());
    let keyword =
        |operand: &Operand<'_>| Mistake::input(operand.at, "an argument with no name cannot follow one with a name");
    let keywords =
        named.iter().map(|operand| Ok((operand.keyword.ok_or_else(|| keyword(operand))?, operand.argument.clone())));
    let (arguments, keywords): (Vec<Argument>, Vec<_>) =
        (positional.iter().map(|operand| operand.argument.clone()).collect(), keywords.collect::<Located<_>>()?);
    let located = |BadCall { error, argument }| {
        Mistake::new(argument.and_then(|index| positional.get(index)).map_or(at, |operand| operand.at), error)
    };
    let results = graph.apply_for_all(function, &arguments, &keywords).map_err(located)?;
    let dtype = graph.calls().last().map_or(graph.number_type(), |call| call.dtype);
    for (position, operand) in operands.iter().enumerate() {
        if function.takes_entries(position, operand.keyword) {
            operand.check_meaning(dtype).map_err(|error| Mistake::new(operand.at, error))?;
        }
    }
    Ok(if let [only] = results[..] { only.into() } else { results.into_iter().collect() })
}

/// Names let a list double in each statement, so its size is bounded.
fn sequence(items: &[&Argument]) -> Result<Argument> {
    let (mut level, mut count) = (items.to_vec(), 0);
    for _ in 0..=MAX_NESTING {
        count += level.len();
        if count > MAX_ITEMS {
            break;
        } else if level.is_empty() {
            return Ok(items.iter().copied().cloned().collect());
        }
        level = level
            .iter()
            .flat_map(|item| if let Argument::Sequence(inner) = item { &inner[..] } else { &[] })
            .take(MAX_ITEMS + 1)
            .collect();
    }
    Err(Error::Limit(format!("a list has at most {MAX_ITEMS} items, and nests at most {MAX_NESTING} levels deep")))
}

fn slice_bound(operand: &Operand) -> Located<Option<i64>> {
    match &operand.argument {
        Argument::None => Ok(None),
        Argument::Array(_) => Err(Mistake::input(
            operand.at,
            "the bounds of a slice are constants; for a window that moves, write take(x, t + arange(3), axis=0)",
        )),
        bound => bound.index().map(Some).map_err(|error| Mistake::new(operand.at, error)),
    }
}

fn function_of(operator: Operator) -> &'static Function {
    match operator {
        Operator::Add => &elementwise::ADD,
        Operator::Sub => &elementwise::SUBTRACT,
        Operator::Mul => &elementwise::MULTIPLY,
        Operator::Div => &elementwise::DIVIDE,
        Operator::Pow => &elementwise::POWER,
        Operator::Matmul => &matmul::MATMUL,
        Operator::And => &comparisons::LOGICAL_AND,
        Operator::Or => &comparisons::LOGICAL_OR,
        Operator::Equal => &comparisons::EQUAL,
        Operator::NotEqual => &comparisons::NOT_EQUAL,
        Operator::Less => &comparisons::LESS,
        Operator::LessEqual => &comparisons::LESS_EQUAL,
        Operator::Greater => &comparisons::GREATER,
        Operator::GreaterEqual => &comparisons::GREATER_EQUAL,
    }
}

pub(super) fn named(name: &str, names: &Names, floats: bool) -> Result<Argument> {
    const LISTED: usize = 12;
    match (names.get(name), name) {
        (Some(known), _) => {
            return known
                .clone()
                .map(|known| known.argument)
                .map_err(|reason| Error::Input(format!("{} cannot be read here: {reason}", excerpt(name))));
        }
        (None, "pi") if floats => return Ok(std::f64::consts::PI.into()),
        (None, "inf") if floats => return Ok(f64::INFINITY.into()),
        (None, "True" | "False") => return Ok((name == "True").into()),
        (None, "None") => return Ok(Argument::None),
        (None, _) => {}
    }
    let listed: Vec<String> = names.keys().take(LISTED).map(|name| excerpt(name)).collect();
    let remedy = match Function::named(name) {
        Ok(function) => format!("the function is written {function}"),
        Err(_) if listed.is_empty() => "no names are given".into(),
        Err(_) => format!("the names are {}{}", listed.join(", "), if names.len() > LISTED { ", ..." } else { "" }),
    };
    Err(Error::Input(format!("no array is named {}; {remedy}", excerpt(name))))
}

/// NumPy's `.T` would reverse the axes of a batch too, which is seldom what a formula means.
fn check_one_matrix(graph: &Graph, value: Value) -> Result<()> {
    let shape = graph.extents(value)?;
    if shape.len() > 2 {
        let shape = shape_text(&shape);
        return Err(Error::Shape(format!(".T needs one matrix, not {shape}; write .mT to transpose each of a batch")));
    }
    Ok(())
}

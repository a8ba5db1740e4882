//! Carries out a formula's steps on a graph.

use std::collections::BTreeMap;

use super::caret::{Located, Mistake};
use super::syntax::{Action, Operator, Step};
use crate::dtype::Literal;
use crate::graph::{Argument, BadCall, Function, Graph, Value, shape_text};
use crate::ops::{elementwise, matmul, transpose};
use crate::text::excerpt;
use crate::{Error, Result};

pub(super) type Names<'n> = BTreeMap<&'n str, Value>;

/// What a part of the formula came to, and the byte where that part starts.
struct Operand {
    argument: Argument,
    at: usize,
}

pub(super) fn by_name<'n>(graph: &Graph, names: &[(&'n str, Value)]) -> Result<Names<'n>> {
    let mut known = Names::new();
    for &(name, value) in names {
        graph.output(value)?;
        if known.insert(name, value).is_some() {
            return Err(Error::Input(format!("the name {} is given twice", excerpt(name))));
        }
    }
    Ok(known)
}

pub(super) fn evaluate(graph: &mut Graph, steps: &[Step], names: &Names) -> Located<Value> {
    let floats = graph.number_type().rounds();
    let mut stack: Vec<Operand> = Vec::new();
    for &(action, at) in steps {
        let here = |error| Mistake::new(at, error);
        let operands = stack.split_off(stack.len() - action.operand_count());
        let arguments: Vec<Argument> = operands.iter().map(|operand| operand.argument.clone()).collect();
        let call = |graph: &mut Graph, function: &Function| {
            let located =
                |BadCall { error, argument }| Mistake::new(argument.map_or(at, |index| operands[index].at), error);
            graph.apply(function, &arguments).map(Argument::Array).map_err(located)
        };
        let argument = match (action, &arguments[..]) {
            (Action::Number(text), _) => Argument::Literal(Literal::parse(text, floats).map_err(here)?),
            (Action::Name(name), _) => named(name, names, floats).map_err(here)?,
            (Action::Negate, [Argument::Literal(literal)]) => Argument::Literal(literal.clone().negated()),
            (Action::Negate, _) => call(graph, &elementwise::NEGATIVE)?,
            (Action::Transpose { batched }, _) => {
                if !batched && let Some(value) = arguments[0].array() {
                    check_one_matrix(graph, value).map_err(here)?;
                }
                call(graph, &transpose::MATRIX_TRANSPOSE)?
            }
            (Action::Binary(operator), [Argument::Literal(a), Argument::Literal(b)]) => {
                let folded = a.combined(operator, b, floats).map_err(here)?;
                folded.map_or_else(|| call(graph, function_of(operator)), |literal| Ok(Argument::Literal(literal)))?
            }
            (Action::Binary(operator), _) => call(graph, function_of(operator))?,
            // The command `power` is that of a matrix, and NumPy's function that of each entry.
            (Action::Call("power", _), _) => {
                let advice = "write a ** 2 for the power of each entry, or matrix_power(A, 2) for that of a matrix";
                return Err(here(Error::Input(format!("power could mean two things; {advice}"))));
            }
            (Action::Call(name, _), _) => call(graph, Function::named(name).map_err(here)?)?,
        };
        stack.push(Operand { argument, at: operands.first().map_or(at, |first| first.at.min(at)) });
    }
    let Operand { argument, at } = stack.swap_remove(0);
    match argument {
        Argument::Array(value) => Ok(value),
        Argument::Literal(literal) => {
            graph.constant(literal, graph.number_type()).map_err(|error| Mistake::new(at, error))
        }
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
    }
}

fn named(name: &str, names: &Names, floats: bool) -> Result<Argument> {
    const LISTED: usize = 12;
    if let Some(&value) = names.get(name) {
        return Ok(value.into());
    } else if name == "pi" && floats {
        return Ok(std::f64::consts::PI.into());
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

//! Bounds the integers in each value of a graph, from the largest in each input.

use std::collections::HashMap;

use super::origin::Origin;
use crate::dtype::Literal;
use crate::graph::{Argument, Call, Domain, Function, Graph, Growth, IntegerBound, Value};

/// What is known of a value whose entries are all integers.
#[derive(Clone)]
struct Integers {
    bound: IntegerBound,
    /// No number that was computed for this value or an earlier one that it needs has a larger magnitude.
    largest: f64,
}

impl Integers {
    fn given(most: f64, may_cancel: bool, shape: &[usize]) -> Self {
        Self { bound: IntegerBound { most, may_cancel, shape: shape.to_vec() }, largest: 0.0 }
    }

    fn of_literal(literal: &Literal) -> Option<Self> {
        let number = literal.to_f64();
        (!literal.is_complex() && (number.is_infinite() || number.fract() == 0.0))
            .then(|| Self::given(number.abs(), number < 0.0, &[]))
    }

    /// Every float past the limit is a whole number, so there that says nothing about the data.
    fn of_input(input: &Origin, limit: f64) -> Option<Self> {
        let most = input.integer_bound.filter(|&bound| bound <= limit)?;
        Some(Self::given(most, input.entries.reals().any(|entry| entry < 0.0), input.entries.shape()))
    }
}

/// The largest values of a graph that are made of integers alone, and in which those may reach `limit` unseen.
pub(super) fn suspects(graph: &Graph, result: Value, inputs: &[Origin], limit: f64) -> Vec<Value> {
    let inputs = graph.placeholders().iter().zip(inputs);
    let mut known: HashMap<Value, Option<Integers>> =
        inputs.map(|(&value, input)| (value, Integers::of_input(input, limit))).collect();
    let mut suspects = Vec::new();
    for call in graph.calls() {
        let of_value = |value: &Value| known.get(value).cloned().flatten();
        let integers = of_call(graph, call, of_value);
        // These do not exist mod a prime, so it is their operands that are checked.
        let is_ordered = Function::named(call.function).is_ok_and(|function| function.domain == Domain::Ordered);
        if integers.is_none() || is_ordered {
            let operands = call.arrays();
            suspects
                .extend(operands.filter(|operand| of_value(operand).is_some_and(|operand| operand.largest >= limit)));
        }
        let integers =
            integers.map(|integers| if is_ordered { Integers { largest: 0.0, ..integers } } else { integers });
        known.entry(call.result).or_insert(integers);
    }
    // Where nothing cancels, a rounded integer shows in the result, which is watched as it is written.
    if known.remove(&result).flatten().is_some_and(|result| result.largest >= limit && result.bound.may_cancel) {
        suspects.push(result);
    }
    suspects
}

/// Whether the call that made a value gives integers if its arrays are such.
pub(super) fn gives_integers(graph: &Graph, value: Value) -> bool {
    graph.calls().iter().find(|call| call.result == value).is_none_or(|call| {
        matches!(growth_of(call), Growth::Rounded)
            || of_call(graph, call, |_| Some(Integers::given(1.0, false, &[]))).is_some()
    })
}

/// A constant or a cast is its argument. Nothing bounds what a loop makes.
fn growth_of(call: &Call) -> Growth {
    let other = if call.arguments.is_empty() { Growth::NoIntegers } else { Growth::MOVES };
    Function::named(call.function).map_or(other, |function| function.growth)
}

fn of_call(graph: &Graph, call: &Call, of_value: impl Fn(&Value) -> Option<Integers>) -> Option<Integers> {
    let (bound, cancels) = match growth_of(call) {
        Growth::NoIntegers | Growth::Rounded => return None,
        Growth::Bounded(bound) => (bound, false),
        Growth::Cancelling(bound) => (bound, true),
    };
    let of_argument = |argument: &Argument| match argument {
        Argument::Array(value) => of_value(value),
        Argument::Literal(literal) => Integers::of_literal(literal),
        _ => Some(Integers::given(1.0, false, &[])),
    };
    let leaves = call
        .arguments
        .iter()
        .flat_map(Argument::leaves)
        .chain(call.arguments.iter().all(|argument| argument.leaves().is_empty()).then_some(&Argument::None));
    let arguments: Vec<Integers> = leaves.map(of_argument).collect::<Option<_>>()?;
    let most = bound(&arguments.iter().map(|argument| argument.bound.clone()).collect::<Vec<_>>())?;
    // Zero times an infinite bound is NaN, and the product is zero.
    let most = if most.is_nan() { 0.0 } else { most };
    let largest = arguments.iter().fold(most, |largest, argument| largest.max(argument.largest));
    let may_cancel = cancels || arguments.iter().any(|argument| argument.bound.may_cancel);
    Some(Integers { bound: IntegerBound { most, may_cancel, shape: graph.shape(call.result).ok()? }, largest })
}

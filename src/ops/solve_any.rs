//! One solution of a system of any shape and rank over a finite field, read from the echelon form of [A | B].

use super::bits;
use super::refusal::{Refusal, unless_failed};
use super::reshape::{as_columns, check_rows, reshaped};
use super::row_reduction::leading_columns;
use super::view::broadcast_to;
use crate::Result;
use crate::graph::{Argument, Arguments, Domain, Function, Graph, Growth, OnComplex, Parameter, Value};

pub(crate) const SOLVE_ANY: Function = Function {
    name: "solve_any",
    parameters: &[Parameter::Array("A"), Parameter::Array("B")],
    help: "over a finite field, the X with A X = B whose free unknowns are 0, for A of any shape and rank",
    domain: Domain::FiniteField,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: add_solve_any,
};

fn add_solve_any(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a, b] = arguments.arrays();
    let (a_batch, rows, cols) = graph.matrices("solve_any", a)?;
    let ((batch, _, count), sides) = (check_rows(graph, "solve_any", [a, b], (&a_batch, rows))?, as_columns(graph, b)?);
    let shape = |rows, cols| [&batch[..], &[rows, cols]].concat();
    let x = if bits::suits_sides(graph, [a, sides]) {
        bits::solution(graph, [a, sides], true)?
    } else {
        let whole = [broadcast_to(graph, a, shape(rows, cols))?, broadcast_to(graph, sides, shape(rows, count))?];
        let augmented = graph.call("concat", &[whole.into(), (-1).into()], &[])?;
        let echelon = graph.call("rref", &[augmented.into()], &[])?;
        from_echelon(graph, echelon, cols as usize)?
    };
    if sides == b { Ok(x) } else { reshaped(graph, x, [batch, vec![cols]].concat()) }
}

/// The solution for an echelon form whose first columns are those of so many unknowns.
fn from_echelon(graph: &mut Graph, echelon: Value, unknowns: usize) -> Result<Value> {
    let pivots = leading_columns(graph, echelon)?;
    let count = graph.shape(pivots)?.pop().unwrap_or(0);
    let last_axis = [("axis", (-1).into())];
    // A pivot among the right-hand sides is an equation 0 = 1.
    let is_side = graph.call("greater_equal", &[pivots.into(), unknowns.into()], &[])?;
    let failed = graph.call("any", &[is_side.into()], &last_axis)?;

    // An unknown takes the right-hand sides of the row whose pivot it is.
    let (unknown, all) = (graph.call("arange", &[unknowns.into()], &[])?, Argument::from(..));
    let unknown = graph.call("getitem", &[unknown.into(), (all.clone(), Argument::None).into()], &[])?;
    let pivots = graph.call("getitem", &[pivots.into(), (Argument::Ellipsis, Argument::None, all).into()], &[])?;
    let choice = graph.call("equal", &[unknown.into(), pivots.into()], &[])?;
    let sides = graph.call(
        "getitem",
        &[echelon.into(), (Argument::Ellipsis, ..count as i64, unknowns as i64..).into()],
        &[],
    )?;
    let x = graph.call("matmul", &[choice.into(), sides.into()], &[])?;
    unless_failed(graph, x, failed, Refusal::Inconsistent)
}

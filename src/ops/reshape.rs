//! The same entries in another shape, and the vectors that matrix operations take as columns.

use crate::algorithms::forced::Role;
use crate::graph::{
    Argument, Arguments, BATCHES, Domain, Function, Graph, Growth, Lowering, NonFinite, OnComplex, Operation,
    Parameter, Value, within_limits,
};
use crate::record::{Recorder, Tensor, broadcast};
use crate::resident::{Fit, Team};
use crate::{Error, Result};

pub(crate) const RESHAPE: Function = Function {
    name: "reshape",
    parameters: &[Parameter::Array("x"), Parameter::Rest("size")],
    help: "the same entries, in row-major order, in another shape, in which one size may be -1",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Linear,
    results: &[],
    body: add_reshape,
};

fn add_reshape(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [x] = arguments.arrays();
    let sizes = if let [_, sizes] = arguments.given { sizes.items() } else { &arguments.given[1..] };
    let unknown = sizes.iter().position(|size| *size == (-1).into());
    let size = |(axis, size): (usize, &Argument)| if Some(axis) == unknown { Ok(1) } else { size.size() };
    let mut shape: Vec<u64> = sizes.iter().enumerate().map(size).collect::<Result<_>>()?;
    let (entries, known) = (
        graph.extents(x)?.iter().product::<u64>(),
        shape.iter().fold(1u64, |length, &extent| length.saturating_mul(extent)),
    );
    match unknown {
        Some(axis) if known > 0 && entries.is_multiple_of(known) => shape[axis] = entries / known,
        None if known == entries => {}
        _ => {
            let written: Vec<i64> = sizes.iter().flat_map(Argument::index).collect();
            return Err(Error::Shape(format!("cannot reshape {} to {written:?}", graph.describe(x))));
        }
    }
    reshaped(graph, x, shape)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Reshape;

impl Operation for Reshape {
    fn name(&self) -> &'static str {
        "reshape"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn independent_axes(&self, operands: &[&[u64]], _: usize) -> usize {
        operands[0].len()
    }

    fn resident(&self, _: &mut Team, node: &Lowering) -> Fit<Tensor> {
        Ok(node.operands[0].clone())
    }

    fn record(&self, _: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        Ok(node.operands.to_vec())
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Shown
    }
}

/// `shape` must have as many entries as the value.
pub(super) fn reshaped(graph: &mut Graph, x: Value, shape: Vec<u64>) -> Result<Value> {
    if graph.extents(x)? == shape { Ok(x) } else { graph.add(Reshape, &[x], shape) }
}

/// A vector as one column; anything else as it is.
pub(super) fn as_columns(graph: &mut Graph, x: Value) -> Result<Value> {
    if let [length] = graph.extents(x)?[..] { reshaped(graph, x, vec![length, 1]) } else { Ok(x) }
}

/// For a square matrix and a vector or columns that it can act on: their common batch, and the rows and columns of the second.
pub(super) fn check_columns(graph: &Graph, function: &str, [a, b]: [Value; 2]) -> Result<(Vec<u64>, u64, u64)> {
    let (a_batch, order) = graph.square(function, a)?;
    check_rows(graph, function, [a, b], (&a_batch, order))
}

/// The same for any matrix, which has this batch and so many rows.
pub(super) fn check_rows(
    graph: &Graph,
    function: &str,
    [a, b]: [Value; 2],
    (a_batch, wanted): (&[u64], u64),
) -> Result<(Vec<u64>, u64, u64)> {
    let (b_batch, rows, cols) =
        if let [length] = graph.extents(b)?[..] { (Vec::new(), length, 1) } else { graph.matrices(function, b)? };
    if rows != wanted {
        return Err(graph.mismatch(function, a, b, &format!("the second needs {wanted} rows, not {rows}")));
    }
    Ok((broadcast(a_batch, &b_batch).ok_or_else(|| graph.mismatch(function, a, b, BATCHES))?, rows, cols))
}

/// Adds an operation of a square matrix on a vector or on columns, whose result has `axes` before theirs.
pub(super) fn add_on_columns(
    graph: &mut Graph,
    function: &str,
    operation: impl Operation,
    [a, b]: [Value; 2],
    axes: &[u64],
) -> Result<Value> {
    let ((batch, rows, cols), columns) = (check_columns(graph, function, [a, b])?, as_columns(graph, b)?);
    let shape = [&batch, axes, &[rows, cols]].concat();
    let shown = shape[..shape.len() - usize::from(columns != b)].to_vec();
    within_limits(&shown)?;
    let result = graph.add(operation, &[a, columns], shape)?;
    reshaped(graph, result, shown)
}

/// All entries as a vector.
pub(super) fn raveled(graph: &mut Graph, x: Value) -> Result<Value> {
    reshaped(graph, x, vec![graph.extents(x)?.iter().product()])
}

//! The same entries in another shape, and the vectors that matrix operations take as columns.

use crate::algorithms::forced::Role;
use crate::graph::{
    Arguments, BATCHES, Domain, Function, Graph, Growth, Lowering, Operation, Parameter, Value, within_limits,
};
use crate::record::{Recorder, Tensor, broadcast};
use crate::{Error, Result};

pub(crate) const RESHAPE: Function = Function {
    name: "reshape",
    parameters: &[Parameter::Array("x"), Parameter::Sizes("size")],
    help: "the same entries, in row-major order, in another shape",
    domain: Domain::Any,
    growth: Growth::Bounded(|x| Some(x[0].most)),
    body: add_reshape,
};

fn add_reshape(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let ([x], shape) = (arguments.arrays(), &arguments.sizes);
    if shape.iter().fold(1u64, |length, &extent| length.saturating_mul(extent))
        != graph.extents(x)?.iter().product::<u64>()
    {
        return Err(Error::Shape(format!("cannot reshape {} to {shape:?}", graph.describe(x))));
    }
    reshaped(graph, x, shape.clone())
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

    fn record(&self, _: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        Ok(node.operands.to_vec())
    }

    fn is_view(&self) -> bool {
        true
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

/// Adds an operation of a square matrix on a vector or on columns, whose result has `axes` before theirs.
pub(super) fn add_on_columns(
    graph: &mut Graph,
    function: &str,
    operation: impl Operation,
    [a, b]: [Value; 2],
    axes: &[u64],
) -> Result<Value> {
    let columns = as_columns(graph, b)?;
    let ((a_batch, order), (b_batch, rows, cols)) = (graph.square(function, a)?, graph.matrices(function, columns)?);
    if rows != order {
        return Err(graph.mismatch(function, a, b, &format!("the second needs {order} rows, not {rows}")));
    }
    let batch = broadcast(&a_batch, &b_batch).ok_or_else(|| graph.mismatch(function, a, b, BATCHES))?;
    let shape = [&batch, axes, &[rows, cols]].concat();
    let shown = shape[..shape.len() - usize::from(columns != b)].to_vec();
    within_limits(&shown)?;
    let result = graph.add(operation, &[a, columns], shape)?;
    reshaped(graph, result, shown)
}

//! The product of batches of matrices. A vector is a row on the left and a column on the right.

use super::reshape::{as_columns, reshaped};
use crate::Result;
use crate::algorithms::forced::Role;
use crate::algorithms::products::matmul;
use crate::graph::{
    Arguments, BATCHES, Domain, Function, Graph, Growth, Lowering, OnComplex, Operation, Parameter, Value, batch_axes,
};
use crate::ops::{bits, complex};
use crate::record::{Recorder, Tensor, broadcast};
use crate::resident::{Fit, Team};
use crate::text::counted;

pub(crate) const MATMUL: Function = Function {
    name: "matmul",
    parameters: &[Parameter::Array("A"), Parameter::Array("B")],
    help: "A @ B: the matrix product",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|x| Some(x[0].order() * x[0].most * x[1].most)),
    complex: OnComplex::Rule(complex::matmul),
    results: &[],
    body: add_matmul,
};

fn add_matmul(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a, b] = arguments.arrays();
    let (a_shape, b_shape) = (graph.extents(a)?, graph.extents(b)?);
    let left = if let [length] = a_shape[..] { reshaped(graph, a, vec![1, length])? } else { a };
    let right = as_columns(graph, b)?;
    let ((a_batch, rows, depth), (b_batch, inner, cols)) =
        (graph.matrices("matmul", left)?, graph.matrices("matmul", right)?);
    if depth != inner {
        let (columns, rows) = (counted(depth as usize, "column"), counted(inner as usize, "row"));
        let reason = format!("the first has {columns} and the second {rows}");
        return Err(graph.mismatch("matmul", a, b, &reason));
    }
    let mut shape = broadcast(&a_batch, &b_batch).ok_or_else(|| graph.mismatch("matmul", a, b, BATCHES))?;
    let whole = [&shape[..], &[rows, cols]].concat();
    let product = match bits::product(graph, [left, right], &whole)? {
        Some(product) => product,
        None => graph.add(Matmul, &[left, right], whole)?,
    };
    shape.extend([(a_shape.len() > 1).then_some(rows), (b_shape.len() > 1).then_some(cols)].into_iter().flatten());
    reshaped(graph, product, shape)
}

/// Each row of the left factor is on its own too.
pub(super) fn independent_axes(operands: &[&[u64]], position: usize) -> usize {
    let has_rows = position == 0 && operands[0].len() >= operands[1].len();
    batch_axes(operands, position) + usize::from(has_rows)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Matmul;

impl Operation for Matmul {
    fn name(&self) -> &'static str {
        "matrix product"
    }

    fn roles(&self) -> &'static [Role] {
        &[Role::Rows, Role::Columns]
    }

    fn spreads_non_finite(&self) -> bool {
        true
    }

    fn independent_axes(&self, operands: &[&[u64]], position: usize) -> usize {
        independent_axes(operands, position)
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        let [a, b] = node.operands();
        team.product(a, b)
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [a, b] = node.operands();
        Ok(vec![matmul(recorder, a, b)?])
    }
}

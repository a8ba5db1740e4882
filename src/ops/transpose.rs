//! Each matrix transposed, as a view.

use crate::Result;
use crate::algorithms::forced::Role;
use crate::graph::{
    Arguments, Domain, Function, Graph, Growth, Lowering, NonFinite, OnComplex, Operation, Parameter, Value,
};
use crate::record::{Recorder, Tensor};
use crate::resident::{Fit, Team};

pub(crate) const MATRIX_TRANSPOSE: Function = Function {
    name: "matrix_transpose",
    parameters: &[Parameter::Array("A")],
    help: "A.mT: each matrix transposed",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Linear,
    results: &[],
    body: add_transpose,
};

fn add_transpose(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a] = arguments.arrays();
    let mut shape = graph.extents(a)?;
    let Some(rows) = shape.len().checked_sub(2) else { return Ok(a) };
    if let Some(transposed) = super::bits::transposed(graph, a)? {
        return Ok(transposed);
    }
    shape.swap(rows, rows + 1);
    graph.add(Transpose, &[a], shape)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Transpose;

impl Operation for Transpose {
    fn name(&self) -> &'static str {
        "transpose"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn resident(&self, _: &mut Team, node: &Lowering) -> Fit<Tensor> {
        Ok(node.operands[0].transposed())
    }

    fn record(&self, _: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        Ok(vec![node.operands[0].transposed()])
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Shown
    }
}

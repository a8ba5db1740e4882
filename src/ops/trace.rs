//! The sum of the diagonal of each matrix, which need not be square.

use crate::Result;
use crate::algorithms::forced::Role;
use crate::algorithms::products::sum_lines;
use crate::graph::{Arguments, Domain, Function, Graph, Growth, Lowering, Operation, Parameter, Value};
use crate::record::{Recorder, Tensor};

pub(crate) const TRACE: Function = Function {
    name: "trace",
    parameters: &[Parameter::Array("A")],
    help: "the sum of the diagonal of each matrix",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|x| Some(x[0].order() * x[0].most)),
    body: add_trace,
};

fn add_trace(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a] = arguments.arrays();
    let (batch, ..) = graph.matrices("trace", a)?;
    graph.add(Trace, &[a], batch)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Trace;

impl Operation for Trace {
    fn name(&self) -> &'static str {
        "trace"
    }

    fn roles(&self) -> &'static [Role] {
        &[Role::Matrix]
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [a] = node.operands();
        let (batch, rows, cols) = a.matrices();
        let square = a.slice(batch.len(), 0..rows.min(cols)).slice(batch.len() + 1, 0..rows.min(cols));
        Ok(vec![sum_lines(recorder, &square.diagonal())?])
    }
}

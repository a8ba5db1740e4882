//! The sum of all entries.

use crate::Result;
use crate::algorithms::forced::Role;
use crate::algorithms::products::sum_lines;
use crate::graph::{Domain, Function, Growth, Lowering, Operation, Parameter};
use crate::record::{Recorder, Tensor};

pub(crate) const SUM: Function = Function {
    name: "sum",
    parameters: &[Parameter::Array("x")],
    help: "the sum of all entries",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|x| Some(x[0].shape.iter().fold(x[0].most, |most, &extent| most * extent as f64))),
    body: |graph, arguments| graph.add(Sum, &arguments.arrays, Vec::new()),
};

#[derive(Debug, PartialEq, Eq, Hash)]
struct Sum;

impl Operation for Sum {
    fn name(&self) -> &'static str {
        "sum"
    }

    fn roles(&self) -> &'static [Role] {
        &[Role::Whole]
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [x] = node.operands();
        let entries = recorder.dense(x)?.reshape(&[x.len()]);
        Ok(vec![sum_lines(recorder, &entries)?])
    }
}

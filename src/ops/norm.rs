//! The 2-norm of all entries. They are first scaled by the power of two that brings the largest near 1.

use crate::Result;
use crate::algorithms::forced::Role;
use crate::algorithms::products::sum_lines;
use crate::dtype::DType;
use crate::graph::{Domain, Function, Growth, Lowering, Operation, Parameter};
use crate::kernels::max_abs;
use crate::record::{Formula, Recorder, Tensor};

pub(crate) const NORM: Function = Function {
    name: "norm",
    parameters: &[Parameter::Array("x")],
    help: "the square root of the sum of the squares of all entries",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    body: |graph, arguments| graph.add(Norm, &arguments.arrays, Vec::new()),
};

#[derive(Debug, PartialEq, Eq, Hash)]
struct Norm;

impl Operation for Norm {
    fn name(&self) -> &'static str {
        "norm"
    }

    fn roles(&self) -> &'static [Role] {
        &[Role::Whole]
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [x] = node.operands();
        let entries = recorder.dense(x)?.reshape(&[1, 1, x.len()]);
        let largest = recorder.zeros(DType::WORDS, &[])?;
        max_abs(recorder, &entries, &[], &largest)?;
        let squares = recorder.computed(x.dtype, &entries.shape, |f| {
            let scaled = f.normalized(f.read(&entries), f.load(&largest));
            f.mul(scaled, scaled)
        })?;
        let total = sum_lines(recorder, &squares.reshape(&[x.len()]))?;
        let root = |f: &Formula| f.denormalized(f.square_root(f.read(&total)), f.load(&largest));
        Ok(vec![recorder.computed(x.dtype, &total.shape, root)?])
    }
}

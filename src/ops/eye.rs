//! The identity matrix.

use crate::Result;
use crate::algorithms::forced::Role;
use crate::algorithms::products::identity;
use crate::graph::{Domain, Function, Growth, Lowering, Operation, Parameter};
use crate::record::{Recorder, Tensor};

pub(crate) const EYE: Function = Function {
    name: "eye",
    parameters: &[Parameter::Size("order")],
    help: "the identity matrix",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|_| Some(1.0)),
    body: |graph, arguments| graph.add(Identity, &[], vec![arguments.sizes[0]; 2]),
};

#[derive(Debug, PartialEq, Eq, Hash)]
struct Identity;

impl Operation for Identity {
    fn name(&self) -> &'static str {
        "identity"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        Ok(vec![identity(recorder, node.results[0].dtype, &node.results[0].shape)?])
    }
}

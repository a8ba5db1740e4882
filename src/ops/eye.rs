//! The identity matrix.

use std::sync::Arc;

use crate::Result;
use crate::algorithms::forced::Role;
use crate::algorithms::products::identity;
use crate::dtype::DType;
use crate::graph::{ArrayType, Domain, Function, Graph, Growth, Lowering, OnComplex, Op, Operation, Parameter, Value};
use crate::record::{Recorder, Tensor};

pub(crate) const EYE: Function = Function {
    name: "eye",
    parameters: &[Parameter::Size("order")],
    help: "the identity matrix",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|_| Some(1.0)),
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| match super::bits::identity(graph, arguments.dtype, arguments.sizes[0])? {
        Some(identity) => Ok(identity),
        None => identity_of(graph, arguments.dtype, arguments.sizes[0]),
    },
};

pub(super) fn identity_of(graph: &mut Graph, dtype: DType, order: u64) -> Result<Value> {
    graph.add_node(Op::Array(Arc::new(Identity)), &[], ArrayType { dtype, shape: vec![order; 2] })
}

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

//! The inverse of each matrix of a batch, with its verdict.

use crate::Result;
use crate::algorithms::careful::{Job, settled};
use crate::algorithms::forced::Role;
use crate::algorithms::gauss_jordan::first_inverse;
use crate::graph::{Arguments, Domain, Function, Graph, Growth, Lowering, OnComplex, Operation, Parameter, Value};
use crate::ops::{bits, complex};
use crate::record::{Attempt, Method, Recorder, Tensor};
use crate::resident::{Fit, Team};

pub(crate) const INV: Function = Function {
    name: "inv",
    parameters: &[Parameter::Array("A")],
    help: "the inverse",
    domain: Domain::Numbers,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::inv),
    results: &[],
    body: add_inverse,
};

pub(super) fn add_inverse(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a] = arguments.arrays();
    graph.square("inverse", a)?;
    if bits::suits_elimination(graph, a) {
        return bits::inverse(graph, a);
    }
    graph.add(Inverse, &[a], graph.extents(a)?)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Inverse;

impl Operation for Inverse {
    fn name(&self) -> &'static str {
        "inverse"
    }

    fn roles(&self) -> &'static [Role] {
        &[Role::Inverted]
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        team.inverse(&node.operands[0])
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        Ok(vec![inverses(recorder, &node.operands[0], node.attempt)?])
    }

    fn can_be_forced(&self) -> bool {
        true
    }
}

pub(super) fn inverses(recorder: &mut Recorder, a: &Tensor, attempt: &Attempt) -> Result<Tensor> {
    let (batch, order, _) = a.matrices();
    if a.len() == 0 {
        return Ok(a.clone());
    }
    let matrices = recorder.dense(a)?.reshape(&[batch.iter().product(), order, order]);
    let first = |recorder: &mut Recorder, matrices: &Tensor| {
        let (inverses, refusals) = first_inverse(recorder, matrices, attempt.method)?;
        refusals.fail_unless_forced(recorder, Method::First);
        Ok(inverses)
    };
    let (inverses, refusals) = settled(recorder, &matrices, Job::Inverse, attempt, first)?;
    if let Some(refusals) = refusals {
        refusals.fail_unless_forced(recorder, attempt.method);
    }
    Ok(inverses.reshape(&a.shape))
}

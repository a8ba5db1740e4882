//! The Cholesky factor of each matrix of a batch.

use super::factorisation::{Factorisation, Request, add_factorisation, batch_of};
use crate::Result;
use crate::algorithms::factorisations::cholesky::cholesky;
use crate::algorithms::forced::Role;
use crate::graph::{Arguments, Domain, Function, Graph, Growth, Lowering, OnComplex, Parameter, Value};
use crate::record::{Recorder, Tensor};
use crate::resident::{Fit, Team};

pub(crate) const CHOLESKY: Function = Function {
    name: "cholesky",
    parameters: &[Parameter::Array("A")],
    help: "the lower triangular L with A = L L^H, from the lower triangle of a positive definite A",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &[],
    body: add_cholesky,
};

fn add_cholesky(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let ((batch, order), dtype) = (graph.square("cholesky", arguments.arrays[0])?, arguments.dtype);
    add_factorisation(graph, Cholesky, (&arguments.arrays, dtype), &[batch_of(dtype, &batch, &[order; 2])], 0)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Cholesky;

impl Factorisation for Cholesky {
    const ROLES: [&'static [Role]; 2] = [&[Role::Inverted], &[Role::Inverted, Role::Matrix]];
    const REFUSES: bool = true;

    fn name(&self) -> &'static str {
        "Cholesky factor"
    }

    fn record(&self, recorder: &mut Recorder, operands: &[Tensor], _: Request) -> Result<Vec<Tensor>> {
        Ok(vec![cholesky(recorder, &operands[0])?])
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        team.cholesky(&node.operands[0])
    }
}

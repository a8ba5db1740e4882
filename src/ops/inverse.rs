//! The inverse of each matrix of a batch, with its verdict.

use super::factorisation::{Factorisation, Request};
use crate::Result;
use crate::algorithms::careful::{Job, settled};
use crate::algorithms::forced::Role;
use crate::algorithms::gauss_jordan::first_inverse;
use crate::graph::{Arguments, Domain, Function, Graph, Growth, Lowering, OnComplex, Operation, Parameter, Value};
use crate::kernels::{assign, copy};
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

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct ComplexInverse;

impl Factorisation for ComplexInverse {
    const ROLES: [&'static [Role]; 2] = [&[Role::Inverted], &[Role::Inverted, Role::Matrix]];
    const REFUSES: bool = true;

    fn name(&self) -> &'static str {
        "inverse"
    }

    /// Careful elimination has only real numbers, so it is given the real forms.
    fn record(
        &self,
        recorder: &mut Recorder,
        operands: &[Tensor],
        Request { attempt, .. }: Request,
    ) -> Result<Vec<Tensor>> {
        let a = recorder.dense(&operands[0])?;
        if attempt.method == Method::First {
            return Ok(vec![first_inverses(recorder, &a, attempt)?]);
        }
        let form = real_form(recorder, &a)?;
        let inverses = settled_inverses(recorder, &form, attempt, |recorder, form| {
            let a = of_real_form(recorder, form)?;
            let inverses = first_inverses(recorder, &a, attempt)?;
            recorder.watching(0, |recorder| real_form(recorder, &inverses))
        })?;
        Ok(vec![recorder.watching(0, |recorder| of_real_form(recorder, &inverses))?])
    }
}

/// [[Re A, −Im A], [Im A, Re A]] for matrices with one batch axis.
fn real_form(recorder: &mut Recorder, a: &Tensor) -> Result<Tensor> {
    let order = a.shape[1];
    let form = recorder.alloc(a.dtype.real(), &[a.shape[0], 2 * order, 2 * order])?;
    for (row, col, part) in [(0, 0, 0), (1, 0, 1), (1, 1, 0)] {
        copy(recorder, &a.part(part), &quadrant(&form, row, col))?;
    }
    assign(recorder, &quadrant(&form, 0, 1), |f| f.call("neg", &[f.read(&a.part(1))], f.ring)).map(|()| form)
}

fn of_real_form(recorder: &mut Recorder, form: &Tensor) -> Result<Tensor> {
    recorder.joined(&quadrant(form, 0, 0), &quadrant(form, 1, 0))
}

fn quadrant(form: &Tensor, row: u64, col: u64) -> Tensor {
    let half = |index: u64| index * form.shape[1] / 2..(index + 1) * form.shape[1] / 2;
    form.slice(1, half(row)).slice(2, half(col))
}

pub(super) fn inverses(recorder: &mut Recorder, a: &Tensor, attempt: &Attempt) -> Result<Tensor> {
    let (batch, order, _) = a.matrices();
    if a.len() == 0 {
        return Ok(a.clone());
    }
    let matrices = recorder.dense(a)?.reshape(&[batch.iter().product(), order, order]);
    let first = |recorder: &mut Recorder, matrices: &Tensor| first_inverses(recorder, matrices, attempt);
    Ok(settled_inverses(recorder, &matrices, attempt, first)?.reshape(&a.shape))
}

fn first_inverses(recorder: &mut Recorder, matrices: &Tensor, attempt: &Attempt) -> Result<Tensor> {
    let (inverses, refusals) = first_inverse(recorder, matrices, attempt.method)?;
    refusals.fail_unless_forced(recorder, Method::First);
    Ok(inverses)
}

fn settled_inverses(
    recorder: &mut Recorder,
    matrices: &Tensor,
    attempt: &Attempt,
    first: impl FnOnce(&mut Recorder, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    let (inverses, refusals) = settled(recorder, matrices, Job::Inverse, attempt, first)?;
    if let Some(refusals) = refusals {
        refusals.fail_unless_forced(recorder, attempt.method);
    }
    Ok(inverses)
}

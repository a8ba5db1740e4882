//! The determinant of each matrix of a batch. In floats, the inverse that elimination leaves, or the screen of LU,
//! tells whether it is sound.

use crate::algorithms::batches::flattened;
use crate::algorithms::block_lu::BlockLu;
use crate::algorithms::careful::{Job, settled};
use crate::algorithms::elimination::{by_prime_powers, eliminate};
use crate::algorithms::forced::Role;
use crate::algorithms::gauss_jordan::{after, blocked, pivot_product, settle_doubts};
use crate::graph::{Arguments, Domain, Function, Graph, Growth, Lowering, OnComplex, Operation, Parameter, Value};
use crate::kernels::{Verdict, determinant_small, determinant_value, fill, is_small_system};
use crate::ops::{bits, complex};
use crate::record::{Attempt, Method, Recorder, Review, Ruling, Tensor};
use crate::resident::{Fit, Team};
use crate::{Error, Result, Warning};

pub(crate) const DET: Function = Function {
    name: "det",
    parameters: &[Parameter::Array("A")],
    help: "the determinant",
    domain: Domain::Numbers,
    growth: Growth::Rounded,
    complex: OnComplex::Rule(complex::det),
    results: &[],
    body: add_det,
};

pub(crate) const SLOGDET: Function = Function {
    name: "slogdet",
    parameters: &[Parameter::Array("A")],
    help: "the determinant's sign and the logarithm of its absolute value, along a last axis of 2",
    domain: Domain::Numbers,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::slogdet),
    results: &[],
    body: add_slogdet,
};

fn add_det(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a] = arguments.arrays();
    let (batch, _) = graph.square("det", a)?;
    if bits::suits_elimination(graph, a) {
        return bits::determinant(graph, a);
    }
    graph.add(Determinant { logarithm: false }, &[a], batch)
}

fn add_slogdet(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a] = arguments.arrays();
    let (batch, _) = graph.square("det", a)?;
    if !Domain::Floats.admits(arguments.dtype) {
        return Err(Error::Unsupported("an exact determinant has no logarithm, and never overflows".into()));
    }
    graph.add(Determinant { logarithm: true }, &[a], [batch, vec![2]].concat())
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Determinant {
    logarithm: bool,
}

impl Operation for Determinant {
    fn name(&self) -> &'static str {
        "determinant"
    }

    fn roles(&self) -> &'static [Role] {
        &[Role::Inverted]
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        team.determinant(&node.operands[0], self.logarithm)
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        Ok(vec![determinant(recorder, &node.operands[0], self.logarithm, node.attempt)?])
    }
}

/// The determinants, [batch, 1], or with `logarithm` their signs and logarithms, [batch, 2].
fn determinant(recorder: &mut Recorder, a: &Tensor, logarithm: bool, attempt: &Attempt) -> Result<Tensor> {
    let matrices = flattened(recorder, a, a.matrices().0)?;
    let (dtype, batch) = (a.dtype, matrices.shape[0]);
    let shape = [batch, 1 + u64::from(logarithm)];
    if matrices.len() == 0 {
        let result = recorder.zeros(dtype, &shape)?;
        return fill(recorder, &result.at(1, 0), dtype.bits_of(1)).map(|()| result);
    } else if !dtype.rounds() {
        return by_prime_powers(recorder, dtype, |recorder, dtype| {
            let state = eliminate(recorder, &matrices, dtype)?.state;
            pivot_product(recorder, &state)
        });
    }

    let (result, out_of_range) = (recorder.alloc(dtype, &shape)?, recorder.status(1)?);
    let (order, mut refusals) = (matrices.shape[1], None);
    let (is_small, next) = (is_small_system(recorder, dtype, order, 0), after(attempt.method, order));
    let judged = |recorder: &mut Recorder| {
        Verdict::new(recorder, batch).inspect(|&verdict| settle_doubts(recorder, verdict, batch, next))
    };
    let first = |recorder: &mut Recorder, matrices: &Tensor| {
        if BlockLu::suits(recorder, matrices) {
            let lu = BlockLu::screened(recorder, matrices, true, next)?;
            return Ok(lu.determinants(recorder)?.reshape(&[batch, 1, 2]));
        }
        let verdict = judged(recorder)?;
        if is_small {
            let parts = recorder.alloc(dtype, &[batch, 1, 2])?;
            return determinant_small(recorder, [matrices, &parts], None, verdict).map(|()| parts);
        }
        // The transposes have their pivots chosen down the columns, as in LAPACK.
        let transposes = recorder.dense(&matrices.transposed())?;
        let (_, state) = blocked(recorder, &transposes, dtype, verdict, true)?;
        Ok(pivot_product(recorder, &state)?.reshape(&[batch, 1, 2]))
    };
    if is_small && attempt.method == Method::First {
        let verdict = judged(recorder)?;
        determinant_small(recorder, [&matrices, &result], Some(out_of_range), verdict)?;
    } else {
        let parts;
        (parts, refusals) =
            recorder.watching(0, |recorder| settled(recorder, &matrices, Job::Determinant, attempt, first))?;
        determinant_value(recorder, &parts, &result, out_of_range)?;
    }

    // A singular matrix has a determinant, so its refusal is only a warning.
    recorder.check(move |review: &mut Review| {
        if let Some(singular) = refusals.as_ref().and_then(|refusals| refusals.read(review)) {
            review.warn(Warning::Accuracy(singular.to_string()));
        }
        if review.is_set(out_of_range) { Err(Error::DeterminantRange(dtype.wgsl())) } else { Ok(Ruling::Accept) }
    });
    Ok(result)
}

//! A X = B, through LU or, up to middling orders, the inverse, and iterative refinement.

use super::inverse::inverses;
use super::reshape::{add_on_columns, as_columns, check_columns, reshaped};
use crate::Result;
use crate::algorithms::block_lu::BlockLu;
use crate::algorithms::careful::{Job, settled};
use crate::algorithms::estimate::report_residual;
use crate::algorithms::forced::{Operand, Role, around_spoiled};
use crate::algorithms::gauss_jordan::{after, first_inverse, settle_doubts};
use crate::algorithms::products::matmul;
use crate::algorithms::refinement::{DOUBTFUL, Inverse, Solution, Systems, large_residual};
use crate::algorithms::refusals::{Doubt, Refusals};
use crate::dtype::DType;
use crate::graph::{Arguments, Domain, Function, Graph, Growth, Lowering, OnComplex, Operation, Parameter, Value};
use crate::kernels::{Refinement, Verdict, doubt_above, is_small_system, solve_small};
use crate::ops::{bits, complex};
use crate::record::{Attempt, Check, Method, Recorder, Review, Ruling, Tensor};
use crate::resident::{Fit, Team};

/// Each step multiplies the residual by about the inverse's relative error, which is at most 1/4. The first X may be
/// off by that times the condition number, so near the refusal these are too few, and the plan runs again with more.
const REFINEMENTS: u32 = 4;
/// The screen of LU passes only factors whose relative error is below [`DOUBTFUL`].
const REFINEMENTS_BY_LU: u32 = 2;

pub(crate) const SOLVE: Function = Function {
    name: "solve",
    parameters: &[Parameter::Array("A"), Parameter::Array("B")],
    help: "X with A X = B",
    domain: Domain::Numbers,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::solve),
    results: &[],
    body: add_solve,
};

fn add_solve(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a, b] = arguments.arrays();
    let ((batch, rows, _), sides) = (check_columns(graph, "solve", [a, b])?, as_columns(graph, b)?);
    if !bits::suits_sides(graph, [a, sides]) {
        return add_on_columns(graph, "solve", Solve, [a, b], &[]);
    }
    let x = if batch == graph.square("solve", a)?.0 {
        bits::solution(graph, [a, sides], false)?
    } else {
        let inverse = bits::inverse(graph, a)?;
        graph.call("matmul", &[inverse.into(), sides.into()], &[])?
    };
    if sides == b { Ok(x) } else { reshaped(graph, x, [batch, vec![rows]].concat()) }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Solve;

impl Operation for Solve {
    fn name(&self) -> &'static str {
        "solution"
    }

    fn roles(&self) -> &'static [Role] {
        &[Role::Inverted, Role::Columns]
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        let [a, b] = node.operands();
        team.solve(a, b)
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [a, b] = node.operands();
        Ok(vec![solve(recorder, a, b, node.attempt)?])
    }

    fn can_be_forced(&self) -> bool {
        true
    }

    fn overflowing(&self) -> &'static str {
        "solution, or a step on the way to it,"
    }
}

fn solve(recorder: &mut Recorder, a: &Tensor, b: &Tensor, attempt: &Attempt) -> Result<Tensor> {
    if !a.dtype.rounds() || a.len() == 0 || b.len() == 0 {
        let inverse = inverses(recorder, a, attempt)?;
        return recorder.exactly(|recorder| matmul(recorder, &inverse, b));
    }
    let systems = Systems::of(recorder, a, b)?;
    let first = |recorder: &mut Recorder, a: &Tensor| {
        let next = after(attempt.method, a.shape[1]);
        if is_small_system(recorder, a.dtype, a.shape[1], systems.b.shape[2]) {
            return in_registers(recorder, a, &systems.b, next);
        } else if BlockLu::suits(recorder, a) {
            let lu = BlockLu::screened(recorder, a, false, next)?;
            return recorder.exactly(|recorder| checked(recorder, [a, &systems.b], &lu, REFINEMENTS_BY_LU, next));
        }
        let (inverse, refusals) = first_inverse(recorder, a, attempt.method)?;
        refusals.fail_unless_forced(recorder, Method::First);
        let operands =
            [(a, Role::Inverted, false), (&inverse, Role::Inverted, true), (&systems.b, Role::Columns, false)]
                .map(|(tensor, role, derived)| Operand { tensor, role, derived });
        let mut results = around_spoiled(recorder, &operands, |recorder, operands| {
            let [a, inverse, b] = [0, 1, 2].map(|index| &operands[index]);
            Ok(vec![recorder.exactly(|recorder| checked(recorder, [a, b], inverse, REFINEMENTS, next))?])
        })?;
        Ok(results.swap_remove(0))
    };
    let (x, refusals) = settled(recorder, &systems.a, Job::Solution(&systems.b), attempt, first)?;
    if let Some(refusals) = refusals {
        refusals.fail_unless_forced(recorder, attempt.method);
    }
    systems.unfolded(recorder, &x)
}

/// The refined solutions, with the checks that may ask for `next`.
fn checked(
    recorder: &mut Recorder,
    [a, b]: [&Tensor; 2],
    inverse: &dyn Inverse,
    steps: u32,
    next: Method,
) -> Result<Tensor> {
    let (batch, solution) = (a.shape[0], Solution::refined(recorder, a, inverse, b, steps)?);
    let errors = recorder.zeros(DType::WORDS, &[batch, 1])?;
    solution.estimate_error(recorder, inverse, &errors)?;
    let verdict = doubt_above(recorder, &errors, DOUBTFUL)?;
    recorder.check(Doubt { batch, verdict, next });
    let (before, after) = (solution.relative(recorder, &solution.previous)?, solution.check_residual(recorder)?);
    recorder.check(RefinementIncomplete { before, after, floor: residual_floor(a), next });
    Ok(solution.x)
}

/// The same for small systems, with their inverses, in one dispatch.
fn in_registers(recorder: &mut Recorder, a: &Tensor, b: &Tensor, next: Method) -> Result<Tensor> {
    let (batch, x, residual) = (a.shape[0], recorder.alloc(b.dtype, &b.shape)?, recorder.status(1)?);
    let refinement = Refinement { steps: REFINEMENTS, doubtful: DOUBTFUL, floor: residual_floor(a), residual };
    let verdict = Verdict::new(recorder, batch)?;
    solve_small(recorder, [a, b, &x], &refinement, verdict)?;
    settle_doubts(recorder, verdict, batch, next);
    Refusals { batch, suspects: Vec::new(), verdicts: vec![(verdict, None)] }
        .fail_unless_forced(recorder, Method::First);
    report_residual(recorder, residual, large_residual(a));
    Ok(x)
}

/// The relative residual that refinement need not lower.
fn residual_floor(a: &Tensor) -> f64 {
    (8.0 + 2.0 * (a.shape[1] as f64).sqrt()) * a.dtype.roundoff()
}

/// Asks for `next` if the relative residual was still falling in the last step of refinement, and is above `floor`.
struct RefinementIncomplete {
    /// The status words with its log magnitudes around that step.
    before: u32,
    after: u32,
    floor: f64,
    next: Method,
}

impl Check for RefinementIncomplete {
    fn judge(&self, review: &mut Review) -> Result<Ruling> {
        let [before, after] = [self.before, self.after].map(|word| review.magnitude(word));
        let next = (after > self.floor && before > 3.0 * after).then_some(self.next);
        Ok(review.available(next).map_or(Ruling::Accept, Ruling::Retry))
    }
}

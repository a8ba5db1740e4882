//! Turns a graph into a program. No device is needed.

use std::collections::HashMap;

use super::explanation::{Explanation, explain};
use super::fusion::{Group, Schedule, schedule};
use super::graph::{Graph, Op};
use super::spoiling::{derived_nodes, record_around_spoiled};
use crate::kernels::{Alarm, Attempt, Check, Method, Recorder, Tensor, elementwise_with};
use crate::ops;
use crate::program::{Placement, Program};
use crate::ring::Arith;
use crate::settings::Target;
use crate::{Error, Result};

pub(super) struct Lowered {
    pub program: Program,
    pub placement: Placement,
    pub checks: Vec<Check>,
    /// The input nodes that are needed, with whether each must be finite.
    pub inputs: Vec<(usize, Tensor, bool)>,
    pub results: Vec<Tensor>,
    pub explanation: Explanation,
}

/// An attempt that an earlier run asked for, and the matrices of the batch that need it, if not all.
#[derive(Clone)]
pub(super) struct Fallback {
    pub attempt: Attempt,
    pub suspects: Vec<u64>,
}

/// A node takes the last of its own `fallbacks`.
pub(super) fn lower(graph: &Graph, results: &[usize], target: &Target, fallbacks: &[Fallback]) -> Result<Lowered> {
    if graph.arith == Arith::F64 && !target.adapter.f64 {
        let reason =
            if target.options.portable { "portable mode has" } else { &format!("{} has", target.adapter.name) };
        return Err(Error::Unsupported(format!("{reason} no f64; use f32, or another adapter")));
    }
    let schedule = schedule(graph, results, target.adapter.software);
    let mut recorder = Recorder::new(target);
    let mut tensors: HashMap<usize, Tensor> = HashMap::new();
    let (mut inputs, mut ends) = (Vec::new(), Vec::new());
    let derived = derived_nodes(&recorder, graph);
    // The formulas that are not watched share one word, and so one warning.
    let new_nan = recorder.status(1)?;
    for (index, node) in graph.nodes.iter().enumerate().filter(|&(index, _)| schedule.stored[index]) {
        // A formula may give infinities, unless a matrix operation is to read them.
        let watched = !matches!(node.op, Op::Input(_))
            && !node.op.is_view()
            && (schedule.strict[index] || !node.op.is_elementwise());
        let word = if watched && graph.arith.is_float() { recorder.status(1)? } else { 0 };
        let fallback = fallbacks.iter().rfind(|fallback| fallback.attempt.node == index);
        let attempt = fallback.map_or(Attempt { node: index, method: Method::First }, |fallback| fallback.attempt);
        recorder.suspects = fallback.map(|fallback| fallback.suspects.clone()).unwrap_or_default();
        let read = schedule.groups.get(&index).map_or_else(|| node.operands.clone(), Group::operands);
        let (operands, derived): (Vec<_>, Vec<_>) = read.iter().map(|&at| (tensors[&at].clone(), derived[at])).unzip();
        let (watch, alarm) = match node.op {
            Op::Call(_) if graph.arith.is_float() && !watched => (new_nan, Alarm::NewNan),
            _ => (word, Alarm::NotFiniteUnlessFrom(&derived)),
        };
        let tensor = recorder.watching(watch, |recorder| {
            record_around_spoiled(recorder, node, operands, &derived, |recorder, operands| {
                record(recorder, graph, &schedule, operands, alarm, attempt)
            })
        })?;
        if word != 0 {
            recorder.checks.push(overflow_check(&node.op, word));
        }
        if let Op::Input(_) = node.op {
            inputs.push((index, tensor.clone(), schedule.strict[index]));
        }
        tensors.insert(
            index,
            if tensor.shape == node.shape { tensor } else { recorder.dense(&tensor)?.reshape(&node.shape) },
        );
        ends.push((index, recorder.steps()));
    }
    recorder.checks.push(Check::NewNan { word: new_nan });
    let results = results.iter().map(|result| recorder.output(&tensors[result])).collect::<Result<_>>()?;
    let (program, checks) = recorder.finish()?;
    let placement = Placement::of(&program);
    if placement.total_bytes > target.adapter.max_memory {
        return Err(Error::TooLarge {
            needed: placement.total_bytes.into(),
            available: target.adapter.max_memory.into(),
        });
    }
    let explanation = explain(graph, &program, &ends, placement.total_bytes);
    Ok(Lowered { program, placement, checks, inputs, results, explanation })
}

/// The check for a node whose steps were watched by `word`.
fn overflow_check(op: &Op, word: u32) -> Check {
    let what = match op {
        Op::Solve => "solution, or a step on the way to it,",
        _ => op.name(),
    };
    if op.is_elementwise() { Check::NotFinite { word } } else { Check::Overflow { word, what } }
}

/// Records one node. The tensor has the node's entries, though perhaps not its shape.
fn record(
    recorder: &mut Recorder,
    graph: &Graph,
    schedule: &Schedule,
    operands: &[Tensor],
    alarm: Alarm,
    attempt: Attempt,
) -> Result<Tensor> {
    let node = &graph.nodes[attempt.node];
    let operand = |position: usize| &operands[position];
    match &node.op {
        Op::Input(_) => recorder.input(graph.arith, &node.shape),
        Op::Constant(_) | Op::Call(_) => {
            let formula = schedule.groups[&attempt.node].formula(graph);
            let result = recorder.alloc(graph.arith, &node.shape)?;
            elementwise_with(recorder, &formula, &operands.iter().collect::<Vec<_>>(), &result, alarm)?;
            Ok(result)
        }
        Op::Transpose => Ok(operand(0).transposed()),
        Op::Reshape => Ok(operand(0).clone()),
        Op::Identity => ops::identity(recorder, graph.arith, &node.shape),
        Op::Matmul => ops::matmul(recorder, operand(0), operand(1)),
        Op::Kron => ops::kron(recorder, operand(0), operand(1), &node.shape, alarm),
        Op::KronSum(terms, rows) => ops::kron_sum(recorder, operand(0), operand(1), terms, rows.clone(), attempt),
        Op::KronApply(terms) => ops::kron_apply(recorder, operand(0), operand(1), terms, operand(2), attempt),
        Op::Power(exponent) => ops::power(recorder, operand(0), exponent, attempt),
        Op::Iterate(which) => ops::iterate(recorder, operand(0), operand(1), which, attempt),
        Op::Inverse => ops::inverse(recorder, operand(0), attempt),
        Op::Solve => ops::solve(recorder, operand(0), operand(1), attempt),
        Op::Determinant { logarithm } => ops::determinant(recorder, operand(0), *logarithm, attempt),
        Op::ReduceRows(wanted) => ops::reduce_rows(recorder, operand(0), *wanted),
        Op::Sum => ops::sum(recorder, operand(0)),
        Op::Trace => ops::trace(recorder, operand(0)),
        Op::Norm => ops::norm(recorder, operand(0)),
        Op::Stein => ops::stein(recorder, operand(0), Some(operand(1)), operand(2), attempt),
        Op::Lyapunov => ops::stein(recorder, operand(0), None, operand(1), attempt),
    }
}

//! Turns a graph into a program. No device is needed.

use std::collections::HashMap;

use super::explanation::{Explanation, explain};
use super::fusion::{Schedule, schedule};
use super::graph::{Graph, Op};
use crate::kernels::{Check, Recorder, Tensor, elementwise, peak};
use crate::ops::{self, Attempt};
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

/// `failed` names a node once for each of its methods that failed in an earlier run.
pub(super) fn lower(graph: &Graph, results: &[usize], target: &Target, failed: &[usize]) -> Result<Lowered> {
    if graph.arith == Arith::F64 && !target.adapter.f64 {
        let reason =
            if target.options.portable { "portable mode has" } else { &format!("{} has", target.adapter.name) };
        return Err(Error::Unsupported(format!("{reason} no f64; use f32, or another adapter")));
    }
    let schedule = schedule(graph, results, target.adapter.software);
    let mut recorder = Recorder::new(target);
    let mut tensors: HashMap<usize, Tensor> = HashMap::new();
    let (mut inputs, mut ends) = (Vec::new(), Vec::new());
    for (index, node) in graph.nodes.iter().enumerate().filter(|&(index, _)| schedule.stored[index]) {
        // A formula may give infinities, unless a matrix operation is to read them.
        let watched = !matches!(node.op, Op::Input(_))
            && !node.op.is_view()
            && (schedule.strict[index] || !node.op.is_elementwise());
        let word = if watched && graph.arith.is_float() { recorder.status(1)? } else { 0 };
        let attempt = Attempt { node: index, failures: failed.iter().filter(|&&node| node == index).count() as u32 };
        let tensor = recorder.watching(word, |recorder| record(recorder, graph, &schedule, &tensors, attempt))?;
        if word != 0 {
            check_overflow(&mut recorder, graph, index, &tensor, word)?;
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

/// Leaves the checks for a node whose steps were watched by `word`.
fn check_overflow(recorder: &mut Recorder, graph: &Graph, index: usize, tensor: &Tensor, word: u32) -> Result<()> {
    let node = &graph.nodes[index];
    let what = match node.op {
        Op::Solve => "solution, or a step on the way to it,",
        Op::KronApply(_) => "Kronecker sum, or a power on the way to it,",
        _ => node.op.name(),
    };
    recorder.checks.push(if node.op.is_elementwise() {
        Check::NotFinite { word }
    } else {
        Check::Overflow { word, what }
    });

    let Some(a) = node.operands.first().map(|&operand| &graph.nodes[operand]) else { return Ok(()) };
    let inverts = matches!((&node.op, &a.op), (Op::Inverse | Op::Solve, _) | (Op::Power(_), Op::Inverse));
    if !recorder.target.options.force || !inverts || a.shape.len() == 2 || tensor.len() == 0 {
        return Ok(());
    }
    let [batch, inverted] = [&node.shape, &a.shape].map(|shape| shape[..shape.len() - 2].to_vec());
    let count = batch.iter().product();
    let first = recorder.status(count)?;
    let entries = recorder.dense(tensor)?.reshape(&[count, 1, tensor.len() / count]);
    peak(recorder, &entries, &[], &recorder.status_tensor(first).view(&[count, 1], &[1, 0]))?;
    recorder.checks.push(Check::Forced { first, batch, inverted, what });
    Ok(())
}

/// Records one node. The tensor has the node's entries, though perhaps not its shape.
fn record(
    recorder: &mut Recorder,
    graph: &Graph,
    schedule: &Schedule,
    tensors: &HashMap<usize, Tensor>,
    attempt: Attempt,
) -> Result<Tensor> {
    let node = &graph.nodes[attempt.node];
    let operand = |position: usize| &tensors[&node.operands[position]];
    match &node.op {
        Op::Input(_) => recorder.input(graph.arith, &node.shape),
        Op::Constant(_) | Op::Call(_) => {
            let (formula, operands) = schedule.groups[&attempt.node].formula(graph);
            let result = recorder.alloc(graph.arith, &node.shape)?;
            elementwise(recorder, &formula, &operands.iter().map(|node| &tensors[node]).collect::<Vec<_>>(), &result)?;
            Ok(result)
        }
        Op::Transpose => Ok(operand(0).transposed()),
        Op::Reshape => Ok(operand(0).clone()),
        Op::Identity => ops::identity(recorder, graph.arith, &node.shape),
        Op::Matmul => ops::matmul(recorder, operand(0), operand(1)),
        Op::Kron => ops::kron(recorder, operand(0), operand(1), &node.shape),
        Op::KronSum(terms, rows) => ops::kron_sum(recorder, operand(0), operand(1), terms, rows.clone()),
        Op::KronApply(terms) => ops::kron_apply(recorder, operand(0), operand(1), terms, operand(2)),
        Op::Power(exponent) => ops::power(recorder, operand(0), exponent),
        Op::Iterate(which) => ops::iterate(recorder, operand(0), operand(1), which, attempt),
        Op::Inverse => ops::inverse(recorder, operand(0), attempt),
        Op::Solve => ops::solve(recorder, operand(0), operand(1), attempt),
        Op::Determinant { logarithm } => ops::determinant(recorder, operand(0), *logarithm),
        Op::ReduceRows(wanted) => ops::reduce_rows(recorder, operand(0), *wanted),
        Op::Sum => ops::sum(recorder, operand(0)),
        Op::Trace => ops::trace(recorder, operand(0)),
        Op::Norm => ops::norm(recorder, operand(0)),
        Op::Stein => ops::stein(recorder, operand(0), Some(operand(1)), operand(2), attempt),
        Op::Lyapunov => ops::stein(recorder, operand(0), None, operand(1), attempt),
    }
}

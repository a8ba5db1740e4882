//! Turns a graph into a program. No device is needed.

use std::collections::HashMap;

use super::explanation::{Explanation, explain};
use super::fusion::{Group, Schedule, schedule};
use super::judge::{Attempts, Checks, NodeChecks};
use super::operation::{Lowering, Operation};
use super::spoiling::{record_around_spoiled, spoilable_nodes};
use super::{ArrayType, Graph, Op, Output};
use crate::algorithms::estimate::Overflow;
use crate::kernels::{Watched, elementwise};
use crate::program::{Placement, Program};
use crate::record::{Attempt, Formula, Recorder, Review, Ruling, Tensor, Term};
use crate::settings::Target;
use crate::{Error, Reason, Result, Warning};

pub(crate) struct Lowered {
    pub program: Program,
    pub placement: Placement,
    pub checks: Checks,
    /// The placeholders that are needed.
    pub inputs: Vec<LoweredInput>,
    pub results: Vec<Tensor>,
    pub explanation: Explanation,
}

#[derive(Clone)]
pub(crate) struct LoweredInput {
    /// Among the graph's placeholders.
    pub position: usize,
    pub tensor: Tensor,
    /// Whether its entries must be finite.
    pub strict: bool,
}

/// Each node is done by its first method, unless `attempts` has another for it.
pub(crate) fn lower(graph: &Graph, results: &[Output], target: &Target, attempts: &Attempts) -> Result<Lowered> {
    let mut types = graph.nodes.iter().flat_map(|node| &node.results).map(|array| array.dtype);
    types.try_for_each(|dtype| target.check_offers(dtype))?;
    let Schedule { stored, groups, strict } = schedule(graph, results, target.adapter.software);
    let mut recorder = Recorder::new(target);
    let (spoilable, first) = (spoilable_nodes(&recorder, graph), Attempt::default());
    let mut tensors: HashMap<Output, Tensor> = HashMap::new();
    let (mut inputs, mut checks, mut ends) = (Vec::new(), Vec::new(), Vec::new());

    for (index, node) in graph.nodes.iter().enumerate().filter(|&(index, _)| stored[index].contains(&true)) {
        let read = groups.get(&index).map_or_else(|| node.operands.clone(), Group::operands);
        let lowering = Lowering {
            operands: &read.iter().map(|operand| tensors[operand].clone()).collect::<Vec<_>>(),
            may_be_spoiled: &read.iter().map(|operand| spoilable[operand.node]).collect::<Vec<_>>(),
            results: &node.results,
            wanted: &stored[index],
            attempt: attempts.get(&index).unwrap_or(&first),
        };
        let made = match &node.op {
            Op::Input(position) => {
                let tensor = recorder.input(node.results[0].dtype, &node.results[0].shape)?;
                inputs.push(LoweredInput { position: *position, tensor: tensor.clone(), strict: strict[index] });
                vec![tensor]
            }
            Op::Constant(_) | Op::Elementwise(_) | Op::Cast => {
                let (formula, value) = groups[&index].formula(graph, lowering.operands, index);
                vec![record_formula(&mut recorder, &formula, value, &lowering, strict[index])?]
            }
            Op::Array(operation) => record_operation(&mut recorder, operation.as_ref(), &lowering)?,
        };
        let wanted = (0..node.results.len()).filter(|&result| stored[index][result]);
        let outputs: Vec<Output> = wanted.map(|result| Output { node: index, result }).collect();
        for (&output, tensor) in outputs.iter().zip(made) {
            let ArrayType { dtype, shape } = graph.type_of(output);
            debug_assert_eq!(tensor.dtype, *dtype);
            let tensor = if tensor.shape == *shape { tensor } else { recorder.dense(&tensor)?.reshape(shape) };
            tensors.insert(output, tensor);
        }
        let reads = read.iter().map(|operand| operand.node).collect();
        checks.push(NodeChecks { node: index, reads, checks: recorder.take_checks() });
        ends.push((outputs[0], recorder.steps()));
    }

    let results = results.iter().map(|result| recorder.output(&tensors[result])).collect::<Result<_>>()?;
    let program = recorder.finish()?;
    let placement = Placement::of(&program);
    if placement.total_bytes > target.adapter.max_memory {
        let (needed, available) = (placement.total_bytes.into(), target.adapter.max_memory.into());
        return Err(Error::TooLarge { needed, available });
    }
    let explanation = explain(graph, &program, &ends, placement.total_bytes);
    Ok(Lowered { program, placement, checks: Checks::new(checks), inputs, results, explanation })
}

/// A formula may give infinities and NaN, unless it is `strict`, because a matrix operation is to read them.
fn record_formula(
    recorder: &mut Recorder,
    formula: &Formula,
    value: Term,
    node: &Lowering,
    strict: bool,
) -> Result<Tensor> {
    let ArrayType { dtype, ref shape } = node.results[0];
    let result = recorder.alloc(dtype, shape)?;
    let is_watched = dtype.rounds() && (strict || formula.has_calls());
    let word = if is_watched { recorder.status(1)? } else { 0 };
    let watched =
        if is_watched && !strict { Watched::NewNan } else { Watched::NonFiniteUnlessFrom(node.may_be_spoiled) };
    recorder.watching(word, |recorder| elementwise(recorder, formula, value, &result, watched))?;
    if is_watched {
        recorder.check(move |review: &mut Review| match (review.is_set(word), strict) {
            (false, _) => Ok(Ruling::Accept),
            (true, false) => Ok(review.warn(Warning::InvalidOperation)),
            (true, true) => Err(Error::Overflow(format!(
                "{}, which the operation after it cannot take; look for a division by zero, a logarithm, root or power \
                 outside its domain, such an entry in an input, or an overflow of {dtype}",
                Reason::NotFiniteOperand
            ))),
        });
    }
    Ok(result)
}

/// Every operation that computes in floats is watched for overflows. Its own checks come first.
fn record_operation(recorder: &mut Recorder, operation: &dyn Operation, node: &Lowering) -> Result<Vec<Tensor>> {
    let floats = node.results.iter().map(|result| result.dtype).find(|dtype| dtype.rounds());
    let Some(dtype) = floats.filter(|_| !operation.is_view()) else { return operation.record(recorder, node) };
    let word = recorder.status(1)?;
    let results = recorder.watching(word, |recorder| record_around_spoiled(recorder, operation, node))?;
    recorder.check(Overflow { word, what: operation.overflowing(), dtype });
    Ok(results)
}

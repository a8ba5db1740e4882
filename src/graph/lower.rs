//! Turns a graph into a program. No device is needed.

use std::collections::{BTreeMap, HashMap};

use super::explanation::{Explanation, Outline};
use super::fusion::{Schedule, entries_of, schedule};
use super::judge::{Attempts, Body, Checks, NodeChecks};
use super::loops::{Loop, Scope};
use super::members::Members;
use super::operation::{Lowering, NonFinite};
use super::readers::Readers;
use super::spoiling::spoilable_nodes;
use super::watching::{Strictness, checked_copy, finite_nodes, record_formula, record_operation, record_reduction};
use super::{ArrayType, Graph, Op, Output};
use crate::kernels::{Entries, check_where_set};
use crate::program::{Placement, Program};
use crate::record::{Attempt, Recorder, Tensor};
use crate::resident::Obstacle;
use crate::settings::Target;
use crate::{Error, Result, Warning};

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
    let chosen = graph.with_chosen_ways(target, attempts);
    let graph = chosen.as_ref().unwrap_or(graph);
    let mut types = graph.nodes.iter().flat_map(|node| &node.results).map(|array| array.dtype);
    types.try_for_each(|dtype| target.check_offers(dtype))?;
    let (schedule, recorder) = (&schedule(graph, results, target.adapter.software), Recorder::new(target));
    let mut order: HashMap<Scope, Vec<usize>> = HashMap::new();
    for index in (0..graph.nodes.len()).filter(|&index| schedule.stored[index].contains(&true)) {
        order.entry(graph.scopes[index]).or_default().push(index);
    }
    let reads = order.values().flatten().flat_map(|&index| schedule.reads(graph, index));
    let mut pass = Pass {
        graph,
        schedule,
        order: &order,
        attempts,
        spoilable: spoilable_nodes(&recorder, graph, attempts),
        spares: graph.spares_non_finite && target.options.force,
        finite: finite_nodes(graph, &schedule.strict),
        recorder,
        tensors: HashMap::new(),
        readers: Readers::of(reads.chain(results.iter().copied())),
        first_buffer: 0,
        inputs: Vec::new(),
        outline: Outline::default(),
    };
    let checks = Checks::new(pass.record_scope(None)?, pass.spares);

    let Pass { mut recorder, tensors, inputs, outline, .. } = pass;
    let results = results.iter().map(|result| recorder.output(&tensors[result])).collect::<Result<_>>()?;
    let program = recorder.finish()?;
    let placement = Placement::of(&program);
    if placement.total_bytes > target.adapter.max_memory {
        let (needed, available) = (placement.total_bytes.into(), target.adapter.max_memory.into());
        return Err(Error::TooLarge { needed, available });
    }
    let explanation = outline.explained(&program, placement.total_bytes);
    Ok(Lowered { program, placement, checks, inputs, results, explanation })
}

/// A lowering that is under way.
pub(super) struct Pass<'a> {
    pub graph: &'a Graph,
    pub schedule: &'a Schedule,
    /// The stored nodes of each scope.
    order: &'a HashMap<Scope, Vec<usize>>,
    attempts: &'a Attempts,
    spoilable: Vec<bool>,
    finite: Vec<bool>,
    /// Whether no value is refused for NaN or an infinity.
    spares: bool,
    pub recorder: Recorder<'a>,
    pub tensors: HashMap<Output, Tensor>,
    readers: Readers,
    /// Earlier buffers are from before the loop in hand, whose next round needs them as they are.
    pub first_buffer: usize,
    inputs: Vec<LoweredInput>,
    pub outline: Outline,
}

impl<'a> Pass<'a> {
    pub fn nodes_in(&self, scope: Scope) -> &'a [usize] {
        self.order.get(&scope).map_or(&[], Vec::as_slice)
    }

    pub fn record_scope(&mut self, scope: Scope) -> Result<Vec<NodeChecks>> {
        self.nodes_in(scope).iter().map(|&index| self.record_node(index)).collect()
    }

    fn record_node(&mut self, index: usize) -> Result<NodeChecks> {
        let (graph, schedule) = (self.graph, self.schedule);
        let (op, mut read) = (&graph.nodes[index].op, schedule.reads(graph, index));
        let wanted = (0..graph.nodes[index].results.len()).filter(|&result| schedule.stored[index][result]);
        let outputs: Vec<Output> = wanted.map(|result| Output { node: index, result }).collect();
        let (made, body) = if let Op::Loop(id) = *op {
            read = self.captured(index, id);
            let (state, body) = self.record_loop(index, id)?;
            (outputs.iter().map(|output| state[&output.result].clone()).collect(), body)
        } else {
            (self.record_step(index, &read)?, None)
        };

        let strictness = self.strictness(index);
        for (&output, tensor) in outputs.iter().zip(made) {
            let ArrayType { dtype, shape } = graph.type_of(output);
            debug_assert_eq!(tensor.dtype, *dtype);
            let mut tensor = if tensor.shape == *shape { tensor } else { self.recorder.dense(&tensor)?.reshape(shape) };
            if self.needs_checked_copy(index) && dtype.rounds() {
                tensor = checked_copy(&mut self.recorder, &tensor, self.spoilable[index], strictness)?;
            }
            self.readers.enter(output, &tensor);
            self.tensors.insert(output, tensor);
        }
        if !matches!(op, Op::Loop(_)) {
            read.iter().for_each(|operand| self.readers.count_read(&self.tensors[operand]));
            self.outline.add_value(graph, outputs[0], self.recorder.steps());
        }
        let (reads, checks) = (read.iter().map(|operand| operand.node).collect(), self.recorder.take_checks());
        let members = self.members(index);
        Ok(NodeChecks { node: index, line: graph.lines[index], operation: op.name(), members, reads, checks, body })
    }

    /// A loop's state is not copied in each round for products alone, since they fail by themselves. Force and the matrix
    /// units treat such entries in their own ways.
    fn needs_checked_copy(&self, index: usize) -> bool {
        let (options, is_state) =
            (&self.recorder.target.options, matches!(self.graph.nodes[index].op, Op::Carried { .. }));
        let fails_anyway = is_state && !(self.schedule.may_be_hidden[index] || options.force || options.fast);
        self.is_strict(index) && !self.finite[index] && !fails_anyway
    }

    fn is_strict(&self, index: usize) -> bool {
        self.schedule.strict[index] && !self.spares
    }

    fn strictness(&self, index: usize) -> Strictness {
        match (self.is_strict(index), self.attempts.get(&index)) {
            (false, _) => Strictness::Passed,
            (true, Some(Attempt { by_member: Some(_), .. })) if self.graph.nodes[index].results[0].shape.len() >= 2 => {
                Strictness::RefusedByMember
            }
            (true, _) => Strictness::Refused,
        }
    }

    /// What a node checks several of, which a second run can tell apart. A matrix that force has spoiled would pass for one
    /// that overflows.
    fn members(&self, index: usize) -> Option<Members> {
        let node = &self.graph.nodes[index];
        let is_batch =
            |array: &ArrayType| array.dtype.rounds() && array.shape.iter().rev().skip(2).any(|&extent| extent > 1);
        let is_checked_batch = self.schedule.strict[index] && !self.spoilable[index] && is_batch(&node.results[0]);
        let has_matrices = match &node.op {
            Op::Array(operation) if operation.non_finite() == NonFinite::Refused => {
                !(operation.roles().is_empty() || (operation.can_be_forced() && self.recorder.target.options.force))
                    && node.operands.iter().any(|&operand| is_batch(self.graph.type_of(operand)))
            }
            Op::Array(operation) => {
                let shapes: Vec<&[u64]> =
                    node.operands.iter().map(|&operand| &self.graph.type_of(operand).shape[..]).collect();
                if operation.checked_entries(&shapes) > 1 {
                    return Some(Members::Entries);
                }
                operation.non_finite() != NonFinite::Passed && is_checked_batch
            }
            Op::Reduce(..) => return (node.results[0].shape.iter().product::<u64>() > 1).then_some(Members::Entries),
            Op::Loop(_) => false,
            _ => is_checked_batch,
        };
        has_matrices.then_some(Members::Matrices)
    }

    /// Records a node that is no loop.
    fn record_step(&mut self, index: usize, read: &[Output]) -> Result<Vec<Tensor>> {
        let strictness = self.strictness(index);
        let (graph, schedule, recorder, first) = (self.graph, self.schedule, &mut self.recorder, Attempt::default());
        let (node, strict) = (&graph.nodes[index], strictness != Strictness::Passed);
        let operands: &Vec<Tensor> = &read.iter().map(|operand| self.tensors[operand].clone()).collect();
        let is_free = |tensor: &Tensor| {
            tensor.buffers.start >= self.first_buffer && self.readers.is_last(tensor) && recorder.is_alone(tensor)
        };
        let lowering = Lowering {
            operands,
            may_be_spoiled: &read.iter().map(|operand| self.spoilable[operand.node]).collect::<Vec<_>>(),
            results: &node.results,
            wanted: &schedule.stored[index],
            attempt: self.attempts.get(&index).unwrap_or(&first),
            owns_first: operands.first().is_some_and(is_free),
        };
        let result = &node.results[0];
        let tensor = match &node.op {
            Op::Input(position) => {
                let tensor = recorder.input(result.dtype, &result.shape)?;
                self.inputs.push(LoweredInput { position: *position, tensor: tensor.clone(), strict });
                tensor
            }
            Op::Constant(_) | Op::Elementwise(_) | Op::Cast => {
                let (formula, value) = schedule.groups[&index].formula(graph, operands, index);
                record_formula(recorder, &formula, value, result, lowering.may_be_spoiled, strictness)?
            }
            Op::Reduce(reducer, axes) => {
                let (formula, value) = schedule.groups[&index].formula(graph, operands, index);
                let entries = Entries { formula: &formula, value, shape: entries_of(graph, node), new_nan: 0 };
                record_reduction(recorder, *reducer, entries, axes, result, lowering.attempt.by_member)?
            }
            Op::Array(operation) => return record_operation(recorder, operation.as_ref(), &lowering),
            // Their loop has made these.
            Op::Counter(_) | Op::Carried { .. } | Op::Loop(_) => {
                self.tensors[&Output { node: index, result: 0 }].clone()
            }
        };
        Ok(vec![tensor])
    }

    /// The values from outside a loop that it reads.
    fn captured(&self, index: usize, id: usize) -> Vec<Output> {
        let reads = |&node: &usize| match self.graph.nodes[node].op {
            Op::Loop(inner) => self.captured(node, inner),
            _ => self.schedule.reads(self.graph, node),
        };
        let all = self.nodes_in(Some(id)).iter().flat_map(reads).chain(self.schedule.reads(self.graph, index));
        all.filter(|read| !self.graph.is_inside(read.node, id)).collect()
    }

    /// Records a loop as one kernel if it can be, and else replays it. Returns its last state, by slots.
    fn record_loop(&mut self, index: usize, id: usize) -> Result<(BTreeMap<usize, Tensor>, Option<Body>)> {
        let Loop { rounds, stops, .. } = *self.graph.loop_at(id);
        let kernel =
            if self.attempts.contains_key(&index) { Err(Obstacle::Doubted) } else { self.resident_kernel(index, id) };
        let (state, body) = match kernel {
            Ok(kernel) => {
                let state = kernel.record(&mut self.recorder, rounds)?;
                self.outline.add_loop(format!("{rounds} rounds, resident: {kernel}"), self.recorder.steps());
                (self.schedule.slots[&index].keys().copied().zip(state).collect(), None)
            }
            Err(obstacle) => {
                let (state, body) = self.replay(index, id, format!("{rounds} rounds, replayed: {obstacle}"))?;
                (state, Some(body))
            }
        };
        if stops {
            let line = self.graph.lines[index];
            check_where_set(&mut self.recorder, &state[&0], move |review, members, batch| {
                review.warn(Warning::NotStopped { line, rounds, members, batch })
            })?;
        }
        self.outline.end_loop(self.recorder.steps());
        Ok((state, body))
    }
}

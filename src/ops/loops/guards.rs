//! Keeps members that have stopped from failing a run.
//!
//! Such a member goes on through the body with the others, and its last state may well give 0/0 or a singular matrix. So
//! the body is rewritten to give it harmless values wherever something is checked. That is done only in work whose result
//! for a member is used for that member alone. If other members read it, it counts as it is.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::stopping::{aligned, masked};
use crate::Result;
use crate::dtype::Literal;
use crate::graph::{ArrayType, Graph, Node, Op, Output, StandIn, Value};
use crate::kernels::Reducer;
use crate::ops::elementwise::add_elementwise;
use crate::ops::eye::identity_of;
use crate::record::Formula;

pub(super) struct Guards {
    id: usize,
    batch: Vec<u64>,
    /// The nodes of the body that are needed and not yet rewritten, each with whether it is used member by member.
    pending: BTreeMap<usize, bool>,
    rewritten: HashMap<Value, Value>,
}

impl Guards {
    /// The body of the loop `id` starts at `first_node`, and its `roots` are used member by member.
    pub fn new(graph: &Graph, id: usize, first_node: usize, roots: &[Value], batch: &[u64]) -> Result<Self> {
        let roots = roots.iter().map(|&root| graph.output(root)).collect::<Result<Vec<_>>>()?;
        let leads = |output: Output| graph.type_of(output).shape.starts_with(batch);
        // Inner loops are taken to keep the members apart until a value that one carries shows otherwise.
        let mut coupling_loops = HashSet::new();
        loop {
            let mut pending: BTreeMap<usize, bool> = roots.iter().map(|&root| (root.node, leads(root))).collect();
            let known = coupling_loops.len();
            for (index, node) in graph.nodes().iter().enumerate().skip(first_node).rev() {
                let Some(is_own) = pending.get_mut(&index) else { continue };
                match node.op {
                    Op::Loop(inner) => *is_own &= !coupling_loops.contains(&inner),
                    Op::Carried { of, .. } if of > id && !*is_own => drop(coupling_loops.insert(of)),
                    _ => {}
                }
                let is_own = *is_own;
                for (position, &operand) in node.operands.iter().enumerate() {
                    let stays_apart = leads(operand) && independent_axes(graph, node, position) >= batch.len();
                    *pending.entry(operand.node).or_insert(true) &= is_own && stays_apart;
                }
            }
            if coupling_loops.len() == known {
                pending.retain(|&node, _| node >= first_node && graph.is_inside(node, id));
                return Ok(Self { id, batch: batch.to_vec(), pending, rewritten: HashMap::new() });
            }
        }
    }

    pub fn rewritten(&self, value: Value) -> Value {
        self.rewritten.get(&value).copied().unwrap_or(value)
    }

    /// Rewrites the nodes before `end`, for a time at which the members of the mask are `running`, or all.
    pub fn rewrite_up_to(&mut self, graph: &mut Graph, end: usize, running: Option<Value>) -> Result<()> {
        let later = self.pending.split_off(&end);
        let nodes = std::mem::replace(&mut self.pending, later);
        let Some(running) = running else { return Ok(()) };
        let line = graph.line;
        for (index, is_own) in nodes {
            graph.line = graph.line_of(index);
            let scope = graph.reopen_scope_of(index);
            let outcome = self.rewrite(graph, index, is_own.then_some(running));
            graph.restore_scope(scope);
            outcome?;
        }
        graph.line = line;
        Ok(())
    }

    fn rewrite(&mut self, graph: &mut Graph, index: usize, running: Option<Value>) -> Result<()> {
        let Node { op, operands, results } = graph.nodes()[index].clone();
        let mut values = Vec::new();
        for (position, &operand) in operands.iter().enumerate() {
            let (value, array) = (self.rewritten(graph.value(operand)), graph.type_of(operand).clone());
            let is_own = array.shape.starts_with(&self.batch)
                && independent_axes(graph, &graph.nodes()[index], position) >= self.batch.len();
            let stand_in = match &op {
                Op::Array(operation) if graph.is_inside(operand.node, self.id) => operation.stand_in(position),
                Op::Reduce(Reducer::Sum | Reducer::Prod | Reducer::Norm, _) if array.dtype.rounds() => {
                    Some(StandIn::Zero)
                }
                _ => None,
            };
            values.push(match (running.filter(|_| is_own), stand_in, &op) {
                (Some(running), Some(stand_in), _) => guarded(graph, running, value, stand_in)?,
                // An inner loop does not wait for a member that has stopped.
                (Some(running), _, &Op::Loop(inner)) if graph.loop_at(inner).stops && position == results.len() => {
                    let running = aligned(graph, running, value)?;
                    add_elementwise(graph, "both", &[running, value])?
                }
                _ => value,
            });
        }
        let operands = values.iter().map(|&value| graph.output(value)).collect::<Result<_>>()?;
        let can_make_nan = matches!(op, Op::Elementwise(function) if Formula::length_of(function).is_some());
        let (count, new) = (results.len(), graph.intern(Node { op, operands, results }, 0));
        for result in 0..count {
            let value = graph.value(Output { result, ..graph.output(new)? });
            let value = running
                .filter(|_| can_make_nan)
                .map_or(Ok(value), |running| guarded(graph, running, value, StandIn::One))?;
            let old = graph.value(Output { node: index, result });
            graph.label_of(old).map(str::to_owned).map_or(Ok(()), |label| graph.label(value, &label))?;
            self.rewritten.insert(old, value);
        }
        Ok(())
    }
}

/// How many leading axes of an operand a node keeps apart.
fn independent_axes(graph: &Graph, node: &Node, position: usize) -> usize {
    let rank = graph.type_of(node.operands[position]).shape.len();
    match &node.op {
        Op::Elementwise(_) | Op::Cast if rank < node.results[0].shape.len() => 0,
        Op::Elementwise(_)
        | Op::Cast
        | Op::Loop(_)
        | Op::Input(_)
        | Op::Constant(_)
        | Op::Counter(_)
        | Op::Carried { .. } => rank,
        Op::Reduce(_, axes) => axes.first().copied().unwrap_or(rank),
        Op::Array(operation) => {
            let shapes: Vec<&[u64]> = node.operands.iter().map(|&operand| &graph.type_of(operand).shape[..]).collect();
            operation.independent_axes(&shapes, position)
        }
    }
}

fn guarded(graph: &mut Graph, running: Value, x: Value, stand_in: StandIn) -> Result<Value> {
    let ArrayType { dtype, shape } = graph.array_type(x)?;
    let harmless = match (stand_in, shape.last()) {
        (StandIn::Identity, Some(&order)) => identity_of(graph, dtype, order)?,
        _ => graph.scalar(&Literal::Whole(u8::from(stand_in != StandIn::Zero).into()), dtype)?,
    };
    masked(graph, running, x, harmless)
}

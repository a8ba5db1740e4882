//! Loops as regions of a graph.
//!
//! A node is in the body of the innermost loop whose counter or state it depends on. So work that is the same in every
//! round lies outside the loop, wherever it was written, and is done once.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::call::Call;
use super::{Graph, Node, Op, Output, Value};
use crate::dtype::DType;
use crate::{Error, Result};

/// The loop in whose body a node is, if any. An inner loop has a larger number than those around it.
pub(crate) type Scope = Option<usize>;

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub parent: Scope,
    pub rounds: u64,
    /// Whether it has a stopping test. Slot 0 of its state then says which members are still running.
    pub stops: bool,
    /// That slot as it enters a round, if its first value may say that none is.
    pub starting: Option<Output>,
    /// How many calls the graph had before it.
    calls: usize,
}

/// A part of a loop's state that something needs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    /// The node by which the body reads it and its first value, if the body does.
    pub entering: Option<(usize, Output)>,
    pub next: Output,
}

/// For each node of a loop, the slots that are needed.
pub(super) type Slots = HashMap<usize, BTreeMap<usize, Slot>>;

impl Graph {
    /// Starts the body of a loop, and returns the loop's number.
    pub(crate) fn open_loop(&mut self, rounds: u64) -> usize {
        self.loops.push(Loop { parent: self.scope, rounds, stops: false, starting: None, calls: self.calls.len() });
        *self.scope.insert(self.loops.len() - 1)
    }

    /// Ends the body of a loop, and of any in it that were left open.
    pub(crate) fn close_loop(&mut self, id: usize, stops: bool) {
        self.loops[id].stops = stops;
        self.scope = self.loops[id].parent;
        self.calls.truncate(self.loops[id].calls);
    }

    pub(crate) fn test_before_first_round(&mut self, id: usize, running: Value) {
        self.loops[id].starting = Some(running.output);
    }

    pub(crate) fn is_innermost(&self, id: usize) -> bool {
        self.scope == Some(id)
    }

    /// Lets values be added beside a node, in a body that may have ended. Returns the scope to be restored.
    pub(crate) fn reopen_scope_of(&mut self, node: usize) -> Scope {
        let scope = if let Op::Loop(id) = self.nodes[node].op { Some(id) } else { self.scopes[node] };
        std::mem::replace(&mut self.scope, scope)
    }

    pub(crate) fn restore_scope(&mut self, scope: Scope) {
        self.scope = scope;
    }

    /// How many loops are open.
    pub(crate) fn loop_depth(&self) -> usize {
        self.open_loops().count()
    }

    fn open_loops(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(self.scope, |&id| self.loops[id].parent)
    }

    pub(crate) fn loop_at(&self, id: usize) -> &Loop {
        &self.loops[id]
    }

    /// Whether a node is in the body of this loop, or of one in it. It must be one that the body can read.
    pub(crate) fn is_inside(&self, node: usize, id: usize) -> bool {
        self.scopes[node] >= Some(id)
    }

    pub(crate) fn enter_loop_result(&mut self, result: Value) {
        let dtype = self.type_of(result.output).dtype;
        self.calls.push(Call { function: "loop", arguments: Vec::new(), dtype, result, position: 0 });
    }

    pub(super) fn output_in_scope(&self, value: Value) -> Result<Output> {
        let output = self.output(value)?;
        match self.scopes[output.node].is_none_or(|own| self.open_loops().any(|id| id == own)) {
            true => Ok(output),
            false => Err(Error::Input(
                "this value exists only in the body of its loop; make it a part of the loop's state".into(),
            )),
        }
    }

    pub(super) fn scope_of(&self, node: &Node) -> Scope {
        match node.op {
            Op::Counter(id) | Op::Carried { of: id, .. } => Some(id),
            Op::Loop(id) => self.loops[id].parent,
            Op::Input(_) | Op::Constant(_) | Op::Elementwise(_) | Op::Cast | Op::Reduce(..) | Op::Array(_) => {
                node.operands.iter().filter_map(|operand| self.scopes[operand.node]).max()
            }
        }
    }

    /// The least and the greatest value of a scalar index that is made of counters and constants. There is none in a loop
    /// of no rounds.
    pub(crate) fn index_range(&self, value: Value) -> Option<[i64; 2]> {
        self.index_ranges.get(&value.output).copied()
    }

    pub(super) fn range_of(&self, node: &Node) -> Option<[i64; 2]> {
        node.results.first().filter(|result| result.dtype == DType::I32)?;
        let ranges = node.operands.iter().map(|operand| self.index_ranges.get(operand).copied());
        let range = match (&node.op, &ranges.collect::<Option<Vec<_>>>()?[..]) {
            (&Op::Counter(id), _) => [0, self.loops[id].rounds.checked_sub(1)? as i64],
            (&Op::Constant(bits), _) => [(bits as i32).into(); 2],
            (Op::Elementwise("negated_i32"), [x]) => [-x[1], -x[0]],
            (Op::Elementwise("add_i32"), [x, y]) => [x[0] + y[0], x[1] + y[1]],
            (Op::Elementwise("difference_i32"), [x, y]) => [x[0] - y[1], x[1] - y[0]],
            (Op::Elementwise("mul_i32"), [x, y]) if x[0] == x[1] || y[0] == y[1] => {
                let ends = [x[0] * y[0], x[1] * y[1]];
                [ends[0].min(ends[1]), ends[0].max(ends[1])]
            }
            _ => return None,
        };
        // With one counter on both sides, as in t - t, the ends may never be reached. Such an index is checked as it runs.
        let [left, right] = [0, 1].map(|side| node.operands.get(side).and_then(|operand| self.scopes[operand.node]));
        ((left.is_none() || left != right) && range.iter().all(|&end| i32::try_from(end).is_ok())).then_some(range)
    }
}

/// The slots that these results depend on.
pub(super) fn needed_slots(graph: &Graph, results: &[Output]) -> Slots {
    let (mut slots, mut node_of_loop) = (Slots::new(), HashMap::new());
    let (mut pending, mut seen) = (if graph.loops.is_empty() { Vec::new() } else { results.to_vec() }, HashSet::new());
    while let Some(output) = pending.pop() {
        if !seen.insert(output) {
            continue;
        }
        let (node, slot, reader) = match graph.nodes[output.node].op {
            Op::Loop(id) => {
                node_of_loop.insert(id, output.node);
                pending.extend(graph.loops[id].stops.then_some(Output { result: 0, ..output }));
                pending.extend(graph.loops[id].starting);
                (output.node, output.result, None)
            }
            Op::Carried { of, slot } => (node_of_loop[&of], slot, Some(output.node)),
            _ => {
                pending.extend(&graph.nodes[output.node].operands);
                continue;
            }
        };
        let (first, next) = graph.nodes[node].operands.split_at(graph.nodes[node].results.len());
        let entry = slots.entry(node).or_default().entry(slot).or_insert(Slot { entering: None, next: next[slot] });
        entry.entering = entry.entering.or(reader.map(|reader| (reader, first[slot])));
        pending.extend(entry.operands());
    }
    slots
}

impl Slot {
    pub fn operands(&self) -> impl Iterator<Item = Output> + use<> {
        self.entering.map(|(_, first)| first).into_iter().chain([self.next])
    }
}

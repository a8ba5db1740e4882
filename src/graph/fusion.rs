//! Gathers runs of elementwise nodes into formulas, each of which is one dispatch.

use std::collections::{BTreeSet, HashMap};

use super::loops::{Slot, Slots, needed_slots};
use super::operation::NonFinite;
use super::{Graph, Node, Op, Output};
use crate::dtype::DType;
use crate::kernels::Reducer;
use crate::record::{Formula, Tensor, Term};

/// The most operations in a formula, which bounds its time to compile.
const MAX_TERMS: usize = 64;
/// A software adapter compiles each call of a long function anew, which takes longer than a pass over this many
/// entries for each simple operation in the function.
const ENTRIES_PER_COMPILE: u64 = 1 << 15;
/// The most such calls that it is given to compile.
const MAX_LONG_CALLS: usize = 8;

/// The nodes of one formula, and the values that it reads: tensors, and constants apart.
#[derive(Clone, Default)]
pub(super) struct Group {
    /// The one number type that its shader computes in; none while it has only truth values and indices.
    ring: Option<DType>,
    /// Whether it ends in a reduction.
    is_reduced: bool,
    members: BTreeSet<usize>,
    operands: BTreeSet<Output>,
    constants: BTreeSet<usize>,
}

/// Who needs each node.
pub(super) struct Schedule {
    /// For each result of each node, whether it must exist as a tensor.
    pub stored: Vec<Vec<bool>>,
    /// The formula of each stored elementwise node.
    pub groups: HashMap<usize, Group>,
    /// Whether a matrix operation reads the node, directly or through views and casts, so that it must be finite.
    pub strict: Vec<bool>,
    /// Whether one of those operations might hide an entry that is not finite.
    pub may_be_hidden: Vec<bool>,
    pub slots: Slots,
}

impl Schedule {
    /// The values that a stored node reads.
    pub fn reads(&self, graph: &Graph, index: usize) -> Vec<Output> {
        match (self.groups.get(&index), self.slots.get(&index)) {
            (Some(group), _) => group.operands(),
            (_, Some(slots)) => slots.values().flat_map(Slot::operands).collect(),
            _ => graph.nodes[index].operands.clone(),
        }
    }
}

impl Group {
    /// The group with one more node, if a formula can hold that.
    fn with(&self, graph: &Graph, index: usize) -> Option<Self> {
        let (node, mut group) = (&graph.nodes[index], self.clone());
        let types = node.results.iter().chain(node.operands.iter().map(|&operand| graph.type_of(operand)));
        if let Some(ring) = types.map(|array| array.dtype).find(|dtype| dtype.is_number())
            && *group.ring.get_or_insert(ring) != ring
        {
            return None;
        }
        group.operands.remove(&Output { node: index, result: 0 });
        group.members.insert(index);
        for &operand in &node.operands {
            match is_inlined(graph, node, operand) {
                true => group.constants.insert(operand.node),
                false => group.operands.insert(operand),
            };
        }
        group.is_reduced |= matches!(node.op, Op::Reduce(..));
        let most_operands = if group.is_reduced { Reducer::MAX_OPERANDS } else { Formula::MAX_OPERANDS };
        // Within the loop of a reduction, the loop of a function could pass lavapipe's cap on iterations.
        let has_loop =
            matches!(node.op, Op::Elementwise(function) if Formula::iterations_of(function, node.results[0].dtype) > 0);
        let fits = !(group.is_reduced && has_loop)
            && group.operands.len() <= most_operands
            && group.constants.len() <= Formula::MAX_CONSTANTS
            && group.members.len() <= MAX_TERMS;
        fits.then_some(group)
    }

    /// The values that are the formula's operands, in its order.
    pub fn operands(&self) -> Vec<Output> {
        self.operands.iter().copied().collect()
    }

    /// The formula over these tensors of its operands, and the term that its node `last` stores or reduces.
    pub fn formula(&self, graph: &Graph, tensors: &[Tensor], last: usize) -> (Formula, Term) {
        let f = Formula::new(self.ring.unwrap_or(DType::WORDS));
        let mut terms: HashMap<Output, Term> =
            self.operands.iter().zip(tensors).map(|(&operand, tensor)| (operand, f.load(tensor))).collect();
        for &index in self.constants.iter().chain(&self.members) {
            let (node, output) = (&graph.nodes[index], Output { node: index, result: 0 });
            let arguments: Vec<Term> = node.operands.iter().map(|operand| terms[operand]).collect();
            let dtype = graph.type_of(output).dtype;
            let term = match node.op {
                Op::Constant(bits) => f.typed_constant(bits, dtype),
                Op::Elementwise(function) => f.call(function, &arguments, dtype),
                Op::Cast => f.cast(arguments[0], dtype),
                Op::Reduce(..) => arguments[0],
                Op::Input(_) | Op::Array(_) | Op::Counter(_) | Op::Carried { .. } | Op::Loop(_) => continue,
            };
            terms.insert(output, term);
        }
        (f, terms[&Output { node: last, result: 0 }])
    }
}

/// The shape over which a node's formula runs.
pub(super) fn entries_of<'a>(graph: &'a Graph, node: &'a Node) -> &'a Vec<u64> {
    if let Op::Reduce(..) = node.op { &graph.type_of(node.operands[0]).shape } else { &node.results[0].shape }
}

/// Whether an operand is a parameter of its reader's shader. The constant of a cast is not, as it is of another ring.
fn is_inlined(graph: &Graph, reader: &Node, operand: Output) -> bool {
    reader.op != Op::Cast && matches!(graph.nodes[operand.node].op, Op::Constant(_))
}

/// Whether each node is to be a formula of its own. All such calls of one function share a shader, so the time to
/// compile does not grow with their number.
fn unfused(graph: &Graph, is_software: bool) -> Vec<bool> {
    let is_slow_to_compile = |node: &Node| match node.op {
        Op::Elementwise(function) if is_software => Formula::length_of(function)
            .is_some_and(|length| node.results[0].shape.iter().product::<u64>() <= length * ENTRIES_PER_COMPILE),
        _ => false,
    };
    let are_many = graph.nodes.iter().filter(|node| is_slow_to_compile(node)).count() > MAX_LONG_CALLS;
    graph.nodes.iter().map(|node| are_many && is_slow_to_compile(node)).collect()
}

/// A node joins the formula that is its only reader, unless that would compute it again for each entry
/// of a larger shape, or in each round of a loop.
pub(super) fn schedule(graph: &Graph, results: &[Output], is_software: bool) -> Schedule {
    let (count, unfused) = (graph.nodes.len(), unfused(graph, is_software));
    let mut stored: Vec<Vec<bool>> = graph.nodes.iter().map(|node| vec![false; node.results.len()]).collect();
    let (mut groups, mut strict) = (HashMap::<usize, Group>::new(), vec![false; count]);
    // For each result of each node, the stored nodes whose formulas read it.
    let mut formulas_reading: HashMap<Output, BTreeSet<usize>> = HashMap::new();
    let mut may_be_hidden = vec![false; count];
    let slots = needed_slots(graph, results);
    let of_loops = slots.values().flat_map(|slots| slots.values().flat_map(Slot::operands));
    results.iter().copied().chain(of_loops).for_each(|output| stored[output.node][output.result] = true);
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        let mut joined = None;
        for (result, is_stored) in stored[index].iter_mut().enumerate() {
            let readers = formulas_reading.remove(&Output { node: index, result }).unwrap_or_default();
            let host = readers.first().copied().filter(|&host| {
                readers.len() == 1
                    && !*is_stored
                    && !(unfused[index] || unfused[host])
                    && graph.scopes[index] == graph.scopes[host]
                    && matches!(node.op, Op::Elementwise(_) | Op::Cast)
                    && *entries_of(graph, &graph.nodes[host]) == node.results[0].shape
            });
            joined = host.and_then(|host| Some((host, groups[&host].with(graph, index)?)));
            *is_stored |= joined.is_none() && !readers.is_empty();
        }
        let is_stored = stored[index].contains(&true);
        if node.op == Op::Cast {
            strict[node.operands[0].node] |= strict[index] && graph.type_of(node.operands[0]).dtype.rounds();
            may_be_hidden[node.operands[0].node] |= strict[index];
        }
        let own = || Some((index, Group::default().with(graph, index)?));
        if let Some((host, group)) = joined.or_else(|| (is_stored && node.op.has_formula()).then(own)?) {
            groups.insert(host, group);
            for &operand in node.operands.iter().filter(|&&operand| !is_inlined(graph, node, operand)) {
                formulas_reading.entry(operand).or_default().insert(host);
            }
        } else if is_stored && let Op::Array(operation) = &node.op {
            for operand in &node.operands {
                stored[operand.node][operand.result] = true;
                let (is_strict, hides) = match operation.non_finite() {
                    NonFinite::Refused => (true, !operation.spreads_non_finite()),
                    NonFinite::Shown => (strict[index], may_be_hidden[index]),
                    NonFinite::Moved | NonFinite::Passed => (false, false),
                };
                strict[operand.node] |= is_strict;
                may_be_hidden[operand.node] |= hides;
            }
        }
    }
    Schedule { stored, groups, strict, may_be_hidden, slots }
}

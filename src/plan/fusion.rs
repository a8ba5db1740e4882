//! Gathers runs of elementwise nodes into formulas, each of which is one dispatch.

use std::collections::{BTreeSet, HashMap};

use super::graph::{Graph, Node, Op};
use crate::kernels::{Formula, Term};

/// The most operations in a formula, which bounds its time to compile.
const MAX_TERMS: usize = 64;
/// A software adapter compiles each call of a long function anew, which takes longer than a pass over this many
/// entries for each simple operation in the function.
const ENTRIES_PER_COMPILE: u64 = 1 << 15;
/// The most such calls that it is given to compile.
const MAX_LONG_CALLS: usize = 8;

/// The nodes of one formula, and the nodes that it reads: tensors, and constants apart.
#[derive(Clone, Default)]
pub(super) struct Group {
    members: BTreeSet<usize>,
    operands: BTreeSet<usize>,
    constants: BTreeSet<usize>,
}

/// Who needs each node.
pub(super) struct Schedule {
    /// Whether the node must exist as a tensor.
    pub stored: Vec<bool>,
    /// The formula of each stored elementwise node.
    pub groups: HashMap<usize, Group>,
    /// Whether a matrix operation reads the node, directly or through views, so that it must be finite.
    pub strict: Vec<bool>,
}

impl Group {
    fn with(&self, graph: &Graph, node: usize) -> Self {
        let mut group = self.clone();
        group.operands.remove(&node);
        group.members.insert(node);
        for &operand in &graph.nodes[node].operands {
            let is_constant = matches!(graph.nodes[operand].op, Op::Constant(_));
            if is_constant { &mut group.constants } else { &mut group.operands }.insert(operand);
        }
        group
    }

    fn fits(&self) -> bool {
        self.operands.len() <= Formula::MAX_OPERANDS
            && self.constants.len() <= Formula::MAX_CONSTANTS
            && self.members.len() <= MAX_TERMS
    }

    /// The nodes that are the formula's operands, in its order.
    pub fn operands(&self) -> Vec<usize> {
        self.operands.iter().copied().collect()
    }

    pub fn formula(&self, graph: &Graph) -> Formula {
        let mut formula = Formula::default();
        let mut terms: HashMap<usize, usize> = HashMap::new();
        for (position, &node) in self.operands.iter().enumerate() {
            terms.insert(node, formula.push(Term::Operand(position)));
        }
        for &node in self.constants.iter().chain(&self.members) {
            let term = match &graph.nodes[node].op {
                Op::Call(function) => {
                    Term::Call(function, graph.nodes[node].operands.iter().map(|operand| terms[operand]).collect())
                }
                Op::Constant(bits) => Term::Constant(*bits),
                _ => continue,
            };
            terms.insert(node, formula.push(term));
        }
        formula
    }
}

/// Whether each node is to be a formula of its own. All such calls of one function share a shader, so the time to
/// compile does not grow with their number.
fn unfused(graph: &Graph, is_software: bool) -> Vec<bool> {
    let is_slow_to_compile = |node: &Node| match node.op {
        Op::Call(function) if is_software => Formula::length_of(function)
            .is_some_and(|length| node.shape.iter().product::<u64>() <= length * ENTRIES_PER_COMPILE),
        _ => false,
    };
    let are_many = graph.nodes.iter().filter(|node| is_slow_to_compile(node)).count() > MAX_LONG_CALLS;
    graph.nodes.iter().map(|node| are_many && is_slow_to_compile(node)).collect()
}

/// A node joins the formula that is its only reader, unless that would compute it again for each entry
/// of a larger shape.
pub(super) fn schedule(graph: &Graph, results: &[usize], is_software: bool) -> Schedule {
    let (count, unfused) = (graph.nodes.len(), unfused(graph, is_software));
    let mut schedule = Schedule { stored: vec![false; count], groups: HashMap::new(), strict: vec![false; count] };
    let mut formulas_reading: Vec<BTreeSet<usize>> = vec![BTreeSet::new(); count];
    results.iter().for_each(|&result| schedule.stored[result] = true);
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        let readers = std::mem::take(&mut formulas_reading[index]);
        let host = readers.first().copied().filter(|&host| {
            readers.len() == 1
                && !schedule.stored[index]
                && !(unfused[index] || unfused[host])
                && matches!(node.op, Op::Call(_))
                && graph.nodes[host].shape == node.shape
        });
        let joined =
            host.map(|host| (host, schedule.groups[&host].with(graph, index))).filter(|(_, group)| group.fits());
        schedule.stored[index] |= joined.is_none() && !readers.is_empty() && !matches!(node.op, Op::Constant(_));
        let own =
            (schedule.stored[index] && node.op.is_elementwise()).then(|| (index, Group::default().with(graph, index)));
        if let Some((host, group)) = joined.or(own) {
            schedule.groups.insert(host, group);
            for &operand in &node.operands {
                formulas_reading[operand].insert(host);
            }
        } else if schedule.stored[index] {
            for &operand in &node.operands {
                schedule.stored[operand] = true;
                schedule.strict[operand] |= schedule.strict[index] || !node.op.is_view();
            }
        }
    }
    schedule
}

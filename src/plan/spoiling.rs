//! Which values of a plan may hold the NaN of a forced inverse, and what that spoils in each operation.

use super::graph::{Graph, Node, Op};
use crate::Result;
use crate::kernels::{Recorder, Tensor};
use crate::ops::forced::{Operand, Role, around_spoiled, is_forced};

/// For each node, whether it derives from a forced inversion.
pub(super) fn derived_nodes(recorder: &Recorder, graph: &Graph) -> Vec<bool> {
    let (forced, mut derived) = (is_forced(recorder, graph.arith), Vec::<bool>::new());
    for node in &graph.nodes {
        let inverts = matches!(node.op, Op::Inverse | Op::Solve);
        derived.push((forced && inverts) || node.operands.iter().any(|&operand| derived[operand]));
    }
    derived
}

/// The role of each operand. An operation that works entry by entry, or never on floats, has none.
fn roles(op: &Op) -> &'static [Role] {
    use Role::{Columns, Inverted, Matrix, Rows};
    match op {
        Op::Input(_) | Op::Constant(_) | Op::Identity | Op::Transpose | Op::Reshape => &[],
        Op::Call(_) | Op::Kron | Op::ReduceRows(_) => &[],
        Op::Matmul => &[Rows, Columns],
        Op::Iterate(_) => &[Matrix, Columns],
        Op::Solve => &[Inverted, Columns],
        Op::Inverse | Op::Determinant { .. } => &[Inverted],
        Op::Power(_) | Op::Sum | Op::Trace | Op::Norm => &[Matrix],
        Op::KronSum(..) | Op::Lyapunov => &[Matrix; 2],
        Op::KronApply(_) | Op::Stein => &[Matrix; 3],
    }
}

/// Records the `operation` of a node on its operands, with their spoiled parts set aside if it may have any.
pub(super) fn record_around_spoiled(
    recorder: &mut Recorder,
    node: &Node,
    mut operands: Vec<Tensor>,
    derived: &[bool],
    operation: impl FnOnce(&mut Recorder, &[Tensor]) -> Result<Tensor>,
) -> Result<Tensor> {
    let roles = roles(&node.op);
    if roles.is_empty() || !derived.contains(&true) {
        return operation(recorder, &operands);
    }
    // These add up all axes, so their operand is one member.
    if matches!(node.op, Op::Sum | Op::Norm) {
        let entries = recorder.watching(0, |recorder| recorder.dense(&operands[0]))?;
        operands[0] = entries.reshape(&[1, entries.len()]);
    }
    let described = operands.iter().zip(roles).zip(derived);
    let operands: Vec<_> = described.map(|((tensor, &role), &derived)| Operand { tensor, role, derived }).collect();
    around_spoiled(recorder, &operands, operation)
}

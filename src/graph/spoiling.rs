//! Which values of a graph may hold the NaN of a forced operation, and how the operations after it are kept from that.

use super::operation::{Lowering, Operation};
use super::{Graph, Op};
use crate::Result;
use crate::algorithms::forced::{Operand, Role, around_spoiled, is_forced};
use crate::record::{Recorder, Tensor};

/// For each node, whether it derives from an operation that is forced.
pub(super) fn spoilable_nodes(recorder: &Recorder, graph: &Graph) -> Vec<bool> {
    let mut spoilable = Vec::<bool>::new();
    for node in &graph.nodes {
        let is_source = matches!(&node.op, Op::Array(operation) if operation.can_be_forced())
            && is_forced(recorder, node.results[0].dtype);
        spoilable.push(is_source || node.operands.iter().any(|operand| spoilable[operand.node]));
    }
    spoilable
}

/// Records an operation, with the spoiled parts of its operands set aside if they may have any.
pub(super) fn record_around_spoiled(
    recorder: &mut Recorder,
    operation: &dyn Operation,
    node: &Lowering,
) -> Result<Vec<Tensor>> {
    let roles = operation.roles();
    if roles.is_empty() || !node.may_be_spoiled.contains(&true) {
        return operation.record(recorder, node);
    }
    let mut tensors = node.operands.to_vec();
    for (tensor, _) in tensors.iter_mut().zip(roles).filter(|(_, role)| **role == Role::Whole) {
        *tensor = recorder.watching(0, |recorder| recorder.dense(tensor))?.reshape(&[1, tensor.len()]);
    }
    let described = tensors.iter().zip(roles).zip(node.may_be_spoiled);
    let operands: Vec<_> = described.map(|((tensor, &role), &derived)| Operand { tensor, role, derived }).collect();
    around_spoiled(recorder, &operands, |recorder, operands| {
        operation.record(recorder, &Lowering { operands, ..*node })
    })
}

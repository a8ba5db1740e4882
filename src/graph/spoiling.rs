//! Which values of a graph may hold the NaN of a forced operation, and how the operations after it are kept from that.

use std::collections::HashSet;

use super::judge::Attempts;
use super::members::record_by_member;
use super::operation::{Lowering, Operation};
use super::{Graph, Op};
use crate::Result;
use crate::algorithms::forced::{Operand, around_spoiled, is_forced};
use crate::record::{ByMember, Recorder, Tensor};

/// For each node, whether it derives from an operation that is forced.
pub(super) fn spoilable_nodes(recorder: &Recorder, graph: &Graph, attempts: &Attempts) -> Vec<bool> {
    let (mut spoilable, mut loops) = (vec![false; graph.nodes.len()], HashSet::new());
    // What one round spoils enters the next, so a pass is repeated until it finds no further loop.
    loop {
        let known = loops.len();
        for (index, node) in graph.nodes.iter().enumerate() {
            let is_source = match &node.op {
                _ if attempts.get(&index).is_some_and(|attempt| attempt.by_member == Some(ByMember::Sparing)) => true,
                _ if graph.spares_non_finite && is_forced(recorder, node.results[0].dtype) => true,
                Op::Array(operation) => operation.can_be_forced() && is_forced(recorder, node.results[0].dtype),
                Op::Carried { of, .. } => loops.contains(of),
                _ => false,
            };
            spoilable[index] = is_source || node.operands.iter().any(|operand| spoilable[operand.node]);
            if let (Op::Loop(id), true) = (&node.op, spoilable[index]) {
                loops.insert(*id);
            }
        }
        if loops.len() == known {
            return spoilable;
        }
    }
}

/// Records an operation, with the spoiled parts of its operands set aside if they may have any.
pub(super) fn record_around_spoiled(
    recorder: &mut Recorder,
    operation: &dyn Operation,
    node: &Lowering,
) -> Result<Vec<Tensor>> {
    let roles = operation.roles();
    let record = |recorder: &mut Recorder, node: &Lowering| match node.attempt.by_member {
        Some(purpose) => record_by_member(recorder, operation, node, purpose),
        None => operation.record(recorder, node),
    };
    if roles.is_empty() || !node.may_be_spoiled.contains(&true) {
        return record(recorder, node);
    }
    let described = node.operands.iter().zip(roles).zip(node.may_be_spoiled);
    let operands: Vec<_> = described.map(|((tensor, &role), &derived)| Operand { tensor, role, derived }).collect();
    around_spoiled(recorder, &operands, |recorder, operands| record(recorder, &Lowering { operands, ..*node }))
}

//! Finds the members of a batch for which a node has no result, so that an error can name them or force can spare the rest.
//!
//! One status word tells only that some member failed. The node then runs again: a trial with no checks shows which results
//! are not finite, and the real run follows with all of its checks.

use super::operation::{Lowering, Operation};
use crate::Result;
use crate::algorithms::batches::common_batch;
use crate::algorithms::failing::{list_failed, truths};
use crate::algorithms::forced::{Operand, Role, around_spoiled, maxima_of, with_nan};
use crate::dtype::DType;
use crate::record::{Attempt, ByMember, Recorder, Tensor};

/// What a second run of a node can tell apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Members {
    Matrices,
    Entries,
}

pub(super) fn record_by_member(
    recorder: &mut Recorder,
    operation: &dyn Operation,
    node: &Lowering,
    purpose: ByMember,
) -> Result<Vec<Tensor>> {
    let batch = common_batch(&Vec::from_iter(node.operands));
    let trial = recorder.watching(0, |recorder| {
        let trial = operation.trial(recorder, &Lowering { attempt: &Attempt::default(), ..*node })?;
        recorder.dense(&trial)
    })?;
    drop(recorder.take_checks());
    let entries = trial.len() / batch.iter().product::<u64>();
    let maxima = note_failed(recorder, &trial.reshape(&[&batch[..], &[1, entries]].concat()), purpose)?;
    if purpose == ByMember::Naming {
        return operation.record(recorder, node);
    }

    let (_, rows, cols) = node.operands[0].matrices();
    let first = with_nan(recorder, &node.operands[0].broadcast(&[batch, vec![rows, cols]].concat()), &maxima)?;
    let tensors = [&first].into_iter().chain(&node.operands[1..]);
    let operand = |(position, (tensor, &role))| Operand { tensor, role, derived: position == 0 };
    let operands: Vec<Operand> = tensors.zip(operation.roles()).enumerate().map(operand).collect();
    around_spoiled(recorder, &operands, |recorder, operands| {
        operation.record(recorder, &Lowering { operands, ..*node })
    })
}

/// Leaves the check that tells which matrices of a batch are not finite, and returns their largest magnitudes.
pub(super) fn note_failed(recorder: &mut Recorder, matrices: &Tensor, purpose: ByMember) -> Result<Tensor> {
    let maxima = maxima_of(recorder, &Operand { tensor: matrices, role: Role::Matrix, derived: true })?;
    let has_failed = truths(recorder, matrices.dtype, &maxima.shape, |f| {
        f.cast(f.unless_spoiled(f.constant(0), f.load(&maxima), f.constant(f.ring.bits_of(1))), DType::Bool)
    })?;
    list_failed(recorder, &has_failed, "matrices", purpose)?;
    Ok(maxima)
}

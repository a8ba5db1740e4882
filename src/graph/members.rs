//! Finds the members of a batch for which a node has no result, so that an error can name them or force can spare the rest.
//!
//! One status word tells only that some member failed. The node then runs again: a trial with no checks shows which results
//! are not finite, and the real run follows with all of its checks.

use super::operation::{Lowering, Operation};
use crate::algorithms::batches::common_batch;
use crate::algorithms::forced::{Operand, Role, around_spoiled, maxima_of, with_nan};
use crate::dtype::DType;
use crate::kernels::{Watched, check_where_set, elementwise};
use crate::record::{Attempt, ByMember, Formula, Recorder, Ruling, Tensor};
use crate::{Cause, Result, Singular};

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
    let (f, has_failed) = (Formula::new(matrices.dtype), recorder.alloc(DType::Bool, &maxima.shape)?);
    let flag = f.unless_spoiled(f.constant(0), f.load(&maxima), f.constant(f.ring.bits_of(1)));
    recorder.watching(0, |recorder| {
        elementwise(recorder, &f, f.cast(flag, DType::Bool), &has_failed, Watched::NonFinite)
    })?;
    check_where_set(recorder, &has_failed, move |review, matrices, batch| {
        let failed = Singular { matrices, batch, factor: None, cause: Cause::NoSolution, place: None };
        match purpose {
            ByMember::Sparing => review.remarks.overridden.push(failed),
            ByMember::Naming => review.failed = Some(failed),
        }
        Ruling::Accept
    })?;
    Ok(maxima)
}

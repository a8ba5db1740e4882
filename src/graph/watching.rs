//! Records one node, with the checks on NaN and infinities that its kind has.
//!
//! Elementwise work, indexing and reductions pass them on. A matrix operation takes only finite entries, so a value that
//! it reads is `strict`, and is checked where it is made.

use super::members::note_failed;
use super::operation::{Lowering, NonFinite, Operation};
use super::spoiling::record_around_spoiled;
use super::{ArrayType, Graph, Op, Output};
use crate::algorithms::batches::as_matrices;
use crate::algorithms::estimate::Overflow;

use crate::algorithms::failing::{are_finite, list_overflowed};
use crate::kernels::{Entries, Reducer, Watched, as_epilogue, elementwise, reduce};
use crate::record::{ByMember, Formula, Recorder, Review, Ruling, Tensor, Term};
use crate::{Error, Reason, Result, Warning};

/// For each node, whether its result is known to be finite without a check of its own.
pub(super) fn finite_nodes(graph: &Graph, strict: &[bool]) -> Vec<bool> {
    let mut finite = Vec::<bool>::new();
    for (node, &is_strict) in graph.nodes.iter().zip(strict) {
        let is_checked =
            |operand: &Output| finite[operand.node] || strict[operand.node] || !graph.type_of(*operand).dtype.rounds();
        finite.push(match &node.op {
            Op::Input(_) | Op::Constant(_) | Op::Elementwise(_) | Op::Cast => is_strict,
            Op::Reduce(..) | Op::Counter(_) | Op::Carried { .. } | Op::Loop(_) => false,
            Op::Array(operation) => match operation.non_finite() {
                NonFinite::Refused => true,
                NonFinite::Shown | NonFinite::Moved => node.operands.iter().all(is_checked),
                NonFinite::Passed => false,
            },
        });
    }
    finite
}

/// What becomes of infinities and NaN in a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strictness {
    Passed,
    /// A matrix operation is to read it.
    Refused,
    /// The same, and the members that have them are named.
    RefusedByMember,
}

pub(super) fn record_formula(
    recorder: &mut Recorder,
    formula: &Formula,
    value: Term,
    result: &ArrayType,
    may_be_spoiled: &[bool],
    strictness: Strictness,
) -> Result<Tensor> {
    let strict = strictness != Strictness::Passed;
    let ArrayType { dtype, ref shape } = *result;
    let is_watched = dtype.rounds() && (strict || formula.has_calls());
    let word = if is_watched { recorder.status(1)? } else { 0 };
    let watched = if is_watched && !strict { Watched::NewNan } else { Watched::NonFiniteUnlessFrom(may_be_spoiled) };
    let result = match as_epilogue(recorder, (formula, value), shape, (word, watched))? {
        Some(result) => result,
        None => {
            let result = recorder.alloc(dtype, shape)?;
            recorder
                .watching(word, |recorder| elementwise(recorder, formula, value, &result, watched))
                .map(|()| result)?
        }
    };
    if strictness == Strictness::RefusedByMember {
        note_failed(recorder, &result, ByMember::Naming)?;
    }
    if is_watched {
        recorder.check(move |review: &mut Review| match (review.is_set(word), strict) {
            (false, _) => Ok(Ruling::Accept),
            (true, false) => Ok(review.warn(Warning::InvalidOperation)),
            (true, true) => Err(Error::Overflow(format!(
                "{}, which the operation after it cannot take; look for a division by zero, a logarithm, root or power \
                 outside its domain, such an entry in an input, or an overflow of {dtype}",
                Reason::NotFiniteOperand
            ))),
        });
    }
    Ok(result)
}

/// A dense copy of a strict value that nothing has checked.
pub(super) fn checked_copy(
    recorder: &mut Recorder,
    tensor: &Tensor,
    may_be_spoiled: bool,
    strictness: Strictness,
) -> Result<Tensor> {
    let (formula, result) =
        (Formula::new(tensor.dtype), ArrayType { dtype: tensor.dtype, shape: tensor.shape.clone() });
    record_formula(recorder, &formula, formula.load(tensor), &result, &[may_be_spoiled], strictness)
}

/// A reduction that overflows from finite entries is an error, though it passes those that are not.
pub(super) fn record_reduction(
    recorder: &mut Recorder,
    reducer: Reducer,
    entries: Entries,
    axes: &[usize],
    result: &ArrayType,
    by_member: Option<ByMember>,
) -> Result<Tensor> {
    let (dtype, result) = (entries.value.dtype, recorder.alloc(result.dtype, &result.shape)?);
    if !dtype.rounds() {
        return reduce(recorder, reducer, &entries, axes, &result).map(|()| result);
    }
    let (word, new_nan) = (recorder.status(1)?, if entries.formula.has_calls() { recorder.status(1)? } else { 0 });
    recorder.watching(word, |recorder| reduce(recorder, reducer, &Entries { new_nan, ..entries }, axes, &result))?;
    if let Some(purpose) = by_member.filter(|_| result.dtype.rounds()) {
        let were_finite = are_finite(recorder, &entries, axes)?.reshape(&result.shape);
        list_overflowed(recorder, &were_finite, (&result, &[]), purpose)?;
    }
    if by_member != Some(ByMember::Sparing) {
        recorder.check(Overflow {
            word,
            what: if reducer == Reducer::Prod { "product" } else { reducer.name() },
            dtype,
        });
    }
    recorder.check(move |review: &mut Review| {
        Ok(if new_nan != 0 && review.is_set(new_nan) { review.warn(Warning::InvalidOperation) } else { Ruling::Accept })
    });
    Ok(result)
}

/// A matrix operation in floats is watched for overflows. Its own checks come first.
pub(super) fn record_operation(
    recorder: &mut Recorder,
    operation: &dyn Operation,
    node: &Lowering,
) -> Result<Vec<Tensor>> {
    if operation.non_finite() != NonFinite::Refused {
        return operation.record(recorder, node);
    }
    let taken =
        |operand: &Tensor| if operation.takes_views() { Ok(operand.clone()) } else { as_matrices(recorder, operand) };
    let operands = node.operands.iter().map(taken).collect::<Result<Vec<_>>>()?;
    let node = &Lowering { operands: &operands, ..*node };
    let floats = node.results.iter().map(|result| result.dtype).find(|dtype| dtype.rounds());
    let Some(dtype) = floats else { return operation.record(recorder, node) };
    let word = recorder.status(1)?;
    let results = recorder.watching(word, |recorder| record_around_spoiled(recorder, operation, node))?;
    recorder.check(Overflow { word, what: operation.overflowing(), dtype });
    Ok(results)
}

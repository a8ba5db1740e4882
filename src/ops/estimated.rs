//! Lets a function that is composed of others warn of its own rounding errors, or refuse its result.

use std::sync::Arc;

use super::Expr;
use crate::algorithms::estimate::Estimate;
use crate::algorithms::forced::Role;
use crate::graph::{Lowering, NonFinite, Op, Operation, StandIn};
use crate::kernels::max_abs;
use crate::record::{Recorder, Review, Ruling, Tensor};
use crate::{Error, Result};

/// `result`, with a warning if any of the `errors` leaves it fewer than two digits. They are relative, and there is one for each member of
/// its batch. NaN stands for a member that force has spoiled. `what` is a noun for the result.
pub(super) fn estimated<'b>(result: Expr<'b>, errors: Expr<'b>, what: &'static str) -> Expr<'b> {
    judged(result, errors.is_nan().select(0, errors), Estimated::Error(what))
}

/// `quick` if it `is_sound` for every member of its batch, and otherwise `sure`, for which a second run is made.
pub(super) fn quick_or_sure<'b>(is_sound: Expr<'b>, quick: Expr<'b>, sure: Expr<'b>) -> Expr<'b> {
    let doubts = (!is_sound).in_precision_of(sure);
    sure.then(|graph, sure| {
        doubts.value.zip(quick.value).map_or(Ok(sure), |(doubts, quick)| graph.shortcut(doubts, quick, sure))
    })
}

/// `result`, unless the determinant of a member is out of range, by its `logarithm`. That of a singular matrix is not.
pub(super) fn if_determinant_fits<'b>(result: Expr<'b>, logarithm: Expr<'b>) -> Expr<'b> {
    let least = logarithm.dtype().least_normal().ln();
    let is_out = logarithm.is_finite() & (logarithm.less(least) | logarithm.greater(4f64.ln() - least));
    judged(result, is_out.select(logarithm, 0), Estimated::Range)
}

fn judged<'b>(result: Expr<'b>, errors: Expr<'b>, operation: Estimated) -> Expr<'b> {
    result.then(|graph, result| {
        let Some(errors) = errors.value else { return Ok(result) };
        let is_complex = graph.dtype(result)?.is_complex();
        let parts = if is_complex { graph.parts(result)?.to_vec() } else { vec![result] };
        let types = parts.iter().map(|&part| graph.array_type(part)).collect::<Result<Vec<_>>>()?;
        let (op, operands) = (Op::Array(Arc::new(operation)), [vec![errors], parts].concat());
        let mut part = |index| graph.add_with_results(op.clone(), &operands, types.clone(), index);
        if !is_complex {
            return part(0);
        }
        let parts = [part(0)?, part(1)?];
        graph.complex(parts)
    })
}

/// Its operands are the errors, and then the parts that it hands on.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Estimated {
    /// The relative error of a result of this name.
    Error(&'static str),
    /// Anything but zero for a determinant that its type cannot hold.
    Range,
}

impl Operation for Estimated {
    fn name(&self) -> &'static str {
        match self {
            Self::Error(what) => what,
            Self::Range => "determinant",
        }
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Moved
    }

    fn independent_axes(&self, operands: &[&[u64]], _: usize) -> usize {
        operands[0].len()
    }

    fn stand_in(&self, position: usize) -> Option<StandIn> {
        (position == 0).then_some(StandIn::Zero)
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let (errors, word) = (recorder.dense(&node.operands[0])?, recorder.status(1)?);
        max_abs(recorder, &errors.reshape(&[1, 1, errors.len()]), &[], &recorder.status_tensor(word))?;
        match *self {
            Self::Error(what) => recorder.check(Estimate { word, what, fallback: None }),
            Self::Range => recorder.check(move |review: &mut Review| match review.is_set(word) {
                true => Err(Error::DeterminantRange(errors.dtype.wgsl())),
                false => Ok(Ruling::Accept),
            }),
        }
        Ok(node.operands[1..]
            .iter()
            .zip(node.wanted)
            .filter(|(_, is_wanted)| **is_wanted)
            .map(|(part, _)| part.clone())
            .collect())
    }
}

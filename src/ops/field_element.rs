//! Integers as the elements of a binary field that have their bits. Unlike other casts, this one can fail.

use std::sync::Arc;

use crate::algorithms::forced::Role;
use crate::dtype::DType;
use crate::graph::{Lowering, NonFinite, Op, Operation, StandIn};
use crate::record::{Recorder, Review, Ruling, Tensor};
use crate::resident::{Fit, Team};
use crate::{Error, Result};

/// The operation for a cast between two real types.
pub(crate) fn cast_between(from: DType, to: DType) -> Op {
    if matches!(to, DType::Field(_)) && from != DType::Bool { Op::Array(Arc::new(FieldElement)) } else { Op::Cast }
}

/// For a sum or a product of whole numbers or indices that is to become an element. The user may have meant the field's own.
pub(crate) fn integers_in_field(field: DType) -> Error {
    Error::Input(format!(
        "this was worked out in the integers, and in {field} it would be another element; for the field's arithmetic, make \
         an operand an array first, as in 3 * ones(1) or arange(4) * ones(4)"
    ))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct FieldElement;

impl Operation for FieldElement {
    fn name(&self) -> &'static str {
        "cast to a field"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Passed
    }

    fn independent_axes(&self, operands: &[&[u64]], _: usize) -> usize {
        operands[0].len()
    }

    fn stand_in(&self, _: usize) -> Option<StandIn> {
        Some(StandIn::Zero)
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        let [x] = node.operands();
        team.computed(node.results[0].dtype, &x.shape, |f| f.read(x))
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let ([x], field, word) = (node.operands(), node.results[0].dtype, recorder.status(1)?);
        let result = recorder.watching(word, |recorder| recorder.converted(x, field))?;
        recorder.check(move |review: &mut Review| match review.is_set(word) {
            true => Err(Error::Input(format!("an integer is negative or too large to be an element of {field}"))),
            false => Ok(Ruling::Accept),
        });
        Ok(vec![result])
    }
}

//! Refuses the members of an exact result for which the graph has computed that they have none.

use crate::algorithms::forced::Role;
use crate::graph::{Graph, Lowering, Operation, Value};
use crate::kernels::doubt_where_set;
use crate::record::{Recorder, Review, Ruling, Tensor};
use crate::{Cause, Error, Result, Singular};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Refusal {
    /// With a noun for the result.
    SingularMod2(&'static str),
    Inconsistent,
}

/// The matrices `x`, unless a truth value of `failed`, which has their batch as its shape, holds. Force makes those zero.
pub(super) fn unless_failed(graph: &mut Graph, x: Value, failed: Value, refusal: Refusal) -> Result<Value> {
    graph.add(refusal, &[x, failed], graph.extents(x)?)
}

impl Operation for Refusal {
    fn name(&self) -> &'static str {
        match self {
            Self::SingularMod2(name) => name,
            Self::Inconsistent => "solution",
        }
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn independent_axes(&self, operands: &[&[u64]], _: usize) -> usize {
        operands[1].len()
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [x, failed] = node.operands();
        let (batch, verdict) = (failed.len(), doubt_where_set(recorder, failed)?);
        let (factor, cause) = match self {
            Self::SingularMod2(_) => (Some(2), Cause::Singular),
            Self::Inconsistent => (None, Cause::Inconsistent),
        };
        recorder.check(move |review: &mut Review| {
            let matrices = verdict.doubted(review.status, batch).collect();
            match (Singular { matrices, batch: batch as usize, factor, cause, place: None }) {
                none if none.matrices.is_empty() => {}
                singular if review.force => review.remarks.overridden.push(singular),
                singular => return Err(Error::Singular(singular)),
            }
            Ok(Ruling::Accept)
        });
        if !recorder.target.options.force {
            return Ok(vec![x.clone()]);
        }
        let failed = failed.repeat(failed.rank(), 1).repeat(failed.rank(), 1);
        Ok(vec![recorder.computed(x.dtype, &x.shape, |f| f.if_set(f.load(&failed), f.constant(0), f.read(x)))?])
    }
}

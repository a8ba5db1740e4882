//! Refuses indices that have wrapped, for bindings whose integers must be right or refused.

use crate::algorithms::forced::Role;
use crate::dtype::DType;
use crate::graph::{Graph, Lowering, NonFinite, Operation, StandIn, Value};
use crate::ops::view::broadcast_to;
use crate::record::{Formula, Recorder, Review, Ruling, Tensor, Term};
use crate::resident::{Fit, Team};
use crate::{Error, Reason, Result};

impl Graph {
    /// The same indices, but a run that needs them fails if `has_wrapped` holds for any. Its error is an
    /// [`Error::Overflow`] with [`Reason::IntegerRange`].
    ///
    /// # Errors
    /// [`Error::Input`] unless these are indices and truth values; [`Error::Shape`] unless the second broadcast to the first.
    pub fn unless_wrapped(&mut self, indices: Value, has_wrapped: Value) -> Result<Value> {
        if (self.dtype(indices)?, self.dtype(has_wrapped)?) != (DType::I32, DType::Bool) {
            return Err(Error::Input("unless_wrapped takes indices and truth values".into()));
        }
        let shape = self.extents(indices)?;
        let has_wrapped = broadcast_to(self, has_wrapped, shape.clone())?;
        self.add(Fitting, &[indices, has_wrapped], shape)
    }

    /// Whether an index is made of counters and constants whose ranges show that its arithmetic never wraps.
    pub fn cannot_wrap(&self, index: Value) -> bool {
        self.outputs(&[index]).is_ok() && self.index_range(index).is_some()
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Fitting;

impl Operation for Fitting {
    fn name(&self) -> &'static str {
        "integer arithmetic"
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

    fn stand_in(&self, position: usize) -> Option<StandIn> {
        (position == 1).then_some(StandIn::Zero)
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        team.computed(DType::I32, &node.results[0].shape, |f| fitting(f, node))
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let (shape, word) = (&node.results[0].shape, recorder.status(1)?);
        let result = recorder.watching(word, |recorder| recorder.computed(DType::I32, shape, |f| fitting(f, node)))?;
        recorder.check(move |review: &mut Review| match review.is_set(word) {
            true => Err(Error::Overflow(format!("an integer {}; compute in floats or mod m", Reason::IntegerRange))),
            false => Ok(Ruling::Accept),
        });
        Ok(vec![result])
    }
}

fn fitting(f: &Formula, node: &Lowering) -> Term {
    let [indices, has_wrapped] = node.operands();
    f.call("fitting_i32", &[f.load(indices), f.load(has_wrapped)], DType::I32)
}

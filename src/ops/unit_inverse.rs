//! The reciprocal of each entry, by which exact rings have division.

use crate::algorithms::failing::{list_failed, truths};
use crate::algorithms::forced::Role;
use crate::dtype::DType;
use crate::graph::{Lowering, NonFinite, Operation, StandIn};
use crate::record::{ByMember, Formula, Recorder, Review, Ruling, Tensor, Term};
use crate::resident::{Fit, Team};
use crate::{Error, Result};

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct UnitInverse {
    /// The number of entries of the ring that have an inverse.
    pub units: u64,
}

impl Operation for UnitInverse {
    fn name(&self) -> &'static str {
        "reciprocal"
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

    fn checked_entries(&self, operands: &[&[u64]]) -> u64 {
        operands[0].iter().product()
    }

    fn stand_in(&self, _: usize) -> Option<StandIn> {
        Some(StandIn::One)
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        let [x] = node.operands();
        team.computed(x.dtype, &x.shape, |f| self.of(f, x))
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let ([x], ring, word) = (node.operands(), node.operands[0].dtype, recorder.status(1)?);
        let result = recorder.watching(word, |recorder| recorder.computed(x.dtype, &x.shape, |f| self.of(f, x)))?;
        if node.attempt.by_member.is_some() {
            let is_no_unit = |f: &Formula| f.cast(f.sub(f.mul(f.read(x), f.read(&result)), f.constant(1)), DType::Bool);
            let has_failed = truths(recorder, x.dtype, &x.shape, is_no_unit)?;
            list_failed(recorder, &has_failed, "divisors", ByMember::Naming)?;
        }
        recorder.check(move |review: &mut Review| match review.is_set(word) {
            true => Err(Error::NoSolution(format!(
                "a divisor has no inverse {}: it is 0{}",
                ring.within(),
                if ring.modulus().is_some() { ", or shares a factor with the modulus" } else { "" }
            ))),
            false => Ok(Ruling::Accept),
        });
        Ok(vec![result])
    }
}

impl UnitInverse {
    fn of(&self, f: &Formula, x: &Tensor) -> Term {
        let [low, high] = [0, 32].map(|shift| f.typed_constant((self.units - 1) >> shift & 0xffff_ffff, DType::WORDS));
        f.call("unit_inverse", &[f.read(x), low, high], f.ring)
    }
}

//! What a check found in the members of a batch.

use kronwave::Element;
use kronwave::ndarray::ArrayView2;
use rayon::prelude::*;

use super::Host;
use super::gap::Gap;
use super::stack::{Batch, Stack};

/// The relative error from which fewer than two digits are right.
pub const TWO_DIGITS: f64 = 0.01;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Finding {
    /// The largest error of a member, leaving out those that are counted below. It is never NaN.
    pub error: f64,
    /// The row-major position of that member.
    pub worst: usize,
    /// All members, including those that are counted below.
    pub members: usize,
    /// The largest relative residual, if the result solves an equation in floats.
    pub residual: Option<f64>,
    /// The members that have no value: they are NaN, or mod m their matrix has no inverse.
    pub undefined: usize,
    /// The members whose true value the host could not work out.
    pub undecided: usize,
    /// The members that are sums with no more than the usual rounding errors, but whose terms cancel so far that
    /// fewer than two digits are left.
    pub cancelled: usize,
    /// The entries of a formula's result that are NaN, as they are on the host.
    pub nan_entries: usize,
}

impl Finding {
    /// One member with this error.
    pub(super) fn of(error: f64) -> Self {
        Self { error: if error.is_nan() { f64::INFINITY } else { error }, members: 1, ..Self::default() }
    }

    /// One member with this gap, which is none if the host could not work out the true value.
    pub(super) fn of_gap(host: Host, gap: Option<Gap>) -> Self {
        gap.map_or(Self::undecided(), |gap| Self::of(gap.error(host)))
    }

    pub(super) fn undefined() -> Self {
        Self { undefined: 1, ..Self::of(0.0) }
    }

    pub(super) fn undecided() -> Self {
        Self { undecided: 1, ..Self::of(0.0) }
    }

    pub(super) fn cancelled() -> Self {
        Self { cancelled: 1, ..Self::of(0.0) }
    }

    /// Checks each member of a result, in parallel. `check` is given its position and its entries. An empty result
    /// has nothing to check, however many members it has.
    pub(super) fn of_members<E: Element>(
        batch: &Batch,
        result: &Stack<E>,
        check: impl Fn(usize, ArrayView2<E>) -> Self + Send + Sync,
    ) -> Self {
        let count = if result.rows == 0 || result.cols == 0 { 0 } else { batch.count() };
        Self::over(count, |index| match result.at(batch, index) {
            member if member.iter().all(|&entry| entry.into().is_nan()) => Self::undefined(),
            member => check(index, member),
        })
    }

    /// The findings of each index in `0..count`, made in parallel and joined in order.
    pub(super) fn over(count: usize, check: impl Fn(usize) -> Self + Send + Sync) -> Self {
        let check: &(dyn Fn(usize) -> Self + Send + Sync) = &check;
        (0..count).into_par_iter().map(check).reduce(Self::default, Self::followed_by)
    }

    /// These members, and then those of `later`.
    pub(super) fn followed_by(self, later: Self) -> Self {
        Self {
            error: self.error.max(later.error),
            worst: if later.error > self.error { self.members + later.worst } else { self.worst },
            members: self.members + later.members,
            residual: self.residual.into_iter().chain(later.residual).reduce(f64::max),
            undefined: self.undefined + later.undefined,
            undecided: self.undecided + later.undecided,
            cancelled: self.cancelled + later.cancelled,
            nan_entries: self.nan_entries + later.nan_entries,
        }
    }

    /// The largest error of all members, which is infinite if `error` leaves one out.
    pub fn overall_error(self) -> f64 {
        let left_out = self.undefined + self.undecided + self.cancelled + self.nan_entries;
        if left_out == 0 { self.error } else { f64::INFINITY }
    }
}

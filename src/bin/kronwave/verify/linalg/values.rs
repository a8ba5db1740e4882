//! Checks of eigenvalues and singular values that come without their vectors, and of the numbers made of them. The
//! device factors the matrix in full as well, and they are compared with the values of that once it has passed.

use std::ops::RangeInclusive;

use kronwave::Integer;
use kronwave::ndarray::{Array2, s};

use super::factors::{are_singular_values, eigh_error, is_ascending, svd_error};
use super::matrix::{Matrix, adjoint, normalised, unless, worst};
use super::{Member, first};
use crate::verify::gap::Gap;
use crate::verify::host::{max_abs, times_power_of_two};
use crate::verify::probing::Operator;
use crate::verify::products::Chain;
use crate::verify::{Finding, TWO_DIGITS};

impl Member<'_> {
    /// The error of the witness, if that is a singular value decomposition.
    pub(super) fn witness_error(&self) -> f64 {
        svd_error(self.host, &self.operands[0], first(&self.witness))
    }

    /// The error of some singular values, given that the witness is right.
    pub(super) fn singular_values_error(&self, values: &Matrix) -> f64 {
        unless(are_singular_values(values)).max(self.gap(values, &self.witness[1]))
    }

    /// The largest singular value, or zero if there is none.
    pub(super) fn norm(&self) -> f64 {
        self.witness[1].first().map_or(0.0, |value| value.re)
    }

    /// The counts of singular values above a cutoff that are right, since a value next to it may fall on either side.
    pub(super) fn ranks(&self, values: &Matrix, cutoff: f64) -> RangeInclusive<usize> {
        let rounding = self.host.epsilon * self.norm();
        let above = |bound: f64| values.iter().filter(|value| value.re > bound).count();
        above(cutoff + rounding)..=above(if cutoff < 0.0 { cutoff } else { (cutoff - rounding).max(0.0) })
    }

    fn gap(&self, got: &Matrix, wanted: &Matrix) -> f64 {
        let [got, wanted] = [got, wanted].map(|values| values.iter().map(|value| value.re));
        Gap::of_entries(self.host, got, wanted).error(self.host)
    }
}

pub fn eigvalsh(member: &Member) -> Finding {
    let (values, witness) = (&member.results[0], eigh_error(member.host, &member.operands[0], first(&member.witness)));
    Finding::of(worst([witness, unless(is_ascending(values)), member.gap(values, &member.witness[0])]))
}

pub fn svdvals(member: &Member) -> Finding {
    Finding::of(member.witness_error().max(member.singular_values_error(&member.results[0])))
}

pub fn matrix_rank(member: &Member) -> Finding {
    let (rows, cols) = member.operands[0].dim();
    let default = member.host.epsilon * rows.max(cols) as f64 * member.norm();
    let cutoff = member.operands.get(1).map_or(default, |tol| tol[[0, 0]].re);
    let is_right = member.ranks(&member.witness[1], cutoff).any(|rank| rank as f64 == member.results[0][[0, 0]].re);
    Finding::of(member.witness_error().max(unless(is_right)))
}

/// The smallest singular value of the witness is right only to a rounding of the largest. The host works out uᴴAv for
/// its vectors, whose error is of the second order in theirs.
pub fn cond(member: &Member) -> Finding {
    let (host, [u, values, vh], witness_error) = (member.host, first(&member.witness), member.witness_error());
    if witness_error >= TWO_DIGITS {
        return Finding::of(witness_error);
    }
    let ((a, exponent), last) = (normalised(&member.operands[0]), values.len() - 1);
    let [u, vh] = [u.slice(s![.., last..]), vh.slice(s![last.., ..])].map(|vector| adjoint(&vector.to_owned()));
    let [uh, a, v] = [&u, &a, &vh].map(|factor| member.real_form(factor));
    let chain = Chain::new(host, &[&uh, &a, &v].map(|factor| (factor.view(), Integer::from(1))));
    let Some(smallest) = chain.times(Array2::eye(v.ncols())) else { return Finding::undecided() };

    // Reciprocals are compared, which are zero for a singular matrix.
    let wanted = max_abs(&smallest) / times_power_of_two(member.norm(), -exponent).max(f64::MIN_POSITIVE);
    let (got, rounding) = (member.results[0][[0, 0]].re.recip(), member.usual_rounding());
    let error = if got == 0.0 && wanted <= rounding * rounding { 0.0 } else { (wanted / got - 1.0).abs() };
    if error >= TWO_DIGITS && (got - wanted).abs() <= rounding {
        return Finding::cancelled();
    }
    Finding::of(worst([witness_error, error]))
}

//! Checks of pseudoinverses and least-squares solutions, against the host's own.
//!
//! Let U, S and V be the part of a singular value decomposition that is kept. The columns of Y = A V S⁻¹ lie in the
//! range of A, and those of Z = Aᴴ U S⁻¹ in that of Aᴴ. So if A has their rank, then A⁺ = Z (Yᴴ A Z)⁻¹ Yᴴ, whatever
//! errors the device's U, S and V have. If small singular values are dropped, it is the pseudoinverse of the rest, and
//! those errors shrink by the ratio of the first value that is dropped to the last that is kept.

use std::ops::RangeInclusive;

use kronwave::DType;
use kronwave::ndarray::{Array2, Axis, s};
use kronwave::num_complex::Complex64;

use super::matrix::{Matrix, adjoint, largest, length, normalised, relative, shifted, unless, worst};
use super::{Member, first};
use crate::verify::gap::Gap;
use crate::verify::host::times_power_of_two;
use crate::verify::reference::{Arithmetic, Computation, Lu, Real, reference};
use crate::verify::{Finding, TWO_DIGITS};

/// A⁺·B, or A⁺, in real forms.
struct Solution {
    a: Array2<f64>,
    b: Option<Array2<f64>>,
    /// U S⁻¹ and V S⁻¹.
    bases: [Array2<f64>; 2],
}

impl Computation for Solution {
    fn run(&self, arithmetic: &impl Arithmetic) -> Array2<f64> {
        let [a, u, v] = [&self.a, &self.bases[0], &self.bases[1]].map(|matrix| Real::matrix(matrix.view()));
        let (yh, z) = (arithmetic.product(v.t(), a.t()), arithmetic.product(a.t(), u.view()));
        let core = Lu::new(arithmetic, arithmetic.product(yh.view(), arithmetic.product(a.view(), z.view()).view()));
        let sides = match &self.b {
            Some(b) => arithmetic.product(yh.view(), Real::matrix(b.view()).view()),
            None => yh,
        };
        arithmetic.product(z.view(), core.solve(sides.view()).view()).map(Real::nearest)
    }
}

/// The numbers of singular values that may be kept.
fn ranks(member: &Member, values: &Matrix, rcond: Option<f64>) -> RangeInclusive<usize> {
    let (rows, cols) = member.operands[0].dim();
    let most = if member.call.dtype.real() == DType::F32 { 4.0 + (rows.min(cols) as f64).sqrt() } else { f64::MAX };
    let rcond = rcond.unwrap_or(member.host.epsilon * most.min(rows.max(cols) as f64));
    member.ranks(values, (rcond * member.norm()).max(0.0))
}

/// Compares X with the true solution for this rank.
fn check_solution(member: &Member, b: Option<&Matrix>, rank: usize, x: &Matrix) -> Finding {
    let (host, [u, values, vh]) = (member.host, first(&member.witness));
    if rank == 0 || x.is_empty() {
        return Finding::of(unless(largest(x) == 0.0));
    }
    let ((a, exponent), sides) = (normalised(&member.operands[0]), b.map(normalised));
    // The rank of `lstsq` goes by its own values, so one of the witness's may be zero. Any scale will do for that.
    let scales = shifted(&values.slice(s![..rank, ..]).t().to_owned(), -exponent)
        .mapv(|value| Complex64::from(if value.re.is_normal() { value.re } else { host.epsilon }.recip()));
    let bases = [u, &adjoint(vh)].map(|vectors| member.real_form(&(&vectors.slice(s![.., ..rank]) * &scales)));
    let solution = Solution { a: member.real_form(&a), b: sides.as_ref().map(|b| member.real_form(&b.0)), bases };
    let shift = sides.map_or(0, |b| b.1) - exponent;
    let gap = reference(host, &solution).map(|wanted| {
        Gap::of_entries(host, member.real_form(x), wanted.mapv(|entry| times_power_of_two(entry, shift)))
    });

    // No method keeps two digits if a value that is kept is only rounding, or if B is all but orthogonal to the range.
    let (finding, rounding, smallest) = (Finding::of_gap(host, gap), member.usual_rounding(), values[[rank - 1, 0]].re);
    let side_rounding = b.map_or(0.0, |b| rounding * worst(b.columns().into_iter().map(length)) / smallest);
    let is_rounding = smallest <= rounding * member.norm() || gap.is_some_and(|gap| gap.difference <= side_rounding);
    if finding.error >= TWO_DIGITS && is_rounding { Finding::cancelled() } else { finding }
}

/// A finding that holds only if the rest of the member, which has this error, is right.
fn given(error: f64, finding: impl FnOnce() -> Finding) -> Finding {
    let finding = if error < TWO_DIGITS { finding() } else { Finding::of(error) };
    Finding { error: finding.error.max(error), ..finding }
}

pub fn pinv(member: &Member) -> Finding {
    let (a, x) = (&member.operands[0], &member.results[0]);
    let ranks = ranks(member, &member.witness[1], member.operands.get(1).map(|rcond| rcond[[0, 0]].re));
    // A·A⁺ is a projection, so its trace is the rank that the device chose, unless it kept a value that is only rounding.
    let rank = ((a * &x.t()).sum().re.round() as usize).max(*ranks.start()).min(*ranks.end());
    given(member.witness_error(), || match check_solution(member, None, rank, x) {
        finding if finding.error >= TWO_DIGITS && rank < *ranks.end() => check_solution(member, None, *ranks.end(), x),
        finding => finding,
    })
}

pub fn lstsq(member: &Member) -> Finding {
    let ([x, residuals, rank, values], b) = (first(&member.results), &member.operands[1]);
    let proper = |rcond: f64| if rcond > 0.0 && rcond < 1.0 { rcond } else { member.host.epsilon };
    let rcond = member.operands.get(2).map(|rcond| proper(rcond[[0, 0]].re));
    let rank = ranks(member, values, rcond).find(|&right| right as f64 == rank[[0, 0]].re);
    let Some(rank) = rank else { return Finding::of(f64::INFINITY) };
    let errors = [member.witness_error(), member.singular_values_error(values), residuals_error(member, x, residuals)];
    given(worst(errors), || check_solution(member, Some(b), rank, x))
}

/// The roots of the residuals against the lengths of the columns of B − A·X, beyond the roundings of that difference.
fn residuals_error(member: &Member, x: &Matrix, residuals: &Matrix) -> f64 {
    let ([a, b], least_root) = (first(&member.operands), member.host.least_normal.sqrt());
    let misfits = b - a.dot(x);
    worst(residuals.iter().enumerate().map(|(col, residual)| {
        let [misfit, b, x] = [&misfits, b, x].map(|matrix| length(matrix.index_axis(Axis(1), col)));
        // A square underflows and overflows long before its root does.
        let [got, wanted] = [residual.re.sqrt(), misfit].map(|root| root.clamp(least_root, least_root.recip()));
        relative((got - wanted).abs() - member.usual_rounding() * (b + member.norm() * x), wanted)
    }))
}

//! A X = B, through the inverse and iterative refinement.
//!
//! A small residual is not an accurate solution: an error of a rounding in each term of A x moves x by the inverse
//! times that. So the largest terms are followed through A and through the inverse, which estimates the error of x.

use super::careful::{Job, after, examined, settled};
use super::forced::{Operand, Role, around_spoiled};
use super::inverse::first_inverse;
use super::{as_lines, common_batch, inverse, matmul};
use crate::Result;
use crate::kernels::{Attempt, Check, Mode, Recorder, Scales, Tensor, copy, doubt_above, peak, product, scaled_peak};
use crate::ring::Arith;

/// Each step multiplies the residual by about the inverse's relative error, which is at most 1/4. The first X may be
/// off by that times the condition number, so near the refusal these are too few, and the plan runs again with more.
const REFINEMENTS: u32 = 4;

/// The estimate of a solution's relative error from which careful elimination takes over.
pub(super) const DOUBTFUL: f64 = 0.004;

pub(crate) fn solve(recorder: &mut Recorder, a: &Tensor, b: &Tensor, attempt: Attempt) -> Result<Tensor> {
    if !a.arith.is_float() || a.len() == 0 || b.len() == 0 {
        let inverse = inverse(recorder, a, attempt)?;
        return recorder.exactly(|recorder| matmul(recorder, &inverse, b));
    }
    let systems = Systems::of(recorder, a, b)?;
    let first = |recorder: &mut Recorder, a: &Tensor| {
        let inverse = first_inverse(recorder, a, attempt)?;
        let operands =
            [(a, Role::Inverted, false), (&inverse, Role::Inverted, true), (&systems.b, Role::Columns, false)]
                .map(|(tensor, role, derived)| Operand { tensor, role, derived });
        around_spoiled(recorder, &operands, |recorder, operands| {
            recorder.exactly(|recorder| {
                checked(recorder, [0, 1, 2].map(|index| &operands[index]), after(attempt, a.shape[1]))
            })
        })
    };
    let x = settled(recorder, &systems.a, Job::Solution(&systems.b), attempt, first)?;
    systems.unfolded(recorder, &x)
}

/// The refined solutions, with the checks that may ask for `next`.
fn checked(recorder: &mut Recorder, [a, inverse, b]: [&Tensor; 3], next: Attempt) -> Result<Tensor> {
    let (batch, solution) = (a.shape[0], Solution::refined(recorder, a, inverse, b, REFINEMENTS)?);
    let errors = recorder.zeros(Arith::WORDS, &[batch, 1])?;
    solution.estimate_error(recorder, inverse, &errors)?;
    let verdict = doubt_above(recorder, &errors, DOUBTFUL)?;
    recorder.checks.push(Check::Doubt { batch, verdict, next });
    let (before, after) = (solution.relative(recorder, &solution.previous)?, solution.check_residual(recorder)?);
    let floor = (8.0 + 2.0 * (a.shape[1] as f64).sqrt()) * a.arith.roundoff();
    recorder.checks.push(Check::Unsettled { before, after, floor, next });
    Ok(solution.x)
}

/// The inverses and the solutions by careful elimination, where `exact` holds the residues of A.
pub(super) fn carefully(
    recorder: &mut Recorder,
    a: &Tensor,
    exact: &Tensor,
    b: &Tensor,
    attempt: Attempt,
) -> Result<(Tensor, Tensor)> {
    let systems = Systems::of(recorder, a, b)?;
    let [inverse, x] =
        examined(recorder, &systems.a, &exact.reshape(&systems.a.shape), Job::Solution(&systems.b), attempt)?;
    Ok((inverse.reshape(&a.shape), systems.unfolded(recorder, &x)?))
}

/// Each matrix of A with all the right-hand sides that broadcast to it, side by side.
struct Systems {
    /// [batch, n, n] and [batch, n, cols], both dense.
    a: Tensor,
    b: Tensor,
    /// The shape of the result, and its axes in the order in which `b` has them.
    shape: Vec<u64>,
    axes: Vec<usize>,
}

impl Systems {
    fn of(recorder: &mut Recorder, a: &Tensor, b: &Tensor) -> Result<Self> {
        let ((own, order, _), batch) = (a.matrices(), common_batch(&[a, b]));
        let shape = [&batch[..], &[order, b.matrices().2]].concat();
        let is_own = |axis: &usize| (axis + own.len()).checked_sub(batch.len()).is_some_and(|axis| own[axis] > 1);
        let (owned, shared): (Vec<usize>, Vec<usize>) = (0..batch.len()).partition(is_own);
        let axes = [owned, vec![batch.len()], shared, vec![batch.len() + 1]].concat();
        let (count, b) = (own.iter().product(), recorder.dense(&permuted(&b.broadcast(&shape), &axes))?);
        let a = recorder.dense(a)?.reshape(&[count, order, order]);
        Ok(Self { a, b: b.reshape(&[count, order, b.len() / (count * order)]), shape, axes })
    }

    /// Solutions in the shape of `b`, in that of the result.
    fn unfolded(&self, recorder: &mut Recorder, x: &Tensor) -> Result<Tensor> {
        if permuted(&x.reshape(&self.shape), &self.axes).is_dense() {
            return Ok(x.reshape(&self.shape));
        }
        let result = recorder.alloc(x.arith, &self.shape)?;
        let target = permuted(&result, &self.axes);
        recorder.watching(0, |recorder| copy(recorder, &x.reshape(&target.shape), &target)).map(|()| result)
    }
}

fn permuted(tensor: &Tensor, axes: &[usize]) -> Tensor {
    let pick = |values: &[u64]| axes.iter().map(|&axis| values[axis]).collect::<Vec<_>>();
    tensor.view(&pick(&tensor.shape), &pick(&tensor.strides))
}

/// Solutions of dense systems with one batch axis, and what their errors are judged by.
pub(super) struct Solution {
    pub x: Tensor,
    a: Tensor,
    /// The residuals before and after the last step of refinement.
    previous: Tensor,
    residual: Tensor,
    /// The levels of max|A| for each matrix, [batch, 1, 1], and of max|x| for each column, [batch, cols].
    a_levels: Tensor,
    x_levels: Tensor,
}

impl Solution {
    pub fn refined(recorder: &mut Recorder, a: &Tensor, inverse: &Tensor, b: &Tensor, steps: u32) -> Result<Self> {
        let (x, mut previous) = (matmul(recorder, inverse, b)?, None);
        for _ in 0..steps {
            let residual = previous.insert(residual(recorder, a, &x, b)?);
            product(recorder, inverse, residual, &x, Mode::Add)?;
        }
        Self::measured(recorder, a, x, b, previous)
    }

    /// `previous` is the residual before the last step of refinement, if there was one.
    pub fn measured(
        recorder: &mut Recorder,
        a: &Tensor,
        x: Tensor,
        b: &Tensor,
        previous: Option<Tensor>,
    ) -> Result<Self> {
        let [batch, _, cols] = [0, 1, 2].map(|axis| x.shape[axis]);
        let levels = recorder.zeros(Arith::WORDS, &[batch, 1 + cols])?;
        let (a_levels, x_levels) = (levels.slice(1, 0..1), levels.slice(1, 1..1 + cols));
        peak(recorder, &as_lines(a), &[], &a_levels)?;
        peak(recorder, &x.transposed(), &[], &x_levels)?;
        let residual = residual(recorder, a, &x, b)?;
        let previous = previous.unwrap_or_else(|| residual.clone());
        Ok(Self { x, a: a.clone(), previous, residual, a_levels: a_levels.repeat(2, 1), x_levels })
    }

    /// Leaves the check that reports the relative residual, and returns its status word.
    pub fn check_residual(&self, recorder: &mut Recorder) -> Result<u32> {
        let word = self.relative(recorder, &self.residual)?;
        recorder
            .checks
            .push(Check::Residual { word, bound: (64.0 + 8.0 * self.a.shape[1] as f64) * self.a.arith.roundoff() });
        Ok(word)
    }

    /// A status word with the largest max|b − A x| / (max|A|·max|x|) of any column.
    fn relative(&self, recorder: &mut Recorder, residual: &Tensor) -> Result<u32> {
        let (word, divisors) = (recorder.status(1)?, [&self.a_levels, &self.x_levels.repeat(2, 1)]);
        peak(recorder, &residual.transposed(), &divisors, &recorder.status_tensor(word)).map(|()| word)
    }

    /// Raises `out`, which broadcasts to [batch, 1], to the level of the largest relative error of a column.
    pub fn estimate_error(&self, recorder: &mut Recorder, inverse: &Tensor, out: &Tensor) -> Result<()> {
        let (batch, order) = (self.x.shape[0], self.x.shape[1]);
        let rows = recorder.zeros(Arith::WORDS, &[batch, 2, order])?;
        let [entries, noise] = [0, 1].map(|part| rows.at(1, part));
        let columns = self.x_levels.repeat(1, 1);
        peak(recorder, &self.x, &[&columns], &entries)?;
        scaled_peak(recorder, &self.a, Scales::Weights(&[&entries.repeat(1, 1)]), self.a.arith.roundoff(), &noise)?;
        peak(recorder, &self.residual, &[&columns], &noise)?;
        // The terms of a sum add up to about the root of their number times the largest.
        scaled_peak(recorder, inverse, Scales::Weights(&[&noise.repeat(1, 1)]), (order as f64).sqrt(), out)
    }
}

fn residual(recorder: &mut Recorder, a: &Tensor, x: &Tensor, b: &Tensor) -> Result<Tensor> {
    let residual = recorder.converted(b, x.arith)?;
    product(recorder, a, x, &residual, Mode::Subtract)?;
    Ok(residual)
}

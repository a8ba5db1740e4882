//! A X = B, through the inverse and iterative refinement.

use super::forced::{Operand, Role, around_spoiled};
use super::{Attempt, inverse, matmul};
use crate::Result;
use crate::kernels::{Check, Mode, Recorder, Tensor, peak, product};
use crate::ring::Arith;

/// Each step multiplies the residual by about the inverse's relative error, which is at most 1/4. The first X may be
/// off by that times the condition number, so near the refusal these are too few, and the plan runs again with more.
const REFINEMENTS: u32 = 4;

pub(crate) fn solve(recorder: &mut Recorder, a: &Tensor, b: &Tensor, attempt: Attempt) -> Result<Tensor> {
    let inverse = inverse(recorder, a, attempt)?;
    let operands = [(a, Role::Inverted, false), (&inverse, Role::Inverted, true), (b, Role::Columns, false)]
        .map(|(tensor, role, derived)| Operand { tensor, role, derived });
    around_spoiled(recorder, &operands, |recorder, x| solve_with(recorder, &x[0], &x[1], &x[2], attempt))
}

pub(super) fn solve_with(
    recorder: &mut Recorder,
    a: &Tensor,
    inverse: &Tensor,
    b: &Tensor,
    attempt: Attempt,
) -> Result<Tensor> {
    recorder.exactly(|recorder| {
        let x = matmul(recorder, inverse, b)?;
        if !x.arith.is_float() || x.len() == 0 {
            return Ok(x);
        }
        let (order, roundoff) = (x.matrices().1 as f64, x.arith.roundoff());
        let steps = if attempt.failures == 0 { REFINEMENTS } else { (roundoff.log2() / -2.0) as u32 };
        let mut previous = x.clone();
        for _ in 0..steps {
            previous = residual(recorder, a, &x, b)?;
            product(recorder, inverse, &previous, &x, Mode::Add)?;
        }
        let sizes = Sizes::of(recorder, a, &x)?;
        let before = (attempt.failures == 0).then(|| sizes.relative(recorder, &previous)).transpose()?;
        let last = residual(recorder, a, &x, b)?;
        let word = sizes.relative(recorder, &last)?;
        let floor = (8.0 + 2.0 * order.sqrt()) * roundoff;
        recorder.checks.extend(before.map(|before| Check::Unsettled {
            before,
            after: word,
            floor,
            node: attempt.node,
        }));
        recorder.checks.push(Check::Residual { word, bound: (64.0 + 8.0 * order) * roundoff });
        Ok(x)
    })
}

fn residual(recorder: &mut Recorder, a: &Tensor, x: &Tensor, b: &Tensor) -> Result<Tensor> {
    let residual = recorder.converted(&b.broadcast(&x.shape), x.arith)?;
    product(recorder, a, x, &residual, Mode::Subtract)?;
    Ok(residual)
}

/// The levels of max|A| for each matrix and of max|x| for each column.
struct Sizes {
    a: Tensor,
    x: Tensor,
}

impl Sizes {
    fn of(recorder: &mut Recorder, a: &Tensor, x: &Tensor) -> Result<Self> {
        let (batch, order, cols) = x.matrices();
        let (own_batch, count) = (a.matrices().0, batch.iter().product());
        let own_count = own_batch.iter().product();
        let a_levels = recorder.zeros(Arith::WORDS, own_batch)?;
        let entries = recorder.dense(a)?.reshape(&[own_count, 1, order * order]);
        peak(recorder, &entries, &[], &a_levels.reshape(&[own_count, 1]))?;
        let a_levels = recorder.dense(&a_levels.broadcast(batch))?.reshape(&[count, 1, 1]);
        let x_levels = recorder.zeros(Arith::WORDS, &[count, cols])?;
        peak(recorder, &columns(x), &[], &x_levels)?;
        Ok(Self { a: a_levels, x: x_levels.repeat(2, 1) })
    }

    /// A status word with the largest max|b − A x| / (max|A|·max|x|) of any column.
    fn relative(&self, recorder: &mut Recorder, residual: &Tensor) -> Result<u32> {
        let word = recorder.status(1)?;
        peak(recorder, &columns(residual), &[&self.a, &self.x], &recorder.status_tensor(word)).map(|()| word)
    }
}

/// A dense batch as [matrices, cols, rows].
fn columns(matrices: &Tensor) -> Tensor {
    let (batch, rows, cols) = matrices.matrices();
    matrices.reshape(&[batch.iter().product(), rows, cols]).transposed()
}

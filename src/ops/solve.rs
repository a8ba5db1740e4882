//! A X = B, through the inverse and iterative refinement.

use super::{Attempt, inverse, matmul};
use crate::Result;
use crate::kernels::{Check, Mode, Recorder, Tensor, peak, product};
use crate::ring::Arith;

/// Each step multiplies the residual by about the inverse's relative error, which is at most 1/4 and
/// is below 1/100 unless there was a warning.
const REFINEMENTS: usize = 4;

pub(crate) fn solve(recorder: &mut Recorder, a: &Tensor, b: &Tensor, attempt: Attempt) -> Result<Tensor> {
    let inverse = inverse(recorder, a, attempt)?;
    solve_with(recorder, a, &inverse, b)
}

pub(super) fn solve_with(recorder: &mut Recorder, a: &Tensor, inverse: &Tensor, b: &Tensor) -> Result<Tensor> {
    recorder.exactly(|recorder| {
        let x = matmul(recorder, inverse, b)?;
        if !x.arith.is_float() || x.len() == 0 {
            return Ok(x);
        }
        for _ in 0..REFINEMENTS {
            let residual = residual(recorder, a, &x, b)?;
            product(recorder, inverse, &residual, &x, Mode::Add)?;
        }
        let residual = residual(recorder, a, &x, b)?;
        report(recorder, a, &x, &residual).map(|()| x)
    })
}

fn residual(recorder: &mut Recorder, a: &Tensor, x: &Tensor, b: &Tensor) -> Result<Tensor> {
    let residual = recorder.converted(&b.broadcast(&x.shape), x.arith)?;
    product(recorder, a, x, &residual, Mode::Subtract)?;
    Ok(residual)
}

/// Leaves in the status the largest max|b − A x| / (max|A|·max|x|) of any column.
fn report(recorder: &mut Recorder, a: &Tensor, x: &Tensor, residual: &Tensor) -> Result<()> {
    let (batch, order, cols) = x.matrices();
    let (own_batch, count) = (a.matrices().0, batch.iter().product());
    let own_count = own_batch.iter().product();
    let a_levels = recorder.zeros(Arith::WORDS, own_batch)?;
    let entries = recorder.dense(a)?.reshape(&[own_count, 1, order * order]);
    peak(recorder, &entries, &[], &a_levels.reshape(&[own_count, 1]))?;
    let a_levels = recorder.dense(&a_levels.broadcast(batch))?.reshape(&[count, 1, 1]);

    let columns = |tensor: &Tensor| tensor.reshape(&[count, order, cols]).transposed();
    let x_levels = recorder.zeros(Arith::WORDS, &[count, cols])?;
    peak(recorder, &columns(x), &[], &x_levels)?;
    let word = recorder.status(1)?;
    peak(recorder, &columns(residual), &[&a_levels, &x_levels.repeat(2, 1)], &recorder.status_tensor(word))?;
    recorder.checks.push(Check::Residual { word, bound: (64.0 + 8.0 * order as f64) * x.arith.roundoff() });
    Ok(())
}

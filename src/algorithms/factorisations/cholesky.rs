//! A = L Lᴴ. The columns of a large matrix are halved: the first half is factored, and one product takes it out of the second.

use super::{block, check_steps, conjugated, copy_triangle, enforce, first_half, plain, subtract_upper};
use crate::Result;
use crate::algorithms::estimate::Estimate;
use crate::dtype::DType;
use crate::kernels::{Scales, Verdict, copy, is_small_cholesky, max_abs, scaled_max_abs, small_cholesky};
use crate::record::{Recorder, Tensor};

pub(crate) fn cholesky(recorder: &mut Recorder, a: &Tensor) -> Result<Tensor> {
    check_steps(a)?;
    let (result, verdict) = (recorder.alloc(a.dtype, &a.shape)?, Verdict::new(recorder, a.shape[0])?);
    let word = recorder.status(1)?;
    // Whatever overflows makes a later pivot fail, which names the true cause.
    recorder.watching(0, |recorder| {
        if is_small_cholesky(recorder.target, a.dtype, a.shape[1]) {
            return small_cholesky(recorder, a, &result, verdict, word);
        }
        // Both are held by columns, so that a panel fits one binding. The result's buffer is free until the end.
        let factor = recorder.alloc(a.dtype, &a.shape)?.transposed();
        copy(recorder, &a.transposed(), &result)?;
        factor_columns(recorder, &result.transposed(), &factor, verdict)?;
        copy_triangle(recorder, &factor, &result, false)?;
        estimate_error(recorder, a, &result, word)
    })?;
    enforce(recorder, verdict, &[&result])?;
    recorder.check(Estimate { word, what: "Cholesky factor", fallback: None });
    Ok(result)
}

/// A pivot errs by about two roundings of the entry of A that it is left of.
fn estimate_error(recorder: &mut Recorder, a: &Tensor, factor: &Tensor, word: u32) -> Result<()> {
    let [entries, roots] = [a, factor].map(|matrices| matrices.parts()[0].diagonal().repeat(1, 1));
    let sizes = recorder.zeros(DType::WORDS, &roots.shape)?;
    max_abs(recorder, &roots.transposed(), &[], &sizes.at(1, 0))?;
    let (pivots, noise) = (Scales::Divisors(&[&sizes, &sizes]), 2.0 * a.dtype.roundoff());
    scaled_max_abs(recorder, &entries, pivots, noise, &recorder.status_tensor(word))
}

/// Factors some columns from their diagonal down, and uses them up.
fn factor_columns(recorder: &mut Recorder, a: &Tensor, result: &Tensor, verdict: Verdict) -> Result<()> {
    let (rows, cols, target) = (a.shape[1], a.shape[2], recorder.target);
    if cols <= target.knobs.factor.triangle.into() && is_small_cholesky(target, a.dtype, cols) {
        return small_cholesky(recorder, a, result, verdict, 0);
    }
    let half = first_half(cols);
    factor_columns(recorder, &a.slice(2, 0..half), &result.slice(2, 0..half), verdict)?;
    let (below, rest) = (block(result, half..rows, 0..half), block(a, half..rows, half..cols));
    subtract_upper(
        recorder,
        conjugated(&below.slice(1, 0..cols - half)),
        plain(&below.transposed()),
        &rest.transposed(),
    )?;
    factor_columns(recorder, &rest, &block(result, half..rows, half..cols), verdict)
}

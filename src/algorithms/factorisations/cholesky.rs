//! A = L Lᴴ. A large matrix is halved: L₁₁ from A₁₁, then L₂₁ = A₂₁ L₁₁⁻ᴴ, and L₂₂ from A₂₂ − L₂₁ L₂₁ᴴ.

use super::triangular::solve_in_place;
use super::{block, check_steps, conjugated, copy_triangle, enforce, first_half, multiply, parts, plain};
use crate::Result;
use crate::algorithms::estimate::Estimate;
use crate::dtype::DType;
use crate::kernels::{Mode, Scales, Triangle, Verdict, is_small_cholesky, max_abs, scaled_max_abs, small_cholesky};
use crate::record::{Recorder, Tensor};

/// Below this order, leaving out the upper half of a Hermitian product saves less than its further dispatches cost.
const LEAST_HALVED_PRODUCT: u64 = 1024;

pub(crate) fn cholesky(recorder: &mut Recorder, a: &Tensor) -> Result<Tensor> {
    check_steps(a)?;
    let (result, verdict) = (recorder.alloc(a.dtype, &a.shape)?, Verdict::new(recorder, a.shape[0])?);
    let word = recorder.status(1)?;
    // Whatever overflows makes a later pivot fail, which names the true cause.
    recorder.watching(0, |recorder| {
        if is_small_cholesky(recorder.target, a.dtype, a.shape[1]) {
            return small_cholesky(recorder, a, &result, verdict, word);
        }
        copy_triangle(recorder, a, &result, false)?;
        in_place(recorder, &result, verdict)?;
        estimate_error(recorder, a, &result, word)?;
        copy_triangle(recorder, &result, &result, false)
    })?;
    enforce(recorder, verdict, &[&result])?;
    recorder.check(Estimate { word, what: "Cholesky factor", fallback: None });
    Ok(result)
}

/// A pivot errs by about two roundings of the entry of A that it is left of.
fn estimate_error(recorder: &mut Recorder, a: &Tensor, factor: &Tensor, word: u32) -> Result<()> {
    let [entries, roots] = [a, factor].map(|matrices| parts(matrices)[0].diagonal().repeat(1, 1));
    let sizes = recorder.zeros(DType::WORDS, &roots.shape)?;
    max_abs(recorder, &roots.transposed(), &[], &sizes.at(1, 0))?;
    let (pivots, noise) = (Scales::Divisors(&[&sizes, &sizes]), 2.0 * a.dtype.roundoff());
    scaled_max_abs(recorder, &entries, pivots, noise, &recorder.status_tensor(word))
}

/// It may leave anything above the diagonal.
fn in_place(recorder: &mut Recorder, a: &Tensor, verdict: Verdict) -> Result<()> {
    let (order, target) = (a.shape[1], recorder.target);
    if order <= target.knobs.factor.triangle.into() && is_small_cholesky(target, a.dtype, order) {
        return small_cholesky(recorder, a, a, verdict, 0);
    }
    let half = first_half(order);
    let (first, below, last) =
        (block(a, 0..half, 0..half), block(a, half..order, 0..half), block(a, half..order, half..order));
    in_place(recorder, &first, verdict)?;
    solve_in_place(recorder, &Triangle { is_conjugated: true, ..Triangle::lower(first) }, &below.transposed())?;
    subtract_gram(recorder, &below, &last)?;
    in_place(recorder, &last, verdict)
}

/// C −= B Bᴴ, at least in the lower triangle.
fn subtract_gram(recorder: &mut Recorder, b: &Tensor, c: &Tensor) -> Result<()> {
    let order = c.shape[1];
    let half = if order > LEAST_HALVED_PRODUCT { first_half(order) } else { order };
    multiply(recorder, plain(b), conjugated(&b.slice(1, 0..half).transposed()), &c.slice(2, 0..half), Mode::Subtract)?;
    if half == order {
        Ok(())
    } else {
        subtract_gram(recorder, &b.slice(1, half..order), &block(c, half..order, half..order))
    }
}

//! T X = B for triangular T. A large system is halved, and one product takes the first half's solution out of the second.

use super::{Factor, block, check_steps, enforce, first_half, multiply, plain};
use crate::Result;
use crate::algorithms::estimate::Estimate;
use crate::algorithms::factor::relative_gap;
use crate::dtype::DType;
use crate::kernels::{Mode, Triangle, Verdict, assign, copy, max_abs};
use crate::record::{Recorder, Tensor};

/// The solutions, with a refusal of each singular matrix and an estimate of their error.
pub(crate) fn solve_triangular(recorder: &mut Recorder, triangle: Triangle, b: &Tensor) -> Result<Tensor> {
    check_steps(&triangle.matrices)?;
    let (result, verdict) = (recorder.alloc(b.dtype, &b.shape)?, Verdict::new(recorder, b.shape[0])?);
    let triangle = Triangle { verdict: Some(verdict), ..triangle };
    let word = if triangle.is_small(recorder.target) {
        let word = recorder.status(1)?;
        triangle.substitute(recorder, b, &result, word).map(|()| word)?
    } else {
        twice(recorder, &triangle, b, &result)?
    };
    enforce(recorder, verdict, &[&result])?;
    recorder.check(Estimate { word, what: "triangular solution", fallback: None });
    Ok(result)
}

/// The solutions with no check at all. They mean nothing if a pivot is zero, and may not be finite.
pub(crate) fn solve_unchecked(recorder: &mut Recorder, triangle: &Triangle, b: &Tensor) -> Result<Tensor> {
    check_steps(&triangle.matrices)?;
    let result = recorder.alloc(b.dtype, &b.shape)?;
    recorder.watching(0, |recorder| match triangle.is_small(recorder.target) {
        true => triangle.substitute(recorder, b, &result, 0),
        false => copy(recorder, b, &result).and_then(|()| solve_in_place(recorder, triangle, &result)),
    })?;
    Ok(result)
}

/// Solves for B and for a multiple of it, as the kernel does with a small system, and returns the status word of their gap.
fn twice(recorder: &mut Recorder, triangle: &Triangle, b: &Tensor, result: &Tensor) -> Result<u32> {
    let [batch, order, cols] = [0, 1, 2].map(|axis| b.shape[axis]);
    let both = recorder.alloc(b.dtype, &[batch, order, 2 * cols])?;
    let [first, second] = [0, cols].map(|start| both.slice(2, start..start + cols));
    let scale = |recorder: &mut Recorder, source: &Tensor, factor: f64, result: &Tensor| {
        assign(recorder, &result.as_reals(), |f| f.mul(f.read(&source.as_reals()), f.float(factor)))
    };
    copy(recorder, b, &first)?;
    scale(recorder, b, Triangle::MULTIPLE, &second)?;
    solve_in_place(recorder, triangle, &both)?;
    let other = recorder.alloc(b.dtype, &b.shape)?;
    copy(recorder, &first, result)?;
    scale(recorder, &second, 1.0 / Triangle::MULTIPLE, &other)?;
    let word = relative_gap(recorder, &result.as_reals(), &other.as_reals(), batch)?;
    if !triangle.has_unit_diagonal {
        recorder.watching(0, |recorder| estimate_underflow(recorder, &triangle.matrices, result, word))?;
    }
    Ok(word)
}

/// Both solutions lose the same terms to underflow, and a small pivot magnifies that. This raises `word` by it.
fn estimate_underflow(recorder: &mut Recorder, t: &Tensor, x: &Tensor, word: u32) -> Result<()> {
    let ([batch, order], dtype) = ([t.shape[0], t.shape[1]], t.dtype.real());
    let sizes = recorder.zeros(DType::WORDS, &[batch, 1 + order])?;
    let (largest, pivots) = (sizes.slice(1, 0..1), sizes.slice(1, 1..1 + order));
    for (t, x) in t.parts().iter().zip(x.parts()) {
        max_abs(recorder, &x, &[], &largest)?;
        max_abs(recorder, &t.diagonal().repeat(2, 1), &[], &pivots)?;
    }
    let lost = recorder.computed(dtype, &pivots.shape, |f| {
        let lost = f.normalized(f.float(dtype.least_normal()), f.load(&pivots));
        f.if_set(f.load(&largest), f.normal_gap(lost, f.constant(0)), f.constant(0))
    })?;
    max_abs(recorder, &lost.repeat(1, 1), &[&largest.repeat(2, 1)], &recorder.status_tensor(word))
}

/// Replaces the right-hand sides with the solutions.
pub(super) fn solve_in_place(recorder: &mut Recorder, triangle: &Triangle, b: &Tensor) -> Result<()> {
    if b.len() == 0 {
        return Ok(());
    } else if triangle.is_small(recorder.target) {
        return triangle.substitute(recorder, b, b, 0);
    }
    let (order, half) = (triangle.order(), first_half(triangle.order()));
    let [first, second] = if triangle.is_upper { [half..order, 0..half] } else { [0..half, half..order] };
    let diagonal = |range: &std::ops::Range<u64>| Triangle {
        matrices: block(&triangle.matrices, range.clone(), range.clone()),
        ..triangle.clone()
    };
    let [solved, rest] = [&first, &second].map(|rows| b.slice(1, rows.clone()));
    solve_in_place(recorder, &diagonal(&first), &solved)?;
    let coupling = &block(&triangle.matrices, second.clone(), first);
    multiply(
        recorder,
        Factor { tensor: coupling, is_conjugated: triangle.is_conjugated },
        plain(&solved),
        &rest,
        Mode::Subtract,
    )?;
    solve_in_place(recorder, &diagonal(&second), &rest)
}

//! The first method for inverses: Gauss-Jordan elimination, in registers or blocked.

use super::elimination::{by_prime_powers, eliminate};
use super::estimate::retry_if_set;
use super::refusals::{Doubt, Refusals};
use crate::Result;
use crate::dtype::DType;
use crate::kernels::{
    Form, PivotState, Verdict, arrange, find_parity, fits_registers, invert_small, probe, signed_pivot_product,
};
use crate::record::{Method, Recorder, Tensor};

/// The method to follow the first for matrices of this order. Exact singularity is the usual cause of doubt, so where
/// the candidates of careful elimination are costly it is tested for on its own.
pub(crate) fn after(method: Method, order: u64) -> Method {
    if method == Method::First && order > 32 { Method::Exact } else { Method::Careful }
}

/// Leaves the checks that ask for `next` if the verdict doubts a matrix, or finds one too widely scaled.
pub(crate) fn settle_doubts(recorder: &mut Recorder, verdict: Verdict, batch: u64, next: Method) {
    retry_if_set(recorder, verdict.fallback_word(), next);
    recorder.check(Doubt { batch, verdict, next });
}

/// Inverts dense [batch, n, n] matrices, and leaves the checks that ask for careful elimination. For residues this is
/// the only method. `method` is the one that the operation is on.
pub(crate) fn first_inverse(recorder: &mut Recorder, matrices: &Tensor, method: Method) -> Result<(Tensor, Refusals)> {
    let (batch, order, mut verdicts) = (matrices.shape[0], matrices.shape[1], Vec::new());
    let result = by_prime_powers(recorder, matrices.dtype, |recorder, dtype| {
        let verdict = Verdict::new(recorder, batch)?;
        verdicts.push((verdict, dtype.residues().map(|ring| ring.prime())));
        if dtype.rounds() {
            settle_doubts(recorder, verdict, batch, after(method, order * if dtype.is_complex() { 2 } else { 1 }));
        }
        if !fits_registers(recorder, dtype, order) {
            return blocked(recorder, matrices, dtype, verdict, false).map(|(result, _)| result);
        }
        let (reduced, result) = (recorder.as_type(matrices, dtype)?, recorder.alloc(dtype, &matrices.shape)?);
        invert_small(recorder, &reduced, &result, verdict).map(|()| result)
    })?;
    Ok((result, Refusals { batch, suspects: Vec::new(), verdicts }))
}

/// Inverts dense matrices in `dtype` by blocked elimination, which looks for its pivots along their rows. The verdict
/// is on the inverses, or on the `determinant`s that the pivot state holds.
pub(crate) fn blocked(
    recorder: &mut Recorder,
    matrices: &Tensor,
    dtype: DType,
    verdict: Verdict,
    determinant: bool,
) -> Result<(Tensor, PivotState)> {
    // Rows serve as columns, so this eliminates the transposes, and `arrange` turns them back.
    let eliminated = eliminate(recorder, matrices, dtype)?;
    let result = recorder.alloc(dtype, &matrices.shape)?;
    arrange(recorder, &eliminated, Form::Inverse(verdict), &result)?;
    if dtype.rounds() {
        probe(recorder, &eliminated.state, matrices, &result, verdict, determinant)?;
    }
    Ok((result, eliminated.state))
}

/// Residues as [batch, 1], or the mantissas and exponents of floats as [batch, 2].
pub(crate) fn pivot_product(recorder: &mut Recorder, state: &PivotState) -> Result<Tensor> {
    find_parity(recorder, state)?;
    signed_pivot_product(recorder, state)
}

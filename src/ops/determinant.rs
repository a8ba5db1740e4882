//! The determinant of each matrix of a batch. In floats, the inverse that elimination leaves tells whether it is sound.

use super::careful::{Job, after, settled};
use super::elimination::{by_prime_powers, eliminate};
use super::flattened;
use super::inverse::blocked;
use crate::Result;
use crate::kernels::{self, Attempt, Book, Check, Recorder, Tensor, Verdict, determinant_value, fill};
use crate::ring::Arith;

/// The determinants, [batch, 1], or with `logarithm` their signs and logarithms, [batch, 2].
pub(crate) fn determinant(recorder: &mut Recorder, a: &Tensor, logarithm: bool, attempt: Attempt) -> Result<Tensor> {
    let matrices = flattened(recorder, a, a.matrices().0)?;
    let batch = matrices.shape[0];
    let shape = [batch, 1 + u64::from(logarithm)];
    if matrices.len() == 0 {
        let result = recorder.zeros(a.arith, &shape)?;
        return fill(recorder, &result.at(1, 0), a.arith.bits_of(1)).map(|()| result);
    } else if !a.arith.is_float() {
        return by_prime_powers(recorder, a.arith, |recorder, arith| {
            let book = eliminate(recorder, &matrices, arith)?.book;
            pivot_product(recorder, &book, arith)
        });
    }

    let first = |recorder: &mut Recorder, matrices: &Tensor| {
        // The transposes have their pivots chosen down the columns, as in LAPACK.
        let (transposes, verdict) = (recorder.dense(&matrices.transposed())?, Verdict::new(recorder, batch)?);
        let (_, book) = blocked(recorder, &transposes, a.arith, verdict, true)?;
        recorder.checks.push(Check::Doubt { batch, verdict, next: after(attempt, matrices.shape[1]) });
        Ok(pivot_product(recorder, &book, a.arith)?.reshape(&[batch, 1, 2]))
    };
    let parts = recorder.watching(0, |recorder| settled(recorder, &matrices, Job::Determinant, attempt, first))?;
    let result = recorder.alloc(a.arith, &shape)?;
    determinant_value(recorder, &parts, &result).map(|()| result)
}

/// Residues as [batch, 1], or the mantissas and exponents of floats as [batch, 2].
pub(super) fn pivot_product(recorder: &mut Recorder, book: &Book, arith: Arith) -> Result<Tensor> {
    let result = recorder.alloc(arith, &[book.ranks().shape[0], 1 + u64::from(arith.is_float())])?;
    kernels::determinant(recorder, book, &result).map(|()| result)
}

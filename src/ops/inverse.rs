//! The inverse of each matrix of a batch, with its verdict.

use super::careful::{Job, after, settled};
use super::elimination::{by_prime_powers, eliminate};
use crate::Result;
use crate::kernels::{Attempt, Book, Check, Form, Formula, Recorder, Tensor, Term, Verdict};
use crate::kernels::{arrange, elementwise, fits_registers, invert_small, probe};
use crate::ring::Arith;

pub(crate) fn inverse(recorder: &mut Recorder, a: &Tensor, attempt: Attempt) -> Result<Tensor> {
    let (batch, order, _) = a.matrices();
    let batch = batch.iter().product();
    if a.len() == 0 {
        return Ok(a.clone());
    }
    let matrices = recorder.dense(a)?.reshape(&[batch, order, order]);
    let first = |recorder: &mut Recorder, matrices: &Tensor| first_inverse(recorder, matrices, attempt);
    Ok(settled(recorder, &matrices, Job::Inverse, attempt, first)?.reshape(&a.shape))
}

/// The first method, on dense [batch, n, n] matrices. For residues it is the only one.
pub(super) fn first_inverse(recorder: &mut Recorder, matrices: &Tensor, attempt: Attempt) -> Result<Tensor> {
    let (batch, order, mut verdicts) = (matrices.shape[0], matrices.shape[1], Vec::new());
    let result = by_prime_powers(recorder, matrices.arith, |recorder, arith| {
        let verdict = Verdict::new(recorder, batch)?;
        verdicts.push((verdict, if let Arith::Mod(ring) = arith { Some(ring.prime()) } else { None }));
        if arith.is_float() {
            let next = after(attempt, order);
            recorder.checks.push(Check::Fallback { word: verdict.fallback_word(), next });
            recorder.checks.push(Check::Doubt { batch, verdict, next });
        }
        if !fits_registers(recorder, arith, order) {
            return blocked(recorder, matrices, arith, verdict, false).map(|(result, _)| result);
        }
        let (reduced, result) = (reduced(recorder, matrices, arith)?, recorder.alloc(arith, &matrices.shape)?);
        invert_small(recorder, &reduced, &result, verdict).map(|()| result)
    })?;
    recorder.checks.push(Check::Inverse { batch, suspects: Vec::new(), verdicts, without_refused: None });
    Ok(result)
}

/// Inverts dense matrices in `arith` by blocked elimination, which looks for its pivots along their rows. The verdict
/// is on the inverses, or on the `determinant`s that the book holds.
pub(super) fn blocked(
    recorder: &mut Recorder,
    matrices: &Tensor,
    arith: Arith,
    verdict: Verdict,
    determinant: bool,
) -> Result<(Tensor, Book)> {
    // Rows serve as columns, so this eliminates the transposes, and `arrange` turns them back.
    let eliminated = eliminate(recorder, matrices, arith)?;
    let result = recorder.alloc(arith, &matrices.shape)?;
    arrange(recorder, &eliminated, Form::Inverse(verdict), &result)?;
    if arith.is_float() {
        probe(recorder, &eliminated.book, matrices, &result, verdict, determinant)?;
    }
    Ok((result, eliminated.book))
}

/// Residues reduced by a divisor of their modulus.
fn reduced(recorder: &mut Recorder, matrices: &Tensor, arith: Arith) -> Result<Tensor> {
    if matrices.arith == arith {
        return Ok(matrices.clone());
    }
    let result = recorder.alloc(arith, &matrices.shape)?;
    elementwise(recorder, &Formula::call("reduce_word", &[Term::Word(0)]), &[matrices], &result)?;
    Ok(result)
}

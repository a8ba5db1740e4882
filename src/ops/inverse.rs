//! The inverse of each matrix of a batch, with its verdict.

use super::Attempt;
use super::elimination::{by_prime_powers, eliminate};
use crate::Result;
use crate::kernels::{Check, Form, Formula, Recorder, Tensor, Term, Verdict};
use crate::kernels::{arrange, elementwise, fits_registers, invert_small, probe};
use crate::ring::Arith;

pub(crate) fn inverse(recorder: &mut Recorder, a: &Tensor, attempt: Attempt) -> Result<Tensor> {
    let (batch, order, _) = a.matrices();
    let batch = batch.iter().product();
    if a.len() == 0 {
        return Ok(a.clone());
    }
    let matrices = recorder.dense(a)?.reshape(&[batch, order, order]);
    let mut verdicts = Vec::new();
    let result = by_prime_powers(recorder, a.arith, |recorder, arith| {
        let verdict = Verdict::new(recorder, batch)?;
        verdicts.push((verdict, if let Arith::Mod(ring) = arith { Some(ring.prime()) } else { None }));
        let result = recorder.alloc(arith, &matrices.shape)?;
        if attempt.failures == 0 && fits_registers(recorder, arith, order) {
            recorder.checks.push(Check::Fallback { word: verdict.fallback_word(), node: attempt.node });
            let reduced = reduced(recorder, &matrices, arith)?;
            invert_small(recorder, &reduced, &result, verdict)?;
        } else {
            // Rows serve as columns, so this eliminates the transposes, and `arrange` turns them back.
            let eliminated = eliminate(recorder, &matrices, arith)?;
            arrange(recorder, &eliminated, Form::Inverse(verdict), &result)?;
            if arith.is_float() {
                probe(recorder, &eliminated.book, &matrices, &result, verdict)?;
            }
        }
        Ok(result)
    })?;
    recorder.checks.push(Check::Inverse { batch, verdicts });
    Ok(result.reshape(&a.shape))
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

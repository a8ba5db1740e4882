//! Floats as the fractions that they are, mod a prime.
//!
//! A singular matrix is singular mod every prime. A regular one is so only if the prime divides the numerator of its
//! determinant, which for this prime happens to one matrix in two thousand million.

use super::elimination::eliminate;
use crate::Result;
use crate::kernels::{Formula, Recorder, Tensor, Term, elementwise};
use crate::ring::{Arith, Modular};

/// The residue of each entry.
pub(super) fn residues(recorder: &mut Recorder, floats: &Tensor) -> Result<Tensor> {
    let ring = Modular::WITNESS;
    let (function, least_exponent) =
        if floats.arith == Arith::F64 { ("residue_of_f64", 1074) } else { ("residue_of_f32", 149) };
    let unit = ring.pow(ring.prime().div_ceil(2), least_exponent + 1);
    let words: Vec<Tensor> = (0..floats.arith.bytes() / 4).map(|index| floats.word(index)).collect();
    let arguments: Vec<Term> = (0..words.len()).map(Term::Word).chain([Term::Constant(unit.into())]).collect();
    let result = recorder.alloc(Arith::Mod(ring), &floats.shape)?;
    elementwise(recorder, &Formula::call(function, &arguments), &words.iter().collect::<Vec<_>>(), &result)?;
    Ok(result)
}

/// The ranks of [batch, n, n] residues, as plain words.
pub(super) fn ranks(recorder: &mut Recorder, residues: &Tensor) -> Result<Tensor> {
    Ok(eliminate(recorder, residues, residues.arith)?.book.ranks())
}

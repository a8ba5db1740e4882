//! Floats as the fractions that they are, mod a prime.
//!
//! A singular matrix is singular mod every prime. A regular one is so only if the prime divides the numerator of its
//! determinant, which for this prime happens to one matrix in two thousand million.

use super::elimination::eliminate;
use crate::Result;
use crate::dtype::{DType, Modular};
use crate::record::{Recorder, Tensor};

/// The residue of each entry.
pub(crate) fn residues(recorder: &mut Recorder, floats: &Tensor) -> Result<Tensor> {
    let ring = Modular::WITNESS;
    let (function, least_exponent) = match floats.dtype {
        DType::F32 | DType::C64 => ("residue_of_f32", 149),
        DType::F64 | DType::C128 => ("residue_of_f64", 1074),
        DType::Mod(_) | DType::Bool | DType::I32 => return recorder.as_type(floats, DType::Mod(ring)),
    };
    let unit = ring.pow(ring.prime().div_ceil(2), least_exponent + 1);
    recorder.computed(DType::Mod(ring), &floats.shape, |f| {
        let words = (0..floats.dtype.bytes() / 4).map(|index| f.load(&floats.word(index)));
        f.call(function, &words.chain([f.constant(unit.into())]).collect::<Vec<_>>(), f.ring)
    })
}

/// The ranks of [batch, n, n] residues, as plain words.
pub(crate) fn ranks(recorder: &mut Recorder, residues: &Tensor) -> Result<Tensor> {
    Ok(eliminate(recorder, residues, residues.dtype)?.state.ranks())
}

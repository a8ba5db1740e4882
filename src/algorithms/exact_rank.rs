//! Floats as the fractions that they are, mod a prime.
//!
//! A singular matrix is singular mod every prime. A regular one is so only if the prime divides the numerator of its
//! determinant, which for this prime happens to one matrix in two thousand million.

use super::elimination::eliminate;
use crate::Result;
use crate::dtype::{DType, Modulus};
use crate::record::{Recorder, Tensor};

/// A prime of no special form.
const WITNESS: Modulus = Modulus::of_prime(2_038_074_743);

/// The residue of each entry.
pub(crate) fn residues(recorder: &mut Recorder, floats: &Tensor) -> Result<Tensor> {
    let ring = WITNESS;
    let (function, least_exponent) = match floats.dtype {
        DType::F32 | DType::C64 => ("residue_of_f32", 149),
        DType::F64 | DType::C128 => ("residue_of_f64", 1074),
        DType::Mod(_) | DType::Mod64(_) | DType::Field(_) | DType::Bool | DType::I32 => {
            return recorder.as_type(floats, ring.dtype());
        }
    };
    let unit = ring.pow(ring.prime().div_ceil(2), least_exponent + 1);
    recorder.computed(ring.dtype(), &floats.shape, |f| {
        let words = (0..floats.dtype.bytes() / 4).map(|index| f.load(&floats.word(index)));
        f.call(function, &words.chain([f.constant(unit)]).collect::<Vec<_>>(), f.ring)
    })
}

/// The ranks of [batch, n, n] residues, as plain words.
pub(crate) fn ranks(recorder: &mut Recorder, residues: &Tensor) -> Result<Tensor> {
    Ok(eliminate(recorder, residues, residues.dtype)?.state.ranks())
}

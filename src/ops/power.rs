//! Powers of matrices, by repeated squaring.

use num_bigint::BigUint;

use super::matmul;
use crate::Result;
use crate::kernels::{Check, Recorder, Tensor, fill};
use crate::ring::Arith;

/// Identity matrices of this shape.
pub(crate) fn identity(recorder: &mut Recorder, arith: Arith, shape: &[u64]) -> Result<Tensor> {
    let result = recorder.zeros(arith, shape)?;
    fill(recorder, &result.diagonal(), arith.bits_of(1))?;
    Ok(result)
}

pub(crate) fn power(recorder: &mut Recorder, a: &Tensor, exponent: &BigUint) -> Result<Tensor> {
    if exponent.bits() == 0 {
        return identity(recorder, a.arith, &a.shape);
    }
    doubt_exponent(recorder, a.arith, exponent);
    // From the top bit down, every intermediate is a lower power, and none is made that is not needed.
    let mut result = a.clone();
    for bit in (0..exponent.bits() - 1).rev() {
        result = matmul(recorder, &result, &result)?;
        if exponent.bit(bit) {
            result = matmul(recorder, &result, a)?;
        }
    }
    Ok(result)
}

/// M^exponent·V, which needs no products of two powers but the squares. Those are watched by `square_word`, and
/// end at M^(2^`squarings`), which is then applied as often as it takes.
pub(super) fn power_times(
    recorder: &mut Recorder,
    m: &Tensor,
    exponent: &BigUint,
    v: &Tensor,
    (squarings, square_word): (u64, u32),
) -> Result<Tensor> {
    let (mut square, mut result) = (m.clone(), v.clone());
    let top = squarings.min(exponent.bits() - 1);
    for bit in 0..=top {
        if bit > 0 {
            square = recorder.watching(square_word, |recorder| matmul(recorder, &square, &square))?;
        }
        let times =
            if bit < top { exponent.bit(bit).into() } else { u64::try_from(exponent >> top).unwrap_or(u64::MAX) };
        for _ in 0..times {
            result = matmul(recorder, &square, &result)?;
        }
    }
    Ok(result)
}

/// Warns where one rounding, magnified by the exponent, leaves fewer than two digits.
pub(super) fn doubt_exponent(recorder: &mut Recorder, arith: Arith, exponent: &BigUint) {
    if arith.is_float() && *exponent >= BigUint::from((0.01 / arith.roundoff()) as u64) {
        recorder.checks.push(Check::Caution(format!(
            "rounding errors grow with the exponent, and at this one {} keeps fewer than two digits, unless the \
             powers are exact or vanish",
            arith.name()
        )));
    }
}

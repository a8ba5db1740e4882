//! Powers of matrices, by repeated squaring.

use num_bigint::BigUint;

use super::matmul;
use crate::Result;
use crate::kernels::{Recorder, Tensor, fill};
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

/// M^exponent·V, which needs no products of two powers but the squares.
pub(super) fn power_times(recorder: &mut Recorder, m: &Tensor, exponent: &BigUint, v: &Tensor) -> Result<Tensor> {
    let (mut square, mut result) = (m.clone(), v.clone());
    for bit in 0..exponent.bits() {
        if bit > 0 {
            square = matmul(recorder, &square, &square)?;
        }
        if exponent.bit(bit) {
            result = matmul(recorder, &square, &result)?;
        }
    }
    Ok(result)
}

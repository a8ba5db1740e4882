//! Powers of matrices, by repeated squaring.
//!
//! The powers of a matrix that is far from normal swell before they shrink, and squaring then magnifies rounding errors
//! far more than the plain loop does. So floats carry an estimate of their error. Small matrices start in extended
//! numbers, and large ones as twins.

use num_bigint::BigUint;

use super::extended::{extended, is_small, rounded, widest};
use super::factor::{Factor, Twins, few_roundings};
use super::flattened;
use super::krylov::{advanced, on_to_steps};
use crate::Result;
use crate::kernels::{Attempt, Check, Estimate, Method, Recorder, Tensor, fill};
use crate::ring::Arith;

/// Identity matrices of this shape.
pub(crate) fn identity(recorder: &mut Recorder, arith: Arith, shape: &[u64]) -> Result<Tensor> {
    let result = recorder.zeros(arith, shape)?;
    fill(recorder, &result.diagonal(), arith.bits_of(1))?;
    Ok(result)
}

pub(crate) fn power(recorder: &mut Recorder, a: &Tensor, exponent: &BigUint, attempt: Attempt) -> Result<Tensor> {
    let arith = a.arith;
    if !arith.is_float() || exponent.bits() <= 1 || a.len() == 0 {
        let power = if a.len() == 0 { Some(a.clone()) } else { power_times(recorder, a, exponent, None)? };
        return power.map_or_else(|| identity(recorder, arith, &a.shape), Ok);
    }
    let matrices = flattened(recorder, a, a.matrices().0)?;
    let [batch, order, _] = [0, 1, 2].map(|axis| matrices.shape[axis]);
    let (result, word, fallback) =
        if attempt.method == Method::First && !is_small(recorder, [batch, order, order, order]) {
            // Past this exponent f32 would have few digits left, and f64 is far cheaper than extended numbers.
            let wide = if exponent.bits() > 13 { widest(recorder) } else { arith };
            let twins = Twins::of(recorder, &matrices, wide)?;
            let (result, word) =
                power_times(recorder, &twins, exponent, None)?.unwrap_or(twins).compared(recorder, batch)?;
            // Any squaring makes an error of about the exponent in roundings, which is accepted while digits are left.
            let count = u64::try_from(exponent).unwrap_or(u64::MAX) as f64;
            let tolerance = (few_roundings(recorder, arith, order, 0) * (1.0 + count / 16.0)).min(1e-3);
            let result = if wide == arith { result } else { recorder.converted(&result, arith)? };
            (result, word, Some((tolerance, attempt.by(Method::Extended))))
        } else {
            let m = extended(recorder, &matrices)?;
            let power = match attempt.method {
                Method::Stepped => advanced(recorder, &m, &(exponent - 1u32), &m, attempt.method)?,
                _ => power_times(recorder, &m, exponent, None)?.unwrap_or(m),
            };
            let (result, sizes) = rounded(recorder, &power, arith, batch)?;
            (result, sizes.worst_error(recorder)?, on_to_steps(recorder, arith, power.shape(), exponent, attempt))
        };
    recorder.checks.push(Check::Estimate(Estimate { word, what: "matrix power", fallback }));
    Ok(result)
}

/// M^exponent·V, where no V is the identity. The result is none if it is that identity.
pub(super) fn power_times<T: Factor>(
    recorder: &mut Recorder,
    m: &T,
    exponent: &BigUint,
    v: Option<&T>,
) -> Result<Option<T>> {
    let (mut square, mut result) = (m.clone(), v.cloned());
    for bit in 0..exponent.bits() {
        if bit > 0 {
            square = square.squared(recorder)?;
        }
        if exponent.bit(bit) {
            result = Some(result.map_or_else(|| Ok(square.clone()), |result| square.times(recorder, &result))?);
        }
    }
    Ok(result)
}

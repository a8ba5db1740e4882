//! Σ_{k<K} Aᵏ X (Bᵏ)ᵀ in O(log K) products, without forming the Kronecker sum.
//!
//! With T(X) = A X Bᵀ and Yₕ the sum of the first h terms, Y₂ₕ = Yₕ + Tʰ(Yₕ). Each set bit h of K puts
//! its terms in front of those so far: R ← Yₕ + Tʰ(R).

use num_bigint::BigUint;

use super::{common_batch, matmul};
use crate::Result;
use crate::kernels::{Check, Mode, Recorder, Tensor, peak, product, rebalance};
use crate::ring::Arith;

pub(crate) fn kron_apply(
    recorder: &mut Recorder,
    a: &Tensor,
    b: &Tensor,
    terms: &BigUint,
    x: &Tensor,
) -> Result<Tensor> {
    let (arith, (_, n, m)) = (x.arith, x.matrices());
    let shape = [common_batch(&[a, b, x]), vec![n, m]].concat();
    let pairs = common_batch(&[a, b]);
    let count = pairs.iter().product();
    let mut a = recorder.converted(&a.broadcast(&[&pairs[..], &[n, n]].concat()), arith)?;
    let mut b = recorder.converted(&b.transposed().broadcast(&[&pairs[..], &[m, m]].concat()), arith)?;
    let levels = recorder.zeros(Arith::WORDS, &[if arith.is_float() { terms.bits() } else { 0 }, count, 2])?;
    let partial = recorder.converted(&x.broadcast(&shape), arith)?;
    let mut total: Option<Tensor> = None;

    for bit in 0..terms.bits() {
        let last = bit + 1 == terms.bits();
        if last && total.is_none() {
            return Ok(partial);
        }
        if bit > 0 {
            (a, b) = (matmul(recorder, &a, &a)?, matmul(recorder, &b, &b)?);
        }
        rebalance(recorder, &[a.reshape(&[count, 1, n, n]), b.reshape(&[count, 1, m, m])], &levels.at(0, bit))?;
        if arith.is_float() && bit == u64::from(((0.01 / arith.roundoff()) as u64).ilog2()) {
            doubt_unless_vanished(recorder, &a, &b)?;
        }
        if terms.bit(bit) {
            let later = total.take().map(|total| matmul(recorder, &a, &total)).transpose()?;
            let sum = if last { partial.clone() } else { recorder.converted(&partial, arith)? };
            later.map_or(Ok(()), |later| product(recorder, &later, &b, &sum, Mode::Add))?;
            total = Some(sum);
        }
        if !last {
            let later = matmul(recorder, &a, &partial)?;
            product(recorder, &later, &b, &partial, Mode::Add)?;
        }
    }
    total.map_or_else(|| recorder.zeros(arith, &shape), Ok)
}

/// These powers have about two digits left, and later ones have fewer, so the sum must have converged by now.
fn doubt_unless_vanished(recorder: &mut Recorder, a: &Tensor, b: &Tensor) -> Result<()> {
    let first = recorder.status(2)?;
    for (word, powers) in (first..).zip([a, b]) {
        peak(recorder, &powers.reshape(&[1, 1, powers.len()]), &[], &recorder.status_tensor(word))?;
    }
    recorder.checks.push(Check::Lingering { first });
    Ok(())
}

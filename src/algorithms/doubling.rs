//! The series Σ_{k<K} Aᵏ X (Bᵏ)ᵀ, by doubling or by the plain loop.
//!
//! With T(X) = A X Bᵀ and Yₕ the sum of the first h terms, Y₂ₕ = Yₕ + Tʰ(Yₕ). Each set bit h of K puts
//! its terms in front of those so far: R ← Yₕ + Tʰ(R). Floats carry an estimate of their error, as in `power`.

use num_bigint::BigUint;

use super::batches::{common_batch, flattened};
use super::estimate::Estimate;
use super::extended::{extended, extended_identity, is_small, rounded, sizes_of};
use super::factor::{Factor, PerturbedPair, few_roundings};
use super::krylov::{Krylov, most_steps};
use crate::dtype::DType;
use crate::kernels::{Extended, LogSizes, ratio};
use crate::record::{LogMagnitude, Method, Recorder, Review, Ruling, Tensor};
use crate::{Error, Result};

/// The plain loop takes at most this many terms of a sum that has too many for it, in the hope that they vanish.
const HOPEFUL_TERMS: u64 = 1 << 16;

/// The sum of the series. The batch is `members` runs of matrices, and each run has one scale for its errors.
pub(crate) fn sum_of_images(
    recorder: &mut Recorder,
    [a, b, x]: [&Tensor; 3],
    terms: &BigUint,
    members: u64,
    method: Method,
) -> Result<Tensor> {
    let (dtype, (_, n, m), batch) = (x.dtype, x.matrices(), common_batch(&[a, b, x]));
    let (count, shape) = (batch.iter().product(), [&batch[..], &[n, m]].concat());
    if terms.bits() == 0 || shape.contains(&0) {
        return recorder.zeros(dtype, &shape);
    }
    let pairs = common_batch(&[a, b]);
    let pairs = [vec![1; batch.len() - pairs.len()], pairs].concat();
    let of_pairs = |side: &Tensor| side.broadcast(&[&pairs[..], &[side.matrices().1; 2]].concat());
    let [left, right, start] = [of_pairs(a), of_pairs(&b.transposed()), x.broadcast(&shape)];
    if !dtype.rounds() {
        let operands = [left.copied(recorder)?, right.copied(recorder)?, start.copied(recorder)?];
        return doubled(recorder, operands, terms);
    }

    let (result, word, fallback) = if method == Method::First && !is_small(recorder, [count, n, m, n.max(m)]) {
        let mut pair = |tensor: &Tensor| PerturbedPair::of(recorder, tensor, dtype);
        let operands = [pair(&left)?, pair(&right)?, pair(&start)?];
        let (result, word) = doubled(recorder, operands, terms)?.compared(recorder, members)?;
        (result, word, Some((few_roundings(recorder, dtype, n.max(m), 64), Method::Extended)))
    } else {
        let operands = extended_operands(recorder, [&left, &right, &start])?;
        let most = most_steps(recorder, [count, n.max(m), m]);
        let sum = match method {
            Method::Stepped => {
                let (sum, last) = stepped(recorder, &operands, steps_for(terms, most))?;
                let sizes = [sizes_of(recorder, &last, members)?, sizes_of(recorder, &sum, members)?];
                check_end(recorder, dtype, terms, most, &sizes).map(|()| sum)?
            }
            _ => doubled(recorder, operands, terms)?,
        };
        let (result, sizes) = rounded(recorder, &sum, dtype, members)?;
        (result, sizes.worst_error(recorder)?, on_to_terms(dtype, terms, most, method))
    };
    recorder.check(Estimate { word, what: "Kronecker sum", fallback });
    Ok(result)
}

/// The factors and the start of a series Σ Lᵏ X Rᵏ as copies in extended numbers, with one batch axis. The batch of X
/// is the whole one, and the factors have that or share a batch of 1.
pub(crate) fn extended_operands(recorder: &mut Recorder, [left, right, x]: [&Tensor; 3]) -> Result<[Extended; 3]> {
    let batch = x.matrices().0;
    let pairs = if common_batch(&[left, right]).iter().all(|&extent| extent == 1) { &[] } else { batch };
    let mut convert = |tensor: &Tensor, batch: &[u64]| {
        let matrices = flattened(recorder, tensor, batch)?;
        extended(recorder, &matrices)
    };
    Ok([convert(left, pairs)?, convert(right, pairs)?, convert(x, batch)?])
}

/// Σ Lᵏ X Rᵏ for at least one term. The operands are used up.
fn doubled<T: Factor>(recorder: &mut Recorder, [mut a, mut b, partial]: [T; 3], terms: &BigUint) -> Result<T> {
    let mut total: Option<T> = None;
    for bit in 0..terms.bits() {
        let last = bit + 1 == terms.bits();
        if last && total.is_none() {
            break;
        }
        if bit > 0 {
            (a, b) = (a.squared(recorder)?, b.squared(recorder)?);
        }
        [a, b] = T::balanced(recorder, [a, b])?;
        if terms.bit(bit) {
            let later = total.take().map(|total| a.times(recorder, &total)).transpose()?;
            let sum = if last { partial.clone() } else { partial.copied(recorder)? };
            later.map_or(Ok(()), |later| sum.add_product(recorder, &later, &b))?;
            total = Some(sum);
        }
        if !last {
            let later = a.times(recorder, &partial)?;
            partial.add_product(recorder, &later, &b)?;
        }
    }
    Ok(total.unwrap_or(partial))
}

/// Σ Lᵏ X Rᵏ by the plain loop, and its last term. Side by side, the Lᵏ X times the Rᵏ are one product.
pub(crate) fn stepped(
    recorder: &mut Recorder,
    [left, right, x]: &[Extended; 3],
    terms: u64,
) -> Result<(Extended, Extended)> {
    let unit = extended_identity(recorder, x.base(), x.shape()[2])?;
    let mut sides = [Krylov::new(left, x, Method::Stepped), Krylov::new(&right.transposed(), &unit, Method::Stepped)];
    let part = sides[0].part(recorder).min(sides[1].part(recorder));
    let sum = Extended(recorder.zeros(x.base(), &x.0.shape)?);
    for first in (0..terms).step_by(part as usize) {
        let count = part.min(terms - first);
        let [images, powers] = [sides[0].next(recorder, count)?, sides[1].next(recorder, count)?];
        sum.add_product(recorder, &Extended(images.merge(2)), &Extended(powers.merge(2)).transposed())?;
    }
    Ok((sum, sides[0].latest().times(recorder, &sides[1].latest().transposed())?))
}

/// The terms that the plain loop takes, if it can afford `most`.
pub(crate) fn steps_for(terms: &BigUint, most: u64) -> u64 {
    u64::try_from(terms).ok().filter(|&terms| terms <= most).unwrap_or(most.min(HOPEFUL_TERMS))
}

/// When to go from doubling in extended numbers on to the plain loop.
pub(crate) fn on_to_terms(dtype: DType, terms: &BigUint, most: u64, method: Method) -> Option<(f64, Method)> {
    let tolerance = if *terms <= most.into() { 256.0 * dtype.roundoff() } else { 0.01 };
    (method != Method::Stepped).then_some((tolerance, Method::Stepped))
}

/// Refuses a sum that the plain loop left short, unless its last term is negligible beside it.
pub(crate) fn check_end(
    recorder: &mut Recorder,
    dtype: DType,
    terms: &BigUint,
    most: u64,
    sizes: &[LogSizes; 2],
) -> Result<()> {
    if *terms > most.into() {
        let reason =
            "rounding errors swamp the powers in this Kronecker sum, and it has too many terms to add one by one";
        check_last_term(recorder, dtype, sizes, Err(reason.into()))?;
    }
    Ok(())
}

/// Unless each last term is negligible beside its sum, this asks for `next`, or fails for the reason given there.
pub(crate) fn check_last_term(
    recorder: &mut Recorder,
    dtype: DType,
    [last, sum]: &[LogSizes; 2],
    next: std::result::Result<Method, String>,
) -> Result<()> {
    let word = recorder.status(1)?;
    ratio(recorder, &last.entries(), &sum.entries(), &recorder.status_tensor(word))?;
    let LogMagnitude(negligible) = LogMagnitude::of(dtype.roundoff() / 16.0);
    recorder.check(move |review: &mut Review| match review.word(word) <= negligible {
        true => Ok(Ruling::Accept),
        false => next.clone().map(Ruling::Retry).map_err(Error::NoSolution),
    });
    Ok(())
}

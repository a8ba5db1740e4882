//! Σ_{k<K} Aᵏ X (Bᵏ)ᵀ in O(log K) products, without forming the Kronecker sum.
//!
//! With T(X) = A X Bᵀ and Yₕ the sum of the first h terms, Y₂ₕ = Yₕ + Tʰ(Yₕ). Each set bit h of K puts
//! its terms in front of those so far: R ← Yₕ + Tʰ(R). Floats carry an estimate of their error, as in `power`.

use num_bigint::BigUint;

use super::extended::{extended, extended_identity, is_small, rounded, sizes_of};
use super::factor::{Factor, Twins, few_roundings};
use super::krylov::{Krylov, most_steps};
use super::{common_batch, flattened};
use crate::Result;
use crate::kernels::{Attempt, Check, Estimate, Extended, LogSizes, Method, Recorder, Tensor, level_of, ratio};
use crate::ring::Arith;

/// The plain loop takes at most this many terms of a sum that has too many for it, in the hope that they vanish.
const HOPEFUL_TERMS: u64 = 1 << 16;

pub(crate) fn kron_apply(
    recorder: &mut Recorder,
    a: &Tensor,
    b: &Tensor,
    terms: &BigUint,
    x: &Tensor,
    attempt: Attempt,
) -> Result<Tensor> {
    let members = common_batch(&[a, b, x]).iter().product();
    sum_of_images(recorder, [a, b, x], terms, members, attempt)
}

/// As [`kron_apply`], where the batch is `members` runs of matrices, and each run has one scale for its errors.
pub(super) fn sum_of_images(
    recorder: &mut Recorder,
    [a, b, x]: [&Tensor; 3],
    terms: &BigUint,
    members: u64,
    attempt: Attempt,
) -> Result<Tensor> {
    let (arith, (_, n, m), batch) = (x.arith, x.matrices(), common_batch(&[a, b, x]));
    let (count, shape) = (batch.iter().product(), [&batch[..], &[n, m]].concat());
    if terms.bits() == 0 || shape.contains(&0) {
        return recorder.zeros(arith, &shape);
    }
    let pairs = common_batch(&[a, b]);
    let pairs = [vec![1; batch.len() - pairs.len()], pairs].concat();
    let of_pairs = |side: &Tensor| side.broadcast(&[&pairs[..], &[side.matrices().1; 2]].concat());
    let [left, right, start] = [of_pairs(a), of_pairs(&b.transposed()), x.broadcast(&shape)];
    if !arith.is_float() {
        let operands = [left.copied(recorder)?, right.copied(recorder)?, start.copied(recorder)?];
        return doubled(recorder, operands, terms);
    }

    let (result, word, fallback) = if attempt.method == Method::First && !is_small(recorder, [count, n, m, n.max(m)]) {
        let mut twins = |tensor: &Tensor| Twins::of(recorder, tensor, arith);
        let operands = [twins(&left)?, twins(&right)?, twins(&start)?];
        let (result, word) = doubled(recorder, operands, terms)?.compared(recorder, members)?;
        (result, word, Some((few_roundings(recorder, arith, n.max(m), 64), attempt.by(Method::Extended))))
    } else {
        let operands = extended_operands(recorder, [&left, &right, &start])?;
        let most = most_steps(recorder, [count, n.max(m), m]);
        let sum = match attempt.method {
            Method::Stepped => {
                let (sum, last) = stepped(recorder, &operands, steps_for(terms, most))?;
                let sizes = [sizes_of(recorder, &last, members)?, sizes_of(recorder, &sum, members)?];
                check_end(recorder, arith, terms, most, &sizes).map(|()| sum)?
            }
            _ => doubled(recorder, operands, terms)?,
        };
        let (result, sizes) = rounded(recorder, &sum, arith, members)?;
        (result, sizes.worst_error(recorder)?, on_to_terms(arith, terms, most, attempt))
    };
    recorder.checks.push(Check::Estimate(Estimate { word, what: "Kronecker sum", fallback }));
    Ok(result)
}

/// The factors and the start of a series Σ Lᵏ X Rᵏ as copies in extended numbers, with one batch axis. The batch of X
/// is the whole one, and the factors have that or share a batch of 1.
pub(super) fn extended_operands(recorder: &mut Recorder, [left, right, x]: [&Tensor; 3]) -> Result<[Extended; 3]> {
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
pub(super) fn stepped(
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
pub(super) fn steps_for(terms: &BigUint, most: u64) -> u64 {
    u64::try_from(terms).ok().filter(|&terms| terms <= most).unwrap_or(most.min(HOPEFUL_TERMS))
}

/// When to go from doubling in extended numbers on to the plain loop.
pub(super) fn on_to_terms(arith: Arith, terms: &BigUint, most: u64, attempt: Attempt) -> Option<(f64, Attempt)> {
    let tolerance = if *terms <= most.into() { 256.0 * arith.roundoff() } else { 0.01 };
    (attempt.method != Method::Stepped).then_some((tolerance, attempt.by(Method::Stepped)))
}

/// Refuses a sum that the plain loop left short, unless its last term is negligible beside it.
pub(super) fn check_end(
    recorder: &mut Recorder,
    arith: Arith,
    terms: &BigUint,
    most: u64,
    sizes: &[LogSizes; 2],
) -> Result<()> {
    if *terms > most.into() {
        let reason =
            "rounding errors swamp the powers in this Kronecker sum, and it has too many terms to add one by one";
        check_last_term(recorder, arith, sizes, Err(reason.into()))?;
    }
    Ok(())
}

/// Asks for `next` unless each last term is negligible beside its sum.
pub(super) fn check_last_term(
    recorder: &mut Recorder,
    arith: Arith,
    [last, sum]: &[LogSizes; 2],
    next: std::result::Result<Attempt, String>,
) -> Result<()> {
    let word = recorder.status(1)?;
    ratio(recorder, &last.entries(), &sum.entries(), &recorder.status_tensor(word))?;
    recorder.checks.push(Check::Unfinished { word, most: level_of(arith.roundoff() / 16.0), next });
    Ok(())
}

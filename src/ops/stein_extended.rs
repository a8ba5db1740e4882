//! The series of X = A X B + C in extended numbers, by doubling or term by term.

use super::as_lines;
use super::extended::{narrowed, rounded, sizes_of};
use super::factor::Factor;
use super::kron_apply::{check_last_term, extended_operands, stepped};
use super::krylov::most_steps;
use super::stein::most_rounds;
use crate::Result;
use crate::kernels::{
    Attempt, Check, EXTENDED_WEIGHT, Ending, Estimate, Extended, Method, Recorder, Tensor, peak, settle,
};
use crate::ring::Arith;

/// The most terms that are added one by one.
const MOST_TERMS: u64 = 1 << 16;

/// Whether some twenty rounds for a solution of the shape of `c` take no more than seconds.
pub(super) fn is_within_reach(recorder: &Recorder, c: &Tensor) -> bool {
    let (batch, n, m) = c.matrices();
    let products = 80.0 * batch.iter().product::<u64>() as f64 * (n.max(m) as f64).powi(3);
    products * (8 * EXTENDED_WEIGHT) as f64 <= recorder.target.fallback_work()
}

/// `c` has the shape of the result. If the series does not converge, the plan runs again as `direct`.
pub(super) fn extended_series(
    recorder: &mut Recorder,
    [a, b, c]: [&Tensor; 3],
    attempt: Attempt,
    direct: std::result::Result<Attempt, String>,
) -> Result<Tensor> {
    let (arith, operands) = (c.arith, extended_operands(recorder, [a, b, c])?);
    let (pairs, [count, n, m]) = (operands[0].shape()[0], operands[2].shape());
    let (failed, overflow) = (recorder.status(1)?, recorder.status(1)?);
    let sum = if attempt.method == Method::Stepped {
        let terms = most_steps(recorder, [count, n.max(m), m]).min(MOST_TERMS);
        let (sum, last) = stepped(recorder, &operands, terms)?;
        let sizes = [sizes_of(recorder, &last, count)?, sizes_of(recorder, &sum, count)?];
        let next = direct.clone().map_err(|obstacle| {
            format!(
                "rounding errors swamp the powers in the series for X, which does not converge within \
                 {terms} single terms; a solution may exist, but {obstacle}"
            )
        });
        check_last_term(recorder, arith, &sizes, next).map(|()| sum)?
    } else {
        doubled(recorder, operands, arith, failed)?
    };

    let (x, sizes) = recorder.watching(overflow, |recorder| rounded(recorder, &sum, arith, count))?;
    let fallback = (attempt.method != Method::Stepped).then_some((1e-4, attempt.by(Method::Stepped)));
    let word = sizes.worst_error(recorder)?;
    recorder.checks.extend([
        Check::Estimate(Estimate { word, what: "solution", fallback }),
        Check::Diverged { word: failed, batch: pairs, direct },
        Check::Overflow { word: overflow, what: "solution" },
    ]);
    Ok(x.reshape(&c.shape))
}

/// The sum, or else the status word `failed` is set. The operands are used up.
fn doubled(recorder: &mut Recorder, [mut a, mut b, x]: [Extended; 3], arith: Arith, failed: u32) -> Result<Extended> {
    let [_, n, m] = x.shape();
    let ending = Ending { tolerance: arith.roundoff().sqrt() / (n * m) as f64, done: recorder.status(1)?, failed };
    let levels = recorder.zeros(Arith::WORDS, &[a.shape()[0], 2])?;
    let rounds = most_rounds(arith);
    for round in 0..rounds {
        recorder.gated(ending.done, |recorder| {
            if round > 0 {
                (a, b) = (a.squared(recorder)?, b.squared(recorder)?);
            }
            [a, b] = Extended::balanced(recorder, [a.clone(), b.clone()])?;
            for (side, powers) in (0..).zip([&a, &b]) {
                let powers = narrowed(recorder, powers, x.base())?;
                peak(recorder, &as_lines(&powers), &[], &levels.slice(1, side..side + 1))?;
            }
            let left = a.times(recorder, &x)?;
            x.add_product(recorder, &left, &b)
        })?;
        settle(recorder, &levels, ending, round + 1 == rounds)?;
    }
    Ok(x)
}

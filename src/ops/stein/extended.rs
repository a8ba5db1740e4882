//! The series of X = A X B + C in extended numbers, by doubling or term by term.

use super::series::most_rounds;
use super::verdict::{Direct, PowersNotDecayed};
use crate::Result;
use crate::algorithms::batches::as_lines;
use crate::algorithms::doubling::{check_last_term, extended_operands, stepped};
use crate::algorithms::estimate::{Estimate, Overflow};
use crate::algorithms::extended::{narrowed, rounded, sizes_of};
use crate::algorithms::factor::Factor;
use crate::algorithms::krylov::most_steps;
use crate::dtype::DType;
use crate::kernels::{EXTENDED_WEIGHT, Extended, StoppingTest, max_abs, test_convergence};
use crate::record::{Method, Recorder, Tensor};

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
    method: Method,
    direct: Direct,
) -> Result<Tensor> {
    let (dtype, operands) = (c.dtype, extended_operands(recorder, [a, b, c])?);
    let (pairs, [count, n, m]) = (operands[0].shape()[0], operands[2].shape());
    let (failed, overflow) = (recorder.status(1)?, recorder.status(1)?);
    let sum = if method == Method::Stepped {
        let terms = most_steps(recorder, [count, n.max(m), m]).min(MOST_TERMS);
        let (sum, last) = stepped(recorder, &operands, terms)?;
        let sizes = [sizes_of(recorder, &last, count)?, sizes_of(recorder, &sum, count)?];
        let next = direct.clone().map_err(|obstacle| {
            format!(
                "rounding errors swamp the powers in the series for X, which does not converge within \
                 {terms} single terms; a solution may exist, but {obstacle}"
            )
        });
        check_last_term(recorder, dtype, &sizes, next).map(|()| sum)?
    } else {
        doubled(recorder, operands, dtype, failed)?
    };

    let (x, sizes) = recorder.watching(overflow, |recorder| rounded(recorder, &sum, dtype, count))?;
    let fallback = (method != Method::Stepped).then_some((1e-4, Method::Stepped));
    let word = sizes.worst_error(recorder)?;
    recorder.check(Estimate { word, what: "solution", fallback });
    recorder.check(PowersNotDecayed { dtype, failed, pairs, direct });
    recorder.check(Overflow { word: overflow, what: "solution", dtype });
    Ok(x.reshape(&c.shape))
}

/// The sum, or else the status word `failed` is set. The operands are used up.
fn doubled(recorder: &mut Recorder, [mut a, mut b, x]: [Extended; 3], dtype: DType, failed: u32) -> Result<Extended> {
    let [_, n, m] = x.shape();
    let test = StoppingTest {
        tolerance: dtype.roundoff().sqrt() / (n * m) as f64,
        done: recorder.gate_word()?,
        failed,
        gain: None,
    };
    let rounds = most_rounds(dtype);
    let all_magnitudes = recorder.zeros(DType::WORDS, &[rounds.into(), a.shape()[0], 2])?;
    for round in 0..rounds {
        let magnitudes = all_magnitudes.at(0, round.into());
        recorder.gated(test.done, |recorder| {
            if round > 0 {
                (a, b) = (a.squared(recorder)?, b.squared(recorder)?);
            }
            [a, b] = Extended::balanced(recorder, [a.clone(), b.clone()])?;
            for (side, powers) in (0..).zip([&a, &b]) {
                let powers = narrowed(recorder, powers, x.base())?;
                max_abs(recorder, &as_lines(&powers), &[], &magnitudes.slice(1, side..side + 1))?;
            }
            let left = a.times(recorder, &x)?;
            x.add_product(recorder, &left, &b)
        })?;
        test_convergence(recorder, &magnitudes, test, (round + 1 == rounds).then_some(failed))?;
    }
    Ok(x)
}

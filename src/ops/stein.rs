//! X = A X B + C, as the series Σ Aᵏ C Bᵏ where that converges, and else by `stein_direct`.
//!
//! A round of doubling is X ← X + A X B, A ← A², B ← B². What the sum lacks after it is exactly A X B, for the
//! true X and the squared A and B, so a bound on their norms ends the rounds and no increment is looked at. The
//! norm is the order times the largest entry, which is submultiplicative.
//!
//! Rounding can make powers vanish that truly do not. So the series is summed again for the residual: that
//! refines X, and the size of the correction tells how many digits were right. If too few were, the series is
//! summed by `stein_extended`.

use super::stein_direct::{direct, obstacle};
use super::stein_extended::{extended_series, is_within_reach};
use super::{as_lines, common_batch, matmul};
use crate::Result;
use crate::kernels::{Attempt, Check, Ending, Formula, LEVEL_OF_ONE, Method, Mode, Recorder, Series, Tensor, Term};
use crate::kernels::{elementwise, peak, product, rebalance, settle};
use crate::ring::Arith;

/// The relative error at which the sum for a correction ends.
const CORRECTION_TOLERANCE: f64 = 1e-4;

/// Dense batches of A and B, of one shape; no B where it is Aᵀ, so that one squaring serves both.
#[derive(Clone)]
struct Pair {
    a: Tensor,
    b: Option<Tensor>,
}

/// With no `b`, this is Lyapunov's equation: B is Aᵀ.
pub(crate) fn stein(
    recorder: &mut Recorder,
    a: &Tensor,
    b: Option<&Tensor>,
    c: &Tensor,
    attempt: Attempt,
) -> Result<Tensor> {
    let right = b.cloned().unwrap_or_else(|| a.transposed());
    let (arith, (_, n, m), pairs) = (c.arith, c.matrices(), common_batch(&[a, &right]));
    let c = c.broadcast(&[common_batch(&[a, &right, c]), vec![n, m]].concat());
    if c.len() == 0 {
        return recorder.zeros(arith, &c.shape);
    }
    let extended = (arith.is_float() && is_within_reach(recorder, &c)).then_some(attempt.by(Method::Extended));
    if !arith.is_float() || matches!(attempt.method, Method::Careful | Method::Patient | Method::LastCareful) {
        return direct(recorder, a, &right, &c, attempt, extended.filter(|_| attempt.method != Method::LastCareful));
    }
    // These are copies, since they are rebalanced in place.
    let mut own =
        |factor: &Tensor, order| recorder.converted(&factor.broadcast(&[&pairs[..], &[order, order]].concat()), arith);
    let pair = Pair { a: own(a, n)?, b: b.map(|b| own(b, m)).transpose()? };
    let direct = |method| obstacle(recorder, pair.count(), n, m, arith).map_or(Ok(attempt.by(method)), Err);
    let [direct, last_direct] = [Method::Careful, Method::LastCareful].map(direct);
    let (residual, bound) = (recorder.status(1)?, (64.0 + 8.0 * (n + m) as f64) * arith.roundoff());
    // A diverging series overflows, which is for its own check to report.
    let x = recorder.exactly(|recorder| {
        recorder.watching(0, |recorder| -> Result<Tensor> {
            let x = if attempt.method == Method::First {
                let (failed, error) = (recorder.status(1)?, recorder.status(1)?);
                let series = Series { failed, error, residual, bound, pairs: pair.count(), direct, extended };
                let x = refined_sum(recorder, &pair, &c, &series)?;
                recorder.checks.push(Check::Series(series));
                x
            } else {
                extended_series(recorder, [a, &right, &c], attempt, last_direct)?
            };
            measure_residual(recorder, &pair, &x, &c, residual).map(|()| x)
        })
    })?;
    recorder.checks.push(Check::Residual { word: residual, bound });
    Ok(x)
}

fn refined_sum(recorder: &mut Recorder, pair: &Pair, c: &Tensor, series: &Series) -> Result<Tensor> {
    let rough = recorder.converted(c, c.arith)?;
    sum_in_place(recorder, pair, &rough, c.arith.roundoff(), series.failed)?;
    let correction = residual(recorder, pair, &rough, c)?;
    sum_in_place(recorder, pair, &correction, CORRECTION_TOLERANCE, series.failed)?;
    let x = recorder.alloc(c.arith, &c.shape)?;
    elementwise(recorder, &Formula::call("add", &[Term::Operand(0), Term::Operand(1)]), &[&rough, &correction], &x)?;
    let x_levels = levels_of(recorder, &x)?;
    peak(recorder, &as_lines(&correction), &[&x_levels], &recorder.status_tensor(series.error))?;
    Ok(x)
}

/// Leaves the level of the largest relative residual in the status word `word`.
fn measure_residual(recorder: &mut Recorder, pair: &Pair, x: &Tensor, c: &Tensor, word: u32) -> Result<()> {
    let x_levels = levels_of(recorder, x)?;
    let gains = pair.gains(recorder, c.matrices().0)?.reshape(&x_levels.shape);
    let residual = residual(recorder, pair, x, c)?;
    peak(recorder, &as_lines(&residual), &[&x_levels, &gains], &recorder.status_tensor(word))
}

/// The level of each matrix of a dense batch, as [matrices, 1, 1].
fn levels_of(recorder: &mut Recorder, matrices: &Tensor) -> Result<Tensor> {
    let lines = as_lines(matrices);
    let levels = recorder.zeros(Arith::WORDS, &lines.shape[..2])?;
    peak(recorder, &lines, &[], &levels).map(|()| levels.repeat(2, 1))
}

/// The rounds of doubling that a series may take. One that needs more terms magnifies one rounding of A to over 1%,
/// which the residual may be too coarse to show.
pub(super) fn most_rounds(arith: Arith) -> u32 {
    (0.25 / arith.roundoff()).log2().round() as u32
}

/// Replaces X with Σ Aᵏ X Bᵏ, to a relative `tolerance`, or else sets the status word `failed`.
fn sum_in_place(recorder: &mut Recorder, pair: &Pair, x: &Tensor, tolerance: f64, failed: u32) -> Result<()> {
    let (_, n, m) = x.matrices();
    // A round's powers are measured before they are squared.
    let ending = Ending { tolerance: tolerance.sqrt() / (n * m) as f64, done: recorder.status(1)?, failed };
    let rounds = most_rounds(x.arith);
    let levels = pair.zero_levels(recorder)?;
    let mut powers = pair.clone();
    for round in 0..rounds {
        recorder.gated(ending.done, |recorder| {
            if round > 0 {
                powers = powers.squared(recorder)?;
            }
            powers.measure(recorder, &levels)?;
            let left = matmul(recorder, &powers.a, x)?;
            product(recorder, &left, &powers.right(), x, Mode::Add)
        })?;
        settle(recorder, &levels, ending, round + 1 == rounds)?;
    }
    Ok(())
}

/// (A X B − X) + C. In this order C survives even where it is below the rounding of X.
fn residual(recorder: &mut Recorder, pair: &Pair, x: &Tensor, c: &Tensor) -> Result<Tensor> {
    let left = matmul(recorder, &pair.a, x)?;
    let image = matmul(recorder, &left, &pair.right())?;
    let mut formula = Formula::call("sub", &[Term::Operand(0), Term::Operand(1)]);
    let arguments = vec![2, formula.push(Term::Operand(2))];
    formula.push(Term::Call("add", arguments));
    let residual = recorder.alloc(x.arith, &x.shape)?;
    elementwise(recorder, &formula, &[&image, x, c], &residual)?;
    Ok(residual)
}

impl Pair {
    fn count(&self) -> u64 {
        self.a.matrices().0.iter().product()
    }

    fn right(&self) -> Tensor {
        self.b.clone().unwrap_or_else(|| self.a.transposed())
    }

    fn squared(&self, recorder: &mut Recorder) -> Result<Self> {
        let mut square = |factor: &Tensor| matmul(recorder, factor, factor);
        Ok(Self { a: square(&self.a)?, b: self.b.as_ref().map(square).transpose()? })
    }

    fn zero_levels(&self, recorder: &mut Recorder) -> Result<Tensor> {
        recorder.zeros(Arith::WORDS, &[self.count(), 1 + u64::from(self.b.is_some())])
    }

    /// Leaves the factors' peaks in `levels`, and then scales them against each other.
    fn measure(&self, recorder: &mut Recorder, levels: &Tensor) -> Result<()> {
        let Some(b) = &self.b else { return peak(recorder, &as_lines(&self.a), &[], levels) };
        let side = |factor: &Tensor| factor.reshape(&[self.count(), 1, factor.matrices().1, factor.matrices().2]);
        rebalance(recorder, &[side(&self.a), side(b)], levels)
    }

    /// The level of max(1, max|A|·max|B|) for each matrix of `batch`.
    fn gains(&self, recorder: &mut Recorder, batch: &[u64]) -> Result<Tensor> {
        let levels = self.zero_levels(recorder)?;
        self.measure(recorder, &levels)?;
        let (own_batch, sides) = (self.a.matrices().0, levels.shape[1]);
        let levels = levels.reshape(&[own_batch, &[sides]].concat());
        let [a, b] = [0, sides - 1].map(|side| levels.at(own_batch.len(), side));
        let mut formula = Formula::call("add", &[Term::Operand(0), Term::Operand(1)]);
        for (function, level) in [("max", 2 * LEVEL_OF_ONE), ("sub", LEVEL_OF_ONE)] {
            let constant = formula.push(Term::Constant(level.into()));
            formula.push(Term::Call(function, vec![constant - 1, constant]));
        }
        let gains = recorder.alloc(Arith::WORDS, batch)?;
        elementwise(recorder, &formula, &[&a, &b], &gains)?;
        Ok(gains)
    }
}

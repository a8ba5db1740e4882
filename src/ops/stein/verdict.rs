//! Reads the status words of a matrix equation.

use crate::algorithms::estimate::{FEW_DIGITS, NO_DIGIT};
use crate::algorithms::refusals::Refusals;
use crate::dtype::DType;
use crate::error::listed;
use crate::kernels::check_where_set;
use crate::record::{Check, Method, Recorder, Review, Ruling, Tensor};
use crate::{Cause, Error, Result, Singular, Warning};

/// The direct method, or else why it cannot take over.
pub(super) type Direct = std::result::Result<Method, String>;

/// The relative error from which it is worth summing the series in extended numbers: about half the digits.
fn half_the_digits(dtype: DType) -> f64 {
    4.0 * dtype.roundoff().sqrt()
}

/// Whether the series in plain floats reached the solution.
pub(super) struct Series {
    pub dtype: DType,
    /// As [`StoppingTest::failed`](crate::kernels::StoppingTest::failed).
    pub failed: u32,
    /// The log magnitudes of the relative correction that refinement made, and of the relative residual after it.
    pub error: u32,
    pub residual: u32,
    /// What the residual should stay below.
    pub bound: f64,
    pub pairs: u64,
    pub direct: Direct,
    /// The series in extended numbers, if that is within reach.
    pub extended: Option<Method>,
}

impl Check for Series {
    fn judge(&self, review: &mut Review) -> Result<Ruling> {
        let (dtype, failed) = (self.dtype, u64::from(review.word(self.failed)));
        let [error, residual] = [self.error, self.residual].map(|word| review.magnitude(word));
        let unsolved = failed != 0 || error >= FEW_DIGITS || residual > self.bound;
        let imprecise = failed == 0 && error.is_finite() && error > half_the_digits(dtype);
        let extended = self.extended.filter(|_| imprecise || (unsolved && self.direct.is_err()));
        if let Some(extended) = review.available(extended) {
            return Ok(Ruling::Retry(extended));
        }
        match &self.direct {
            Ok(direct) => Ok(if unsolved { Ruling::Retry(*direct) } else { Ruling::Accept }),
            Err(obstacle) if failed != 0 => Err(not_converging(failed, self.pairs, obstacle, dtype)),
            Err(_) if error.is_infinite() || residual.is_infinite() => {
                Err(Error::Overflow(format!("the solution overflows {dtype}: an entry is not finite")))
            }
            Err(obstacle) if error >= NO_DIGIT => {
                Err(Error::NoSolution(format!("no digit of the series for X is right in {dtype}, and {obstacle}")))
            }
            Err(_) => Ok(warn_of_few_digits(review, error)),
        }
    }
}

/// Turns to the direct method if the series in extended numbers diverged. Its fields are as in [`Series`].
pub(super) struct PowersNotDecayed {
    pub dtype: DType,
    pub failed: u32,
    pub pairs: u64,
    pub direct: Direct,
}

impl Check for PowersNotDecayed {
    fn judge(&self, review: &mut Review) -> Result<Ruling> {
        match (review.word(self.failed), &self.direct) {
            (0, _) => Ok(Ruling::Accept),
            (_, Ok(direct)) => Ok(Ruling::Retry(*direct)),
            (failed, Err(obstacle)) => Err(not_converging(failed.into(), self.pairs, obstacle, self.dtype)),
        }
    }
}

/// The verdicts on the Kronecker systems. If one is ill-conditioned, `next` may do better.
pub(super) struct Solvability {
    pub dtype: DType,
    pub refusals: Refusals,
    pub next: Option<Method>,
}

impl Check for Solvability {
    fn judge(&self, review: &mut Review) -> Result<Ruling> {
        let (singular, verdicts) = (self.refusals.read(review), &self.refusals.verdicts);
        let is_exactly_singular = verdicts.iter().any(|(verdict, _)| verdict.has_singular(review.status));
        let inaccurate = singular.is_some() || verdicts[0].0.error(review.status) > 0.0;
        match (review.available(self.next.filter(|_| inaccurate && !is_exactly_singular)), singular) {
            (Some(next), _) => Ok(Ruling::Retry(next)),
            (None, Some(singular)) if review.force && !self.dtype.rounds() && singular.batch > 1 => {
                review.remarks.overridden.push(singular);
                Ok(Ruling::Accept)
            }
            (None, Some(singular)) => Err(unsolvable(&singular, self.dtype)),
            (None, None) => Ok(Ruling::Accept),
        }
    }
}

/// `word` holds the log magnitude of the factor by which a Kronecker system magnifies rounding errors.
pub(super) struct Sensitivity {
    pub dtype: DType,
    pub word: u32,
    pub next: Option<Method>,
}

impl Check for Sensitivity {
    fn judge(&self, review: &mut Review) -> Result<Ruling> {
        let error = review.magnitude(self.word) * self.dtype.roundoff();
        match review.available(self.next.filter(|_| error > half_the_digits(self.dtype))) {
            Some(next) => Ok(Ruling::Retry(next)),
            None if error >= NO_DIGIT => {
                Err(Error::NoSolution(format!("the equation {}", ill_conditioned(self.dtype))))
            }
            None => Ok(warn_of_few_digits(review, error)),
        }
    }
}

/// Warns of the Lyapunov equations whose series diverges, since the direct method gives no covariance for them.
pub(super) fn warn_of_divergence(recorder: &mut Recorder, diverges: &Tensor) -> Result<()> {
    check_where_set(recorder, diverges, |review, members, batch| {
        review.warn(Warning::SeriesDiverged { members, batch })
    })
}

fn warn_of_few_digits(review: &mut Review, error: f64) -> Ruling {
    if error >= FEW_DIGITS { review.warn(Warning::IllConditioned(error)) } else { Ruling::Accept }
}

/// `failed` is the distance from a series that failed to the end of its batch.
fn not_converging(failed: u64, batch: u64, obstacle: &str, dtype: DType) -> Error {
    let which = if batch > 1 { format!(" at index {}, from 0", batch - failed) } else { "".into() };
    Error::NoSolution(format!(
        "the series for X does not converge{which}: the product of the spectral radii is not below 1, or too near it \
         for {dtype}, or rounding errors swamp the powers; a solution may exist, but {obstacle}"
    ))
}

/// The error for Kronecker systems that were refused.
fn unsolvable(singular: &Singular, dtype: DType) -> Error {
    let which = if singular.batch > 1 { format!(" at {}", listed(&singular.matrices)) } else { "".into() };
    let reason = match (singular.factor, singular.cause) {
        (Some(factor), _) => {
            format!("the determinant of its Kronecker system shares a factor of {factor} with the modulus")
        }
        (None, Cause::Singular) => "an eigenvalue of the left factor times one of the right is 1".into(),
        (
            None,
            Cause::Unspecified
            | Cause::NoSolution
            | Cause::NotPositiveDefinite
            | Cause::NotConverged
            | Cause::Inconsistent,
        ) => {
            format!("it is singular, or too ill-conditioned for {dtype}")
        }
        (None, Cause::IllConditioned) => {
            return Error::NoSolution(format!("the equation {}{which}", ill_conditioned(dtype)));
        }
        (None, Cause::Growth) => {
            return Error::NoSolution(format!(
                "growth in the elimination left no digit of the equation's solution{which}"
            ));
        }
    };
    Error::NoSolution(format!("the equation has no unique solution{which}: {reason}"))
}

fn ill_conditioned(dtype: DType) -> String {
    format!("is so ill-conditioned that it has no unique solution to the precision of {dtype}")
}

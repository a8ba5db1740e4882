//! The checks on rounding errors and overflows that several operations leave.

use crate::dtype::DType;
use crate::record::{Check, Method, Recorder, Review, Ruling};
use crate::{Error, Result, Warning};

/// The relative error at which no digit is right.
pub(crate) const NO_DIGIT: f64 = 0.25;
/// The relative error at which fewer than two digits are right.
pub(crate) const FEW_DIGITS: f64 = 0.01;

/// Ends a warning about something that another method would have mended.
pub(crate) const NO_SECOND_RUN: &str =
    "the slower method that would settle it cannot run here: it passes a limit, or the run was recorded";

/// An estimate of the relative error of `what`. It asks for another method, or earns a warning from [`FEW_DIGITS`] on.
pub(crate) struct Estimate {
    /// It holds the estimate's log magnitude.
    pub word: u32,
    pub what: &'static str,
    /// The largest estimate that is good enough, and what to try if it is passed.
    pub fallback: Option<(f64, Method)>,
}

impl Check for Estimate {
    fn judge(&self, review: &mut Review) -> Result<Ruling> {
        let (error, what) = (review.magnitude(self.word), self.what);
        let doubt = match self.fallback.filter(|&(tolerance, _)| error > tolerance) {
            Some((_, next)) if (review.can_retry)(next) => return Ok(Ruling::Retry(next)),
            Some(_) => format!("the {what} has lost digits, and {NO_SECOND_RUN}"),
            None if error < FEW_DIGITS => return Ok(Ruling::Accept),
            None => {
                review.is_swamped = true;
                let left = if error >= NO_DIGIT {
                    "no digit may be right".into()
                } else {
                    format!("expect a relative error of about {error:.0e}")
                };
                format!("rounding errors are magnified on the way to the {what}: {left}")
            }
        };
        Ok(review.warn(Warning::Accuracy(doubt)))
    }
}

/// Refuses the run if `word` is set, which means that `what` was not finite.
pub(crate) struct Overflow {
    pub word: u32,
    pub what: &'static str,
    pub dtype: DType,
}

impl Check for Overflow {
    fn judge(&self, review: &mut Review) -> Result<Ruling> {
        let Self { word, what, dtype } = *self;
        if !review.is_set(word) {
            return Ok(Ruling::Accept);
        }
        let or = if review.is_swamped { " or its rounding error" } else { "" };
        Err(Error::Overflow(format!("the {what}{or} overflows {dtype}: an entry is not finite")))
    }
}

/// Leaves the check that asks for `next` if `word` is set. There is no result without that method.
pub(crate) fn retry_if_set(recorder: &mut Recorder, word: u32, next: Method) {
    recorder
        .check(move |review: &mut Review| Ok(if review.is_set(word) { Ruling::Retry(next) } else { Ruling::Accept }));
}

/// Leaves the check that reports the relative residual whose log magnitude is in `word`, and warns above `bound`.
pub(crate) fn report_residual(recorder: &mut Recorder, word: u32, bound: f64) {
    recorder.check(move |review: &mut Review| {
        let residual = review.magnitude(word);
        review.remarks.residual = Some(residual.max(review.remarks.residual.unwrap_or(0.0)));
        Ok(if residual > bound { review.warn(Warning::LargeResidual(residual)) } else { Ruling::Accept })
    });
}

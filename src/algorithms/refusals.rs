//! Reads the verdicts that eliminations leave: which matrices they doubt, and which they refuse.

use std::collections::BTreeSet;

use super::estimate::NO_SECOND_RUN;
use crate::kernels::Verdict;
use crate::record::{Check, Method, Recorder, Review, Ruling, Suspects};
use crate::{Cause, Error, Result, Singular, Warning};

/// Asks for the method `next` if the verdict doubts a matrix of its batch.
pub(crate) struct Doubt {
    pub batch: u64,
    pub verdict: Verdict,
    pub next: Method,
}

impl Check for Doubt {
    fn judge(&self, review: &mut Review) -> Result<Ruling> {
        Ok(if self.verdict.doubted(review.status, self.batch).next().is_none() {
            Ruling::Accept
        } else if (review.can_retry)(self.next) {
            Ruling::Retry(self.next)
        } else {
            review.warn(Warning::Accuracy(format!("a matrix may be singular or nearly so, and {NO_SECOND_RUN}")))
        })
    }

    fn suspects(&self, status: &[u32]) -> Suspects {
        let doubted = self.verdict.doubted(status, self.batch).take(Suspects::MOST as usize + 1);
        Suspects { members: doubted.map(|matrix| matrix as u64).collect(), batch: self.batch }
    }
}

/// The verdicts on one batch of matrices. The operation that eliminated them must leave a check that reads this.
#[must_use]
pub(crate) struct Refusals {
    pub batch: u64,
    /// The members that the verdicts are on, if not all.
    pub suspects: Vec<u64>,
    /// One for floats, or one for each prime of the modulus, with that prime.
    pub verdicts: Vec<(Verdict, Option<u64>)>,
}

impl Refusals {
    /// The matrices that any verdict refused, if there are some. Doubts about the others become warnings.
    pub fn read(&self, review: &mut Review) -> Option<Singular> {
        let (status, suspects) = (review.status, &self.suspects);
        let (mut matrices, mut factor, mut cause) = (BTreeSet::new(), None, Cause::Unspecified);
        for (verdict, prime) in &self.verdicts {
            let refused: Vec<usize> = match suspects.len() {
                0 => verdict.refused(status, self.batch).collect(),
                count => verdict.refused(status, count as u64).map(|index| suspects[index] as usize).collect(),
            };
            if !refused.is_empty() {
                factor = prime.map(|prime| prime * factor.unwrap_or(1));
                cause = verdict.cause(status);
            }
            matrices.extend(refused);
            if verdict.error(status) > 0.0 {
                review.warn(Warning::IllConditioned(verdict.error(status)));
            }
        }
        let matrices: Vec<usize> = matrices.into_iter().collect();
        (!matrices.is_empty()).then_some(Singular { matrices, batch: self.batch as usize, factor, cause, place: None })
    }

    /// Leaves the check that fails the run over a refused matrix, unless it is forced. `method` made the verdicts.
    pub fn fail_unless_forced(self, recorder: &mut Recorder, method: Method) {
        let is_careful = !matches!(method, Method::First | Method::LastCareful);
        recorder.check(move |review: &mut Review| {
            match self.read(review) {
                None => {}
                Some(singular) if review.force => {
                    if is_careful && singular.cause != Cause::Singular {
                        review.without_refused = Some(Method::LastCareful);
                    }
                    review.remarks.overridden.push(singular);
                }
                Some(singular) => return Err(Error::Singular(singular)),
            }
            Ok(Ruling::Accept)
        });
    }
}

//! How an operation reads its own status words after a run, and asks for another method.

use crate::{Result, Singular, Warning};

use super::log_magnitude::LogMagnitude;

/// How an operation goes about its work. Each starts with `First`, and its checks may ask for a run by another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Method {
    /// The fastest.
    #[default]
    First,
    /// Squaring and doubling in extended numbers.
    Extended,
    /// The plain loop in extended numbers.
    Stepped,
    /// Careful elimination as far as its test for exact singularity.
    Exact,
    /// Careful elimination.
    Careful,
    /// Careful elimination in extended numbers even where those take long, or many more sweeps of Jacobi's method.
    Patient,
    /// Careful elimination with nothing to follow it, in which a refused matrix always gives NaN.
    LastCareful,
    /// A series with all the rounds that it may take, and a dispatch for each step.
    AllRounds,
    /// A loop that is replayed though it could be resident.
    Replayed,
}

/// A method, and the members of the batch that need it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Attempt {
    pub method: Method,
    /// Empty if the method is for the whole batch.
    pub suspects: Vec<u64>,
    pub by_member: Option<ByMember>,
}

/// Why a trial first finds the members that have no result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ByMember {
    /// The error of an overflow names them.
    Naming,
    /// Force makes them NaN, and the others are computed without them.
    Sparing,
}

/// What a check makes of a run that it does not refuse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ruling {
    Accept,
    /// The operation must run again by this method. Its result, and all that is computed from it, do not count.
    Retry(Method),
}

/// The members of a batch that a check doubts.
#[derive(Default)]
pub(crate) struct Suspects {
    /// It may stop after [`Suspects::MOST`] + 1 of them.
    pub members: Vec<u64>,
    pub batch: u64,
}

impl Suspects {
    /// The most members that are taken out of their batch for a slower method.
    pub const MOST: u64 = 2048;
}

/// A question about the status words of one operation. A closure with the signature of `judge` is one.
pub(crate) trait Check: Send + Sync {
    /// An error refuses the whole run.
    fn judge(&self, review: &mut Review) -> Result<Ruling>;

    fn suspects(&self, _status: &[u32]) -> Suspects {
        Suspects::default()
    }
}

impl<F: Fn(&mut Review) -> Result<Ruling> + Send + Sync> Check for F {
    fn judge(&self, review: &mut Review) -> Result<Ruling> {
        self(review)
    }
}

/// What the checks of a run have found that does not refuse it.
#[derive(Clone, Default)]
pub(crate) struct Remarks {
    pub warnings: Vec<Warning>,
    /// For each of those, the line that it comes from.
    pub warning_lines: Vec<Option<usize>>,
    /// The refusals that `Options::force` overrode.
    pub overridden: Vec<Singular>,
    pub residual: Option<f64>,
}

/// What the checks of one operation can see and say.
pub(crate) struct Review<'a> {
    pub status: &'a [u32],
    pub force: bool,
    /// Whether the plan would stay within its limits with this operation done by that method.
    pub can_retry: &'a dyn Fn(Method) -> bool,
    pub remarks: &'a mut Remarks,
    /// Whether rounding errors have swamped this result, or one that it is computed from.
    pub is_swamped: bool,
    /// If force handed over results that have no right digit, the method by which they become NaN. They may be the
    /// cause of a later overflow, and a run by that method tells.
    pub without_refused: Option<Method>,
    /// The members that an error is about, in words, if they are known.
    pub failed: Option<String>,
}

impl Review<'_> {
    pub fn word(&self, word: u32) -> u32 {
        self.status[word as usize]
    }

    pub fn is_set(&self, word: u32) -> bool {
        self.word(word) != 0
    }

    /// The value of a word that holds a [`LogMagnitude`].
    pub fn magnitude(&self, word: u32) -> f64 {
        LogMagnitude(self.word(word)).value()
    }

    /// The method, if there is one and the plan can run by it.
    pub fn available(&self, method: Option<Method>) -> Option<Method> {
        method.filter(|&method| (self.can_retry)(method))
    }

    /// Accepts the result with a warning. That of an invalid operation is about the whole plan, so it is given once.
    pub fn warn(&mut self, warning: Warning) -> Ruling {
        if warning != Warning::InvalidOperation || !self.remarks.warnings.contains(&warning) {
            self.remarks.warnings.push(warning);
        }
        Ruling::Accept
    }
}

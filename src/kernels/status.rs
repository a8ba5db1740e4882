//! What status words mean. Operations leave a [`Check`] for each, and the host reads them after the run.

use super::{Recorder, Series};
use crate::{Cause, Result};

/// How an operation goes about its work. Each starts with `First`, and its checks may ask for a run by another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    /// The fastest.
    First,
    /// Squaring and doubling in extended numbers.
    Extended,
    /// The plain loop in extended numbers.
    Stepped,
    /// Careful elimination as far as its test for exact singularity.
    Exact,
    /// Careful elimination.
    Careful,
    /// Careful elimination in extended numbers even where those take long.
    Patient,
    /// Careful elimination with nothing to follow it, in which a refused matrix always gives NaN.
    LastCareful,
}

/// A node of the plan, and a method for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attempt {
    pub node: usize,
    pub method: Method,
}

impl Attempt {
    pub fn by(self, method: Method) -> Self {
        Self { method, ..self }
    }
}

/// An estimate of the relative error of `what`. It earns a warning from 0.01 on.
#[derive(Clone, Debug)]
pub(crate) struct Estimate {
    /// It holds the estimate's level.
    pub word: u32,
    pub what: &'static str,
    /// The largest estimate that is good enough, and what to try if it is passed.
    pub fallback: Option<(f64, Attempt)>,
}

/// A question for the host about the status after a run.
#[derive(Clone, Debug)]
pub(crate) enum Check {
    /// If `word` is set, `what` was not finite.
    Overflow { word: u32, what: &'static str },
    /// If `word` is set, a formula whose result must be finite was not.
    NotFinite { word: u32 },
    /// If `word` is set, a formula made NaN from operands that were not NaN.
    NewNan { word: u32 },
    /// If `word` is set, a determinant was out of range.
    DeterminantRange { word: u32 },
    /// The verdicts on one batch of inverses: one for floats, or one for each prime of the modulus. In
    /// the attempt `without_refused`, every matrix that is refused gives NaN. If there are `suspects`, the verdicts are
    /// on those alone.
    Inverse { batch: u64, suspects: Vec<u64>, verdicts: Vec<(Verdict, Option<u32>)>, without_refused: Option<Attempt> },
    /// As `Inverse`, for the Kronecker systems of a matrix equation. If one is ill-conditioned, `next` may do better.
    Equation { batch: u64, verdicts: Vec<(Verdict, Option<u32>)>, next: Option<Attempt> },
    /// The verdict on one batch of determinants in floats.
    Determinant { batch: u64, suspects: Vec<u64>, verdict: Verdict },
    /// `word` holds the level of the factor by which a Kronecker system magnifies rounding errors.
    Sensitivity { word: u32, next: Option<Attempt> },
    /// Whether the series of a matrix equation reached its solution.
    Series(Series),
    /// `word` holds the level of a relative residual, which should be below `bound`.
    Residual { word: u32, bound: f64 },
    /// The levels of a relative residual around the last step of refinement. If it was still falling and is above
    /// `floor`, the plan runs again.
    Unsettled { before: u32, after: u32, floor: f64, next: Attempt },
    /// If `word` is set, the method failed, and the plan must run again.
    Fallback { word: u32, next: Attempt },
    /// If the verdict doubts a matrix of its batch, the plan should run again.
    Doubt { batch: u64, verdict: Verdict, next: Attempt },
    /// An estimate of an error, which asks for another method or earns a warning.
    Estimate(Estimate),
    /// If `word` is set, as [`Ending::failed`](super::Ending::failed) is, a series in extended numbers diverged. Then
    /// the plan runs again by the `direct` method, or fails with the reason why it cannot.
    Diverged { word: u32, batch: u64, direct: std::result::Result<Attempt, String> },
    /// If the level in `word` is above `most`, a sum ended before its terms had vanished. Then the plan runs again, or
    /// else fails for the reason given.
    Unfinished { word: u32, most: u32, next: std::result::Result<Attempt, String> },
}

/// The status words of a batch of inverses, as `common/verdict.wgsl` describes them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Verdict {
    first: u32,
}

impl Verdict {
    const HEADER: u32 = 4;

    pub fn new(recorder: &mut Recorder, batch: u64) -> Result<Self> {
        Ok(Self { first: recorder.status(u64::from(Self::HEADER) + 2 * batch.div_ceil(32))? })
    }

    /// The parameters `verdict`, `refused` and `first_bit` for a dispatch that starts at `matrix`.
    pub(super) fn words(self, matrix: u64) -> (u32, u32, u32) {
        (self.first, self.first + Self::HEADER + (matrix / 32 * 2) as u32, (matrix % 32) as u32)
    }

    /// The word that says that a matrix is too widely scaled for the kernel that works in registers.
    pub fn fallback_word(self) -> u32 {
        self.first + 2
    }

    /// Why matrices were refused.
    pub fn cause(self, status: &[u32]) -> Cause {
        match status[self.first as usize + 1] {
            1 => Cause::Singular,
            2 => Cause::IllConditioned,
            4 => Cause::Growth,
            _ => Cause::Unspecified,
        }
    }

    /// Whether one of the refused matrices is known to be exactly singular.
    pub fn has_singular(self, status: &[u32]) -> bool {
        status[self.first as usize + 1] & 1 == 1
    }

    /// The largest estimate of a relative error among the matrices that were accepted, or 0 if all are below 1%.
    pub fn error(self, status: &[u32]) -> f64 {
        f32::from_bits(status[self.first as usize]).into()
    }

    pub fn refused(self, status: &[u32], batch: u64) -> impl Iterator<Item = usize> {
        self.marked(status, batch, 0)
    }

    pub fn doubted(self, status: &[u32], batch: u64) -> impl Iterator<Item = usize> {
        self.marked(status, batch, 1)
    }

    /// The matrices whose bit is set in the first or the second word of each two.
    fn marked(self, status: &[u32], batch: u64, word: usize) -> impl Iterator<Item = usize> {
        let bits = &status[(self.first + Self::HEADER) as usize..];
        let searched = if status[self.first as usize + 1 + 2 * word] == 0 { 0 } else { batch as usize };
        (0..searched).filter(move |matrix| bits[matrix / 32 * 2 + word] >> (matrix % 32) & 1 == 1)
    }
}

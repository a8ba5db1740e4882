//! What status words mean. Operations leave a [`Check`] for each, and the host reads them after the run.

use super::{Recorder, Series};
use crate::Result;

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
    /// The verdicts on one batch of inverses: one for floats, or one for each prime of the modulus.
    Inverse { batch: u64, verdicts: Vec<(Verdict, Option<u32>)> },
    /// As `Inverse`, for the Kronecker systems of a matrix equation.
    Equation { batch: u64, verdicts: Vec<(Verdict, Option<u32>)> },
    /// `word` holds the level of the factor by which a Kronecker system magnifies rounding errors.
    Sensitivity { word: u32 },
    /// Whether the series of a matrix equation reached its solution.
    Series(Series),
    /// `word` holds the level of a relative residual, which should be below `bound`.
    Residual { word: u32, bound: f64 },
    /// The levels of a relative residual around the last step of refinement. If it was still falling and is above
    /// `floor`, the plan runs again with more steps for `node`.
    Unsettled { before: u32, after: u32, floor: f64, node: usize },
    /// If `word` is set, the method for `node` failed, and the plan runs again with its next one.
    Fallback { word: u32, node: usize },
    /// The words `first` and `first + 1` hold the levels of two powers, whose product should have vanished.
    Lingering { first: u32 },
    /// Holds whatever the status is.
    Caution(String),
}

/// The status words of a batch of inverses, as `common/verdict.wgsl` describes them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Verdict {
    first: u32,
}

impl Verdict {
    const HEADER: u32 = 3;

    pub fn new(recorder: &mut Recorder, batch: u64) -> Result<Self> {
        Ok(Self { first: recorder.status(u64::from(Self::HEADER) + batch.div_ceil(32))? })
    }

    /// The parameters `verdict`, `refused` and `first_bit` for a dispatch that starts at `matrix`.
    pub(super) fn words(self, matrix: u64) -> (u32, u32, u32) {
        (self.first, self.first + Self::HEADER + (matrix / 32) as u32, (matrix % 32) as u32)
    }

    /// The word that asks for the blocked method.
    pub fn fallback_word(self) -> u32 {
        self.first + 2
    }

    /// The largest estimate of a relative error among the matrices that were accepted, or 0 if all are below 1%.
    pub fn error(self, status: &[u32]) -> f64 {
        f32::from_bits(status[self.first as usize]).into()
    }

    pub fn refused(self, status: &[u32], batch: u64) -> impl Iterator<Item = usize> {
        let bits = &status[(self.first + Self::HEADER) as usize..];
        let searched = if status[self.first as usize + 1] == 0 { 0 } else { batch as usize };
        (0..searched).filter(|matrix| bits[matrix / 32] >> (matrix % 32) & 1 == 1)
    }
}

//! `common/verdict.wgsl`: the status words in which eliminations refuse or doubt the matrices of a batch.

use crate::record::Recorder;
use crate::{Cause, Result};

/// The status words of a batch of inverses, as `common/verdict.wgsl` describes them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Verdict {
    first: u32,
}

impl Verdict {
    const HEADER: u32 = 4;

    pub fn new(recorder: &mut Recorder, batch: u64) -> Result<Self> {
        Ok(Self { first: recorder.status_with_details(Self::HEADER, 2 * batch.div_ceil(32))? })
    }

    /// The parameters `verdict`, `refused` and `first_bit` for a dispatch that starts at `matrix`.
    pub(super) fn words(self, matrix: u64) -> (u32, u32, u32) {
        (self.first, self.first + Self::HEADER + (matrix / 32 * 2) as u32, (matrix % 32) as u32)
    }

    /// The word that says that a matrix is too widely scaled for the kernel that works in registers.
    pub fn fallback_word(self) -> u32 {
        self.first + 2
    }

    /// The word that is set if a matrix is refused.
    pub fn cause_word(self) -> u32 {
        self.first + 1
    }

    /// Why matrices were refused.
    pub fn cause(self, status: &[u32]) -> Cause {
        match status[self.first as usize + 1] {
            1 => Cause::Singular,
            2 => Cause::IllConditioned,
            4 => Cause::Growth,
            16 => Cause::NotPositiveDefinite,
            32 => Cause::NotConverged,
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

//! `settle.wgsl`: ends a series' rounds of doubling on the device.

use super::launch::{Launch, TRAFFIC};
use super::pieces::Space;
use super::{Attempt, LEVEL_OF_ONE, Recorder, Tensor, params};
use crate::ring::Arith;
use crate::{Error, Result};

const THREADS: u64 = 256;

params!(Params { count, remaining, batch, sides, levels, threshold, last, settled, done, failed });

/// When a series is over, and the status words that say so.
#[derive(Clone, Copy)]
pub(crate) struct Ending {
    /// The product of two peaks at which a pair is settled; at most 1.
    pub tolerance: f64,
    /// Set once all pairs are settled, or one has failed.
    pub done: u32,
    /// Set to the distance from a pair that failed to the end of the batch.
    pub failed: u32,
}

/// The status words of an equation that is solved by its series.
#[derive(Clone, Debug)]
pub(crate) struct Series {
    /// As [`Ending::failed`].
    pub failed: u32,
    /// The levels of the relative correction that refinement made, and of the relative residual after it.
    pub error: u32,
    pub residual: u32,
    /// What the residual should stay below.
    pub bound: f64,
    pub pairs: u64,
    /// The direct method, or else why it cannot take over.
    pub direct: std::result::Result<Attempt, String>,
    /// The series in extended numbers, if that is within reach.
    pub extended: Option<Attempt>,
}

/// Judges one round by its `levels`, which are [pairs, 1 or 2], and clears them.
pub(crate) fn settle(recorder: &mut Recorder, levels: &Tensor, ending: Ending, last: bool) -> Result<()> {
    let too_many = |_| Error::Limit("a batch has at most 2^32 - 1 equations".into());
    let batch = u32::try_from(levels.shape[0]).map_err(too_many)?;
    // Each level is less than half a bit short of its logarithm.
    let threshold = 2 * LEVEL_OF_ONE - ((1.0 - ending.tolerance.log2().floor()) as u32) * (1 << 16);
    let settled = recorder.status(1)?;
    for piece in Space::new(&levels.shape[..1], &[levels], TRAFFIC).pieces(recorder)? {
        let params = Params {
            count: piece.extent[0],
            remaining: batch - piece.start[0] as u32,
            batch,
            sides: levels.shape[1] as u32,
            levels: piece.operands[0].offset,
            threshold,
            last: last.into(),
            settled,
            done: ending.done,
            failed: ending.failed,
        };
        // Levels are the same for both types of float, so they share one shader.
        let launch = Launch::new("settle", Arith::F32).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(THREADS), piece.work)?;
    }
    Ok(())
}

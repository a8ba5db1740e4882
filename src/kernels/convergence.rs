//! `convergence.wgsl`: ends a series' rounds of doubling on the device.

use crate::dtype::DType;
use crate::record::{Launch, LogMagnitude, Recorder, Space, TRAFFIC, Tensor, params};
use crate::{Error, Result};

const THREADS: u64 = 256;

params!(Params {
    count,
    remaining,
    batch,
    sides,
    magnitudes,
    threshold,
    settled,
    done,
    failed,
    unsettled,
    magnifies,
    harmless
});

/// When a series is over, and the status words that say so.
#[derive(Clone, Copy)]
pub(crate) struct StoppingTest {
    /// The product of two largest magnitudes at which a pair is settled; at most 1.
    pub tolerance: f64,
    /// Set once all pairs are settled, or one has failed.
    pub done: u32,
    /// Set to the distance from a pair that failed to the end of the batch.
    pub failed: u32,
    pub gain: Option<GainTest>,
}

/// The status `word` is set if a pair that is not settled has largest entries whose product is above `most`.
#[derive(Clone, Copy)]
pub(crate) struct GainTest {
    pub word: u32,
    pub most: f64,
}

/// Judges one round by its `magnitudes`, which are [pairs, 1 or 2]. In the last round, a pair that is not settled sets the word
/// `unsettled` as if it had failed.
pub(crate) fn test_convergence(
    recorder: &mut Recorder,
    magnitudes: &Tensor,
    test: StoppingTest,
    unsettled: Option<u32>,
) -> Result<()> {
    let too_many = |_| Error::Limit("a batch has at most 2^32 - 1 equations".into());
    let batch = u32::try_from(magnitudes.shape[0]).map_err(too_many)?;
    // Each log magnitude is less than half a bit short of its logarithm.
    let threshold = 2 * LogMagnitude::ONE.0 - ((1.0 - test.tolerance.log2().floor()) as u32) * (1 << 16);
    let (magnifies, harmless) = test
        .gain
        .map_or((0, u32::MAX), |GainTest { word, most }| (word, LogMagnitude::ONE.0 + LogMagnitude::of(most).0));
    let settled = recorder.counter_word()?;
    for piece in Space::new(&magnitudes.shape[..1], &[magnitudes], TRAFFIC).pieces(recorder.target)? {
        let params = Params {
            count: piece.extent[0],
            remaining: batch - piece.start[0] as u32,
            batch,
            sides: magnitudes.shape[1] as u32,
            magnitudes: piece.operands[0].offset,
            threshold,
            unsettled: unsettled.unwrap_or(0),
            settled,
            done: test.done,
            failed: test.failed,
            magnifies,
            harmless,
        };
        // Log magnitudes are the same for both types of float, so they share one shader.
        let launch = Launch::new("convergence", DType::F32).bind(&piece.operands, 0);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(THREADS), piece.work)?;
    }
    Ok(())
}

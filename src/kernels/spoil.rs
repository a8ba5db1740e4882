//! `spoil.wgsl`: NaN for the matrices that a verdict has refused.

use super::verdict::Verdict;
use crate::Result;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Params { batch, length, out, out_batch, refused, first_bit });

/// `result` is dense, and its first axis is the verdict's batch.
pub(crate) fn spoil_refused(recorder: &mut Recorder, verdict: Verdict, result: &Tensor) -> Result<()> {
    let reals = result.as_reals();
    let lines = reals.reshape(&[reals.shape[0], reals.len() / reals.shape[0]]);
    for piece in Space::new(&lines.shape, &[&lines], TRAFFIC).pieces(recorder.target)? {
        let ((_, refused, first_bit), out) = (verdict.words(piece.start[0]), &piece.operands[0]);
        let (batch, length) = (piece.extent[0], piece.extent[1]);
        let params = Params { batch, length, out: out.offset, out_batch: out.strides[0], refused, first_bit };
        let launch = Launch::new("spoil", lines.dtype).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(256), piece.work)?;
    }
    Ok(())
}

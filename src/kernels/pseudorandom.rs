//! `pseudorandom.wgsl`: entries for probes.

use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Params { first, count, out });

/// Floats in [−1, 1) that follow no pattern.
pub(crate) fn pseudorandom(recorder: &mut Recorder, dtype: DType, shape: &[u64]) -> Result<Tensor> {
    let result = recorder.alloc(dtype, shape)?;
    for piece in Space::new(&[result.len()], &[&result.reshape(&[result.len()])], TRAFFIC).pieces(recorder.target)? {
        let params = Params { first: piece.start[0] as u32, count: piece.extent[0], out: piece.operands[0].offset };
        let launch = Launch::new("pseudorandom", dtype).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(256), piece.work)?;
    }
    Ok(result)
}

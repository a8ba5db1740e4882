//! `irregular.wgsl`: entries for probes.

use super::launch::{Launch, TRAFFIC};
use super::pieces::Space;
use super::{Recorder, Tensor, params};
use crate::Result;
use crate::ring::Arith;

params!(Params { first, count, out });

/// Floats in [−1, 1) that follow no pattern.
pub(crate) fn irregular(recorder: &mut Recorder, arith: Arith, shape: &[u64]) -> Result<Tensor> {
    let result = recorder.alloc(arith, shape)?;
    for piece in Space::new(&[result.len()], &[&result.reshape(&[result.len()])], TRAFFIC).pieces(recorder)? {
        let params = Params { first: piece.start[0] as u32, count: piece.extent[0], out: piece.operands[0].offset };
        let launch = Launch::new("irregular", arith).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(256), piece.work)?;
    }
    Ok(result)
}

//! `rebalance.wgsl`: scales pairs of matrices against each other.

use super::max_abs::max_abs;
use crate::Result;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

const THREADS: u64 = 256;

params!(Params { batch, first_side, sides, length, x, x_batch, x_side, magnitudes });

/// Rebalances each pair in place. `parts` are [batch, sides, n, n] with dense matrices, and have two
/// sides together; `magnitudes` is [batch, 2] and zero. Residues need nothing.
pub(crate) fn rebalance(recorder: &mut Recorder, parts: &[Tensor], magnitudes: &Tensor) -> Result<()> {
    let parts: Vec<Tensor> = parts.iter().filter(|part| part.dtype.rounds()).map(|part| part.merge(2)).collect();
    for (first_side, part) in (0..).zip(&parts) {
        max_abs(recorder, part, &[], &magnitudes.slice(1, first_side..first_side + part.shape[1]))?;
    }
    for (first_side, part) in (0..).zip(&parts) {
        let magnitudes = magnitudes.repeat(1, part.shape[1]).repeat(2, part.shape[2]);
        for piece in Space::new(&part.shape, &[&magnitudes, part], TRAFFIC).pieces(recorder.target)? {
            let x = &piece.operands[1];
            let params = Params {
                batch: piece.extent[0],
                first_side: first_side + piece.start[1] as u32,
                sides: piece.extent[1],
                length: piece.extent[2],
                x: x.offset,
                x_batch: x.strides[0],
                x_side: x.strides[1],
                magnitudes: piece.operands[0].offset,
            };
            let launch = Launch::new("rebalance", part.dtype).bind(&piece.operands, 1);
            recorder.dispatch(launch, &params, piece.volume().div_ceil(THREADS), piece.work)?;
        }
    }
    Ok(())
}

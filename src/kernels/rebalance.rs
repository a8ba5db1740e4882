//! `rebalance.wgsl`: scales pairs of matrices against each other.

use super::launch::{Launch, TRAFFIC};
use super::pieces::Space;
use super::{Recorder, Tensor, params, peak};
use crate::Result;

const THREADS: u64 = 256;

params!(Params { batch, first_side, sides, length, x, x_batch, x_side, levels });

/// Rebalances each pair in place. `parts` are [batch, sides, n, n] with dense matrices, and have two
/// sides together; `levels` is [batch, 2] and zero. Residues need nothing.
pub(crate) fn rebalance(recorder: &mut Recorder, parts: &[Tensor], levels: &Tensor) -> Result<()> {
    let parts: Vec<Tensor> = parts.iter().filter(|part| part.arith.is_float()).map(|part| part.merge(2)).collect();
    for (first_side, part) in (0..).zip(&parts) {
        peak(recorder, part, &[], &levels.slice(1, first_side..first_side + part.shape[1]))?;
    }
    for (first_side, part) in (0..).zip(&parts) {
        let levels = levels.repeat(1, part.shape[1]).repeat(2, part.shape[2]);
        for piece in Space::new(&part.shape, &[&levels, part], TRAFFIC).pieces(recorder)? {
            let x = &piece.operands[1];
            let params = Params {
                batch: piece.extent[0],
                first_side: first_side + piece.start[1] as u32,
                sides: piece.extent[1],
                length: piece.extent[2],
                x: x.offset,
                x_batch: x.strides[0],
                x_side: x.strides[1],
                levels: piece.operands[0].offset,
            };
            let launch = Launch::new("rebalance", part.arith).bind(&piece.operands, 1);
            recorder.dispatch(launch, &params, piece.volume().div_ceil(THREADS), piece.work)?;
        }
    }
    Ok(())
}

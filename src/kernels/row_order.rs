//! `row_order.wgsl` and `gather.wgsl`: the rows of a matrix in the order of their pivots.

use super::pivot_state::{PivotLayout, PivotState};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Order { state: PivotLayout, batch, order, parity, parity_batch });
params!(Gather { order: [u32; 4], lines: [u32; 4], out: [u32; 4], batch, count, length, source_length });

/// The row for each position, [batch, rows], with the pivot rows first. Each word of `parity`, [batch], is flipped if that
/// order is odd.
pub(crate) fn row_order(recorder: &mut Recorder, state: &PivotState, parity: &Tensor) -> Result<Tensor> {
    let order = recorder.zeros(DType::WORDS, &[parity.shape[0], state.rows()])?;
    let work = state.rows() * (state.cols() + TRAFFIC);
    for piece in Space::new(&parity.shape, &[&state.words, &order, parity], work).pieces(recorder.target)? {
        let [words, order, parity] = [0, 1, 2].map(|index| &piece.operands[index]);
        let params = Order {
            state: state.layout(words),
            batch: piece.extent[0],
            order: order.offset,
            parity: parity.offset,
            parity_batch: parity.strides[0],
        };
        let launch = Launch::new("row_order", DType::F32).bind(&piece.operands, 2);
        recorder.dispatch(launch, &params, (piece.volume() * state.rows()).div_ceil(256), piece.work)?;
    }
    Ok(order)
}

/// The entries of contiguous `lines`, [batch, count, any], at the indices `order`, [batch, length].
pub(crate) fn gather(recorder: &mut Recorder, lines: &Tensor, order: &Tensor) -> Result<Tensor> {
    let (extent, length) = (&lines.shape[..2], order.shape[1]);
    let out = recorder.alloc(lines.dtype, &[extent[0], extent[1], length])?;
    if length == 0 {
        return Ok(out);
    }
    let tensors = [&order.repeat(1, extent[1]), lines, &out];
    for piece in Space::new(extent, &tensors, length * TRAFFIC).pieces(recorder.target)? {
        let [order, source, out] =
            [0, 1, 2].map(|index| &piece.operands[index]).map(|at| [at.offset, at.strides[0], at.strides[1], 0]);
        let [batch, count] = [piece.extent[0], piece.extent[1]];
        let [length, source_length] = [length, lines.shape[2]].map(|length| length as u32);
        let params = Gather { order, lines: source, out, batch, count, length, source_length };
        let launch = Launch::new("gather", lines.dtype).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, (piece.volume() * u64::from(length)).div_ceil(256), piece.work)?;
    }
    Ok(out)
}

//! `open_rows.wgsl` and `enter_pivots.wgsl`: a block of columns is eliminated in the rows that can still be its pivots.

use super::pivot_state::{PivotLayout, PivotState};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Rows { state: PivotLayout, out });
params!(Entry { state: PivotLayout, block: PivotLayout, batch, first, pivots, block_pivots, order, order_batch });

/// With the rows that have not been a pivot first: the row for each position, [batch, rows], and the position of each row,
/// [batch, pitch].
pub(crate) fn open_rows(recorder: &mut Recorder, state: &PivotState) -> Result<[Tensor; 2]> {
    let batch = state.words.shape[0];
    let both = recorder.alloc(DType::WORDS, &[batch, 2, state.pitch()])?;
    for piece in Space::new(&[batch], &[&state.words, &both], state.rows() * TRAFFIC).pieces(recorder.target)? {
        let params = Rows { state: state.layout(&piece.operands[0]), out: piece.operands[1].offset };
        let launch = Launch::new("open_rows", DType::F32).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume(), piece.work)?;
    }
    Ok([both.at(1, 0).slice(1, 0..state.rows()), both.at(1, 1)])
}

/// Enters the steps of `block` as those from the column `first` on. Its rows are the first of `order`.
pub(crate) fn enter_pivots(
    recorder: &mut Recorder,
    state: &PivotState,
    block: &PivotState,
    order: &Tensor,
    first: u64,
) -> Result<()> {
    let tensors = [order, &state.pivots, &state.words, &block.pivots, &block.words];
    for piece in Space::new(&order.shape[..1], &tensors, block.cols() * TRAFFIC).pieces(recorder.target)? {
        let [order, pivots, words, block_pivots, block_words] = [0, 1, 2, 3, 4].map(|index| &piece.operands[index]);
        let params = Entry {
            state: state.layout(words),
            block: block.layout(block_words),
            batch: piece.extent[0],
            first: first as u32,
            pivots: pivots.offset,
            block_pivots: block_pivots.offset,
            order: order.offset,
            order_batch: order.strides[0],
        };
        let launch = Launch::new("enter_pivots", state.pivots.dtype)
            .define("row_bits", PivotState::MAX_ROWS.ilog2())
            .bind(&piece.operands, 4);
        recorder.dispatch(launch, &params, (piece.volume() * block.cols()).div_ceil(256), piece.work)?;
    }
    Ok(())
}

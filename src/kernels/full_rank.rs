//! `full_rank.wgsl`: ends an elimination on the device once every row has a pivot.

use super::pivot_state::PivotState;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, params};
use crate::{Error, Result};

const THREADS: u64 = 256;

params!(Params { count, batch, rows, ranks, ranks_batch, full, done });

/// Sets the status word `done` if every matrix has as many pivots as rows in the columns before `column`.
pub(crate) fn detect_full_rank(recorder: &mut Recorder, state: &PivotState, column: u64, done: u32) -> Result<()> {
    let ranks = state.running_ranks().at(1, column);
    let too_many = |_| Error::Limit("a batch has at most 2^32 - 1 matrices to reduce".into());
    let batch = u32::try_from(ranks.len()).map_err(too_many)?;
    let full = recorder.counter_word()?;
    for piece in Space::new(&ranks.shape, &[&ranks], TRAFFIC).pieces(recorder.target)? {
        let bound = &piece.operands[0];
        let params = Params {
            count: piece.extent[0],
            batch,
            rows: state.rows() as u32,
            ranks: bound.offset,
            ranks_batch: bound.strides[0],
            full,
            done,
        };
        let launch = Launch::new("full_rank", DType::WORDS).bind(&piece.operands, 0);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(THREADS), piece.work)?;
    }
    Ok(())
}

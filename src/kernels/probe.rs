//! `probe.wgsl`: the verdict on blocked float inverses.

use super::pivot_state::PivotLayout;
use super::pivot_state::PivotState;
use super::verdict::Verdict;
use crate::Result;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

const THREADS: u64 = 256;

params!(Params {
    state: PivotLayout,
    phase,
    batch,
    first_row,
    count,
    rows,
    rows_batch,
    vectors,
    verdict,
    refused,
    first_bit,
    determinant
});

/// Judges `inverse` against `a`, for its own sake or for that of the `determinant`; both are dense and [batch, n, n].
pub(crate) fn probe(
    recorder: &mut Recorder,
    state: &PivotState,
    a: &Tensor,
    inverse: &Tensor,
    verdict: Verdict,
    determinant: bool,
) -> Result<()> {
    let order = state.rows();
    let vectors = recorder.alloc(a.dtype, &[a.shape[0], 3 * order])?.repeat(1, order);
    let words = state.words.repeat(1, order);
    let lanes = if order <= 256 || recorder.target.adapter.software { 32 } else { THREADS };
    for (phase, matrix) in (0..).zip([inverse, a, inverse]) {
        for piece in
            Space::new(&a.shape[..2], &[matrix, &words, &vectors, &words], order * TRAFFIC).pieces(recorder.target)?
        {
            let [rows, vectors, words] = [0, 2, 3].map(|index| &piece.operands[index]);
            let (verdict, refused, first_bit) = verdict.words(piece.start[0]);
            let params = Params {
                state: state.layout(words),
                phase,
                batch: piece.extent[0],
                first_row: piece.start[1] as u32,
                count: piece.extent[1],
                rows: rows.offset,
                rows_batch: rows.strides[0],
                vectors: vectors.offset,
                verdict,
                refused,
                first_bit,
                determinant: determinant.into(),
            };
            let launch = Launch::new("probe", a.dtype).define("lanes", lanes).bind(&piece.operands, 2);
            recorder.dispatch(launch, &params, piece.volume().div_ceil(THREADS / lanes), piece.work)?;
        }
    }
    Ok(())
}

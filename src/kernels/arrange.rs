//! `arrange.wgsl`: from an eliminated matrix to an inverse, an echelon form, a null space or a basis.

use super::pivot_state::Eliminated;
use super::pivot_state::PivotLayout;
use super::verdict::Verdict;
use crate::Result;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Params {
    state: PivotLayout,
    batch,
    first_line,
    count,
    lines,
    lines_batch,
    pivots,
    first_row,
    out_rows,
    out,
    out_batch,
    verdict,
    refused,
    first_bit,
});

/// What to make of an eliminated matrix.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// The inverse of its transpose.
    Inverse(Verdict),
    /// Its reduced row echelon form, written into zeros.
    Echelon,
    /// A basis of its null space in the first columns, written into zeros.
    NullSpace,
    /// The lines that have a pivot, as they are given, in the first columns, written into zeros.
    Basis,
}

/// Writes `out`, which is dense and [batch, any, cols].
pub(crate) fn arrange(recorder: &mut Recorder, eliminated: &Eliminated, form: Form, out: &Tensor) -> Result<()> {
    let Eliminated { state, lines } = eliminated;
    // Any line may go to any row of the result, so each window of lines meets each window of rows.
    let extent = [out.shape[0], state.cols(), out.shape[1]];
    let spread = |tensor: &Tensor| tensor.repeat(1, extent[1]).repeat(2, extent[2]);
    let tensors = [lines.repeat(2, extent[2]), spread(&state.pivots), spread(&state.words), out.repeat(1, extent[1])];
    let work = (state.rows() * TRAFFIC).div_ceil(extent[2].max(1));
    for piece in Space::new(&extent, &tensors.each_ref(), work).pieces(recorder.target)? {
        let [source, pivots, words, result] = [0, 1, 2, 3].map(|index| &piece.operands[index]);
        let (name, (verdict, refused, first_bit)) = match form {
            Form::Inverse(verdict) => ("inverse", verdict.words(piece.start[0])),
            Form::Echelon => ("echelon", (0, 0, 0)),
            Form::NullSpace => ("null_space", (0, 0, 0)),
            Form::Basis => ("basis", (0, 0, 0)),
        };
        let params = Params {
            state: state.layout(words),
            batch: piece.extent[0],
            first_line: piece.start[1] as u32,
            count: piece.extent[1],
            lines: source.offset,
            lines_batch: source.strides[0],
            pivots: pivots.offset,
            first_row: piece.start[2] as u32,
            out_rows: piece.extent[2],
            out: result.offset,
            out_batch: result.strides[0],
            verdict,
            refused,
            first_bit,
        };
        let launch = Launch::new("arrange", out.dtype).define("form", name).bind(&piece.operands, 1);
        let entries = u64::from(params.batch) * u64::from(params.count) * state.rows();
        recorder.dispatch(launch, &params, entries.div_ceil(256), piece.work)?;
    }
    Ok(())
}

//! `parity.wgsl`, `determinant.wgsl` and `determinant_value.wgsl`: the signed product of the pivots.

use super::pivot_state::PivotLayout;
use super::pivot_state::PivotState;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Parity { state: PivotLayout, batch });
params!(Params { state: PivotLayout, batch, pivots, out });
params!(Value { batch, parts, out, logarithm, out_of_range });

/// Enters the parity of the pivot rows in the state.
pub(crate) fn find_parity(recorder: &mut Recorder, state: &PivotState) -> Result<()> {
    let (batch, order) = (&state.words.shape[..1], state.cols());
    for piece in Space::new(batch, &[&state.words], order * (order + TRAFFIC)).pieces(recorder.target)? {
        let params = Parity { state: state.layout(&piece.operands[0]), batch: piece.extent[0] };
        let launch = Launch::new("parity", DType::F32).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, (piece.volume() * order).div_ceil(256), piece.work)?;
    }
    Ok(())
}

/// Residues as [batch, 1], or the mantissas and exponents of floats as [batch, 2], from a state that has its parity.
pub(crate) fn signed_pivot_product(recorder: &mut Recorder, state: &PivotState) -> Result<Tensor> {
    let (batch, order, dtype) = (&state.words.shape[..1], state.cols(), state.pivots.dtype);
    let out = &recorder.alloc(dtype, &[batch[0], 1 + u64::from(dtype.rounds())])?;
    for piece in Space::new(batch, &[&state.pivots, &state.words, out], order * TRAFFIC).pieces(recorder.target)? {
        let [pivots, words, result] = [0, 1, 2].map(|index| &piece.operands[index]);
        let params =
            Params { state: state.layout(words), batch: piece.extent[0], pivots: pivots.offset, out: result.offset };
        let launch = Launch::new("determinant", out.dtype).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(64), piece.work)?;
    }
    Ok(out.clone())
}

/// From dense mantissas and exponents, writes determinants to a dense `out` of [batch, 1], or signs and logarithms to
/// one of [batch, 2]. A determinant that the type cannot hold sets the status word `out_of_range`.
pub(crate) fn determinant_value(
    recorder: &mut Recorder,
    parts: &Tensor,
    out: &Tensor,
    out_of_range: u32,
) -> Result<()> {
    for piece in Space::new(&out.shape[..1], &[parts, out], TRAFFIC).pieces(recorder.target)? {
        let [parts, result] = [0, 1].map(|index| piece.operands[index].offset);
        let logarithm = (out.shape[1] == 2).into();
        let params = Value { batch: piece.extent[0], parts, out: result, logarithm, out_of_range };
        let launch = Launch::new("determinant_value", out.dtype).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(64), piece.work)?;
    }
    Ok(())
}

//! `parity.wgsl`, `determinant.wgsl` and `determinant_value.wgsl`: the signed product of the pivots.

use super::book::Page;
use super::launch::{Launch, TRAFFIC};
use super::pieces::Space;
use super::{Book, Check, Recorder, Tensor, params};
use crate::Result;
use crate::ring::Arith;

params!(Parity { book: Page, batch });
params!(Params { book: Page, batch, pivots, out });
params!(Value { batch, parts, out, logarithm, out_of_range });

/// Writes residues to a dense `out` of [batch, 1], or the mantissas and exponents of floats to one of [batch, 2].
pub(crate) fn determinant(recorder: &mut Recorder, book: &Book, out: &Tensor) -> Result<()> {
    let (batch, order) = (&out.shape[..1], book.cols());
    for piece in Space::new(batch, &[&book.words], order * (order + TRAFFIC)).pieces(recorder)? {
        let params = Parity { book: book.page(&piece.operands[0]), batch: piece.extent[0] };
        let launch = Launch::new("parity", Arith::F32).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, (piece.volume() * order).div_ceil(256), piece.work)?;
    }

    for piece in Space::new(batch, &[&book.pivots, &book.words, out], order * TRAFFIC).pieces(recorder)? {
        let [pivots, words, result] = [0, 1, 2].map(|index| &piece.operands[index]);
        let params =
            Params { book: book.page(words), batch: piece.extent[0], pivots: pivots.offset, out: result.offset };
        let launch = Launch::new("determinant", out.arith).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(64), piece.work)?;
    }
    Ok(())
}

/// From dense mantissas and exponents, writes determinants to a dense `out` of [batch, 1], or signs and logarithms to
/// one of [batch, 2].
pub(crate) fn determinant_value(recorder: &mut Recorder, parts: &Tensor, out: &Tensor) -> Result<()> {
    let out_of_range = recorder.status(1)?;
    recorder.checks.push(Check::DeterminantRange { word: out_of_range });
    for piece in Space::new(&out.shape[..1], &[parts, out], TRAFFIC).pieces(recorder)? {
        let [parts, result] = [0, 1].map(|index| piece.operands[index].offset);
        let logarithm = (out.shape[1] == 2).into();
        let params = Value { batch: piece.extent[0], parts, out: result, logarithm, out_of_range };
        let launch = Launch::new("determinant_value", out.arith).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(64), piece.work)?;
    }
    Ok(())
}

//! `parity.wgsl` and `determinant.wgsl`: the signed product of the pivots.

use super::book::Page;
use super::launch::{Launch, TRAFFIC};
use super::pieces::Space;
use super::{Book, Check, Recorder, Tensor, params};
use crate::Result;
use crate::ring::Arith;

params!(Parity { book: Page, batch });
params!(Params { book: Page, batch, pivots, out, logarithm, out_of_range });

/// Writes dense determinants to `out` of [batch, 1], or signs and logarithms to one of [batch, 2].
pub(crate) fn determinant(recorder: &mut Recorder, book: &Book, out: &Tensor) -> Result<()> {
    let (batch, order) = (&out.shape[..1], book.cols());
    for piece in Space::new(batch, &[&book.words], order * (order + TRAFFIC)).pieces(recorder)? {
        let params = Parity { book: book.page(&piece.operands[0]), batch: piece.extent[0] };
        let launch = Launch::new("parity", Arith::F32).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, (piece.volume() * order).div_ceil(256), piece.work)?;
    }

    let out_of_range = recorder.status(1)?;
    recorder.checks.push(Check::DeterminantRange { word: out_of_range });
    for piece in Space::new(batch, &[&book.pivots, &book.words, out], order * TRAFFIC).pieces(recorder)? {
        let [pivots, words, result] = [0, 1, 2].map(|index| &piece.operands[index]);
        let params = Params {
            book: book.page(words),
            batch: piece.extent[0],
            pivots: pivots.offset,
            out: result.offset,
            logarithm: (out.shape[1] == 2).into(),
            out_of_range,
        };
        let launch = Launch::new("determinant", out.arith).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(64), piece.work)?;
    }
    Ok(())
}

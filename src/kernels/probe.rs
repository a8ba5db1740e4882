//! `probe.wgsl`: the verdict on blocked float inverses.

use super::book::Page;
use super::launch::{Launch, TRAFFIC};
use super::pieces::Space;
use super::{Book, Recorder, Tensor, Verdict, params};
use crate::Result;

const THREADS: u64 = 256;

params!(Params {
    book: Page,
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
    book: &Book,
    a: &Tensor,
    inverse: &Tensor,
    verdict: Verdict,
    determinant: bool,
) -> Result<()> {
    let order = book.rows();
    let vectors = recorder.alloc(a.arith, &[a.shape[0], 3 * order])?.repeat(1, order);
    let words = book.words.repeat(1, order);
    let lanes = if order <= 256 || recorder.target.adapter.software { 32 } else { THREADS };
    for (phase, matrix) in (0..).zip([inverse, a, inverse]) {
        for piece in Space::new(&a.shape[..2], &[matrix, &words, &vectors, &words], order * TRAFFIC).pieces(recorder)? {
            let [rows, vectors, words] = [0, 2, 3].map(|index| &piece.operands[index]);
            let (verdict, refused, first_bit) = verdict.words(piece.start[0]);
            let params = Params {
                book: book.page(words),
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
            let launch = Launch::new("probe", a.arith).define("lanes", lanes).bind(&piece.operands, 2);
            recorder.dispatch(launch, &params, piece.volume().div_ceil(THREADS / lanes), piece.work)?;
        }
    }
    Ok(())
}

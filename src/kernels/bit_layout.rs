//! `bit_pack.wgsl`, `bit_transpose.wgsl` and `bit_gather.wgsl`: matrices of bits are made, taken apart and rearranged.
//!
//! Such matrices are plain words, [batch, rows, pitch], laid out as a [`BitArray`](crate::dtype::BitArray) is. A piece of a
//! dispatch may start in the middle of a word, so it binds whole rows of the words that it counts in bits.

use crate::Result;
use crate::dtype::{DType, pitch};
use crate::record::{Bound, Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Pack { entries: [u32; 4], words: [u32; 4], batch, rows, first, count });
params!(Transpose { source: [u32; 4], out: [u32; 4], batch, first_row, rows, first_col, cols });
params!(Gather { order: [u32; 4], source: [u32; 4], out: [u32; 4], batch, rows, vectors, first, source_rows });

const THREADS: u64 = 256;

/// An operand's offset, and its strides between matrices and along the axis of its rows.
pub(super) fn placed(bound: &Bound, row_axis: usize) -> [u32; 4] {
    [bound.offset, bound.strides[0], bound.strides[row_axis], 0]
}

/// The rows as vec4s, whose words are one more axis.
pub(super) fn in_vectors(words: &Tensor) -> Tensor {
    words.split(2, words.shape[2] / 4, 4)
}

/// The words that `count` bits from `first` on lie in.
fn words_across(first: u64, count: u32) -> u64 {
    (first % 32 + u64::from(count)).div_ceil(32)
}

/// Packs residues mod 2, [batch, rows, cols], which may have any strides.
pub(crate) fn pack_bits(recorder: &mut Recorder, entries: &Tensor) -> Result<Tensor> {
    let words = recorder.zeros(DType::WORDS, &[entries.shape[0], entries.shape[1], pitch(entries.shape[2])])?;
    convert(recorder, entries, &words, false).map(|()| words)
}

pub(crate) fn unpack_bits(recorder: &mut Recorder, words: &Tensor, cols: u64) -> Result<Tensor> {
    let entries = recorder.alloc(DType::BITS, &[words.shape[0], words.shape[1], cols])?;
    convert(recorder, &entries, words, true).map(|()| entries)
}

fn convert(recorder: &mut Recorder, entries: &Tensor, words: &Tensor, unpacks: bool) -> Result<()> {
    let words = words.repeat(2, entries.shape[2]);
    for mut piece in Space::new(&entries.shape, &[entries, &words], TRAFFIC).pieces(recorder.target)? {
        let [batch, rows, count] = [0, 1, 2].map(|axis| piece.extent[axis]);
        let (mut entries, words) = (placed(&piece.operands[0], 1), placed(&piece.operands[1], 1));
        entries[3] = piece.operands[0].strides[2];
        let params = Pack { entries, words, batch, rows, first: piece.start[2] as u32, count };
        let across = if unpacks { count.into() } else { words_across(piece.start[2], count) };
        piece.operands.rotate_left(unpacks.into());
        let launch = Launch::new("bit_pack", DType::WORDS).define("unpacks", unpacks).bind(&piece.operands, 1);
        recorder.dispatch(
            launch,
            &params,
            (u64::from(batch) * u64::from(rows) * across).div_ceil(THREADS),
            piece.work,
        )?;
    }
    Ok(())
}

/// The transposes of matrices that have so many columns.
pub(crate) fn transpose_bits(recorder: &mut Recorder, words: &Tensor, cols: u64) -> Result<Tensor> {
    let (batch, rows) = (words.shape[0], words.shape[1]);
    let out = recorder.zeros(DType::WORDS, &[batch, cols, pitch(rows)])?;
    let tensors = [&words.repeat(2, cols), &out.repeat(1, rows)];
    for piece in Space::new(&[batch, rows, cols], &tensors, TRAFFIC / 16).pieces(recorder.target)? {
        let params = Transpose {
            source: placed(&piece.operands[0], 1),
            out: placed(&piece.operands[1], 2),
            batch: piece.extent[0],
            first_row: piece.start[1] as u32,
            rows: piece.extent[1],
            first_col: piece.start[2] as u32,
            cols: piece.extent[2],
        };
        let [down, across] = [1, 2].map(|axis| words_across(piece.start[axis], piece.extent[axis]));
        let launch = Launch::new("bit_transpose", DType::WORDS).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, (u64::from(params.batch) * down * across).div_ceil(THREADS), piece.work)?;
    }
    Ok(out)
}

/// The rows that `order`, [batch, count], lists as 1 + their indices. A 0 there gives a row of zeros.
pub(crate) fn gather_bit_rows(recorder: &mut Recorder, words: &Tensor, order: &Tensor) -> Result<Tensor> {
    let out = recorder.alloc(DType::WORDS, &[order.shape[0], order.shape[1], words.shape[2]])?;
    let extent = [order.shape[0], order.shape[1], words.shape[1], words.shape[2] / 4];
    let tensors = [
        order.repeat(2, extent[2]).repeat(3, extent[3]),
        in_vectors(words).repeat(1, extent[1]),
        in_vectors(&out).repeat(2, extent[2]),
    ];
    for piece in Space::new(&extent, &tensors.each_ref(), 0).pieces(recorder.target)? {
        let [batch, rows, source_rows, vectors] = [0, 1, 2, 3].map(|axis| piece.extent[axis]);
        let [order, source, out] = [(0, 1), (1, 2), (2, 1)].map(|(index, axis)| placed(&piece.operands[index], axis));
        let params = Gather { order, source, out, batch, rows, vectors, first: piece.start[2] as u32, source_rows };
        let (launch, threads) =
            (Launch::new("bit_gather", DType::WORDS).bind(&piece.operands, 1), piece.volume() / u64::from(source_rows));
        recorder.dispatch(launch, &params, threads.div_ceil(THREADS), 4 * threads * TRAFFIC)?;
    }
    Ok(out)
}

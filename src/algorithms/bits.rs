//! Products and Gauss-Jordan elimination of matrices of bits, which are plain words, [batch, rows, pitch].
//!
//! Elimination copies a slab of columns and reduces that alone, 32 columns at a time. The slab then holds its own transform,
//! minus the identity, and one product with the pivot rows applies that to the slab's columns and all later ones. Rows never move.

use crate::Result;
use crate::dtype::{DType, pitch};
use crate::kernels::{BitPivots, add_bit_product, assign, gather_bit_rows, iota};
use crate::program::ALIGNMENT;
use crate::record::{Recorder, Tensor};

/// The product of two batches of one length.
pub(crate) fn bit_product(recorder: &mut Recorder, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let result = recorder.zeros(DType::WORDS, &[a.shape[0], a.shape[1], b.shape[2]])?;
    add_bit_product(recorder, a, b, &result).map(|()| result)
}

/// Adds the identity to square matrices, in place.
pub(crate) fn add_identity(recorder: &mut Recorder, words: &Tensor) -> Result<()> {
    let (order, bits) = (words.shape[1], iota(recorder, 32, 0, 1)?.read_as(DType::WORDS));
    for (first, runs, length) in [(0, order / 32, 32), (order / 32, 1, order % 32)] {
        let strides = [words.strides[0], 32 * words.strides[1] + 1, words.strides[1]];
        let corner = Tensor { offset: words.offset + first * strides[1], ..words.clone() };
        let diagonal = corner.view(&[words.shape[0], runs, length], &strides);
        assign(recorder, &diagonal, |f| {
            let bit = f.call("single_bit", &[f.load(&bits.slice(0, 0..length))], f.ring);
            f.call("bitwise_xor", &[f.load(&diagonal), bit], f.ring)
        })?;
    }
    Ok(())
}

/// Reduces the matrices in place, with pivots in their first `cols` columns. The words after the pitch of those are
/// right-hand sides.
pub(crate) fn reduce_bits(recorder: &mut Recorder, words: &Tensor, cols: u64) -> Result<BitPivots> {
    let [batch, rows, end] = [0, 1, 2].map(|axis| words.shape[axis]);
    let pivots = BitPivots::new(recorder, batch, rows, cols)?;
    let fitting = (recorder.target.adapter.max_binding - ALIGNMENT) / (16 * rows) * 4;
    let width = fitting.clamp(4, BitPivots::MOST_WIDTH);
    for first in (0..pitch(cols)).step_by(width as usize) {
        let columns = 32 * first..cols.min(32 * (first + width));
        let slab = recorder.converted(&words.slice(2, first..pitch(columns.end)), DType::WORDS)?;
        pivots.eliminate_slab(recorder, &slab, columns.clone())?;
        let rest = words.slice(2, first..end);
        let pivot_rows = gather_bit_rows(recorder, &rest, &pivots.pivot_rows().slice(1, columns))?;
        add_bit_product(recorder, &slab, &pivot_rows, &rest)?;
    }
    Ok(pivots)
}

//! The matrix product: folds batches, cuts the work into pieces and picks a kernel for each.

use super::arrays::fill;
use super::{dot, gemm, product_by_residues, tall, units};
use crate::Result;
use crate::record::params;
use crate::record::{Piece, Recorder, Space, Tensor, collapse, weight};

/// What a product does with the old contents of its result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    Assign,
    Add,
    Subtract,
}

params!(Params {
    rows,
    cols,
    depth,
    batch,
    a,
    a_batch,
    a_line,
    a_step,
    b,
    b_batch,
    b_line,
    b_step,
    c,
    c_batch,
    row_period,
    row_jump,
    c_row,
    col_period,
    col_jump,
    c_col,
    mode,
});

impl Params {
    /// Whether the old contents of the result count.
    pub fn accumulates(&self) -> bool {
        self.mode != Mode::Assign as u32
    }
}

/// The axes of a product's index space.
pub(super) const BATCH: usize = 0;
pub(super) const ROW_RUN: usize = 1;
pub(super) const ROW: usize = 2;
pub(super) const COL_RUN: usize = 3;
pub(super) const COL: usize = 4;
pub(super) const DEPTH: usize = 5;

/// C = A·B for each matrix of `c`; the batches of `a` and `b` broadcast to its batch.
pub(crate) fn product(recorder: &mut Recorder, a: &Tensor, b: &Tensor, c: &Tensor, mode: Mode) -> Result<()> {
    debug_assert!([a, b].iter().all(|factor| factor.dtype.bytes() == c.dtype.bytes()), "a product converts nothing");
    let (batch, rows, cols) = c.matrices();
    let (rank, depth) = (batch.len(), a.matrices().2);
    if let Some(ring) = product_by_residues::suitable(recorder, c, depth) {
        return product_by_residues::record(recorder, ring, [a, b, c], mode);
    }
    let a = a.broadcast(&[batch, &[rows, depth]].concat());
    let b = b.broadcast(&[batch, &[depth, cols]].concat());

    // Few results with long sums leave the device idle, so the depth is shared out and summed after.
    let fill = u64::from(recorder.target.knobs.product.tiles_to_fill_device);
    let share = (depth * c.len() / (fill << 12)).clamp(1024, 1 << 20).next_power_of_two();
    if c.len() > 0 && depth >= 4 * share {
        let (shares, whole) = (depth / share, depth / share * share);
        let partial = recorder.alloc(c.dtype, &[batch, &[shares, rows, cols]].concat())?;
        let a_shares = a.slice(rank + 1, 0..whole).split(rank + 1, shares, share).swap(rank, rank + 1);
        product(recorder, &a_shares, &b.slice(rank, 0..whole).split(rank, shares, share), &partial, Mode::Assign)?;
        let one = recorder.alloc(c.dtype, &[1, 1])?;
        self::fill(recorder, &one, c.dtype.bits_of(1))?;
        product(recorder, &one.broadcast(&[1, shares]), &partial.swap(rank, rank + 1), &c.repeat(rank + 1, 1), mode)?;
        let mode = if mode == Mode::Assign { Mode::Add } else { mode };
        return product(recorder, &a.slice(rank + 1, whole..depth), &b.slice(rank, whole..depth), c, mode);
    }
    folded_product(recorder, &a.repeat(rank, 1), &b.repeat(rank + 1, 1), &c.repeat(rank, 1).repeat(rank + 2, 1), mode)
}

/// A product whose rows and columns each have two levels. After the same batch axes, `a` is
/// [runs, rows, depth], `b` is [depth, runs, cols] and `c` is [runs, rows, runs, cols]. In `a` and
/// `b`, but not in `c`, each run follows the last.
pub(crate) fn folded_product(recorder: &mut Recorder, a: &Tensor, b: &Tensor, c: &Tensor, mode: Mode) -> Result<()> {
    let rank = c.rank() - 4;
    let depth = b.shape[rank];
    if depth == 0 || c.len() == 0 {
        return if mode == Mode::Assign { fill(recorder, c, 0) } else { Ok(()) };
    }
    let a = a.repeat(rank + 2, c.shape[rank + 2]).repeat(rank + 3, c.shape[rank + 3]);
    let b =
        b.swap(rank, rank + 1).swap(rank + 1, rank + 2).repeat(rank, c.shape[rank]).repeat(rank + 1, c.shape[rank + 1]);
    let mut operands = [a, b, c.repeat(rank + 4, depth)];
    let mut rank = collapse(&mut operands, rank);

    // A batch that shares its right factor is one tall product.
    let steps_over_rows =
        |t: &Tensor| t.shape[rank] == 1 && t.strides[rank - 1] == t.shape[rank + 1] * t.strides[rank + 1];
    if rank > 0 && operands.iter().all(steps_over_rows) {
        operands = operands.map(|operand| operand.at(rank, 0).merge(rank - 1).repeat(rank - 1, 1));
        rank -= 1;
    }
    if rank == 0 {
        operands = operands.map(|operand| operand.repeat(0, 1));
    }
    over_batch(recorder, &operands, mode)
}

/// The kernels have one batch axis, so the shorter ones are walked here.
fn over_batch(recorder: &mut Recorder, operands: &[Tensor; 3], mode: Mode) -> Result<()> {
    let shape = &operands[0].shape;
    let batch_axes = shape.len() - DEPTH;
    if let Some(axis) = (0..batch_axes).min_by_key(|&axis| shape[axis]).filter(|_| batch_axes > 1) {
        return (0..shape[axis])
            .try_for_each(|index| over_batch(recorder, &operands.each_ref().map(|t| t.at(axis, index)), mode));
    }

    let dtype = operands[2].dtype;
    let (rows, cols) = (shape[ROW_RUN] * shape[ROW], shape[COL_RUN] * shape[COL]);
    let max_depth = u64::from(recorder.target.knobs.product.max_depth_per_dispatch);
    // A shallow product costs more than its depth, for the traffic of its result.
    let work = weight(dtype) * 64u64.div_ceil(shape[DEPTH]);
    let space = Space::new(shape, &operands.each_ref(), work).nested(ROW).nested(COL);
    let on_units = units::suitable(recorder, dtype, rows, cols, shape[DEPTH]);
    let space = match on_units {
        Some((_, depth)) => space.at_most(BATCH, 1).at_most(DEPTH, depth.min(max_depth)),
        None => space.at_most(DEPTH, max_depth),
    };
    for piece in space.pieces(recorder.target)? {
        let params = params(&piece, if mode == Mode::Assign && piece.start[DEPTH] > 0 { Mode::Add } else { mode });
        if let Some((units, _)) = on_units {
            units::record(recorder, units, operands, &piece, params)?;
        } else if rows.min(cols) <= 2 || rows * cols <= 256 {
            dot::record(recorder, dtype, &piece, params)?;
        } else if let Some(rows) = tall::tile_rows(recorder.target, dtype, &piece, &params) {
            tall::record(recorder, dtype, &piece, params, rows)?;
        } else {
            gemm::record(recorder, dtype, &piece, params)?;
        }
    }
    Ok(())
}

fn params(piece: &Piece, mode: Mode) -> Params {
    let (extent, [a, b, c]) = (&piece.extent, [0, 1, 2].map(|index| &piece.operands[index]));
    // Runs of one row are themselves the rows.
    let line = |strides: &[u32], axis: usize| if extent[axis] > 1 { strides[axis] } else { strides[axis - 1] };
    Params {
        rows: extent[ROW_RUN] * extent[ROW],
        cols: extent[COL_RUN] * extent[COL],
        depth: extent[DEPTH],
        batch: extent[BATCH],
        a: a.offset,
        a_batch: a.strides[BATCH],
        a_line: line(&a.strides, ROW),
        a_step: a.strides[DEPTH],
        b: b.offset,
        b_batch: b.strides[BATCH],
        b_line: line(&b.strides, COL),
        b_step: b.strides[DEPTH],
        c: c.offset,
        c_batch: c.strides[BATCH],
        row_period: extent[ROW],
        row_jump: c.strides[ROW_RUN],
        c_row: c.strides[ROW],
        col_period: extent[COL],
        col_jump: c.strides[COL_RUN],
        c_col: c.strides[COL],
        mode: mode as u32,
    }
}

//! The matrix product: folds batches, cuts the work into pieces and picks a kernel for each.

use super::arrays::fill;
use super::sum_shares::most_shares;
use super::{dot, dot_tile, gemm, product_by_residues, tall, units};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Bound, Piece, Recorder, Space, Tensor, collapse, params, sum_words, weight};
use crate::settings::Target;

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
    shares,
    share,
    lanes,
});

impl Params {
    /// Whether the old contents of the result count.
    pub fn accumulates(&self) -> bool {
        self.mode != Mode::Assign as u32
    }
}

/// One piece of a product, for one of its kernels.
#[derive(Clone)]
pub(super) struct Job {
    pub dtype: DType,
    pub params: Params,
    /// A, B and C.
    pub operands: [Bound; 3],
    /// Whether A and B are aligned vec4s along the depth, and across their lines; and C along its rows.
    pub wide_along: [bool; 2],
    pub wide_across: [bool; 2],
    pub wide_result: bool,
    /// Whether the entries below the diagonal may be left out.
    pub is_upper: bool,
    /// The longest sum of one dispatch.
    pub most_depth: u32,
    /// As [`Piece::leading_entries_of_last`].
    pub leading_results: Option<u64>,
    pub work: u64,
}

impl Job {
    pub fn results(&self) -> u64 {
        [self.params.batch, self.params.rows, self.params.cols].map(u64::from).iter().product()
    }

    /// Whether a sum takes no more registers than an entry.
    pub fn has_light_sums(&self) -> bool {
        self.dtype == DType::F64 || sum_words(self.dtype, self.params.depth.min(self.most_depth).into()) == 1
    }

    /// Whether it is too small to fill the device with tiles, so that their few threads would take longer over the depth than many
    /// take straight from storage.
    pub fn is_too_small_for_tiles(&self, target: &Target) -> bool {
        let (depth, most) = (u64::from(self.params.depth), MOST_UNTILED_DEPTHS[usize::from(!self.has_light_sums())]);
        !target.adapter.software && depth >= 64 && self.results() * depth <= results_to_fill_device(target) * most
    }

    /// Whether each share of A, for the index 0, or of B is aligned vec4s along the depth.
    pub fn is_wide_along(&self, factor: usize) -> bool {
        self.wide_along[factor] && self.params.share.is_multiple_of(4)
    }

    /// Cᵀ = Bᵀ·Aᵀ.
    pub fn transposed(&self) -> Self {
        let (mut job, p) = (Self { wide_result: false, is_upper: false, ..self.clone() }, self.params);
        job.operands.swap(0, 1);
        job.wide_along.reverse();
        job.wide_across.reverse();
        let own = &mut job.params;
        (own.a, own.a_batch, own.a_line, own.a_step) = (p.b, p.b_batch, p.b_line, p.b_step);
        (own.b, own.b_batch, own.b_line, own.b_step) = (p.a, p.a_batch, p.a_line, p.a_step);
        (own.rows, own.row_period, own.row_jump, own.c_row) = (p.cols, p.col_period, p.col_jump, p.c_col);
        (own.cols, own.col_period, own.col_jump, own.c_col) = (p.rows, p.row_period, p.row_jump, p.c_row);
        job
    }
}

/// The depth up to which a product that just fills the device is too small for tiles, with light sums and with others.
const MOST_UNTILED_DEPTHS: [u64; 2] = [128, 32];

pub(super) fn results_to_fill_device(target: &Target) -> u64 {
    u64::from(target.knobs.product.tiles_to_fill_device) << 10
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
    plain_product(recorder, [a, b, c], mode, false)
}

/// As [`product`], but the entries below the diagonal of C may be left as they are.
pub(crate) fn upper_product(recorder: &mut Recorder, a: &Tensor, b: &Tensor, c: &Tensor, mode: Mode) -> Result<()> {
    plain_product(recorder, [a, b, c], mode, true)
}

fn plain_product(recorder: &mut Recorder, [a, b, c]: [&Tensor; 3], mode: Mode, is_upper: bool) -> Result<()> {
    debug_assert!([a, b].iter().all(|factor| factor.dtype.bytes() == c.dtype.bytes()), "a product converts nothing");
    let (batch, rows, cols) = c.matrices();
    let (rank, depth) = (batch.len(), a.matrices().2);
    if let Some(ring) = product_by_residues::suitable(recorder, c, depth) {
        return product_by_residues::record(recorder, ring, [a, b, c], mode);
    }
    let a = match repays_transposing(recorder, a, cols) {
        true => recorder.watching(0, |recorder| recorder.converted(&a.transposed(), a.dtype))?.transposed(),
        false => a.clone(),
    };
    let a = a.broadcast(&[batch, &[rows, depth]].concat());
    let b = b.broadcast(&[batch, &[depth, cols]].concat());

    let c = c.repeat(rank, 1).repeat(rank + 2, 1);
    over_index_space(recorder, [&a.repeat(rank, 1), &b.repeat(rank + 1, 1), &c], mode, is_upper)
}

/// A tile of f32 is 5% faster if its left factor is contiguous down the columns. With enough columns, that is worth a copy.
fn repays_transposing(recorder: &Recorder, a: &Tensor, cols: u64) -> bool {
    let ((_, rows, depth), target) = (a.matrices(), recorder.target);
    a.dtype == DType::F32
        && !recorder.fast
        && a.strides[a.rank() - 1] == 1
        && rows.is_multiple_of(4)
        && cols >= 12 * u64::from(target.knobs.product.tiles_to_fill_device).max(64)
        && 2 * rows.min(depth) >= cols.min(4096)
        && a.len() * a.dtype.bytes() <= target.adapter.max_memory / 32
}

/// A product whose rows and columns each have two levels. After the same batch axes, `a` is
/// [runs, rows, depth], `b` is [depth, runs, cols] and `c` is [runs, rows, runs, cols]. In `a` and
/// `b`, but not in `c`, each run follows the last.
pub(crate) fn folded_product(recorder: &mut Recorder, a: &Tensor, b: &Tensor, c: &Tensor, mode: Mode) -> Result<()> {
    over_index_space(recorder, [a, b, c], mode, false)
}

fn over_index_space(recorder: &mut Recorder, [a, b, c]: [&Tensor; 3], mode: Mode, is_upper: bool) -> Result<()> {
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
    if rank > 0 && !is_upper && operands.iter().all(steps_over_rows) {
        operands = operands.map(|operand| operand.at(rank, 0).merge(rank - 1).repeat(rank - 1, 1));
        rank -= 1;
    }
    if rank == 0 {
        operands = operands.map(|operand| operand.repeat(0, 1));
    }
    over_batch(recorder, &operands, mode, is_upper)
}

/// The kernels have one batch axis, so the shorter ones are walked here.
fn over_batch(recorder: &mut Recorder, operands: &[Tensor; 3], mode: Mode, is_upper: bool) -> Result<()> {
    let shape = &operands[0].shape;
    let batch_axes = shape.len() - DEPTH;
    if let Some(axis) = (0..batch_axes).min_by_key(|&axis| shape[axis]).filter(|_| batch_axes > 1) {
        return (0..shape[axis]).try_for_each(|index| {
            over_batch(recorder, &operands.each_ref().map(|t| t.at(axis, index)), mode, is_upper)
        });
    }

    let dtype = operands[2].dtype;
    let (rows, cols) = (shape[ROW_RUN] * shape[ROW], shape[COL_RUN] * shape[COL]);
    let max_depth = u64::from(recorder.target.knobs.product.max_depth_per_dispatch);
    // A shallow product costs more than its depth, for the traffic of its result.
    let work = weight(dtype) * 64u64.div_ceil(shape[DEPTH]);
    let space = Space::new(shape, &operands.each_ref(), work).nested(ROW).nested(COL);
    let shares = most_shares(recorder.target, dtype, shape[BATCH] * rows * cols);
    // The matrix units take no shares, so they need enough results of their own.
    let has_few_results = rows * cols < results_to_fill_device(recorder.target);
    let on_units =
        units::suitable(recorder, dtype, rows, cols, shape[DEPTH]).filter(|_| !has_few_results || shape[DEPTH] < 4096);
    let space = match on_units {
        Some((_, depth)) => space.at_most(BATCH, 1).at_most(DEPTH, depth.min(max_depth)),
        None => space.at_most(DEPTH, max_depth * shares),
    };
    for piece in space.pieces(recorder.target)? {
        let params = params(&piece, if mode == Mode::Assign && piece.start[DEPTH] > 0 { Mode::Add } else { mode });
        let is_wide = |index: usize, axis: usize| piece.operands[index].is_wide(axis, piece.extent[axis]);
        // A later piece may add to entries that this one would have left out.
        let is_continued = !params.accumulates() && u64::from(params.depth) < shape[DEPTH];
        let job = Job {
            dtype,
            params,
            operands: [0, 1, 2].map(|index| piece.operands[index].clone()),
            wide_along: [is_wide(0, DEPTH), is_wide(1, DEPTH)],
            wide_across: [is_wide(0, ROW), is_wide(1, COL)],
            wide_result: is_wide(2, COL),
            is_upper: is_upper && piece.start[ROW] >= piece.start[COL] && !is_continued,
            most_depth: max_depth as u32,
            leading_results: piece.leading_entries_of_last(),
            work: piece.work,
        };
        if let Some((units, _)) = on_units {
            units::record(recorder, units, operands, &piece, params)?;
        } else if let Some(job) = dot_tile::suitable(recorder.target, &job) {
            dot_tile::record(recorder, &job)?;
        } else if rows.min(cols) <= 2
            || rows * cols <= 256
            || (job.is_too_small_for_tiles(recorder.target) && !job.has_light_sums())
        {
            dot::record(recorder, &job)?;
        } else if let Some(rows) = tall::tile_rows(recorder.target, dtype, &piece, &params) {
            tall::record(recorder, dtype, &piece, params, rows)?;
        } else {
            gemm::record(recorder, &job)?;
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
        shares: 1,
        share: extent[DEPTH],
        lanes: 1,
    }
}

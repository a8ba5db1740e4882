//! Blocked Gauss-Jordan elimination with partial pivoting, for any ring and any shape.
//!
//! The columns are cut into slabs, and a slab into panels. One workgroup eliminates a panel and leaves
//! its transform in its place; a second dispatch applies that to the slab. A finished slab holds its
//! own transform, and one product applies it to the rest. A wide matrix has one more level, blocks of
//! slabs, which makes most products deep. Rows never move, and the host reads nothing.
//!
//! A row that has been a pivot cannot be one again. So the later blocks of a large float matrix gather the other rows, and have
//! shorter and wider panels. One product then gives their transform in the rows that were left out.
//!
//! Row reduction needs no transform of the whole matrix, so it applies a block only to the columns after it. Once
//! every row has a pivot those columns are final, and a status word gates off the blocks that are left.

use std::ops::Range;

use crate::dtype::DType;
use crate::error::Bytes;
use crate::kernels::{
    Eliminated, Mode, Panels, PivotState, assign, copy, detect_full_rank, enter_pivots, extract_leads, fill, gather,
    max_abs, open_rows, product,
};
use crate::program::ALIGNMENT;
use crate::record::{Recorder, Tensor};
use crate::{Error, Result};

/// What becomes of the columns that have a pivot.
#[derive(Clone, Copy, PartialEq)]
enum Transform {
    /// They hold the transform that eliminates the matrix.
    Kept,
    /// The same, for a block of columns of a larger matrix that is already equilibrated.
    OfBlock,
    /// They hold nothing of use.
    Dropped,
}

/// Eliminates, in `dtype`, the matrices whose columns are the rows of `columns`, [batch, cols, rows].
/// Floats are equilibrated first; residues may be of a multiple of `dtype`'s modulus.
pub(crate) fn eliminate(recorder: &mut Recorder, columns: &Tensor, dtype: DType) -> Result<Eliminated> {
    eliminate_with(recorder, columns, dtype, Transform::Kept)
}

/// As [`eliminate`], for some columns of a matrix that [`equilibrate`] has scaled.
pub(crate) fn eliminate_block(recorder: &mut Recorder, columns: &Tensor) -> Result<Eliminated> {
    eliminate_with(recorder, columns, columns.dtype, Transform::OfBlock)
}

/// As [`eliminate`] mod a prime, but only the pivots, the ranks and the columns with no pivot are right.
pub(crate) fn row_reduce(recorder: &mut Recorder, columns: &Tensor) -> Result<Eliminated> {
    eliminate_with(recorder, columns, columns.dtype, Transform::Dropped)
}

fn eliminate_with(recorder: &mut Recorder, columns: &Tensor, dtype: DType, transform: Transform) -> Result<Eliminated> {
    let [batch, cols, rows] = [0, 1, 2].map(|axis| columns.shape[axis]);
    let adapter = &recorder.target.adapter;
    let line_bytes = rows.next_multiple_of(4) * dtype.bytes();
    let lines_in_binding = (adapter.max_binding - ALIGNMENT) / line_bytes;
    let most_rows = most_rows(recorder, dtype);
    if rows > most_rows || cols > PivotState::MAX_COLS {
        let limit = format!("{most_rows} rows and {} columns", PivotState::MAX_COLS);
        return Err(Error::Limit(format!("elimination takes at most {limit}, and this matrix is {rows}×{cols}")));
    } else if line_bytes * cols > adapter.max_buffer {
        let (needed, limit) = (Bytes((line_bytes * cols).into()), Bytes(adapter.max_buffer.into()));
        return Err(Error::Limit(format!(
            "elimination needs the matrix, {needed}, in one buffer; the adapter's limit is {limit}"
        )));
    }
    let slab = recorder.target.knobs.slab;
    let [whole, width, fan] = [slab.max_single_cols, slab.cols, slab.slabs_per_block].map(u64::from);
    let widest = 1 << lines_in_binding.ilog2();
    // The columns that will probably be eliminated. Even mod 2, all but one random matrix in 2¹⁶ has full rank
    // 16 columns after its square part.
    let expected = match transform {
        Transform::Kept | Transform::OfBlock => cols,
        Transform::Dropped => cols.min((rows + 16).next_multiple_of(32).max(width)),
    };
    let is_one_slab = transform != Transform::OfBlock && expected <= whole.min(lines_in_binding);
    let slab_width = if is_one_slab { expected } else { width.min(widest) };

    let state = PivotState::new(recorder, dtype, batch, rows, cols)?;
    let lines = recorder.alloc(dtype, &[batch, cols, state.pitch()])?;
    // The padding of a line may hold anything, and growth is for the verdict to judge.
    let lines = recorder.watching(0, |recorder| {
        match dtype.rounds() && transform != Transform::OfBlock {
            true => equilibrate(recorder, columns, &state, &lines.slice(2, 0..rows))?,
            false => copy(recorder, columns, &lines.slice(2, 0..rows))?,
        }
        let panels = Panels::new(recorder, dtype, &state, slab_width.next_power_of_two())?;
        let gathers_rows = transform == Transform::Kept && rows == cols && matches!(dtype, DType::F32 | DType::F64);
        let blocks = Blocks { state: &state, panels, slab_width, fan, widest, gathers_rows };
        match transform {
            Transform::Kept | Transform::OfBlock => blocks.eliminate(recorder, &lines, 0),
            Transform::Dropped => blocks.row_reduce(recorder, &lines, expected),
        }
    })?;
    Ok(Eliminated { state, lines })
}

/// The most rows of one elimination: a pivot's key must name them, and a panel of four lines fit one binding.
pub(crate) fn most_rows(recorder: &Recorder, dtype: DType) -> u64 {
    PivotState::MAX_ROWS.min((recorder.target.adapter.max_binding - ALIGNMENT) / (16 * dtype.bytes()) * 4)
}

/// Scales the columns and then the rows by powers of two into `lines`, and enters their magnitudes in the state.
pub(crate) fn equilibrate(recorder: &mut Recorder, columns: &Tensor, state: &PivotState, lines: &Tensor) -> Result<()> {
    let (line_magnitudes, cross_magnitudes) = (state.line_magnitudes(), state.cross_magnitudes());
    let parts = columns.parts();
    parts.iter().try_for_each(|part| max_abs(recorder, part, &[], &line_magnitudes))?;
    for part in &parts {
        max_abs(recorder, &part.transposed(), &[&line_magnitudes.repeat(1, 1)], &cross_magnitudes)?;
    }
    let [line, cross] = [line_magnitudes.repeat(2, 1), cross_magnitudes.repeat(1, 1)];
    parts.iter().zip(lines.parts()).try_for_each(|(part, scaled)| {
        assign(recorder, &scaled, |f| f.equilibrated(f.read(part), f.load(&line), f.load(&cross)))
    })
}

/// How one elimination is cut up.
struct Blocks<'a> {
    state: &'a PivotState,
    panels: Panels<'a>,
    slab_width: u64,
    /// The parts of a block that is wider than a slab.
    fan: u64,
    /// The most lines in a part.
    widest: u64,
    /// Whether blocks of slabs are eliminated in the open rows alone.
    gathers_rows: bool,
}

impl Blocks<'_> {
    /// Eliminates `lines`, which are the columns from `first` on. Their transform is returned in `lines`
    /// itself or in a second buffer.
    fn eliminate(&self, recorder: &mut Recorder, lines: &Tensor, first: u64) -> Result<Tensor> {
        let count = lines.shape[1];
        if count <= self.slab_width {
            return self.eliminate_slab(recorder, lines, first);
        }
        let width = self.part_width(count);
        for start in (0..count).step_by(width as usize) {
            let end = count.min(start + width);
            let part = lines.slice(1, start..end);
            let mut transform = match self.gathers_rows && width > self.slab_width && start > 0 {
                true => self.eliminate_in_open_rows(recorder, &part, start)?,
                false => self.eliminate(recorder, &part, first + start)?,
            };
            // One product over all lines fills the device better than two around a narrow part. What it
            // makes of the part's own lines is then overwritten.
            let narrow = 6 * (end - start) <= count;
            if narrow && transform == part {
                transform = recorder.converted(&part, part.dtype)?;
            }
            for others in if narrow { [0..count, 0..0] } else { [0..start, end..count] } {
                self.apply(recorder, &transform, first + start, &lines.slice(1, others))?;
            }
            if transform != part {
                copy(recorder, &transform, &part)?;
            }
        }
        Ok(lines.clone())
    }

    /// As [`eliminate`](Self::eliminate), for a block of a square matrix.
    fn eliminate_in_open_rows(&self, recorder: &mut Recorder, lines: &Tensor, first: u64) -> Result<Tensor> {
        let (rows, [order, positions]) = (self.state.rows(), open_rows(recorder, self.state)?);
        let (open, ordered) = (rows - first, gather(recorder, lines, &order)?);
        let Eliminated { state, lines: of_open } = eliminate_block(recorder, &ordered.slice(2, 0..open))?;
        enter_pivots(recorder, self.state, &state, &order, first)?;

        let pivot_rows = recorder
            .computed(DType::WORDS, &state.pivots.shape, |f| f.sub(f.load(&state.pivot_rows()), f.constant(1)))?;
        let top = gather(recorder, &of_open, &pivot_rows)?;
        let (inverse, transform) =
            (block_inverse(recorder, top, &state.pivots)?, recorder.zeros(lines.dtype, &ordered.shape)?);
        copy(recorder, &of_open.slice(2, 0..open), &transform.slice(2, 0..open))?;
        let [used, of_used] = [&ordered, &transform].map(|lines| lines.slice(2, open..rows));
        recorder.exactly(|recorder| product(recorder, &inverse, &used, &of_used, Mode::Subtract))?;
        gather(recorder, &transform, &positions)
    }

    /// Eliminates all the matrix's `lines` for [`row_reduce`]. A column with no pivot is zero in all rows that
    /// lead later, so no later block would change it.
    fn row_reduce(&self, recorder: &mut Recorder, lines: &Tensor, expected: u64) -> Result<Tensor> {
        let (rows, cols) = (self.state.rows(), self.state.cols());
        if cols <= self.slab_width {
            return self.eliminate_slab(recorder, lines, 0);
        }
        // A block that is gated off leaves these ranks, and any other overwrites them.
        if cols > rows {
            fill(recorder, &self.state.running_ranks().slice(1, rows + 1..cols + 1), rows)?;
        }
        // Wider parts would go far past the column at which the rank is full.
        let width = if expected >= self.fan * self.slab_width { self.part_width(cols) } else { self.slab_width };
        let done = recorder.gate_word()?;
        for start in (0..cols).step_by(width as usize) {
            let part = start..cols.min(start + width);
            if start < rows {
                self.reduce_part(recorder, lines, part)?;
            } else {
                detect_full_rank(recorder, self.state, start, done)?;
                recorder.gated(done, |recorder| self.reduce_part(recorder, lines, part))?;
            }
        }
        Ok(lines.clone())
    }

    /// Eliminates some of the matrix's `lines` in place, and applies their transform to the later ones.
    fn reduce_part(&self, recorder: &mut Recorder, lines: &Tensor, columns: Range<u64>) -> Result<()> {
        let (first, later) = (columns.start, lines.slice(1, columns.end..lines.shape[1]));
        let part = lines.slice(1, columns);
        let transform = self.eliminate(recorder, &part, first)?;
        self.apply(recorder, &transform, first, &later)?;
        if transform == part { Ok(()) } else { copy(recorder, &transform, &part) }
    }

    /// The lines in each part of a block of `count`.
    fn part_width(&self, count: u64) -> u64 {
        let nested = count >= 2 * self.fan * self.slab_width;
        if nested { (self.fan * self.slab_width).min(self.widest) } else { self.slab_width }
    }

    /// Applies the transform of the columns from `first` on to other lines.
    fn apply(&self, recorder: &mut Recorder, transform: &Tensor, first: u64, others: &Tensor) -> Result<()> {
        let [batch, steps] = [0, 1].map(|axis| transform.shape[axis]);
        let leads = recorder.alloc(others.dtype, &[batch, steps, others.shape[1]])?.transposed();
        extract_leads(recorder, self.state, others, &leads, first)?;
        recorder.exactly(|recorder| add_product(recorder, &leads, transform, others))
    }

    fn eliminate_slab(&self, recorder: &mut Recorder, slab: &Tensor, first: u64) -> Result<Tensor> {
        let (count, width) = (slab.shape[1], self.panels.width);
        let (mut current, mut spare) = (slab.clone(), None);
        for panel in (0..count).step_by(width as usize) {
            self.panels.factor(recorder, &current.slice(1, panel..count.min(panel + width)), first + panel)?;
            if count > width || self.panels.are_replayed() {
                let next = spare.map_or_else(|| recorder.alloc(slab.dtype, &slab.shape), Ok)?;
                self.panels.update(recorder, &current, &next, panel, first + panel)?;
                // A slab of a wider block is left free, as its transform is needed apart from it.
                spare = (current != *slab || count == self.state.cols()).then_some(current);
                current = next;
            }
        }
        Ok(current)
    }
}

/// The inverse of the pivot rows of a block. `top` is the transform that eliminates it, in those rows and minus the identity.
pub(crate) fn block_inverse(recorder: &mut Recorder, top: Tensor, pivots: &Tensor) -> Result<Tensor> {
    assign(recorder, &top.diagonal(), |f| f.add(f.read(&top.diagonal()), f.float(1.0)))?;
    recorder.computed(top.dtype, &top.shape, |f| f.call("div", &[f.read(&top), f.read(&pivots.repeat(1, 1))], f.ring))
}

/// Adds combinations of `lines` to `others`. In complex numbers that is two real products, with the lines and with i times them.
fn add_product(recorder: &mut Recorder, weights: &Tensor, lines: &Tensor, others: &Tensor) -> Result<()> {
    if !lines.dtype.is_complex() {
        return product(recorder, weights, lines, others, Mode::Add);
    }
    let rotated = recorder.alloc(lines.dtype, &lines.shape)?;
    assign(recorder, &rotated.part(0), |f| f.call("neg", &[f.read(&lines.part(1))], f.ring))?;
    copy(recorder, &lines.part(0), &rotated.part(1))?;
    let side_by_side = |lines: &Tensor| lines.as_reals().merge(2);
    weights.parts().iter().zip([lines, &rotated]).try_for_each(|(weights, lines)| {
        product(recorder, weights, &side_by_side(lines), &side_by_side(others), Mode::Add)
    })
}

/// A result mod m from its values mod each prime power of m, by the Chinese remainder theorem.
/// Floats, binary fields and prime powers are their own only part.
pub(crate) fn by_prime_powers(
    recorder: &mut Recorder,
    dtype: DType,
    mut compute: impl FnMut(&mut Recorder, DType) -> Result<Tensor>,
) -> Result<Tensor> {
    let Some(ring) = dtype.residues() else { return compute(recorder, dtype) };
    let parts = ring.prime_powers();
    let mut total = compute(recorder, parts[0].dtype())?;
    let mut weight = ring.idempotent(parts[0]);
    for &part in &parts[1..] {
        let value = compute(recorder, part.dtype())?;
        let sum = recorder.computed(dtype, &value.shape, |f| {
            let earlier = f.mul(f.read(&total), f.constant(weight));
            f.mul_add(f.read(&value), f.constant(ring.idempotent(part)), earlier)
        })?;
        (total, weight) = (sum, 1);
    }
    Ok(total)
}

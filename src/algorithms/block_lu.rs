//! Block LU with partial pivoting, the first method for large solutions and determinants of floats.
//!
//! Blocked Gauss-Jordan elimination takes a block of columns. Its pivot rows move to the top, and one product makes the
//! Schur complement of the rest, which the next block is taken from. That is about a third of the work of an inverse.
//!
//! With no inverse Y to look at, the screen solves for some irregular right-hand sides, the probes. The largest entry
//! in a row of their solutions is about the norm of that row of Y, and is below a quarter of it once in 10⁷ matrices.

use super::batches::as_lines;
use super::elimination::{block_inverse, eliminate_block, equilibrate};
use super::forced::is_forced;
use super::refinement::{DOUBTFUL, Inverse};
use super::refusals::{Doubt, Refusals};
use crate::Result;
use crate::dtype::DType;
use crate::kernels::{
    Eliminated, Mode, PivotState, Scales, assign, doubt_above, doubt_or_refuse, fill, fits_registers, gather, max_abs,
    product, pseudorandom, row_order, scaled_max_abs, signed_pivot_product,
};
use crate::record::{LogMagnitude, Method, Recorder, Tensor};

const PROBES: u64 = 16;

/// The factors of equilibrated matrices. As in elimination, columns are held as contiguous lines.
struct Factors {
    /// The pivots, the parity and the equilibration of the whole matrices.
    state: PivotState,
    blocks: Vec<Block>,
}

/// Factors that have been screened.
pub(crate) struct BlockLu {
    factors: Factors,
    /// [batch, PROBES, n]: the solutions for the probes.
    images: Tensor,
}

/// One step, on m remaining rows.
struct Block {
    first: u64,
    /// [batch, m]: the row for each position.
    order: Tensor,
    /// The pivot rows of the block, and their inverse.
    square: Tensor,
    inverse: Tensor,
    /// The transform that eliminates the block, in the other rows.
    below: Tensor,
    /// The pivot rows of the later columns, before the transform.
    beside: Tensor,
}

impl Factors {
    fn of(recorder: &mut Recorder, a: &Tensor) -> Result<Self> {
        let (batch, order, slab) = (a.shape[0], a.shape[1], recorder.target.knobs.slab);
        let width = order.div_ceil(4).next_multiple_of(slab.cols.into()).min((slab.cols * slab.slabs_per_block).into());
        let (state, mut blocks) = (PivotState::new(recorder, a.dtype, batch, order, order)?, Vec::new());
        let mut rest = recorder.alloc(a.dtype, &a.shape)?;
        equilibrate(recorder, &a.transposed(), &state, &rest)?;
        for first in (0..order).step_by(width as usize) {
            let (rows, width) = (order - first, width.min(order - first));
            let Eliminated { state: own, lines } = eliminate_block(recorder, &rest.slice(1, 0..width))?;
            assign(recorder, &state.pivots.slice(1, first..first + width), |f| {
                f.if_set(f.load(&own.pivot_rows()), f.read(&own.pivots), f.constant(0))
            })?;
            let order = row_order(recorder, &own, &state.parity())?;
            let [top, below] = split(recorder, &lines.slice(2, 0..rows), &order, width)?;
            let [beside, complement] = split(recorder, &rest.slice(1, width..rows), &order, width)?;
            product(recorder, &beside, &below, &complement, Mode::Add)?;
            let square = gather(recorder, &rest.slice(1, 0..width), &order.slice(1, 0..width))?;
            let inverse = block_inverse(recorder, top, &state.pivots.slice(1, first..first + width))?;
            blocks.push(Block { first, order, square, inverse, below, beside });
            rest = complement;
        }
        Ok(Self { state, blocks })
    }

    /// Solves the equilibrated systems for dense right-hand sides that are held as lines, [batch, cols, n].
    fn substituted(&self, recorder: &mut Recorder, sides: &Tensor) -> Result<Tensor> {
        let (mut rest, mut heads, order) = (sides.clone(), Vec::new(), self.state.cols());
        for block in &self.blocks {
            let [head, tail] = split(recorder, &rest, &block.order, block.square.shape[1])?;
            product(recorder, &head, &block.below, &tail, Mode::Add)?;
            heads.push(head);
            rest = tail;
        }
        let x = recorder.alloc(sides.dtype, &sides.shape)?;
        for (block, head) in self.blocks.iter().zip(&heads).rev() {
            let own = block.first..block.first + block.square.shape[1];
            if own.end < order {
                product(recorder, &x.slice(2, own.end..order), &block.beside, head, Mode::Subtract)?;
            }
            // A product with an inverse leaves a residual that grows with the block's condition, unless it is refined.
            let unknowns = x.slice(2, own);
            product(recorder, head, &block.inverse, &unknowns, Mode::Assign)?;
            product(recorder, &unknowns, &block.square, head, Mode::Subtract)?;
            product(recorder, head, &block.inverse, &unknowns, Mode::Add)?;
        }
        Ok(x)
    }
}

impl BlockLu {
    /// Whether it serves dense matrices, [batch, n, n]. Where they are one slab, an inverse takes hardly longer. A forced
    /// run has to spoil members by their inverses.
    pub fn suits(recorder: &Recorder, a: &Tensor) -> bool {
        a.shape[1] > recorder.target.knobs.slab.max_single_cols.into()
            && !fits_registers(recorder, a.dtype, a.shape[1])
            && !is_forced(recorder, a.dtype)
    }

    /// Factors the matrices, and leaves the checks that ask for `next` if one is in doubt. Those are tighter for a
    /// `determinant`.
    pub fn screened(recorder: &mut Recorder, a: &Tensor, determinant: bool, next: Method) -> Result<Self> {
        recorder.exactly(|recorder| {
            recorder.watching(0, |recorder| {
                let factors = Factors::of(recorder, a)?;
                let probes = pseudorandom(recorder, a.dtype, &[a.shape[0], PROBES, a.shape[1]])?;
                let lu = Self { images: factors.substituted(recorder, &probes)?, factors };
                lu.screen(recorder, a, &probes, determinant, next).map(|()| lu)
            })
        })
    }

    /// The probes are used up.
    fn screen(
        &self,
        recorder: &mut Recorder,
        a: &Tensor,
        probes: &Tensor,
        determinant: bool,
        next: Method,
    ) -> Result<()> {
        let (batch, order, roundoff) = (a.shape[0], a.shape[1] as f64, a.dtype.roundoff());
        let [columns, rows] =
            [self.factors.state.line_magnitudes().repeat(2, 1), self.factors.state.cross_magnitudes().repeat(1, 1)];
        let scaled = recorder.computed(a.dtype, &a.shape, |f| {
            f.equilibrated(f.read(&a.transposed()), f.load(&columns), f.load(&rows))
        })?;
        product(recorder, &self.images, &scaled, probes, Mode::Subtract)?;
        let (corrections, images) = (as_lines(&self.factors.substituted(recorder, probes)?), as_lines(&self.images));

        let words = recorder.zeros(DType::WORDS, &[5, batch, 1])?;
        let [size, norm, growth, correction, suspicion] = [0, 1, 2, 3, 4].map(|index| words.at(0, index));
        max_abs(recorder, &images, &[], &size)?;
        assign(recorder, &norm, |f| f.max(f.load(&size), f.magnitude(LogMagnitude::ONE)))?;
        fill(recorder, &growth, LogMagnitude::of(16.0).0.into())?;
        max_abs(recorder, &self.factors.state.pivots.repeat(1, 1), &[], &growth)?;
        let [size, norm, growth] = [size, norm, growth].map(|word| word.repeat(2, 1));

        // These are the tests of `common/verdict.wgsl`: a row of Y as long as a singular matrix has one, a correction that
        // the rounding of the entries does not explain, and one that is simply large.
        let weight = if determinant { (1e-8 / roundoff).max(7.0) } else { 1.0 };
        let singular = DOUBTFUL * 1.5 * order * roundoff * weight;
        scaled_max_abs(recorder, &images, Scales::Weights(&[&growth]), singular, &suspicion)?;
        let explained = roundoff * ((64.0 + order / 4.0) * order.powf(0.25)).max(4096.0);
        scaled_max_abs(recorder, &corrections, Scales::Divisors(&[&size, &norm]), DOUBTFUL / explained, &suspicion)?;
        max_abs(recorder, &corrections, &[&size], &correction)?;
        let verdicts =
            [doubt_above(recorder, &suspicion, DOUBTFUL)?, doubt_or_refuse(recorder, &correction, [DOUBTFUL, 0.25])?];
        verdicts.into_iter().for_each(|verdict| recorder.check(Doubt { batch, verdict, next }));
        if !determinant {
            Refusals { batch, suspects: Vec::new(), verdicts: vec![(verdicts[1], None)] }
                .fail_unless_forced(recorder, Method::First);
        }
        Ok(())
    }

    /// The mantissas and exponents of the determinants, [batch, 2].
    pub fn determinants(&self, recorder: &mut Recorder) -> Result<Tensor> {
        // A column that had no pivot has a zero in its place.
        fill(recorder, &self.factors.state.ranks(), self.factors.state.cols())?;
        signed_pivot_product(recorder, &self.factors.state)
    }
}

impl Inverse for BlockLu {
    fn times(&self, recorder: &mut Recorder, b: &Tensor) -> Result<Tensor> {
        let (lines, rows) = (b.transposed(), self.factors.state.cross_magnitudes().repeat(1, 1));
        let sizes = recorder.zeros(DType::WORDS, &lines.shape[..2])?;
        max_abs(recorder, &lines, &[&rows], &sizes)?;
        let sides = recorder.computed(b.dtype, &lines.shape, |f| {
            f.equilibrated(f.read(&lines), f.load(&sizes.repeat(2, 1)), f.load(&rows))
        })?;
        let (x, columns) = (
            self.factors.substituted(recorder, &sides)?.transposed(),
            self.factors.state.line_magnitudes().repeat(2, 1),
        );
        recorder.computed(b.dtype, &b.shape, |f| f.rescaled(f.read(&x), f.load(&columns), f.load(&sizes.repeat(1, 1))))
    }

    /// Each entry moves by at most its row of Y times the largest equilibrated noise, and then its column's factor.
    fn magnify(&self, recorder: &mut Recorder, noise: &Tensor, out: &Tensor) -> Result<()> {
        let ([batch, order], dtype) = ([noise.shape[0], noise.shape[1]], self.images.dtype);
        let (one, factors) = (recorder.alloc(dtype, &[1])?, recorder.zeros(DType::WORDS, &[batch, 2 * order + 1])?);
        fill(recorder, &one, dtype.bits_of(1))?;
        let [of_rows, of_columns] = [0, order].map(|first| factors.slice(1, first..first + order));
        for (magnitudes, factors) in
            [(self.factors.state.cross_magnitudes(), &of_rows), (self.factors.state.line_magnitudes(), &of_columns)]
        {
            max_abs(recorder, &one.broadcast(&[batch, order, 1]), &[&magnitudes.repeat(2, 1)], factors)?;
        }
        let (largest, weights) =
            (factors.slice(1, 2 * order..2 * order + 1), [&noise.repeat(1, 1), &of_rows.repeat(1, 1)]);
        scaled_max_abs(recorder, &one.broadcast(&[batch, 1, order]), Scales::Weights(&weights), 1.0, &largest)?;
        // Each factor of equilibration is up to twice the reciprocal of its magnitude.
        let weights = [&of_columns.repeat(1, 1), &largest.repeat(2, 1)];
        scaled_max_abs(recorder, &self.images, Scales::Weights(&weights), 4.0, out)
    }
}

/// The entries of some lines in the first `count` positions of `order`, and in the others.
fn split(recorder: &mut Recorder, lines: &Tensor, order: &Tensor, count: u64) -> Result<[Tensor; 2]> {
    Ok([
        gather(recorder, lines, &order.slice(1, 0..count))?,
        gather(recorder, lines, &order.slice(1, count..order.shape[1]))?,
    ])
}

//! `reduce.wgsl`: reductions of a fused formula along any axes, in one pass over its operands.

use std::cmp::Reverse;

use super::arrays::fill;
use super::elementwise::{Watched, constant_words, formula_launch};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Formula, Piece, Recorder, SmallStep, Space, TRAFFIC, Tensor, Term, collapse, params, weight};
use crate::settings::Target;

const THREADS: u64 = 256;

params!(Params {
    kept: [u32; 4],
    reduced: [u32; 4],
    index_strides: [u32; 4],
    offsets: [u32; 8],
    kept_strides: [[u32; 4]; 7],
    reduced_strides: [[u32; 4]; 5],
    constants: [[u32; 2]; 16],
    lanes,
    chunks,
    across,
    accumulate,
    first_index,
    new_nan,
});

/// A way to make one value of many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reducer {
    Sum,
    Prod,
    Norm,
    Max,
    Min,
    ArgMax,
    ArgMin,
    Any,
    All,
}

impl Reducer {
    /// A reduction writes two arrays, so its formula has one operand fewer than others.
    pub const MAX_OPERANDS: usize = Formula::MAX_OPERANDS - 1;

    /// Its name in NumPy and in `common/reductions.wgsl`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Prod => "prod",
            Self::Norm => "norm",
            Self::Max => "max",
            Self::Min => "min",
            Self::ArgMax => "argmax",
            Self::ArgMin => "argmin",
            Self::Any => "any",
            Self::All => "all",
        }
    }

    /// Its result for no entries, if it has one.
    pub fn of_nothing(self) -> Option<i32> {
        match self {
            Self::Sum | Self::Norm | Self::Any => Some(0),
            Self::Prod | Self::All => Some(1),
            Self::Max | Self::Min | Self::ArgMax | Self::ArgMin => None,
        }
    }

    /// The files of `math/` that it needs for entries of a type.
    pub fn libraries(self, dtype: DType) -> &'static [&'static str] {
        if dtype.rounds() && matches!(self, Self::Norm | Self::Prod) { &["division"] } else { &[] }
    }

    pub fn gives_index(self) -> bool {
        matches!(self, Self::ArgMax | Self::ArgMin)
    }
}

/// The term `value` of a formula over a box of this `shape`.
#[derive(Clone, Copy)]
pub(crate) struct Entries<'a> {
    pub formula: &'a Formula,
    pub value: Term,
    pub shape: &'a [u64],
    /// The status word for a NaN that the formula makes from operands that are none, or 0.
    pub new_nan: u32,
}

/// Fills `result`, which is dense and has the axes of the entries that are not among `axes`.
pub(crate) fn reduce(
    recorder: &mut Recorder,
    reducer: Reducer,
    entries: &Entries,
    axes: &[usize],
    result: &Tensor,
) -> Result<()> {
    if entries.shape.contains(&0) {
        return fill(recorder, result, result.dtype.bits_of(reducer.of_nothing().unwrap_or(0)));
    }
    let layout = Layout::of(entries, axes, reducer.gives_index());
    let result = result.reshape(&layout.shape[..layout.kept]);
    let (lanes, chunks) = layout.teams(recorder.target);
    let pass = Pass { reducer, entries, layout: &layout, lanes, chunks, is_merging: false };
    if chunks == 1 {
        let pieces = pass.pieces(recorder.target, &[&result])?;
        if !pieces.iter().any(|piece| layout.continues(piece)) {
            return pass.record(recorder, &pieces);
        }
    }

    let shape = [&result.shape[..], &[chunks]].concat();
    let (values, words) = (recorder.alloc(entries.formula.ring, &shape)?, recorder.alloc(DType::WORDS, &shape)?);
    pass.record(recorder, &pass.pieces(recorder.target, &[&values, &words])?)?;

    let formula = Formula::new(entries.formula.ring);
    let [value, _] = [&values, &words].map(|states| formula.load(states));
    let entries = Entries { formula: &formula, value, shape: &shape, new_nan: 0 };
    let layout = Layout { operands: vec![values, words], shape: shape.clone(), kept: result.rank() };
    let lanes = chunks.div_ceil(4).next_power_of_two().min(THREADS);
    let pass = Pass { reducer, entries: &entries, layout: &layout, lanes, chunks: 1, is_merging: true };
    pass.record(recorder, &pass.pieces(recorder.target, &[&result])?)
}

/// The operands over a box that has the kept axes first, with neighbouring axes merged where all operands allow it.
struct Layout {
    operands: Vec<Tensor>,
    shape: Vec<u64>,
    /// How many axes are kept.
    kept: usize,
}

impl Layout {
    /// The reduced axes are walked in the order of memory, unless they must stay `in_order`.
    fn of(entries: &Entries, axes: &[usize], in_order: bool) -> Self {
        let mut operands: Vec<Tensor> =
            entries.formula.operands().iter().map(|operand| operand.broadcast(entries.shape)).collect();
        let (kept, mut reduced): (Vec<usize>, _) =
            ((0..entries.shape.len()).filter(|axis| !axes.contains(axis)).collect(), axes.to_vec());
        if !in_order && let Some(largest) = largest(&operands) {
            reduced.sort_by_key(|&axis| Reverse(largest.strides[axis]));
        }
        // A formula of constants has no operand to carry the shape.
        let shape: Vec<u64> = reduced.iter().chain(&kept).map(|&axis| entries.shape[axis]).collect();
        operands = operands.iter().map(|operand| operand.permuted(&[&reduced[..], &kept].concat())).collect();
        operands.push(Tensor::shape_only(&shape));

        let reduced_rank = collapse(&mut operands, reduced.len());
        let kept_first: Vec<usize> = (reduced_rank..operands[0].rank()).chain(0..reduced_rank).collect();
        operands = operands.iter().map(|operand| operand.permuted(&kept_first)).collect();
        let kept = collapse(&mut operands, kept.len());
        let shape = operands.pop().map(|carrier| carrier.shape).unwrap_or_default();
        Self { operands, shape, kept }
    }

    fn outputs(&self) -> u64 {
        self.shape[..self.kept].iter().product()
    }

    fn length(&self) -> u64 {
        self.shape[self.kept..].iter().product()
    }

    /// Whether neighbouring outputs lie nearer to each other in memory than the entries for one do.
    fn is_across(&self) -> bool {
        let is_nearer =
            |operand: &Tensor| (1..operand.strides[operand.rank() - 1]).contains(&operand.strides[self.kept - 1]);
        self.kept > 0 && largest(&self.operands).is_some_and(is_nearer)
    }

    /// The threads of a team, and the chunks for one output.
    fn teams(&self, target: &Target) -> (u64, u64) {
        let most_lanes =
            if self.is_across() { THREADS / self.shape[self.kept - 1].next_power_of_two().min(32) } else { THREADS };
        let lanes = self.length().div_ceil(8).next_power_of_two().min(most_lanes);
        // No step has more entries than this, however long the axes are.
        let per_lane = self.length().min(target.dispatch_work() / TRAFFIC).div_ceil(lanes);
        let fills_device = self.outputs().saturating_mul(lanes) >= 1 << 18;
        let wanted = if per_lane <= if fills_device { 512 } else { 64 } { 1 } else { per_lane.div_ceil(32) };
        let enough = ((1 << 19) / self.outputs().saturating_mul(lanes)).max(per_lane.div_ceil(512));
        // A thread's loop must stay below lavapipe's cap, and the states of one output must fit a binding.
        (lanes, wanted.min(enough).min(2048).min(target.adapter.max_binding / 32).max(per_lane.div_ceil(16384)))
    }

    /// Whether an earlier piece has entries for the same outputs.
    fn continues(&self, piece: &Piece) -> bool {
        piece.start[self.kept..].iter().any(|&start| start > 0)
    }
}

/// The operand with the most entries of its own, whose order in memory counts.
fn largest(operands: &[Tensor]) -> Option<&Tensor> {
    let own_entries = |operand: &&Tensor| {
        operand
            .shape
            .iter()
            .zip(&operand.strides)
            .filter(|(_, stride)| **stride > 0)
            .map(|(extent, _)| extent)
            .product::<u64>()
    };
    operands.iter().max_by_key(own_entries)
}

struct Pass<'a> {
    reducer: Reducer,
    entries: &'a Entries<'a>,
    layout: &'a Layout,
    lanes: u64,
    chunks: u64,
    /// Whether the entries are states, along one axis that is never cut.
    is_merging: bool,
}

impl Pass<'_> {
    /// `written` is the result, or the two arrays of states.
    fn pieces(&self, target: &Target, written: &[&Tensor]) -> Result<Vec<Piece>> {
        let Layout { operands, shape, kept } = self.layout;
        let shape = if self.is_merging { &shape[..*kept] } else { shape };
        let spread = |tensor: &&Tensor| {
            (*kept..shape.len()).fold((*tensor).clone(), |tensor, axis| tensor.repeat(axis, shape[axis]))
        };
        let written: Vec<Tensor> = written.iter().map(spread).collect();
        let work = TRAFFIC + 8 * weight(self.entries.formula.ring) * self.entries.formula.cost();
        let work = if self.is_merging { work * self.layout.length() } else { work };
        let mut space = Space::new(shape, &operands.iter().chain(&written).collect::<Vec<_>>(), work);
        // The shader has four axes of each kind, so the shortest of any others are walked by dispatches.
        for mut axes in [Vec::from_iter(0..*kept), Vec::from_iter(*kept..shape.len())] {
            axes.sort_by_key(|&axis| Reverse(shape[axis]));
            space = axes.iter().skip(4).fold(space, |space, &axis| space.at_most(axis, 1));
        }
        space.pieces(target)
    }

    fn record(&self, recorder: &mut Recorder, pieces: &[Piece]) -> Result<()> {
        let (Entries { formula, value, new_nan, .. }, count) = (*self.entries, self.layout.operands.len());
        let excusing: Vec<bool> = self.layout.operands.iter().map(|operand| operand.dtype.rounds()).collect();
        let libraries = self.reducer.libraries(formula.ring);
        let launch = formula_launch(recorder.target, "reduce", formula, value, libraries)
            .define("kind", self.reducer.name())
            .define("merging", self.is_merging)
            .define("reports_nan", new_nan != 0)
            .define("excusing", excusing);
        for piece in pieces {
            let (mut params, written) = (self.params(piece), piece.operands.len() - count);
            let vectors = self.vectors(piece).filter(|_| piece.volume() >= 4 * recorder.target.many_entries());
            if vectors.is_some() {
                params.reduced[3] /= 4;
                params.reduced_strides.iter_mut().for_each(|strides| strides[3] *= 4);
            }
            let launch = launch
                .clone()
                .define("wide", vectors.is_some())
                .define("vectors", vectors.unwrap_or(vec![false; count]));
            let rank = if params.reduced[..3] == [1; 3] { 1 } else { 4 };
            let launch = launch.define("partial", written == 2).define("rank", rank).bind(&piece.operands, written);
            let outputs: u64 = params.kept.iter().map(|&extent| u64::from(extent)).product();
            recorder.dispatch(launch, &params, outputs.div_ceil(THREADS / self.lanes) * self.chunks, piece.work)?;
            if written == 1 && outputs == 1 && !self.is_merging {
                recorder.describe_small_step(|watch| self.as_small_step(piece, watch), false);
            }
            if written == 1 {
                recorder.offer_epilogue(
                    piece.leading_entries_of_last(),
                    formula.libraries().into_iter().chain(libraries.iter().copied()).collect(),
                    formula.ring,
                );
            }
        }
        Ok(())
    }

    /// Which operands are read in vec4s along the last axis, if all the others are constant along it. That pays where a thread has many
    /// entries of a short formula.
    fn vectors(&self, piece: &Piece) -> Option<Vec<bool>> {
        let (last, Entries { formula, .. }) = (piece.extent.len().checked_sub(1)?, self.entries);
        let operands = &piece.operands[..self.layout.operands.len()];
        let vectors: Vec<bool> = operands.iter().map(|operand| operand.is_wide(last, piece.extent[last])).collect();
        let suits = last >= self.layout.kept
            // The others need each entry's index.
            && matches!(self.reducer, Reducer::Sum | Reducer::Norm | Reducer::Any | Reducer::All)
            && self.layout.length() >= 16 * self.lanes * self.chunks
            && formula.cost() <= 16
            && !formula.has_two_word_residues()
            && vectors.contains(&true)
            && operands.iter().zip(&vectors).all(|(operand, &is_vector)| is_vector || operand.strides[last] == 0);
        suits.then_some(vectors)
    }

    /// For a piece that has all the entries of one result. An overflow sets the status word `watch`.
    fn as_small_step(&self, piece: &Piece, watch: u32) -> Option<SmallStep> {
        let (Entries { formula, value, new_nan, .. }, operands) = (*self.entries, &self.layout.operands);
        let result = if self.reducer.gives_index() { DType::I32 } else { value.dtype };
        let vectors = piece.vectors(operands.iter().map(|operand| operand.dtype).chain([result]))?;
        let mut small = SmallStep::new(formula, value, piece.volume(), vectors)?;
        small.libraries.extend(self.reducer.libraries(formula.ring));
        let own = [("reducer", self.reducer.name().into()), ("overflow", watch.into())];
        Some(small.with(Watched::NewNan.fields(operands, value, new_nan)).with(own))
    }

    fn params(&self, piece: &Piece) -> Params {
        let Layout { shape, kept, .. } = self.layout;
        let index_stride = |axis: usize| shape[axis + 1..].iter().product::<u64>();
        let mut params = Params {
            kept: [1; 4],
            reduced: [1; 4],
            constants: constant_words(self.entries.formula),
            lanes: self.lanes as u32,
            chunks: self.chunks as u32,
            across: (!self.is_merging && self.layout.is_across()).into(),
            accumulate: self.layout.continues(piece).into(),
            first_index: (*kept..piece.start.len()).map(|axis| piece.start[axis] * index_stride(axis)).sum::<u64>()
                as u32,
            new_nan: self.entries.new_nan,
            ..Params::default()
        };
        params.offsets.iter_mut().zip(&piece.operands).for_each(|(offset, operand)| *offset = operand.offset);
        let slots = |axes: std::ops::Range<usize>| (0..4).rev().zip(axes.rev().filter(|&axis| piece.extent[axis] > 1));
        for (slot, axis) in slots(0..*kept) {
            params.kept[slot] = piece.extent[axis];
            params
                .kept_strides
                .iter_mut()
                .zip(&piece.operands)
                .for_each(|(strides, operand)| strides[slot] = operand.strides[axis]);
        }
        for (slot, axis) in slots(*kept..piece.extent.len()) {
            (params.reduced[slot], params.index_strides[slot]) = (piece.extent[axis], index_stride(axis) as u32);
            params
                .reduced_strides
                .iter_mut()
                .zip(&piece.operands)
                .for_each(|(strides, operand)| strides[slot] = operand.strides[axis]);
        }
        if self.is_merging {
            params.reduced[3] = self.layout.length() as u32;
            params.reduced_strides[..2].fill([0, 0, 0, 1]);
        }
        params
    }
}

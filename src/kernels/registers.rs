//! `invert_small.wgsl`, `solve_small.wgsl` and `determinant_small.wgsl`: elimination in registers.

use super::verdict::Verdict;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, LogMagnitude, Piece, Recorder, Space, TRAFFIC, Tensor, params, weight};

params!(Params { order, batch, a, out, verdict, refused, first_bit });
params!(Solutions { order, batch, cols, a, b, out, verdict, refused, first_bit, residual, doubtful, floor });
params!(Determinants { order, batch, a, out, verdict, refused, first_bit, as_parts, logarithm, out_of_range });

/// For a solution or a determinant, a thread keeps its rows beside those of the inverse.
const MOST_KEPT_ORDER: u64 = 32;
/// More right-hand sides are work for products.
const MOST_SIDES: u64 = 32;
/// The words of matrix that a thread can keep in registers.
pub(super) const THREAD_WORDS: u64 = 192;

/// The size class of an order, and the columns that every order of that class has.
pub(super) fn size_class(order: u64) -> (u64, u64) {
    let step = if order <= 16 { 4 } else { 8 };
    (order.next_multiple_of(step), order.next_multiple_of(step) - step + 1)
}

/// The most columns over which a step of elimination is unrolled. Longer rows of costly products compile for too long.
pub(super) fn most_unrolled(dtype: DType) -> u64 {
    if weight(dtype) > weight(DType::WORDS) && dtype.is_exact() { 8 } else { u64::MAX }
}

pub(crate) fn fits_registers(recorder: &Recorder, dtype: DType, order: u64) -> bool {
    let target = recorder.target;
    order <= target.knobs.registers.max_order.into()
        && order <= most_unrolled(dtype)
        && size_class(order).0 * dtype.bytes() / 4 <= THREAD_WORDS
        && 2 * order * order * dtype.bytes() <= target.adapter.max_binding
}

/// Whether floats of this order have their determinants, or their solutions for `sides` columns, from one dispatch.
pub(crate) fn is_small_system(recorder: &Recorder, dtype: DType, order: u64, sides: u64) -> bool {
    order <= MOST_KEPT_ORDER
        && sides <= MOST_SIDES
        && fits_registers(recorder, dtype, order)
        && 2 * order * sides * dtype.bytes() <= recorder.target.adapter.max_binding
}

/// The launch of one of these kernels on the matrices `a`, and how many of them a workgroup owns.
fn launch(recorder: &Recorder, kernel: &'static str, a: &Tensor, by_rows: bool) -> (Launch, u64) {
    let (width, min_order) = size_class(a.matrices().1);
    let row_words = width * a.dtype.bytes() / 4;
    let held = u64::from(recorder.target.knobs.registers.rows_per_thread).min(1 << (32 / row_words).max(1).ilog2());
    let lanes = width / held;
    let teams = if lanes <= 16 { 32 / lanes } else { 1 };
    let launch = Launch::new(kernel, a.dtype)
        .pivoting()
        .define("by_rows", by_rows)
        .define("width", width)
        .define("min_order", min_order)
        .define("held", held)
        .define("lanes", lanes)
        .define("teams", teams);
    (launch, teams)
}

/// The pieces of a batch, whose first tensor has the matrices. Each of those meets so many further `products` with vectors.
fn pieces(recorder: &Recorder, tensors: &[&Tensor], products: u64) -> Result<Vec<Piece>> {
    let (batch, order, _) = tensors[0].matrices();
    let work = order * order * ((order + products) * weight(tensors[0].dtype) + TRAFFIC);
    Space::new(batch, tensors, work).pieces(recorder.target)
}

/// Inverts dense [batch, n, n] matrices, which [`fits_registers`] allows.
pub(crate) fn invert_small(recorder: &mut Recorder, a: &Tensor, out: &Tensor, verdict: Verdict) -> Result<()> {
    for piece in pieces(recorder, &[a, out], 0)? {
        let (launch, teams) = launch(recorder, "invert_small", a, false);
        let ((verdict, refused, first_bit), order) = (verdict.words(piece.start[0]), a.shape[1] as u32);
        let [a, out] = [0, 1].map(|index| piece.operands[index].offset);
        let params = Params { order, batch: piece.extent[0], a, out, verdict, refused, first_bit };
        recorder.dispatch(launch.bind(&piece.operands, 1), &params, piece.volume().div_ceil(teams), piece.work)?;
    }
    Ok(())
}

/// How solutions are refined and judged.
pub(crate) struct Refinement {
    pub steps: u32,
    /// A solution is in doubt if its relative error is above this, or its relative residual is above `floor` and still falling.
    pub doubtful: f64,
    pub floor: f64,
    /// The status word for the log magnitude of the largest relative residual.
    pub residual: u32,
}

/// Solves dense systems, [batch, n, n] and [batch, n, cols], which [`is_small_system`] allows.
pub(crate) fn solve_small(
    recorder: &mut Recorder,
    tensors @ [a, b, _]: [&Tensor; 3],
    refinement: &Refinement,
    verdict: Verdict,
) -> Result<()> {
    let (&Refinement { steps, residual, .. }, order, cols) = (refinement, a.shape[1] as u32, b.shape[2] as u32);
    // The terms of a sum add up to about the root of their number times the largest.
    let bounds = [refinement.doubtful / f64::from(order).sqrt(), refinement.floor];
    let [doubtful, floor] = bounds.map(|bound| LogMagnitude::of(bound).0);
    for piece in pieces(recorder, &tensors, u64::from(cols * (2 * steps + 4)))? {
        let (launch, teams) = launch(recorder, "solve_small", a, true);
        let ((verdict, refused, first_bit), batch) = (verdict.words(piece.start[0]), piece.extent[0]);
        let [a, b, out] = [0, 1, 2].map(|index| piece.operands[index].offset);
        let params =
            Solutions { order, batch, cols, a, b, out, verdict, refused, first_bit, residual, doubtful, floor };
        let launch = launch.define("refinements", u64::from(steps)).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(teams), piece.work)?;
    }
    Ok(())
}

/// The determinants of dense matrices, which [`is_small_system`] allows. With the word `out_of_range`, `out` is as for
/// [`determinant_value`](super::determinant_value). Without it, `out` gets their mantissas and exponents.
pub(crate) fn determinant_small(
    recorder: &mut Recorder,
    [a, out]: [&Tensor; 2],
    out_of_range: Option<u32>,
    verdict: Verdict,
) -> Result<()> {
    let (order, as_parts, logarithm) = (a.shape[1] as u32, out_of_range.is_none().into(), (out.shape[1] == 2).into());
    for piece in pieces(recorder, &[a, out], 0)? {
        let (launch, teams) = launch(recorder, "determinant_small", a, true);
        let ((verdict, refused, first_bit), batch) = (verdict.words(piece.start[0]), piece.extent[0]);
        let ([a, out], out_of_range) = ([0, 1].map(|index| piece.operands[index].offset), out_of_range.unwrap_or(0));
        let params =
            Determinants { order, batch, a, out, verdict, refused, first_bit, as_parts, logarithm, out_of_range };
        recorder.dispatch(launch.bind(&piece.operands, 1), &params, piece.volume().div_ceil(teams), piece.work)?;
    }
    Ok(())
}

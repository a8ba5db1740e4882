//! `invert_small.wgsl`: inverses in registers.

use super::verdict::Verdict;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params, weight};

params!(Params { order, batch, a, out, verdict, refused, first_bit });

/// The words of matrix that a thread can keep in registers.
const THREAD_WORDS: u64 = 192;

/// The size class of an order, and the columns that every order of that class has.
fn size_class(order: u64) -> (u64, u64) {
    let step = if order <= 16 { 4 } else { 8 };
    (order.next_multiple_of(step), order.next_multiple_of(step) - step + 1)
}

pub(crate) fn fits_registers(recorder: &Recorder, dtype: DType, order: u64) -> bool {
    let target = recorder.target;
    order <= target.knobs.registers.max_order.into()
        && size_class(order).0 * dtype.bytes() / 4 <= THREAD_WORDS
        && 2 * order * order * dtype.bytes() <= target.adapter.max_binding
}

/// Inverts dense [batch, n, n] matrices, which [`fits_registers`] allows.
pub(crate) fn invert_small(recorder: &mut Recorder, a: &Tensor, out: &Tensor, verdict: Verdict) -> Result<()> {
    let (batch, order, _) = a.matrices();
    let (width, min_order) = size_class(order);
    let row_words = width * a.dtype.bytes() / 4;
    let held = u64::from(recorder.target.knobs.registers.rows_per_thread).min(1 << (32 / row_words).max(1).ilog2());
    let lanes = width / held;
    let teams = if lanes <= 16 { 32 / lanes } else { 1 };
    for piece in
        Space::new(batch, &[a, out], order * order * (order * weight(a.dtype) + TRAFFIC)).pieces(recorder.target)?
    {
        let (verdict, refused, first_bit) = verdict.words(piece.start[0]);
        let [a_offset, out] = [0, 1].map(|index| piece.operands[index].offset);
        let params =
            Params { order: order as u32, batch: piece.extent[0], a: a_offset, out, verdict, refused, first_bit };
        let launch = Launch::new("invert_small", a.dtype)
            .pivoting()
            .define("width", width)
            .define("min_order", min_order)
            .define("held", held)
            .define("lanes", lanes)
            .define("teams", teams)
            .bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(teams), piece.work)?;
    }
    Ok(())
}

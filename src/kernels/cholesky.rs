//! `cholesky.wgsl`: the factors of small matrices.

use super::teams::{Demand, views};
use super::verdict::Verdict;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Recorder, Space, TRAFFIC, Tensor, params, weight};
use crate::settings::Target;

params!(Params { teams: [u32; 4], a: [u32; 4], out: [u32; 4], order, estimate, verdict, refused, first_bit });

fn demand(dtype: DType, order: u64) -> Demand {
    let iterations = order.saturating_pow(3) / 2 + 8 * order * order;
    Demand { dtype, entries: order * (order + 3) / 2, entries_per_thread: 0, sides: [order, 1], iterations }
}

/// Whether matrices of this order take one dispatch.
pub(crate) fn is_small_cholesky(target: &Target, dtype: DType, order: u64) -> bool {
    // Only a thread for each row has work, so more threads would not shorten a loop.
    let demand = demand(dtype, order);
    (order <= 2 || demand.is_small(target)) && demand.iterations / order <= target.thread_iterations()
}

/// Factors [batch, n, n]. `out` may be `a`. The status word `estimate`, unless it is 0, is raised to the log magnitude of
/// an estimate of the relative error.
pub(crate) fn small_cholesky(
    recorder: &mut Recorder,
    a: &Tensor,
    out: &Tensor,
    judged: Verdict,
    estimate: u32,
) -> Result<()> {
    let (batch, order, _) = a.matrices();
    let teams = demand(a.dtype, order).teams(recorder.target, batch[0]);
    let work = order * order * (order * weight(a.dtype) + TRAFFIC);
    for piece in Space::new(batch, &[a, out], work).pieces(recorder.target)? {
        let ([a, out], (layout, groups)) = (views(&piece, &[a, out]), teams.cover(piece.volume()));
        let (verdict, refused, first_bit) = judged.words(piece.start[0]);
        let params = Params { teams: layout, a, out, order: order as u32, estimate, verdict, refused, first_bit };
        recorder.dispatch(teams.launch("cholesky").bind(&piece.operands, 1), &params, groups, piece.work)?;
    }
    Ok(())
}

//! `householder.wgsl` and `householder_tall.wgsl`: QR of small matrices and of panels.

use super::teams::{Demand, views};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params, weight};
use crate::settings::Target;

params!(Params { teams: [u32; 4], a: [u32; 4], r: [u32; 4], q: [u32; 4], scalars: [u32; 4], rows, cols, width });

/// With more, a thread would have too few registers.
const MOST_THREADS: u64 = 512;

/// What is stored beside R.
#[derive(Clone, Copy)]
pub(crate) enum Beside<'a> {
    Nothing,
    /// The first columns of Q, which are at least as many as R has rows.
    Q(&'a Tensor),
    /// The vectors v, [batch, m, n], and the reciprocals of their τ, [batch, n]. Only for this may the matrices be no small ones.
    Reflectors(&'a Tensor, &'a Tensor),
}

/// How `householder.wgsl` shares out matrices.
struct Layout {
    dtype: DType,
    /// A team's threads along each side, and the entries of one.
    down: u64,
    across: u64,
    held: u64,
    threads: u64,
    teams: u64,
    /// The threads' parts of a column that the workgroup has room for.
    parts: u64,
}

impl Layout {
    /// The most entries that a thread keeps in registers. Compilers for software and FXC take long over many.
    fn most_held(target: &Target, dtype: DType) -> u64 {
        ((2 * u64::from(target.knobs.registers.max_order)).next_power_of_two() / dtype.bytes()).max(4)
    }

    /// `span` is the columns of the matrix or of Q, whichever are more.
    fn of(target: &Target, dtype: DType, rows: u64, span: u64) -> Option<Self> {
        let held = Self::most_held(target, dtype).min(if rows <= 4 { 4 } else { rows.next_multiple_of(8) });
        let down = rows.div_ceil(held);
        let threads =
            down.saturating_mul(span).checked_next_power_of_two()?.max(2 * u64::from(target.knobs.teams.batch_threads));
        let room =
            u64::from(target.adapter.workgroup_memory).checked_sub(2 * threads.min(1 << 20) * dtype.bytes() + 64)?;
        let most_parts = room / (2 * (held + 4) * dtype.bytes());
        let parts = (threads / span).next_power_of_two().max(16).min(most_parts);
        let teams = (threads / span).min(parts) / down;
        let fits = teams > 0
            && rows * span * dtype.bytes() <= 8 * u64::from(target.knobs.factor.max_words)
            && threads <= MOST_THREADS.min(target.adapter.workgroup_threads.into());
        fits.then_some(Self { dtype, down, across: span, held, threads, teams, parts })
    }

    fn launch(&self, steps: u64) -> Launch {
        Launch::new("householder", self.dtype)
            .define("threads", self.threads)
            .define("held", self.held)
            .define("parts", self.parts)
            .define("top", steps.div_ceil(self.down).next_power_of_two().max(8).min(self.held))
    }
}

fn demand_in_storage(dtype: DType, rows: u64, cols: u64) -> Demand {
    let iterations = (2 * (rows + 8) * cols).saturating_mul(rows.min(cols) + 2);
    // Each thread adds up a partial sum from every row of threads, so a few of those are enough.
    Demand { dtype, entries: 5 * cols, entries_per_thread: 1, sides: [rows.isqrt(), cols], iterations }
}

/// Whether matrices fit a workgroup's registers, with so many columns of their own or of Q.
pub(crate) fn is_small_qr(target: &Target, dtype: DType, rows: u64, span: u64) -> bool {
    Layout::of(target, dtype, rows, span).is_some()
}

/// The best height for the blocks of a tall matrix, if they can be small ones.
pub(crate) fn qr_block_height(target: &Target, dtype: DType, rows: u64, cols: u64) -> Option<u64> {
    // Several workgroups on a core hide each other's barriers, so each takes a quarter of what it could, where that is enough.
    let held = Layout::most_held(target, dtype);
    let best = (MOST_THREADS / 4 / cols * held).min(64 * cols).max(4 * cols).min(rows);
    (2 * cols..=best).rev().find(|&height| is_small_qr(target, dtype, height, cols))
}

/// Whether a workgroup has the time for a panel that stays in storage.
pub(crate) fn is_qr_panel(target: &Target, dtype: DType, rows: u64, cols: u64) -> bool {
    demand_in_storage(dtype, rows, cols).is_met(target)
}

/// Factors [batch, m, n] into `r`, [batch, min(m, n), n], which may be a part of `a`.
pub(crate) fn householder(recorder: &mut Recorder, a: &Tensor, r: &Tensor, beside: Beside) -> Result<()> {
    let (batch, rows, cols) = a.matrices();
    let (factor, tensors, width) = match beside {
        Beside::Nothing => ("none", vec![a, r], 0),
        Beside::Q(q) => ("q", vec![a, r, q], q.shape[2]),
        Beside::Reflectors(vectors, scalars) => ("reflectors", vec![a, r, vectors, scalars], 0),
    };
    let (target, span, dtype) = (recorder.target, cols.max(width), a.dtype);
    let layout = Layout::of(target, dtype, rows, span);
    let work = rows * span * (8 * rows.min(cols) * weight(dtype) + TRAFFIC);
    for piece in Space::new(batch, &tensors, work).pieces(target)? {
        let (launch, (teams, groups)) = match &layout {
            Some(layout) => {
                let teams = [layout.down, layout.across, layout.teams, piece.volume()].map(|count| count as u32);
                (layout.launch(rows.min(cols)).define("factor", factor), (teams, piece.volume().div_ceil(layout.teams)))
            }
            None => {
                let teams = demand_in_storage(dtype, rows, cols).whole_workgroup(target);
                (teams.launch("householder_tall"), teams.cover(piece.volume()))
            }
        };
        let [a, r, q, scalars] = views(&piece, &tensors);
        let params = Params { teams, a, r, q, scalars, rows: rows as u32, cols: cols as u32, width: width as u32 };
        recorder.dispatch(launch.bind(&piece.operands, tensors.len() - 1), &params, groups, piece.work)?;
    }
    Ok(())
}

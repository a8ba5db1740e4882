//! `householder.wgsl`: QR of small matrices and of panels.

use super::teams::{Demand, views};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Recorder, Space, TRAFFIC, Tensor, params, weight};
use crate::settings::Target;

params!(Params { teams: [u32; 4], a: [u32; 4], r: [u32; 4], q: [u32; 4], scalars: [u32; 4], rows, cols, width });

/// What is stored beside R.
#[derive(Clone, Copy)]
pub(crate) enum Beside<'a> {
    Nothing,
    /// The first columns of Q, which are at least as many as R has rows.
    Q(&'a Tensor),
    /// The vectors v, [batch, m, n], and the reciprocals of their τ, [batch, n]. Only for this may the matrices be no small ones.
    Reflectors(&'a Tensor, &'a Tensor),
}

/// `span` is the columns of the matrix or of Q, whichever are more.
fn demand(dtype: DType, rows: u64, span: u64) -> Demand {
    let iterations = (2 * (rows + 8) * span).saturating_mul(rows.min(span) + 2);
    // Each thread adds up a partial sum from every row of threads, so a few of those are enough.
    let sides = [rows.isqrt(), span];
    Demand {
        dtype,
        entries: (rows.saturating_mul(span | 1)).saturating_add(5 * span),
        entries_per_thread: 1,
        sides,
        iterations,
    }
}

fn demand_in_storage(dtype: DType, rows: u64, cols: u64) -> Demand {
    Demand { entries: 5 * cols, ..demand(dtype, rows, cols) }
}

/// Whether matrices fit in a workgroup, with so many columns of their own or of Q.
pub(crate) fn is_small_qr(target: &Target, dtype: DType, rows: u64, span: u64) -> bool {
    demand(dtype, rows, span).is_small(target)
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
    let in_storage = !is_small_qr(recorder.target, a.dtype, rows, cols.max(width));
    let teams = match in_storage {
        true => demand_in_storage(a.dtype, rows, cols).whole_workgroup(recorder.target),
        false => demand(a.dtype, rows, cols.max(width)).teams(recorder.target, batch[0]),
    };
    let work = rows * cols.max(width) * (8 * rows.min(cols) * weight(a.dtype) + TRAFFIC);
    for piece in Space::new(batch, &tensors, work).pieces(recorder.target)? {
        let ([a, r, q, scalars], (layout, groups)) = (views(&piece, &tensors), teams.cover(piece.volume()));
        let params =
            Params { teams: layout, a, r, q, scalars, rows: rows as u32, cols: cols as u32, width: width as u32 };
        let launch = teams.launch("householder").define("factor", factor).define("in_storage", in_storage);
        recorder.dispatch(launch.bind(&piece.operands, tensors.len() - 1), &params, groups, piece.work)?;
    }
    Ok(())
}

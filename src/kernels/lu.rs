//! `lu.wgsl` and `swap_rows.wgsl`: LU of small matrices and of panels, and its exchanges of rows.

use super::teams::{Demand, views};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params, weight};
use crate::settings::Target;

params!(Params { teams: [u32; 4], a: [u32; 4], out: [u32; 4], swaps: [u32; 4], rows, cols, first });
params!(Swaps { swaps: [u32; 4], source: [u32; 4], out: [u32; 4], batch, rows, cols, count, first });

/// The columns that a thread moves.
const RUN: u64 = 32;

fn demand(dtype: DType, rows: u64, cols: u64) -> Demand {
    let iterations = (rows * (cols + 2)).saturating_mul(rows.min(cols) + 2);
    Demand { dtype, entries: rows * (cols | 1), entries_per_thread: 0, sides: [rows, cols], iterations }
}

fn demand_in_storage(dtype: DType, rows: u64, cols: u64) -> Demand {
    Demand { entries: 0, sides: [rows, 1], ..demand(dtype, rows, cols) }
}

/// Whether matrices of these sides fit in a workgroup.
pub(crate) fn is_small_lu(target: &Target, dtype: DType, rows: u64, cols: u64) -> bool {
    demand(dtype, rows, cols).is_small(target)
}

/// Whether a workgroup has the time for a panel that stays in storage.
pub(crate) fn is_lu_panel(target: &Target, dtype: DType, rows: u64, cols: u64) -> bool {
    cols <= target.knobs.factor.panel.into() && demand_in_storage(dtype, rows, cols).is_met(target)
}

/// Factors [batch, m, n] into `out`, which must be `a` unless they are small. `swaps`, [batch, min(m, n)], counts rows from `first`.
pub(crate) fn lu_panel(recorder: &mut Recorder, a: &Tensor, out: &Tensor, swaps: &Tensor, first: u64) -> Result<()> {
    let (batch, rows, cols) = a.matrices();
    let in_storage = !is_small_lu(recorder.target, a.dtype, rows, cols);
    let teams = match in_storage {
        true => demand_in_storage(a.dtype, rows, cols).whole_workgroup(recorder.target),
        false => demand(a.dtype, rows, cols).teams(recorder.target, batch[0]),
    };
    let (tensors, work) = ([a, out, swaps], rows * cols * (4 * rows.min(cols) * weight(a.dtype) + TRAFFIC));
    for piece in Space::new(batch, &tensors, work).pieces(recorder.target)? {
        let ([a, out, swaps], (layout, groups)) = (views(&piece, &tensors), teams.cover(piece.volume()));
        let params = Params { teams: layout, a, out, swaps, rows: rows as u32, cols: cols as u32, first: first as u32 };
        let launch = teams.launch("lu").define("in_storage", in_storage).bind(&piece.operands[in_storage.into()..], 2);
        recorder.dispatch(launch, &params, groups, piece.work)?;
    }
    Ok(())
}

/// Copies `source`, [batch, m, n], with its rows exchanged. `swaps` counts rows from `first` rows before the source.
pub(crate) fn swap_rows(
    recorder: &mut Recorder,
    swaps: &Tensor,
    first: u64,
    source: &Tensor,
    out: &Tensor,
) -> Result<()> {
    record(recorder, swaps, first, Some(&source.transposed()), &out.transposed())
}

/// Fills `out`, [batch, m], with the position at which each row ends.
pub(crate) fn final_positions(recorder: &mut Recorder, swaps: &Tensor, out: &Tensor) -> Result<()> {
    record(recorder, swaps, 0, None, &out.repeat(1, 1))
}

/// `source` and `out` are [batch, cols, rows].
fn record(recorder: &mut Recorder, swaps: &Tensor, first: u64, source: Option<&Tensor>, out: &Tensor) -> Result<()> {
    let (swaps, rows, count) = (swaps.repeat(1, out.shape[1]), out.shape[2], swaps.shape[1]);
    let tensors: Vec<&Tensor> = [&swaps].into_iter().chain(source).chain([out]).collect();
    for piece in Space::new(&out.shape[..2], &tensors, rows * (count + TRAFFIC)).pieces(recorder.target)? {
        let (views, [batch, cols]) = (views::<3>(&piece, &tensors), [piece.extent[0], piece.extent[1]]);
        let (swaps, out, [rows, count, first]) =
            (views[0], views[tensors.len() - 1], [rows, count, first].map(|size| size as u32));
        let params = Swaps { swaps, source: views[1], out, batch, rows, cols, count, first };
        let launch = Launch::new("swap_rows", source.map_or(DType::F32, |source| source.dtype));
        let launch = launch.define("positions", source.is_none()).define("run", RUN).bind(&piece.operands, 1);
        let items = u64::from(batch) * u64::from(cols).div_ceil(RUN) * u64::from(rows);
        recorder.dispatch(launch, &params, items.div_ceil(256), piece.work)?;
    }
    Ok(())
}

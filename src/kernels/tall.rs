//! `tall.wgsl`: many short rows times one small matrix.

use super::product::Params;
use super::product::{COL, COL_RUN, DEPTH, ROW_RUN};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Piece, Recorder, sum_words};
use crate::settings::Target;

/// The most columns and depths, and the step of their size classes.
const MOST: u32 = 64;
const CLASS: u32 = 16;

/// The rows of a tile, if this product suits the kernel.
pub(super) fn tile_rows(target: &Target, dtype: DType, piece: &Piece, params: &Params) -> Option<u32> {
    let suits = params.cols.max(params.depth) <= MOST
        && params.depth <= target.knobs.product.max_depth_per_dispatch
        && !params.accumulates()
        && sum_words(dtype, params.depth.into()) == 1
        && piece.extent[ROW_RUN] * piece.extent[COL_RUN] == 1
        && piece.operands[0].is_wide(DEPTH, params.depth)
        && piece.operands[2].is_wide(COL, params.cols);
    let [cols, depth] = [params.cols, params.depth].map(|extent| extent.min(MOST).next_multiple_of(CLASS));
    let fits = |rows: &u32| 4 * (rows * (depth + 4) + depth * cols) + 16 <= target.adapter.workgroup_memory;
    let rows = [1, 2, 4].map(|share| target.knobs.tall.tile_rows / share).into_iter().find(fits)?;
    let tiles = u64::from(params.batch) * u64::from(params.rows / (rows * target.knobs.tall.tiles_per_workgroup));
    (suits && rows >= CLASS && tiles >= target.knobs.product.tiles_to_fill_device.into()).then_some(rows)
}

pub(super) fn record(recorder: &mut Recorder, dtype: DType, piece: &Piece, params: Params, rows: u32) -> Result<()> {
    let (cols, knobs) = (params.cols.next_multiple_of(CLASS), recorder.target.knobs.tall);
    let (run, threads) = (knobs.tiles_per_workgroup, knobs.max_threads);
    let launch = Launch::new("tall", dtype)
        .depth(params.depth.into())
        .define("tile_rows", rows)
        .define("tile_cols", cols)
        .define("tile_depth", params.depth.next_multiple_of(CLASS))
        .define("thread_rows", (rows * cols / 4).div_ceil(threads).next_power_of_two())
        .define("run", run)
        .bind(&piece.operands, 1);
    recorder.dispatch(
        launch,
        &params,
        u64::from(params.batch) * u64::from(params.rows.div_ceil(rows * run)),
        piece.work,
    )
}

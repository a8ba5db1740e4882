//! `tall.wgsl`: many short rows times one small matrix.

use super::Recorder;
use super::launch::{Launch, sum_words};
use super::pieces::Piece;
use super::product::{COL, COL_RUN, DEPTH, Params, ROW_RUN};
use crate::Result;
use crate::ring::Arith;
use crate::settings::Target;

/// The most columns and depths, and the step of their size classes.
const MOST: u32 = 64;
const CLASS: u32 = 16;

/// The rows of a tile, if this product suits the kernel.
pub(super) fn tile_rows(target: &Target, arith: Arith, piece: &Piece, params: &Params) -> Option<u32> {
    let suits = params.cols.max(params.depth) <= MOST
        && !params.accumulates()
        && sum_words(arith, params.depth.into()) == 1
        && piece.extent[ROW_RUN] * piece.extent[COL_RUN] == 1
        && piece.operands[0].is_wide(DEPTH, params.depth)
        && piece.operands[2].is_wide(COL, params.cols);
    let [cols, depth] = [params.cols, params.depth].map(|extent| extent.min(MOST).next_multiple_of(CLASS));
    let fits = |rows: &u32| 4 * (rows * (depth + 4) + depth * cols) + 16 <= target.adapter.workgroup_memory;
    let rows = [1, 2, 4].map(|share| target.knobs.tall[0] / share).into_iter().find(fits)?;
    let tiles = u64::from(params.batch) * u64::from(params.rows / (rows * target.knobs.tall[1]));
    (suits && rows >= CLASS && tiles >= target.knobs.product[0].into()).then_some(rows)
}

pub(super) fn record(recorder: &mut Recorder, arith: Arith, piece: &Piece, params: Params, rows: u32) -> Result<()> {
    let (cols, [_, run, threads]) = (params.cols.next_multiple_of(CLASS), recorder.target.knobs.tall);
    let launch = Launch::new("tall", arith)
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

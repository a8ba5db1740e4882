//! `gemm.wgsl`: the tiled product.

use super::Recorder;
use super::launch::{Launch, sum_words};
use super::pieces::Piece;
use super::product::{COL, Params, ROW};
use crate::Result;
use crate::ring::Arith;
use crate::settings::Target;

pub(super) fn record(recorder: &mut Recorder, arith: Arith, piece: &Piece, params: Params) -> Result<()> {
    let [a, b, c] = [0, 1, 2].map(|index| &piece.operands[index]);
    let tile = tile(recorder.target, arith, &params);
    let [rows, cols, depth, thread_rows, thread_cols] = tile;
    // A vec4 of f64 is two stores, each of half a sector.
    let wide_store = c.is_wide(COL, piece.extent[COL]) && arith != Arith::F64;
    let load = |wide: bool, line_stride: u32| match (wide, line_stride) {
        (true, _) => "wide",
        (_, 1) => "across",
        _ => "along",
    };
    let launch = Launch::new("gemm", arith)
        .depth(params.depth.into())
        .define("tile_rows", rows)
        .define("tile_cols", cols)
        .define("tile_depth", depth)
        .define("thread_rows", thread_rows)
        .define("thread_cols", thread_cols)
        .define("a_load", load(a.is_wide(ROW, piece.extent[ROW]), params.a_line))
        .define("b_load", load(wide_store && b.is_wide(COL, piece.extent[COL]), params.b_line))
        .define("wide_store", wide_store)
        .define("accumulate", params.accumulates())
        .bind(&piece.operands, 1);
    recorder.dispatch(launch, &params, tiles(&params, tile), piece.work)
}

fn tiles(params: &Params, [rows, cols, ..]: [u32; 5]) -> u64 {
    u64::from(params.batch) * u64::from(params.rows.div_ceil(rows)) * u64::from(params.cols.div_ceil(cols))
}

/// The largest tile that fills the device and is not mostly padding.
fn tile(target: &Target, arith: Arith, params: &Params) -> [u32; 5] {
    let knobs = &target.knobs;
    let mut tall = knobs.tile_tall;
    tall[1] = tall[1].min(params.cols.next_multiple_of(16));
    let light = sum_words(arith, params.depth.into()) == 1;
    let largest = match arith {
        Arith::F64 => knobs.tile_f64,
        _ if !light => knobs.tile_medium,
        _ if params.cols <= tall[1] => tall,
        _ => knobs.tile_large,
    };
    let area = |tile: [u32; 5]| tiles(params, tile) * u64::from(tile[0] * tile[1]);
    let suits = |&tile: &[u32; 5]| {
        tiles(params, tile) >= knobs.product[0].into() && 2 * area(tile) <= 3 * area(knobs.tile_small)
    };
    let mut tile = [largest, knobs.tile_medium].into_iter().find(suits).unwrap_or(knobs.tile_small);

    // Thicker slices mean fewer barriers but a slower start, which pays only in a long sum, and
    // they leave no registers for adding to an old result.
    let long = params.depth >= 1024 && !params.accumulates();
    if tile == knobs.tile_large && long && !target.adapter.software && !target.adapter.fxc {
        tile[2] = tile[2].max(16);
    }
    // A slice is unrolled, and FXC takes many seconds over a thick one whose sums need several words.
    if target.adapter.fxc && !light {
        tile[2] = tile[2].min(4);
    }
    let memory = |tile: [u32; 5]| 2 * tile[2] * (tile[0] + tile[1] + 8) * arith.bytes() as u32 + 16;
    while tile[2] > 1
        && (memory(tile) > target.adapter.workgroup_memory || tile[2] > params.depth.next_power_of_two().max(8))
    {
        tile[2] /= 2;
    }
    tile
}

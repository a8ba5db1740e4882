//! `gemm.wgsl`: the tiled product.

use super::product::Params;
use super::product::{COL, ROW};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Piece, Recorder, sum_words};
use crate::settings::{Target, Tile};

pub(super) fn record(recorder: &mut Recorder, dtype: DType, piece: &Piece, params: Params) -> Result<()> {
    let [a, b, c] = [0, 1, 2].map(|index| &piece.operands[index]);
    let tile = tile(recorder.target, dtype, &params);
    // A vec4 of f64 is two stores, each of half a sector.
    let wide_store = c.is_wide(COL, piece.extent[COL]) && dtype.bytes() == 4;
    let load = |wide: bool, line_stride: u32| match (wide, line_stride) {
        (true, _) => "wide",
        (_, 1) => "across",
        _ => "along",
    };
    let launch = Launch::new("gemm", dtype)
        .depth(params.depth.into())
        .define("tile_rows", tile.rows)
        .define("tile_cols", tile.cols)
        .define("tile_depth", tile.depth)
        .define("thread_rows", tile.thread_rows)
        .define("thread_cols", tile.thread_cols)
        .define("a_load", load(a.is_wide(ROW, piece.extent[ROW]), params.a_line))
        .define("b_load", load(wide_store && b.is_wide(COL, piece.extent[COL]), params.b_line))
        .define("wide_store", wide_store)
        .define("accumulate", params.accumulates())
        .bind(&piece.operands, 1);
    recorder.dispatch(launch, &params, tiles(&params, tile), piece.work)
}

fn tiles(params: &Params, Tile { rows, cols, .. }: Tile) -> u64 {
    u64::from(params.batch) * u64::from(params.rows.div_ceil(rows)) * u64::from(params.cols.div_ceil(cols))
}

/// The largest tile that fills the device and is not mostly padding.
fn tile(target: &Target, dtype: DType, params: &Params) -> Tile {
    let knobs = &target.knobs;
    let mut tall = knobs.tile_tall;
    tall.cols = tall.cols.min(params.cols.next_multiple_of(16));
    let light = sum_words(dtype, params.depth.into()) == 1;
    let largest = match light {
        _ if dtype == DType::F64 => knobs.tile_f64,
        false => knobs.tile_medium,
        true if params.cols <= tall.cols => tall,
        true => knobs.tile_large,
    };
    let area = |tile: Tile| tiles(params, tile) * u64::from(tile.rows * tile.cols);
    let suits = |&tile: &Tile| {
        tiles(params, tile) >= knobs.product.tiles_to_fill_device.into() && 2 * area(tile) <= 3 * area(knobs.tile_small)
    };
    let mut tile = [largest, knobs.tile_medium].into_iter().find(suits).unwrap_or(knobs.tile_small);

    // Thicker slices mean fewer barriers but a slower start, which pays only in a long sum, and
    // they leave no registers for adding to an old result.
    let long = params.depth >= 1024 && !params.accumulates();
    if tile == knobs.tile_large && long && !target.adapter.software && !target.adapter.fxc {
        tile.depth = tile.depth.max(16);
    }
    // A slice is unrolled, and FXC takes many seconds over a thick one whose sums need several words.
    if target.adapter.fxc && !light {
        tile.depth = tile.depth.min(4);
    }
    // A product of two-word residues is some forty instructions.
    if matches!(dtype, DType::Mod64(_)) {
        tile.depth = tile.depth.min(if target.adapter.fxc { 2 } else { 4 });
    }
    let memory = |tile: Tile| 2 * tile.depth * (tile.rows + tile.cols + 8) * dtype.bytes() as u32 + 16;
    while tile.depth > 1
        && (memory(tile) > target.adapter.workgroup_memory || tile.depth > params.depth.next_power_of_two().max(8))
    {
        tile.depth /= 2;
    }
    tile
}

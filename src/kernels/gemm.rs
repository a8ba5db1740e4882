//! `gemm.wgsl`: the tiled product.

use super::product::{Job, Params};
use super::sum_shares::{in_shares, most_shares};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, sum_words};
use crate::settings::{Target, Tile};

pub(super) fn record(recorder: &mut Recorder, job: &Job) -> Result<()> {
    let (tile, shares) = tile_and_shares(recorder.target, job);
    in_shares(recorder, job, shares, |recorder, job| dispatch(recorder, job, with_depth(recorder.target, job, tile)))
}

fn dispatch(recorder: &mut Recorder, job: &Job, tile: Tile) -> Result<()> {
    let Job { dtype, params, wide_across: [wide_a, wide_b], .. } = *job;
    // A vec4 of f64 is two stores, each of half a sector.
    let wide_store = job.wide_result && dtype.bytes() == 4;
    let load = |wide: bool, line_stride: u32| match (wide, line_stride) {
        (true, _) => "wide",
        (_, 1) => "across",
        _ => "along",
    };
    let launch = Launch::new("gemm", dtype)
        .depth(params.share.into())
        .define("tile_rows", tile.rows)
        .define("tile_cols", tile.cols)
        .define("tile_depth", tile.depth)
        .define("thread_rows", tile.thread_rows)
        .define("thread_cols", tile.thread_cols)
        .define("a_load", load(wide_a, params.a_line))
        .define("b_load", load(wide_store && wide_b, params.b_line))
        .define("wide_store", wide_store)
        .define("accumulate", params.accumulates())
        .define("shared", params.shares > 1)
        .define("upper", job.is_upper)
        .bind(&job.operands, 1);
    recorder.dispatch(launch, &params, tiles(&params, tile), job.work)
}

fn tiles(params: &Params, Tile { rows, cols, .. }: Tile) -> u64 {
    u64::from(params.batch) * u64::from(params.rows.div_ceil(rows)) * u64::from(params.cols.div_ceil(cols))
}

/// The tiles that have work to do.
fn busy_tiles(job: &Job, tile: Tile) -> u64 {
    if !job.is_upper {
        return tiles(&job.params, tile);
    }
    let down = |band: u32| u64::from(job.params.rows.min(band * tile.cols).div_ceil(tile.rows));
    u64::from(job.params.batch) * (1..=job.params.cols.div_ceil(tile.cols)).map(down).sum::<u64>()
}

/// The largest tile that fills the device and is not mostly padding, and the shares of the depth with which it does.
fn tile_and_shares(target: &Target, job: &Job) -> (Tile, u64) {
    let (knobs, Job { dtype, params, .. }) = (&target.knobs, job);
    let tall = Tile { cols: knobs.tile_tall.cols.min(params.cols.next_multiple_of(16)), ..knobs.tile_tall };
    let (short_side, is_f64) = (params.rows.min(params.cols), *dtype == DType::F64);
    let thin = Tile { cols: knobs.tile_thin.cols.min(short_side.next_multiple_of(16)), ..knobs.tile_thin };
    let mut tiles_by_size = match params.depth {
        _ if !is_f64 && sum_words(*dtype, params.depth.min(job.most_depth).into()) > 1 => vec![],
        256.. if params.cols <= thin.cols => vec![thin],
        256.. if params.rows <= thin.cols => vec![thin.transposed()],
        512.. if is_f64 => vec![knobs.tile_f64_long, knobs.tile_f64],
        _ if is_f64 => vec![knobs.tile_f64],
        _ if params.cols <= tall.cols => vec![tall],
        _ => vec![knobs.tile_large],
    };
    tiles_by_size.push(knobs.tile_medium);
    let (fill, most) = (u64::from(knobs.product.tiles_to_fill_device), most_shares(target, *dtype, job.results()));
    let words = |tile: Tile| u64::from(tile.rows * tile.cols) * dtype.bytes() / 4;
    let filling = |tile: Tile| fill.min((fill << 14) / words(tile)).max(1);
    // A share must be long enough to repay storing its tile and reading it again.
    let with_shares = |tile: Tile| {
        let longest = u64::from(params.depth / (3 * tile.rows.min(tile.cols) / 2).max(128));
        // So many workgroups run at once, by their threads and by their registers.
        let room = (fill * 256 / u64::from(tile.threads()).max(64)).min((fill << 14) / words(tile));
        let busy = busy_tiles(job, tile);
        (tile, if busy >= filling(tile) { 1 } else { (room * 11 / 10 / busy).min(longest).clamp(1, most) })
    };
    let area = |tile: Tile| tiles(params, tile) * u64::from(tile.rows * tile.cols);
    let suits = |&(tile, shares): &(Tile, u64)| {
        busy_tiles(job, tile) * shares >= filling(tile) && 2 * area(tile) <= 3 * area(knobs.tile_small)
    };
    tiles_by_size.into_iter().map(with_shares).find(suits).unwrap_or(with_shares(knobs.tile_small))
}

/// The tile with the depth of slices that suits the job and the adapter.
fn with_depth(target: &Target, job: &Job, mut tile: Tile) -> Tile {
    let (knobs, &Job { dtype, params, .. }) = (&target.knobs, job);
    let light = sum_words(dtype, params.share.into()) == 1;
    // Thicker slices mean fewer barriers but a slower start, which pays only in a long sum, and
    // they leave no registers for adding to an old result.
    let long = params.share >= 1024 && !params.accumulates();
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
        && (memory(tile) > target.adapter.workgroup_memory || tile.depth > params.share.next_power_of_two().max(8))
    {
        tile.depth /= 2;
    }
    tile
}

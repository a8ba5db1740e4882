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
    // Short sums in f32 are faster without.
    let is_zigzag = tile.thread_cols >= 8 && (dtype == DType::F64 || (dtype == DType::F32 && tile.depth >= 16));
    let launch = Launch::new("gemm", dtype)
        .depth(params.share.into())
        .define("tile_rows", tile.rows)
        .define("tile_cols", tile.cols)
        .define("tile_depth", tile.depth)
        .define("thread_rows", tile.thread_rows)
        .define("thread_cols", tile.thread_cols)
        .define("a_load", load(wide_a, params.a_line))
        .define("b_load", load(wide_store && wide_b, params.b_line))
        .define("zigzag", is_zigzag)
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

/// The tile, and the shares of the depth, with which the job should take the least time.
fn tile_and_shares(target: &Target, job: &Job) -> (Tile, u64) {
    let (knobs, Params { rows, cols, depth, .. }) = (&target.knobs, job.params);
    let narrowed = |tile: Tile| {
        let to = |side: u32| Tile { cols: tile.cols.min(side.next_multiple_of(16)), ..tile };
        if cols <= tile.cols { to(cols) } else { to(rows).transposed() }
    };
    let is_f64 = job.dtype == DType::F64;
    let first = match depth {
        _ if !job.has_light_sums() => vec![],
        256.. if rows.min(cols) <= knobs.tile_thin.cols => vec![narrowed(knobs.tile_thin)],
        256.. if rows.min(cols) <= knobs.tile_tall.cols => vec![narrowed(knobs.tile_tall)],
        512.. if is_f64 => vec![knobs.tile_f64_long, knobs.tile_f64],
        _ if is_f64 => vec![knobs.tile_f64],
        _ if cols <= knobs.tile_tall.cols => vec![narrowed(knobs.tile_tall)],
        _ => vec![knobs.tile_large],
    };
    let most = most_shares(target, job.dtype, job.results()).min((depth / 64).max(1).into());
    let choices = first.into_iter().chain([knobs.tile_medium, knobs.tile_small]).flat_map(|tile| {
        let busy = busy_tiles(job, tile);
        (1..=most).map(move |shares| (estimated_time(target, job, tile, busy, shares), tile, shares))
    });
    choices.min_by(|a, b| a.0.total_cmp(&b.0)).map_or((knobs.tile_small, 1), |(_, tile, shares)| (tile, shares))
}

/// A rough time for so many `tiles`, in multiply-adds of one core. Its constants were fitted on an H200.
fn estimated_time(target: &Target, job: &Job, tile: Tile, tiles: u64, shares: u64) -> f64 {
    // The tiles that fill the device are nearly two for each core. The last workgroups leave about three subgroups' time unused,
    // and less in f64, whose slow multiply-adds hide more of their waits.
    let cores = (u64::from(target.knobs.product.tiles_to_fill_device) * 11 / 20).max(1);
    let unused = if job.dtype == DType::F64 { 24.0 } else { 96.0 };
    let workgroups = (tiles * shares).div_ceil(cores) as f64 + unused / f64::from(tile.threads());
    // Loads from workgroup memory count for less beside a slow multiply-add, and then come those from storage.
    let loads = |rows: u32, cols: u32| f64::from(rows + cols) / f64::from(rows * cols);
    let near = if sum_words(job.dtype, job.params.depth.into()) == 1 { 4.0 } else { 1.0 };
    let multiply_add = 1.0 + near * loads(tile.thread_rows, tile.thread_cols) + 16.0 * loads(tile.rows, tile.cols);
    // A share's tile is stored and read again, by a further dispatch.
    let (ends, summing) = if shares == 1 { (16.0, 0.0) } else { (52.0, 1.5e6) };
    workgroups * f64::from(tile.rows * tile.cols) * multiply_add * (f64::from(job.params.depth) / shares as f64 + ends)
        + summing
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

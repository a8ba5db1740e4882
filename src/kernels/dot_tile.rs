//! `dot_tile.wgsl`: large batches of small products, and a few rows times a wide matrix.

use std::collections::BTreeSet;

use super::product::{Job, Params};
use super::sum_shares::in_shares;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, sum_words};
use crate::settings::Target;

/// The most rows and columns of a small product. Beyond them, it pays to pass the factors through workgroup memory.
const MOST_ORDER: u32 = 48;
/// A thread that has fewer depths than these to sum up is not worth a further dispatch.
const LEAST_SHARE: u64 = 16;

/// The job as this kernel takes it, if it suits.
pub(super) fn suitable(target: &Target, job: &Job) -> Option<Job> {
    let Params { rows, cols, depth, .. } = job.params;
    let is_light = job.dtype == DType::F64 || sum_words(job.dtype, depth.into()) == 1;
    let is_long = job.results() * u64::from(depth) >= u64::from(target.knobs.product.tiles_to_fill_device) << 10;
    let wide = if rows > cols { job.transposed() } else { job.clone() };

    match rows.min(cols) {
        _ if !is_light || !is_long => None,
        ..=2 => (wide.params.cols >= 16 && wide.params.b_line == 1 && depth >= 16).then_some(wide),
        _ if cols <= 8 && depth >= 256 && job.params.a_step == 1 => Some(job.clone()),
        ..=8 if depth >= 256 && job.params.b_line == 1 => Some(job.clone()),
        _ => {
            let fills_device = job.results() >= u64::from(target.knobs.product.tiles_to_fill_device) << 10;
            (rows.max(cols) <= MOST_ORDER && rows * cols > 16 && (fills_device || (rows * cols <= 256 && depth > 256)))
                .then(|| job.clone())
        }
    }
}

pub(super) fn record(recorder: &mut Recorder, job: &Job) -> Result<()> {
    let Params { batch, rows, cols, depth, .. } = job.params;
    // Four rows of partial sums in f64 would take most of a workgroup's memory.
    let (tile_rows, threads): (u32, u64) = if rows <= 2 { (1, 256) } else { (crate::lab("TROWS", 4) as u32, 128) };
    let tiles = u64::from(rows.div_ceil(tile_rows)) * u64::from(cols.div_ceil(4));
    let (all_tiles, depth) = (u64::from(batch) * tiles, u64::from(depth));
    let filling = (u64::from(recorder.target.knobs.product.tiles_to_fill_device) * 128).div_ceil(all_tiles);
    // Two tiles side by side read a whole sector of memory. A long sum is shared out, so that more of them can.
    let side_by_side =
        tiles.next_power_of_two().min(if depth > LEAST_SHARE * threads { crate::lab("SIDE", 8) } else { 2 });
    let lanes = filling.min(depth.div_ceil(8)).next_power_of_two().min(threads / side_by_side);
    let shares = (crate::lab("OVER", 8) * filling / lanes).min(depth / (LEAST_SHARE * lanes));

    in_shares(recorder, job, if depth > LEAST_SHARE * threads { shares } else { 1 }, |recorder, job| {
        let (wide_a, wide_b) = (job.is_wide_along(0) && tile_rows > 1, job.wide_across[1]);
        let launch = Launch::new("dot_tile", job.dtype)
            .depth(job.params.share.into())
            .define("threads", threads)
            .define("tile_rows", tile_rows)
            .define("alone", lanes == 1)
            .define("wide_a", wide_a)
            .define("across_a", job.wide_across[0] && tile_rows == 4)
            .define("deep_b", wide_a && job.is_wide_along(1))
            .define("wide_b", wide_b)
            .define("wide_store", wide_b && job.wide_result)
            .bind(&job.operands, 1);
        let groups = (u64::from(job.params.batch) * tiles).div_ceil(threads / lanes);
        recorder.dispatch(launch, &Params { lanes: lanes as u32, ..job.params }, groups, job.work)?;
        recorder.offer_epilogue(job.leading_results, BTreeSet::new(), job.dtype);
        Ok(())
    })
}

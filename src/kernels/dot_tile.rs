//! `dot_tile.wgsl`: large batches of small products, and long products with a few rows or columns.

use std::collections::BTreeSet;

use super::product::{Job, Params, results_to_fill_device};
use super::sum_shares::in_shares;
use crate::Result;
use crate::record::{Launch, Recorder};
use crate::settings::Target;

/// The most rows and columns of a small product, and the most of one of them in a thin product. Beyond those it pays to pass the factors
/// through workgroup memory.
const MOST_ORDER: u32 = 48;
const MOST_THIN: u32 = 8;
/// A thread that has fewer depths than these to sum up is not worth a further dispatch.
const LEAST_SHARE: u64 = 16;

/// The job as this kernel takes it, if it suits. The matrix of a product with a vector must be contiguous across the depth, since
/// `dot.wgsl` does better along it.
pub(super) fn suitable(target: &Target, job: &Job) -> Option<Job> {
    let Params { rows, cols, depth, a_step, b_line, .. } = job.params;
    let filling = results_to_fill_device(target);
    if !job.has_light_sums() || job.results() * u64::from(depth) < filling {
        return None;
    } else if rows.min(cols) <= 2 {
        let flat = if rows > cols { job.transposed() } else { job.clone() };
        return (flat.params.cols >= 16 && flat.params.b_line == 1 && depth >= 16).then_some(flat);
    }
    let is_thin =
        (cols <= MOST_THIN && a_step == 1) || (rows <= MOST_THIN && b_line == 1) || rows.max(cols) <= 2 * MOST_THIN;
    let is_batch = rows.max(cols) <= MOST_ORDER && rows * cols > 16 && job.results() >= filling;
    ((is_thin && depth >= 256) || is_batch || job.is_too_small_for_tiles(target)).then(|| job.clone())
}

pub(super) fn record(recorder: &mut Recorder, job: &Job) -> Result<()> {
    let Params { batch, rows, cols, depth, .. } = job.params;
    let (tile_rows, threads): (u32, u64) = if rows <= 2 { (1, 256) } else { (4, 128) };
    // A gate needs a word beside the partial sums.
    let partial_bytes = 4 * u64::from(tile_rows) * threads * job.dtype.bytes();
    let threads = if partial_bytes < recorder.target.adapter.workgroup_memory.into() { threads } else { threads / 2 };
    let tiles = u64::from(rows.div_ceil(tile_rows)) * u64::from(cols.div_ceil(4));
    let (all_tiles, depth) = (u64::from(batch) * tiles, u64::from(depth));
    let filling = (u64::from(recorder.target.knobs.product.tiles_to_fill_device) * 128).div_ceil(all_tiles);
    // Two tiles side by side read a whole sector of memory. A long sum is shared out, so that more of them can.
    let is_long = depth > LEAST_SHARE * threads;
    let side_by_side = tiles.next_power_of_two().min(if is_long { 8 } else { 2 });
    let lanes = filling.min(depth.div_ceil(8)).next_power_of_two().min(threads / side_by_side);
    // Where the lanes read along the rows of a tall A, enough of them must lie side by side in a subgroup to read whole lines.
    let lanes = if is_long && tile_rows > 1 && job.params.a_step == 1 && rows > cols { threads / 4 } else { lanes };
    let shares = if is_long { (8 * filling / lanes).min(depth / (LEAST_SHARE * lanes)) } else { 1 };

    in_shares(recorder, job, shares, |recorder, job| {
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

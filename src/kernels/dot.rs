//! `dot.wgsl`: products that are too thin or too small for a tile.

use std::collections::BTreeSet;

use super::product::Job;
use super::sum_shares::in_shares;
use crate::Result;
use crate::record::{Launch, Recorder};

const THREADS: u64 = 256;
/// A team's least part of a sum that is shared out.
const LEAST_SHARE: u64 = 4096;

pub(super) fn record(recorder: &mut Recorder, job: &Job) -> Result<()> {
    let groups = 4 * u64::from(recorder.target.knobs.product.tiles_to_fill_device);
    in_shares(recorder, job, (groups / job.results()).min(u64::from(job.params.depth) / LEAST_SHARE), dispatch)
}

fn dispatch(recorder: &mut Recorder, job: &Job) -> Result<()> {
    let (params, entries) = (job.params, job.results());
    // Threads share a sum where that makes the larger operand's loads coalesced, or where sums are few.
    let larger_step = if params.rows >= params.cols { params.a_step } else { params.b_step };
    let fill = u64::from(recorder.target.knobs.product.tiles_to_fill_device) * THREADS;
    let crowded = entries >= fill;
    let lanes: u64 = match params.share {
        _ if crowded && (larger_step != 1 || recorder.target.adapter.software) => 1,
        ..32 => 1,
        32..256 => 4,
        256..4096 if entries * 32 <= fill => 64,
        256..4096 => 16,
        _ => 256,
    };
    let launch = Launch::new("dot", job.dtype)
        .depth(params.share.into())
        .define("lanes", lanes)
        .define("wide", job.is_wide_along(0) && job.is_wide_along(1))
        .define("across", larger_step != 1 && lanes > 1 && entries >= THREADS / lanes);
    recorder.dispatch(launch.bind(&job.operands, 1), &params, entries.div_ceil(THREADS / lanes), job.work)?;
    recorder.offer_epilogue(job.leading_results, BTreeSet::new(), job.dtype);
    Ok(())
}

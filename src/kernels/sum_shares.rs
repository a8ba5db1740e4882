//! `sum_shares.wgsl`: a product that has too few results to fill the device shares out its sums, and adds those up afterwards.

use super::product::{Job, Mode, Params};
use crate::Result;
use crate::dtype::DType;
use crate::program::ALIGNMENT;
use crate::record::{Bound, Launch, Recorder, Space, TRAFFIC};
use crate::settings::Target;

const THREADS: u64 = 256;
/// Shares start at multiples of this, which keeps vec4s aligned and slices whole.
const GRAIN: u32 = 16;

/// The most shares for so many results. Their products take little memory, and fit one binding.
pub(super) fn most_shares(target: &Target, dtype: DType, results: u64) -> u64 {
    let adapter = &target.adapter;
    let bytes = (adapter.max_binding - ALIGNMENT).min(adapter.max_memory / 32);
    let entries = (u64::from(target.knobs.product.tiles_to_fill_device) << 15).min(bytes / dtype.bytes());
    (entries / results).clamp(1, 4096)
}

/// Lets `record` do a job in about as many shares as are `wanted`, and in more if a share would be too long for a dispatch.
pub(super) fn in_shares(
    recorder: &mut Recorder,
    job: &Job,
    wanted: u64,
    record: impl FnOnce(&mut Recorder, &Job) -> Result<()>,
) -> Result<()> {
    let (Params { batch, rows, cols, depth, .. }, target) = (job.params, recorder.target);
    let wanted = wanted.clamp(1, most_shares(target, job.dtype, job.results())) as u32;
    let share = depth.div_ceil(wanted).next_multiple_of(GRAIN).min(job.most_depth);
    let shares = depth.div_ceil(share);
    if shares == 1 {
        return record(recorder, job);
    }

    let products = recorder.alloc(job.dtype, &[job.results() * u64::from(shares)])?;
    let products: Bound = Space::new(&[], &[&products], 0).pieces(target)?.swap_remove(0).operands.swap_remove(0);
    let [a, b, c] = job.operands.clone();
    let params = Params {
        batch: batch * shares,
        shares,
        share,
        c: 0,
        c_batch: rows * cols,
        row_period: rows,
        c_row: cols,
        col_period: cols,
        c_col: 1,
        mode: Mode::Assign as u32,
        ..job.params
    };
    let wide_result = cols.is_multiple_of(4);
    record(
        recorder,
        &Job { params, operands: [a, b, products.clone()], wide_result, leading_results: None, ..job.clone() },
    )?;

    let lanes = (shares / 8).next_power_of_two().min(32);
    let launch = Launch::new("sum_shares", job.dtype).define("upper", job.is_upper).bind(&[products, c], 1);
    let groups = job.results().div_ceil(THREADS / u64::from(lanes));
    recorder.dispatch(
        launch,
        &Params { shares, lanes, ..job.params },
        groups,
        job.results() * u64::from(shares) * TRAFFIC,
    )
}

//! `cholesky.wgsl`: the factors of small matrices.

use super::registers::{THREAD_WORDS, size_class};
use super::teams::views;
use super::verdict::Verdict;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params, weight};
use crate::settings::Target;

params!(Params { a: [u32; 4], out: [u32; 4], batch, order, rows, estimate, verdict, refused, first_bit });

/// Whether matrices of this order take one dispatch.
pub(crate) fn is_small_cholesky(target: &Target, dtype: DType, order: u64) -> bool {
    let (knobs, words) = (&target.knobs, dtype.bytes() / 4);
    order <= 2
        || (order <= knobs.registers.max_order.into()
            && size_class(order).0 * words <= THREAD_WORDS
            && order * order * words / 2 <= knobs.factor.max_words.into())
}

/// How the kernel's threads share the matrices.
struct Layout {
    width: u64,
    /// The rows under the square part that a workgroup owns.
    rows_below: u64,
    /// The columns of a thread, and the matrices of a workgroup.
    held: u64,
    teams: u64,
}

impl Layout {
    fn of(target: &Target, a: &Tensor) -> Self {
        let ((batch, rows, order), knobs) = (a.matrices(), target.knobs.teams);
        let (width, threads) = (size_class(order).0, u64::from(knobs.batch_threads));
        if rows > order {
            return Self { width, rows_below: threads, held: 1, teams: 1 };
        }
        // With two columns, a thread has twice the work for each load from workgroup memory.
        let is_crowded = batch[0] >= knobs.workgroups_to_fill_device.into();
        let (held, threads) =
            if is_crowded && width >= 16 && width * a.dtype.bytes() <= 128 { (2, 32) } else { (1, threads) };
        Self { width, rows_below: 0, held, teams: (threads / (width / held)).max(1) }
    }
}

/// Factors [batch, m, n], whose first n rows are small matrices, into other buffers. The status word `estimate`, unless it is 0,
/// is raised to the log magnitude of an estimate of the relative error.
pub(crate) fn small_cholesky(
    recorder: &mut Recorder,
    a: &Tensor,
    out: &Tensor,
    judged: Verdict,
    estimate: u32,
) -> Result<()> {
    let (batch, rows, order) = a.matrices();
    let Layout { width, rows_below, held, teams } = Layout::of(recorder.target, a);
    let launch = Launch::new("cholesky", a.dtype)
        .define("rows_below", rows_below)
        .define("width", width)
        .define("held", held)
        .define("teams", teams);
    let work = rows * order * (order * weight(a.dtype) + TRAFFIC);
    for piece in Space::new(batch, &[a, out], work).pieces(recorder.target)? {
        let ([a, out], (verdict, refused, first_bit)) = (views(&piece, &[a, out]), judged.words(piece.start[0]));
        let params = Params {
            a,
            out,
            batch: piece.extent[0],
            order: order as u32,
            rows: rows as u32,
            estimate,
            verdict,
            refused,
            first_bit,
        };
        let groups = piece.volume().div_ceil(teams) * (rows - order).div_ceil(rows_below.max(1)).max(1);
        recorder.dispatch(launch.clone().bind(&piece.operands, 1), &params, groups, piece.work)?;
    }
    Ok(())
}

//! Candidates by elimination in extended numbers, which carry their own errors.

use super::Job;
use super::{Answer, note_sensitivity};
use crate::Result;
use crate::algorithms::products::identity;
use crate::dtype::DType;
use crate::kernels::{Conversion, Extended, Findings, LogSizes, Lu, Pivoting, copy, max_abs, ratio};
use crate::record::{LogMagnitude, Method, Recorder, Tensor};

/// The columns of [A | I | B].
fn width(a: &Tensor, job: Job) -> u64 {
    2 * a.shape[1] + if let Job::Solution(b) = job { b.shape[2] } else { 0 }
}

/// Whether one matrix takes no more than seconds, or for `Method::Patient` a minute or two, and fits a
/// binding and a small share of the memory.
pub(super) fn suits(recorder: &Recorder, a: &Tensor, job: Job, method: Method) -> bool {
    let patience = if method == Method::Patient { 16.0 } else { 1.0 };
    let (order, adapter) = (a.shape[1], &recorder.target.adapter);
    let table = order.saturating_mul(width(a, job) + 1);
    order <= Lu::MAX_ORDER
        && table as f64 * order as f64 * 1024.0 <= patience * recorder.target.fallback_work()
        && table <= Extended::in_binding(recorder, a.dtype).min(adapter.max_memory / 16 / a.dtype.bytes())
}

/// A matrix whose `errors` so far are a few roundings is passed over, and gets an infinite one.
pub(super) fn candidate(
    recorder: &mut Recorder,
    a: &Tensor,
    job: Job,
    pivoting: Pivoting,
    errors: &Tensor,
) -> Result<Answer> {
    let (dtype, batch, order, width) = (a.dtype, a.shape[0], a.shape[1], width(a, job));
    let magnitudes = recorder.zeros(DType::WORDS, &[batch, order])?;
    let column_magnitudes = recorder.zeros(DType::WORDS, &[batch, order])?;
    max_abs(recorder, a, &[], &magnitudes)?;
    max_abs(recorder, &a.transposed(), &[&magnitudes.repeat(1, 1)], &column_magnitudes)?;

    let unit = identity(recorder, dtype, &[1, order, order])?;
    let (inverse, weighted) = (recorder.alloc(dtype, &a.shape)?, recorder.alloc(dtype, &a.shape)?);
    let (wanted, results) = match job {
        Job::Inverse => (inverse.clone(), 1),
        Job::Solution(b) => (recorder.alloc(dtype, &b.shape)?, b.shape[2]),
        Job::Determinant => (recorder.alloc(dtype, &[batch, 1, 2])?, 1),
    };
    let sizes = LogSizes::zeros(recorder, batch, results)?;

    let part = (Extended::in_part(recorder, dtype) / (order * (width + 1))).max(1);
    for first in (0..batch).step_by(part as usize) {
        let own = |tensor: &Tensor| tensor.slice(0, first..batch.min(first + part));
        let (a, sizes) = (own(a), LogSizes(own(&sizes.0)));
        let table = Extended::alloc(recorder, dtype, [a.shape[0], order, width + 1])?;
        let solution = Extended::alloc(recorder, dtype, [a.shape[0], order, width + 1 - order])?;
        let sides = if let Job::Solution(b) = job { Some(own(b)) } else { None };
        for (start, block) in (0..).step_by(order as usize).zip([&a, &unit].into_iter().chain(&sides)) {
            let columns = table.columns(start..start + block.shape[2]);
            Conversion::of(&block.repeat(1, 1)).store(recorder, &columns.0.repeat(1, 1))?;
        }
        let (errors, column_magnitudes, weighted) = (&own(errors), &own(&column_magnitudes), &own(&weighted));
        let enough = LogMagnitude::of(16.0 * dtype.roundoff()).0;
        Lu { pivoting, errors, enough, a: &a, column_magnitudes, table: &table, solution: &solution, weighted }
            .record(recorder)?;

        let (entries, inverse) = (solution.columns(0..order).0.repeat(1, 1), own(&inverse).repeat(1, 1));
        let rest = solution.columns(order..order + results).0;
        match job {
            Job::Inverse => Conversion::of(&entries).measure(recorder, Some(&inverse), &sizes)?,
            Job::Solution(_) => {
                Conversion::of(&entries).store(recorder, &inverse)?;
                let columns = |tensor: &Tensor| tensor.swap(1, 2).repeat(2, 1);
                Conversion::of(&columns(&rest)).measure(recorder, Some(&columns(&own(&wanted))), &sizes)?;
            }
            Job::Determinant => {
                let determinants = rest.slice(1, 0..1);
                Conversion::of(&determinants.repeat(1, 1)).measure(recorder, None, &sizes)?;
                // The first of an extended number's four parts is its mantissa, and the last its exponent.
                copy(
                    recorder,
                    &determinants.view(&[a.shape[0], 1, 2], &[determinants.strides[0], 0, 3]),
                    &own(&wanted),
                )?;
            }
        }
    }
    let findings = Findings::zeros(recorder, batch)?;
    ratio(recorder, &sizes.errors(), &sizes.entries(), &findings.error().repeat(1, 1))?;
    note_sensitivity(recorder, &weighted, &findings)?;
    Ok(Answer { inverse, wanted, findings })
}

//! Candidates by elimination in extended numbers, which carry their own errors.

use super::{Answer, Job, note_sensitivity};
use crate::Result;
use crate::kernels::{
    Conversion, Extended, Findings, LogSizes, Lu, Method, Pivoting, Recorder, Tensor, copy, level_of, peak, ratio,
};
use crate::ops::identity;
use crate::ring::Arith;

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
        && table <= Extended::in_binding(recorder, a.arith).min(adapter.max_memory / 16 / a.arith.bytes())
}

/// A matrix whose `errors` so far are a few roundings is passed over, and gets an infinite one.
pub(super) fn candidate(
    recorder: &mut Recorder,
    a: &Tensor,
    job: Job,
    pivoting: Pivoting,
    errors: &Tensor,
) -> Result<Answer> {
    let (arith, batch, order, width) = (a.arith, a.shape[0], a.shape[1], width(a, job));
    let levels = recorder.zeros(Arith::WORDS, &[batch, order])?;
    let column_levels = recorder.zeros(Arith::WORDS, &[batch, order])?;
    peak(recorder, a, &[], &levels)?;
    peak(recorder, &a.transposed(), &[&levels.repeat(1, 1)], &column_levels)?;

    let unit = identity(recorder, arith, &[1, order, order])?;
    let (inverse, weighted) = (recorder.alloc(arith, &a.shape)?, recorder.alloc(arith, &a.shape)?);
    let (wanted, results) = match job {
        Job::Inverse => (inverse.clone(), 1),
        Job::Solution(b) => (recorder.alloc(arith, &b.shape)?, b.shape[2]),
        Job::Determinant => (recorder.alloc(arith, &[batch, 1, 2])?, 1),
    };
    let sizes = LogSizes::zeros(recorder, batch, results)?;

    let part = (Extended::in_part(recorder, arith) / (order * (width + 1))).max(1);
    for first in (0..batch).step_by(part as usize) {
        let own = |tensor: &Tensor| tensor.slice(0, first..batch.min(first + part));
        let (a, sizes) = (own(a), LogSizes(own(&sizes.0)));
        let table = Extended::alloc(recorder, arith, [a.shape[0], order, width + 1])?;
        let solution = Extended::alloc(recorder, arith, [a.shape[0], order, width + 1 - order])?;
        let sides = if let Job::Solution(b) = job { Some(own(b)) } else { None };
        for (start, block) in (0..).step_by(order as usize).zip([&a, &unit].into_iter().chain(&sides)) {
            let columns = table.columns(start..start + block.shape[2]);
            Conversion::of(&block.repeat(1, 1)).store(recorder, &columns.0.repeat(1, 1))?;
        }
        let (errors, column_levels, weighted) = (&own(errors), &own(&column_levels), &own(&weighted));
        let enough = level_of(16.0 * arith.roundoff());
        Lu { pivoting, errors, enough, a: &a, column_levels, table: &table, solution: &solution, weighted }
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

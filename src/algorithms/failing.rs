//! Names the entries for which an operation that is not about matrices has failed. One status word tells only that some
//! entry has, so the node runs again, and records this before its own check.

use crate::dtype::DType;
use crate::error::listed;
use crate::kernels::{Entries, Reducer, Watched, check_where_set, elementwise, reduce};
use crate::record::{ByMember, Formula, Recorder, Ruling, Tensor, Term};
use crate::{Cause, Result, Singular};

/// Leaves the check that lists the positions at which `has_failed` holds. `noun` is for several such.
pub(crate) fn list_failed(
    recorder: &mut Recorder,
    has_failed: &Tensor,
    noun: &'static str,
    purpose: ByMember,
) -> Result<()> {
    check_where_set(recorder, has_failed, move |review, matrices, batch| {
        match purpose {
            ByMember::Naming => {
                review.failed = Some(format!("{} of {batch} {noun} ({})", matrices.len(), listed(&matrices)))
            }
            ByMember::Sparing => {
                let cause = Cause::NoSolution;
                review.remarks.overridden.push(Singular { matrices, batch, factor: None, cause, place: None });
            }
        }
        Ruling::Accept
    })
}

/// The truth values of a formula that computes in `ring`.
pub(crate) fn truths(
    recorder: &mut Recorder,
    ring: DType,
    shape: &[u64],
    build: impl FnOnce(&Formula) -> Term,
) -> Result<Tensor> {
    let (f, result) = (Formula::new(ring), recorder.alloc(DType::Bool, shape)?);
    recorder.watching(0, |recorder| elementwise(recorder, &f, build(&f), &result, Watched::NonFinite)).map(|()| result)
}

/// Whether all entries along some axes are finite, with those axes kept.
pub(crate) fn are_finite(recorder: &mut Recorder, entries: &Entries, axes: &[usize]) -> Result<Tensor> {
    let kept: Vec<u64> =
        (0..).zip(entries.shape).map(|(axis, &extent)| if axes.contains(&axis) { 1 } else { extent }).collect();
    let (result, value) =
        (recorder.alloc(DType::Bool, &kept)?, entries.formula.call("finite_test", &[entries.value], DType::Bool));
    recorder.watching(0, |recorder| {
        reduce(recorder, Reducer::All, &Entries { value, new_nan: 0, ..*entries }, axes, &result)
    })?;
    Ok(result)
}

/// Lists the lines along `axes` that `were_finite` and are not so in the dense `result`. If they are spared, they become NaN.
pub(crate) fn list_overflowed(
    recorder: &mut Recorder,
    were_finite: &Tensor,
    (result, axes): (&Tensor, &[usize]),
    purpose: ByMember,
) -> Result<()> {
    let formula = Formula::new(result.dtype);
    let entries = Entries { formula: &formula, value: formula.load(result), shape: &result.shape, new_nan: 0 };
    let are_finite = are_finite(recorder, &entries, axes)?;
    let has_failed = truths(recorder, DType::WORDS, &are_finite.shape, |f| {
        f.call("both", &[f.load(were_finite), f.call("opposite", &[f.load(&are_finite)], DType::Bool)], DType::Bool)
    })?;
    if purpose == ByMember::Sparing {
        let f = Formula::new(result.dtype);
        let spared = f.if_set(f.load(&has_failed), f.constant(result.dtype.undefined_bits()), f.read(result));
        recorder.watching(0, |recorder| elementwise(recorder, &f, spared, result, Watched::NonFinite))?;
    }
    list_failed(recorder, &has_failed, "results", purpose)
}

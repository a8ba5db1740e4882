//! Chooses between the first method and careful elimination, which in a large batch serves only the few that need it.

use super::{Job, examined};
use crate::Result;
use crate::algorithms::exact_rank::residues;
use crate::algorithms::products::identity;
use crate::algorithms::refusals::Refusals;
use crate::kernels::copy;
use crate::record::{Attempt, Method, Recorder, Tensor};

/// Does the job for dense floats, [batch, n, n], as the attempt says. `first` is the first method, on such matrices,
/// and leaves its own checks. The verdict of careful elimination is returned, if that ran.
pub(crate) fn settled(
    recorder: &mut Recorder,
    a: &Tensor,
    job: Job,
    attempt: &Attempt,
    first: impl FnOnce(&mut Recorder, &Tensor) -> Result<Tensor>,
) -> Result<(Tensor, Option<Refusals>)> {
    let Attempt { method, suspects: chosen, .. } = attempt;
    let carefully = |recorder: &mut Recorder, a: &Tensor, job: Job| {
        let exact = residues(recorder, a)?;
        examined(recorder, a, &exact, job, *method).map(|([_, wanted], refusals)| (wanted, refusals))
    };
    if *method == Method::First {
        return Ok((first(recorder, a)?, None));
    } else if chosen.is_empty() {
        return carefully(recorder, a, job).map(|(result, refusals)| (result, Some(refusals)));
    }

    // The first method sees identities in their places, so its checks are on the others alone.
    let (others, unit) = (recorder.converted(a, a.dtype)?, identity(recorder, a.dtype, &a.shape[1..])?);
    chosen.iter().try_for_each(|&matrix| copy(recorder, &unit, &others.at(0, matrix)))?;
    let result = first(recorder, &others)?;

    let mut gathered = |batch: &Tensor| -> Result<Tensor> {
        let few = recorder.alloc(batch.dtype, &[chosen.len() as u64, batch.shape[1], batch.shape[2]])?;
        (0..).zip(chosen).try_for_each(|(index, &matrix)| copy(recorder, &batch.at(0, matrix), &few.at(0, index)))?;
        Ok(few)
    };
    let (few, sides) = (gathered(a)?, if let Job::Solution(b) = job { Some(gathered(b)?) } else { None });
    let (answers, refusals) = carefully(recorder, &few, sides.as_ref().map_or(job, Job::Solution))?;
    recorder.watching(0, |recorder| {
        (0..).zip(chosen).try_for_each(|(index, &matrix)| copy(recorder, &answers.at(0, index), &result.at(0, matrix)))
    })?;
    Ok((result, Some(Refusals { batch: a.shape[0], suspects: chosen.clone(), ..refusals })))
}

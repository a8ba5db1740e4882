//! Chooses between the first method and careful elimination, which in a large batch serves only the few that need it.

use super::{Job, examined};
use crate::Result;
use crate::kernels::{Attempt, Check, Method, Recorder, Tensor, copy};
use crate::ops::exact_rank::residues;
use crate::ops::identity;

/// Does the job for dense floats, [batch, n, n], as the attempt says. `first` is the first method, on such matrices.
pub(in crate::ops) fn settled(
    recorder: &mut Recorder,
    a: &Tensor,
    job: Job,
    attempt: Attempt,
    first: impl FnOnce(&mut Recorder, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    let carefully = |recorder: &mut Recorder, a: &Tensor, job: Job| {
        let exact = residues(recorder, a)?;
        examined(recorder, a, &exact, job, attempt).map(|[_, wanted]| wanted)
    };
    let chosen = std::mem::take(&mut recorder.suspects);
    if attempt.method == Method::First {
        return first(recorder, a);
    } else if chosen.is_empty() {
        return carefully(recorder, a, job);
    }

    // The first method sees identities in their places, so its checks are on the others alone.
    let (others, unit) = (recorder.converted(a, a.arith)?, identity(recorder, a.arith, &a.shape[1..])?);
    chosen.iter().try_for_each(|&matrix| copy(recorder, &unit, &others.at(0, matrix)))?;
    let result = first(recorder, &others)?;

    let mut gathered = |batch: &Tensor| -> Result<Tensor> {
        let few = recorder.alloc(batch.arith, &[chosen.len() as u64, batch.shape[1], batch.shape[2]])?;
        (0..).zip(&chosen).try_for_each(|(index, &matrix)| copy(recorder, &batch.at(0, matrix), &few.at(0, index)))?;
        Ok(few)
    };
    let (few, sides) = (gathered(a)?, if let Job::Solution(b) = job { Some(gathered(b)?) } else { None });
    let first_check = recorder.checks.len();
    let answers = carefully(recorder, &few, sides.as_ref().map_or(job, Job::Solution))?;
    for check in &mut recorder.checks[first_check..] {
        if let Check::Inverse { batch, suspects, .. } | Check::Determinant { batch, suspects, .. } = check {
            (*batch, *suspects) = (a.shape[0], chosen.clone());
        }
    }
    recorder.watching(0, |recorder| {
        (0..).zip(&chosen).try_for_each(|(index, &matrix)| copy(recorder, &answers.at(0, index), &result.at(0, matrix)))
    })?;
    Ok(result)
}

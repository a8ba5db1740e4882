//! Candidates by blocked elimination in the widest float, for matrices that are too large for extended numbers.

use super::Job;
use super::{Answer, note_sensitivity};
use crate::Result;
use crate::algorithms::batches::as_lines;
use crate::algorithms::extended::widest;
use crate::algorithms::gauss_jordan::{blocked, pivot_product};
use crate::algorithms::products::matmul;
use crate::algorithms::refinement::Solution;
use crate::dtype::DType;
use crate::kernels::{Findings, Mode, PivotState, Pivoting, Verdict, max_abs, product, pseudorandom};
use crate::record::{Recorder, Tensor};

const PROBES: u64 = 4;

/// The job in the type of `a`. The only error that is entered is the estimate of a solution's.
pub(super) fn eliminated(
    recorder: &mut Recorder,
    a: &Tensor,
    job: Job,
    pivoting: Pivoting,
) -> Result<(Answer, PivotState)> {
    let (dtype, batch) = (a.dtype, a.shape[0]);
    let turned =
        |matrices: &Tensor| if pivoting == Pivoting::DownColumn { matrices.transposed() } else { matrices.clone() };
    let (lines, unread) = (recorder.dense(&turned(a))?, Verdict::new(recorder, batch)?);
    let (inverse, state) = blocked(recorder, &lines, dtype, unread, matches!(job, Job::Determinant))?;
    let (inverse, findings) = (recorder.dense(&turned(&inverse))?, Findings::zeros(recorder, batch)?);
    let wanted = match job {
        Job::Inverse => inverse.clone(),
        Job::Determinant => pivot_product(recorder, &state)?.reshape(&[batch, 1, 2]),
        Job::Solution(b) => {
            // Each step gains two bits at the least.
            let steps = (b.dtype.roundoff().log2() / -2.0) as u32;
            let b = recorder.as_type(b, dtype)?;
            let solution = Solution::refined(recorder, a, &inverse, &b, steps)?;
            solution.estimate_error(recorder, &inverse, &findings.error().repeat(1, 1))?;
            solution.x
        }
    };
    Ok((Answer { inverse, wanted, findings }, state))
}

pub(super) fn candidate(recorder: &mut Recorder, a: &Tensor, job: Job, pivoting: Pivoting) -> Result<Answer> {
    let (dtype, a) = (a.dtype, recorder.converted(a, widest(recorder))?);
    let (Answer { inverse, wanted, findings }, _) = eliminated(recorder, &a, job, pivoting)?;

    // For irregular w, what a step of refinement adds to X w is to X w as the error of X is to X.
    let w = pseudorandom(recorder, a.dtype, &[a.shape[0], a.shape[1], PROBES])?;
    let image = matmul(recorder, &inverse, &w)?;
    product(recorder, &a, &image, &w, Mode::Subtract)?;
    let (correction, size) = (matmul(recorder, &inverse, &w)?, recorder.zeros(DType::WORDS, &[a.shape[0], 1])?);
    max_abs(recorder, &as_lines(&image), &[], &size)?;
    max_abs(recorder, &as_lines(&correction), &[&size.repeat(2, 1)], &findings.error().repeat(1, 1))?;

    let weighted = recorder.computed(a.dtype, &a.shape, |f| f.mul(f.read(&inverse), f.read(&a.transposed())))?;
    note_sensitivity(recorder, &weighted, &findings)?;
    Ok(Answer { inverse: recorder.converted(&inverse, dtype)?, wanted: recorder.converted(&wanted, dtype)?, findings })
}

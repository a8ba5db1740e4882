//! Candidates by blocked elimination in the widest float, for matrices that are too large for extended numbers.

use super::{Answer, Job, note_sensitivity};
use crate::Result;
use crate::kernels::{Book, Findings, Formula, Mode, Pivoting, Recorder, Tensor, Term, Verdict};
use crate::kernels::{elementwise, irregular, peak, product};
use crate::ops::determinant::pivot_product;
use crate::ops::extended::widest;
use crate::ops::inverse::blocked;
use crate::ops::solve::Solution;
use crate::ops::{as_lines, matmul};
use crate::ring::Arith;

const PROBES: u64 = 4;

/// The job in the type of `a`. The only error that is entered is the estimate of a solution's.
pub(super) fn eliminated(recorder: &mut Recorder, a: &Tensor, job: Job, pivoting: Pivoting) -> Result<(Answer, Book)> {
    let (arith, batch) = (a.arith, a.shape[0]);
    let turned =
        |matrices: &Tensor| if pivoting == Pivoting::DownColumn { matrices.transposed() } else { matrices.clone() };
    let (lines, unread) = (recorder.dense(&turned(a))?, Verdict::new(recorder, batch)?);
    let (inverse, book) = blocked(recorder, &lines, arith, unread, matches!(job, Job::Determinant))?;
    let (inverse, findings) = (recorder.dense(&turned(&inverse))?, Findings::zeros(recorder, batch)?);
    let wanted = match job {
        Job::Inverse => inverse.clone(),
        Job::Determinant => pivot_product(recorder, &book, arith)?.reshape(&[batch, 1, 2]),
        Job::Solution(b) => {
            // Each step gains two bits at the least.
            let steps = (b.arith.roundoff().log2() / -2.0) as u32;
            let b = recorder.converted(b, arith)?;
            let solution = Solution::refined(recorder, a, &inverse, &b, steps)?;
            solution.estimate_error(recorder, &inverse, &findings.error().repeat(1, 1))?;
            solution.x
        }
    };
    Ok((Answer { inverse, wanted, findings }, book))
}

pub(super) fn candidate(recorder: &mut Recorder, a: &Tensor, job: Job, pivoting: Pivoting) -> Result<Answer> {
    let (arith, a) = (a.arith, recorder.converted(a, widest(recorder))?);
    let (Answer { inverse, wanted, findings }, _) = eliminated(recorder, &a, job, pivoting)?;

    // For irregular w, what a step of refinement adds to X w is to X w as the error of X is to X.
    let w = irregular(recorder, a.arith, &[a.shape[0], a.shape[1], PROBES])?;
    let image = matmul(recorder, &inverse, &w)?;
    product(recorder, &a, &image, &w, Mode::Subtract)?;
    let (correction, size) = (matmul(recorder, &inverse, &w)?, recorder.zeros(Arith::WORDS, &[a.shape[0], 1])?);
    peak(recorder, &as_lines(&image), &[], &size)?;
    peak(recorder, &as_lines(&correction), &[&size.repeat(2, 1)], &findings.error().repeat(1, 1))?;

    let weighted = recorder.alloc(a.arith, &a.shape)?;
    elementwise(
        recorder,
        &Formula::call("mul", &[Term::Operand(0), Term::Operand(1)]),
        &[&inverse, &a.transposed()],
        &weighted,
    )?;
    note_sensitivity(recorder, &weighted, &findings)?;
    Ok(Answer { inverse: recorder.converted(&inverse, arith)?, wanted: recorder.converted(&wanted, arith)?, findings })
}

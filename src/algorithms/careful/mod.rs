//! Careful elimination, which settles the matrices that the first method left in doubt.
//!
//! Blocked elimination runs again, and now marks each matrix that it doubts. Elimination mod a prime finds those that
//! are exactly singular. For the rest there are two more candidates, with the pivots sought down the columns and along
//! the rows, and each matrix keeps the one with the smaller error.

mod blocked;
mod extended;
mod suspects;

pub(crate) use suspects::settled;

use super::batches::as_lines;
use super::estimate::NO_DIGIT;
use super::exact_rank::ranks;
use super::refinement::{DOUBTFUL, Solution};
use super::refusals::{Doubt, Refusals};
use crate::dtype::DType;
use crate::kernels::{Findings, Mode, Pivoting, Verdict, assign, copy, final_verdict, max_abs, product};
use crate::record::{LogMagnitude, Method, Recorder, Tensor};
use crate::{Error, Result};

/// What is wanted of each matrix.
#[derive(Clone, Copy)]
pub(crate) enum Job<'a> {
    Inverse,
    /// The solutions for dense right-hand sides, [batch, n, cols].
    Solution(&'a Tensor),
    /// The mantissa and the exponent, [batch, 1, 2].
    Determinant,
}

/// The results of one elimination. All are dense.
struct Answer {
    inverse: Tensor,
    /// What the job asks for.
    wanted: Tensor,
    findings: Findings,
}

/// Does the job for dense floats, [batch, n, n], whose residues are `exact`, by a careful `method`. Returns the
/// inverses, if the job is a solution, what the job asks for, and the verdict. A result that means nothing is NaN, or a
/// determinant of 0.
pub(crate) fn examined(
    recorder: &mut Recorder,
    a: &Tensor,
    exact: &Tensor,
    job: Job,
    method: Method,
) -> Result<([Tensor; 2], Refusals)> {
    let batch = a.shape[0];
    let verdict = Verdict::new(recorder, batch)?;
    if method == Method::Exact {
        recorder.check(Doubt { batch, verdict, next: Method::Careful });
    } else if method == Method::Careful
        && !extended::suits(recorder, a, job, Method::Careful)
        && extended::suits(recorder, a, job, Method::Patient)
    {
        recorder.check(Doubt { batch, verdict, next: Method::Patient });
    }
    let refusals = Refusals { batch, suspects: Vec::new(), verdicts: vec![(verdict, None)] };

    // Some twenty arrays of a part's size are alive at once.
    let entries = (a.len() + if let Job::Solution(b) = job { b.len() } else { 0 }) / batch;
    let part = (recorder.target.adapter.max_memory / 64 / ((entries + 16) * a.dtype.bytes())).max(1);
    if part >= batch {
        return Ok((examined_part(recorder, a, exact, job, method, (verdict, 0))?, refusals));
    }
    let mut whole: Option<[Tensor; 2]> = None;
    for first in (0..batch).step_by(part as usize) {
        let own = |tensor: &Tensor| tensor.slice(0, first..batch.min(first + part));
        let sides = if let Job::Solution(b) = job { Some(own(b)) } else { None };
        let results = examined_part(
            recorder,
            &own(a),
            &own(exact),
            sides.as_ref().map_or(job, Job::Solution),
            method,
            (verdict, first),
        )?;
        let mut room = |result: &Tensor| recorder.alloc(a.dtype, &[batch, result.shape[1], result.shape[2]]);
        let rooms = whole.take().map_or_else(|| Ok::<_, Error>([room(&results[0])?, room(&results[1])?]), Ok)?;
        for (result, room) in results.iter().zip(whole.insert(rooms)).skip(usize::from(sides.is_none())) {
            recorder.watching(0, |recorder| copy(recorder, result, &own(room)))?;
        }
    }
    Ok((whole.unwrap_or_else(|| [a.clone(), a.clone()]), refusals))
}

/// `place` is the verdict on the whole batch, and the position in it of the part's first matrix.
fn examined_part(
    recorder: &mut Recorder,
    a: &Tensor,
    exact: &Tensor,
    job: Job,
    method: Method,
    place: (Verdict, u64),
) -> Result<[Tensor; 2]> {
    let (dtype, in_extended) = (a.dtype, extended::suits(recorder, a, job, method));
    let pivotings: &[Pivoting] =
        if method == Method::Exact { &[] } else { &[Pivoting::DownColumn, Pivoting::AlongRow] };
    let best = unwatched(recorder, |recorder| {
        let (mut best, findings) = screened(recorder, a, exact, job)?;
        for &pivoting in pivotings {
            let candidate = match in_extended {
                true => extended::candidate(recorder, a, job, pivoting, &best.findings.error())?,
                false => blocked::candidate(recorder, a, job, pivoting)?,
            };
            if !in_extended && pivoting == Pivoting::AlongRow && matches!(job, Job::Determinant) {
                // The probes judge the inverse, and LAPACK's pivots can give the right determinant without a sound one.
                candidate.withdraw_if_useless(recorder)?;
            }
            best = best.or_better(recorder, &candidate, job)?;
        }
        copy(recorder, &best.findings.0.slice(1, 0..2), &findings.0.slice(1, 0..2))?;
        max_abs(recorder, &as_lines(&best.wanted), &[], &findings.largest_entry().repeat(1, 1))?;
        Ok(Answer { findings, ..best })
    })?;
    // An extended number's estimate is four roundings of the error that the plain floats would have made.
    let tolerated_error = if in_extended { LogMagnitude::of(4e-3 * dtype.roundoff()).0 } else { 0 };
    final_verdict(recorder, a, &best.findings, tolerated_error, method == Method::LastCareful, place)?;

    unwatched(recorder, |recorder| {
        if let Job::Solution(b) = job {
            // A member that was refused has no residual.
            let (x, b) = (best.where_spoiled(recorder, &best.wanted, 0)?, best.where_spoiled(recorder, b, 0)?);
            Solution::measured(recorder, a, x, &b, None)?.check_residual(recorder)?;
        }
        let nothing = if matches!(job, Job::Determinant) { 0 } else { dtype.undefined_bits() };
        Ok([best.inverse.clone(), best.where_spoiled(recorder, &best.wanted, nothing)?])
    })
}

/// Records steps at full precision whose overflows are for the final verdict to judge.
fn unwatched<T>(recorder: &mut Recorder, record: impl FnOnce(&mut Recorder) -> Result<T>) -> Result<T> {
    recorder.exactly(|recorder| recorder.watching(0, record))
}

/// The first method's answer, whose error is 0 where it stands and the largest word where a candidate must replace it,
/// and what is known about each matrix so far.
fn screened(recorder: &mut Recorder, a: &Tensor, exact: &Tensor, job: Job) -> Result<(Answer, Findings)> {
    let pivoting = if matches!(job, Job::Determinant) { Pivoting::DownColumn } else { Pivoting::AlongRow };
    let (first, state) = blocked::eliminated(recorder, a, job, pivoting)?;
    let findings = Findings::zeros(recorder, a.shape[0])?;
    copy(recorder, &state.strongest(), &findings.largest_pivot())?;

    let error = first.findings.error();
    let doubts = recorder.computed(DType::WORDS, &a.shape[..1], |f| {
        let doubtful = f.magnitude(LogMagnitude::of(DOUBTFUL));
        f.if_less(doubtful, f.load(&error), f.constant(u32::MAX.into()), f.load(&state.doubts()))
    })?;

    let (ranks, order) = (ranks(recorder, exact)?, a.shape[1]);
    assign(recorder, &findings.spoiled(), |f| {
        f.if_less(f.load(&ranks), f.constant(order), f.load(&doubts), f.constant(0))
    })?;
    assign(recorder, &error, |f| f.if_less(f.load(&ranks), f.constant(order), f.constant(0), f.load(&doubts)))?;
    Ok((first, findings))
}

/// Enters the sum of the squares of each matrix of `weighted`, whose entries are A⁻¹[i, j]·A[j, i].
fn note_sensitivity(recorder: &mut Recorder, weighted: &Tensor, findings: &Findings) -> Result<()> {
    let (entries, squares) = (as_lines(weighted), recorder.alloc(weighted.dtype, &[weighted.shape[0], 1, 1])?);
    product(recorder, &entries, &entries.transposed(), &squares, Mode::Assign)?;
    max_abs(recorder, &squares, &[], &findings.weighted_squares().repeat(1, 1))
}

impl Answer {
    /// Gives the largest error to each matrix whose result has no digit, so that it replaces no other answer.
    fn withdraw_if_useless(&self, recorder: &mut Recorder) -> Result<()> {
        let error = self.findings.error();
        assign(recorder, &error, |f| {
            let error = f.load(&error);
            f.if_less(error, f.magnitude(LogMagnitude::of(NO_DIGIT)), error, f.constant(u32::MAX.into()))
        })
    }

    /// For each matrix, the answer with the smaller error.
    fn or_better(&self, recorder: &mut Recorder, other: &Self, job: Job) -> Result<Self> {
        let mut pick = |own: &Tensor, others: &Tensor| -> Result<Tensor> {
            let errors = [other, self]
                .map(|answer| (1..own.rank()).fold(answer.findings.error(), |error, _| error.repeat(1, 1)));
            recorder.computed(own.dtype, &own.shape, |f| {
                f.if_less(f.load(&errors[0]), f.load(&errors[1]), f.read(others), f.read(own))
            })
        };
        let wanted = pick(&self.wanted, &other.wanted)?;
        let inverse =
            if matches!(job, Job::Solution(_)) { pick(&self.inverse, &other.inverse)? } else { wanted.clone() };
        Ok(Self { inverse, wanted, findings: Findings(pick(&self.findings.0, &other.findings.0)?) })
    }

    /// A copy of a batch, with these bits for the matrices whose results mean nothing.
    fn where_spoiled(&self, recorder: &mut Recorder, matrices: &Tensor, bits: u64) -> Result<Tensor> {
        let spoiled = self.findings.spoiled().repeat(1, 1).repeat(1, 1);
        recorder.computed(matrices.dtype, &matrices.shape, |f| {
            f.if_set(f.load(&spoiled), f.constant(bits), f.read(matrices))
        })
    }
}

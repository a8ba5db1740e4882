//! Careful elimination, which settles the matrices that the first method left in doubt.
//!
//! Blocked elimination runs again, and now marks each matrix that it doubts. Elimination mod a prime finds those that
//! are exactly singular. For the rest there are two more candidates, with the pivots sought down the columns and along
//! the rows, and each matrix keeps the one with the smaller error.

mod blocked;
mod extended;
mod suspects;

pub(super) use suspects::settled;

use super::as_lines;
use super::exact_rank::ranks;
use super::solve::{DOUBTFUL, Solution};
use crate::Result;
use crate::kernels::{Attempt, Check, Findings, Formula, Method, Pivoting, Recorder, Tensor, Term, Verdict};
use crate::kernels::{Mode, copy, elementwise, final_verdict, level_of, peak, product};
use crate::ring::Arith;

/// What is wanted of each matrix.
#[derive(Clone, Copy)]
pub(super) enum Job<'a> {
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

/// The method to follow the first for matrices of this order. Exact singularity is the usual cause of doubt, so where
/// the candidates are costly it is tested for on its own.
pub(super) fn after(attempt: Attempt, order: u64) -> Attempt {
    attempt.by(if attempt.method == Method::First && order > 32 { Method::Exact } else { Method::Careful })
}

/// Does the job for dense floats, [batch, n, n], whose residues are `exact`, and leaves the checks on it. Returns the
/// inverses, if the job is a solution, and what the job asks for. A result that means nothing is NaN, or a determinant
/// of 0.
pub(super) fn examined(
    recorder: &mut Recorder,
    a: &Tensor,
    exact: &Tensor,
    job: Job,
    attempt: Attempt,
) -> Result<[Tensor; 2]> {
    let (batch, last) = (a.shape[0], attempt.method == Method::LastCareful);
    let verdict = Verdict::new(recorder, batch)?;
    if attempt.method == Method::Exact {
        recorder.checks.push(Check::Doubt { batch, verdict, next: attempt.by(Method::Careful) });
    } else if attempt.method == Method::Careful
        && !extended::suits(recorder, a, job, Method::Careful)
        && extended::suits(recorder, a, job, Method::Patient)
    {
        recorder.checks.push(Check::Doubt { batch, verdict, next: attempt.by(Method::Patient) });
    }
    let without_refused = (!last).then_some(attempt.by(Method::LastCareful));
    recorder.checks.push(match job {
        Job::Determinant => Check::Determinant { batch, suspects: Vec::new(), verdict },
        Job::Inverse | Job::Solution(_) => {
            Check::Inverse { batch, suspects: Vec::new(), verdicts: vec![(verdict, None)], without_refused }
        }
    });

    // Some twenty arrays of a part's size are alive at once.
    let entries = (a.len() + if let Job::Solution(b) = job { b.len() } else { 0 }) / batch;
    let part = (recorder.target.adapter.max_memory / 64 / ((entries + 16) * a.arith.bytes())).max(1);
    if part >= batch {
        return examined_part(recorder, a, exact, job, attempt, (verdict, 0));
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
            attempt,
            (verdict, first),
        )?;
        let mut room = |result: &Tensor| recorder.alloc(a.arith, &[batch, result.shape[1], result.shape[2]]);
        let rooms = whole.take().map_or_else(|| Ok::<_, crate::Error>([room(&results[0])?, room(&results[1])?]), Ok)?;
        for (result, room) in results.iter().zip(whole.insert(rooms)).skip(usize::from(sides.is_none())) {
            recorder.watching(0, |recorder| copy(recorder, result, &own(room)))?;
        }
    }
    Ok(whole.unwrap_or_else(|| [a.clone(), a.clone()]))
}

/// `place` is the verdict on the whole batch, and the position in it of the part's first matrix.
fn examined_part(
    recorder: &mut Recorder,
    a: &Tensor,
    exact: &Tensor,
    job: Job,
    attempt: Attempt,
    place: (Verdict, u64),
) -> Result<[Tensor; 2]> {
    let (arith, in_extended) = (a.arith, extended::suits(recorder, a, job, attempt.method));
    let pivotings: &[Pivoting] =
        if attempt.method == Method::Exact { &[] } else { &[Pivoting::DownColumn, Pivoting::AlongRow] };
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
        peak(recorder, &as_lines(&best.wanted), &[], &findings.largest_entry().repeat(1, 1))?;
        Ok(Answer { findings, ..best })
    })?;
    // An extended number's estimate is four roundings of the error that the plain floats would have made.
    let lucky = if in_extended { level_of(4e-3 * arith.roundoff()) } else { 0 };
    final_verdict(recorder, a, &best.findings, lucky, attempt.method == Method::LastCareful, place)?;

    unwatched(recorder, |recorder| {
        if let Job::Solution(b) = job {
            // A member that was refused has no residual.
            let (x, b) = (best.where_spoiled(recorder, &best.wanted, 0)?, best.where_spoiled(recorder, b, 0)?);
            Solution::measured(recorder, a, x, &b, None)?.check_residual(recorder)?;
        }
        let nothing = if matches!(job, Job::Determinant) { 0 } else { u64::MAX >> (65 - 8 * arith.bytes()) };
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
    let (first, book) = blocked::eliminated(recorder, a, job, pivoting)?;
    let findings = Findings::zeros(recorder, a.shape[0])?;
    copy(recorder, &book.strongest(), &findings.largest_pivot())?;

    let (doubts, error) = (recorder.alloc(Arith::WORDS, &a.shape[..1])?, first.findings.error());
    let [doubtful, all] = [level_of(DOUBTFUL), u32::MAX].map(|word| Term::Constant(word.into()));
    let formula = Formula::call("if_less", &[doubtful, Term::Word(0), all, Term::Word(1)]);
    elementwise(recorder, &formula, &[&error, &book.doubts()], &doubts)?;

    let ranks = ranks(recorder, exact)?;
    let [doubt, zero] = [Term::Word(1), Term::Constant(0)];
    for (cases, out) in [([doubt.clone(), zero.clone()], findings.spoiled()), ([zero, doubt], error)] {
        let arguments = [&[Term::Word(0), Term::Constant(a.shape[1])], &cases[..]].concat();
        elementwise(recorder, &Formula::call("if_less", &arguments), &[&ranks, &doubts], &out)?;
    }
    Ok((first, findings))
}

/// Enters the sum of the squares of each matrix of `weighted`, whose entries are A⁻¹[i, j]·A[j, i].
fn note_sensitivity(recorder: &mut Recorder, weighted: &Tensor, findings: &Findings) -> Result<()> {
    let (entries, squares) = (as_lines(weighted), recorder.alloc(weighted.arith, &[weighted.shape[0], 1, 1])?);
    product(recorder, &entries, &entries.transposed(), &squares, Mode::Assign)?;
    peak(recorder, &squares, &[], &findings.weighted_squares().repeat(1, 1))
}

impl Answer {
    /// Gives the largest error to each matrix whose result has no digit, so that it replaces no other answer.
    fn withdraw_if_useless(&self, recorder: &mut Recorder) -> Result<()> {
        let error = self.findings.error();
        let [useless, largest] = [level_of(0.25), u32::MAX].map(|word| Term::Constant(word.into()));
        let formula = Formula::call("if_less", &[Term::Word(0), useless, Term::Word(0), largest]);
        let raised = recorder.alloc(Arith::WORDS, &error.shape)?;
        elementwise(recorder, &formula, &[&error], &raised)?;
        copy(recorder, &raised, &error)
    }

    /// For each matrix, the answer with the smaller error.
    fn or_better(&self, recorder: &mut Recorder, other: &Self, job: Job) -> Result<Self> {
        let mut pick = |own: &Tensor, others: &Tensor| -> Result<Tensor> {
            let errors = [other, self]
                .map(|answer| (1..own.rank()).fold(answer.findings.error(), |error, _| error.repeat(1, 1)));
            let formula = Formula::call("if_less", &[Term::Word(0), Term::Word(1), Term::Operand(2), Term::Operand(3)]);
            let picked = recorder.alloc(own.arith, &own.shape)?;
            elementwise(recorder, &formula, &[&errors[0], &errors[1], others, own], &picked).map(|()| picked)
        };
        let wanted = pick(&self.wanted, &other.wanted)?;
        let inverse =
            if matches!(job, Job::Solution(_)) { pick(&self.inverse, &other.inverse)? } else { wanted.clone() };
        Ok(Self { inverse, wanted, findings: Findings(pick(&self.findings.0, &other.findings.0)?) })
    }

    /// A copy of a batch, with these bits for the matrices whose results mean nothing.
    fn where_spoiled(&self, recorder: &mut Recorder, matrices: &Tensor, bits: u64) -> Result<Tensor> {
        let formula = Formula::call("if_set", &[Term::Word(0), Term::Constant(bits), Term::Operand(1)]);
        let result = recorder.alloc(matrices.arith, &matrices.shape)?;
        elementwise(recorder, &formula, &[&self.findings.spoiled().repeat(1, 1).repeat(1, 1), matrices], &result)
            .map(|()| result)
    }
}

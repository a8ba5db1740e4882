//! X = A X B + C as one linear system: (I − A ⊗ Bᵀ) x = c, where x and c are X and C flattened by rows.

use super::exact_rank::residues;
use super::solve::carefully;
use super::{common_batch, flattened, identity, inverse, matmul};
use crate::Result;
use crate::error::Bytes;
use crate::kernels::{Attempt, Check, Formula, Recorder, Tensor, Term, elementwise, peak};
use crate::ring::Arith;

/// The most entries of X. The system's memory grows with the square of this, and its time with the cube.
pub(crate) const MAX_DIRECT_UNKNOWNS: u64 = 4096;

/// Why this method cannot serve `pairs` equations with an n×m solution, if it cannot.
pub(super) fn obstacle(recorder: &Recorder, pairs: u64, n: u64, m: u64, arith: Arith) -> Option<String> {
    if n * m > MAX_DIRECT_UNKNOWNS {
        return Some(format!("the direct method takes at most {MAX_DIRECT_UNKNOWNS} unknowns, and X is {n}×{m}"));
    }
    // The system, its elimination and its inverse.
    let needed = 3 * u128::from(pairs) * u128::from((n * m).pow(2) * arith.bytes());
    (needed > recorder.target.adapter.max_memory.into())
        .then(|| format!("the direct method would need {}, which is past the memory budget", Bytes(needed)))
}

/// `c` has the shape of the result. If a system is ill-conditioned, the plan runs again as `next`.
pub(super) fn direct(
    recorder: &mut Recorder,
    a: &Tensor,
    b: &Tensor,
    c: &Tensor,
    attempt: Attempt,
    next: Option<Attempt>,
) -> Result<Tensor> {
    let (batch, n, m) = c.matrices();
    let word = recorder.status(1)?;
    let matrices = recorder.watching(word, |recorder| system(recorder, a, b))?;
    recorder.checks.push(Check::Overflow { word, what: "Kronecker system" });
    let columns = recorder.dense(c)?.reshape(&[batch, &[n * m, 1]].concat());

    let first_check = recorder.checks.len();
    let word = recorder.status(1)?;
    let (inverse, x) = recorder.watching(word, |recorder| -> Result<_> {
        if !c.arith.is_float() {
            let inverse = inverse(recorder, &matrices, attempt)?;
            return matmul(recorder, &inverse, &columns).map(|x| (inverse, x));
        }
        // The floats of the system are rounded, but its residues are those of the true one.
        let [a, b] = [residues(recorder, a)?, residues(recorder, b)?];
        let exact = system(recorder, &a, &b)?;
        carefully(recorder, &matrices, &exact, &columns, attempt)
    })?;
    for check in &mut recorder.checks[first_check..] {
        if let Check::Inverse { batch, verdicts, .. } = check {
            *check = Check::Equation { batch: *batch, verdicts: std::mem::take(verdicts), next };
        }
    }
    // This check comes before the sensitivity's, which an infinite X would fail as well.
    recorder.checks.push(Check::Overflow { word, what: "solution" });
    if x.arith.is_float() {
        recorder.watching(0, |recorder| check_cancellation(recorder, &inverse, &x, next))?;
    }
    Ok(x.reshape(&c.shape))
}

/// I − A ⊗ Bᵀ for each pair.
fn system(recorder: &mut Recorder, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let (pairs, n, m) = (common_batch(&[a, b]), a.matrices().1, b.matrices().1);
    let [a, b] = [flattened(recorder, a, &pairs)?, flattened(recorder, b, &pairs)?.transposed()];
    let [a_unit, b_unit] = [identity(recorder, a.arith, &[1, n, n])?, identity(recorder, a.arith, &[1, m, m])?];
    let [a, a_unit] = [a, a_unit].map(|factor| factor.repeat(2, 1).repeat(4, 1));
    let [b, b_unit] = [b, b_unit].map(|factor| factor.repeat(1, 1).repeat(3, 1));

    let mut formula = Formula((0..4).map(Term::Operand).collect());
    let products = [[0, 1], [2, 3]].map(|factors| formula.push(Term::Call("mul", factors.into())));
    formula.push(Term::Call("sub", products.into()));
    let system = recorder.alloc(a.arith, &[a.shape[0], n, m, n, m])?;
    elementwise(recorder, &formula, &[&a_unit, &b_unit, &a, &b], &system)?;
    Ok(system.reshape(&[pairs, vec![n * m; 2]].concat()))
}

/// An entry 1 − a·b may be all rounding error, and the inverse's own verdict cannot tell, as it equilibrates
/// such a row. An error of ε on the diagonal moves x by ε times the inverse times x, so this measures that.
fn check_cancellation(recorder: &mut Recorder, inverse: &Tensor, x: &Tensor, next: Option<Attempt>) -> Result<()> {
    let (batch, unknowns, _) = x.matrices();
    let lines = [batch.iter().product(), 1, unknowns];
    let levels = recorder.zeros(Arith::WORDS, &lines[..2])?;
    peak(recorder, &x.reshape(&lines), &[], &levels)?;
    let unit = recorder.alloc(x.arith, &lines)?;
    let formula = Formula::call("normalized", &[Term::Operand(0), Term::Word(1)]);
    elementwise(recorder, &formula, &[&x.reshape(&lines), &levels.repeat(2, 1)], &unit)?;
    let moved = recorder.exactly(|recorder| matmul(recorder, inverse, &unit.reshape(&x.shape)))?;
    let word = recorder.status(1)?;
    peak(recorder, &moved.reshape(&lines), &[], &recorder.status_tensor(word))?;
    recorder.checks.push(Check::Sensitivity { word, next });
    Ok(())
}

//! X = A X B + C as one linear system: (I − A ⊗ Bᵀ) x = c, where x and c are X and C flattened by rows.

use super::verdict::{Sensitivity, Solvability};
use crate::Result;
use crate::algorithms::batches::{common_batch, flattened};
use crate::algorithms::careful::{Job, examined};
use crate::algorithms::estimate::Overflow;
use crate::algorithms::exact_rank::residues;
use crate::algorithms::gauss_jordan::first_inverse;
use crate::algorithms::products::{identity, matmul};
use crate::algorithms::refinement::Systems;
use crate::dtype::DType;
use crate::error::Bytes;
use crate::kernels::max_abs;
use crate::record::{Method, Recorder, Tensor};

/// The most entries of X. The system's memory grows with the square of this, and its time with the cube.
pub(super) const MAX_DIRECT_UNKNOWNS: u64 = 4096;

/// Why this method cannot serve `pairs` equations with an n×m solution, if it cannot.
pub(super) fn obstacle(recorder: &Recorder, pairs: u64, n: u64, m: u64, dtype: DType) -> Option<String> {
    if n * m > MAX_DIRECT_UNKNOWNS {
        return Some(format!("the direct method takes at most {MAX_DIRECT_UNKNOWNS} unknowns, and X is {n}×{m}"));
    }
    // The system, its elimination and its inverse.
    let needed = 3 * u128::from(pairs) * u128::from((n * m).pow(2) * dtype.bytes());
    (needed > recorder.target.adapter.max_memory.into())
        .then(|| format!("the direct method would need {}, which is past the memory budget", Bytes(needed)))
}

/// `c` has the shape of the result. If a system is ill-conditioned, the plan runs again as `next`.
pub(super) fn solved_directly(
    recorder: &mut Recorder,
    a: &Tensor,
    b: &Tensor,
    c: &Tensor,
    method: Method,
    next: Option<Method>,
) -> Result<Tensor> {
    let (dtype, (batch, n, m)) = (c.dtype, c.matrices());
    let word = recorder.status(1)?;
    let matrices = recorder.watching(word, |recorder| system(recorder, a, b))?;
    recorder.check(Overflow { word, what: "Kronecker system", dtype });
    let columns = recorder.dense(c)?.reshape(&[batch, &[n * m, 1]].concat());

    let word = recorder.status(1)?;
    let (inverse, x, refusals) = recorder.watching(word, |recorder| -> Result<_> {
        if !dtype.rounds() {
            let flat = flattened(recorder, &matrices, matrices.matrices().0)?;
            let (inverse, refusals) = first_inverse(recorder, &flat, method)?;
            let inverse = inverse.reshape(&matrices.shape);
            return matmul(recorder, &inverse, &columns).map(|x| (inverse, x, refusals));
        }
        // The floats of the system are rounded, but its residues are those of the true one.
        let [a, b] = [residues(recorder, a)?, residues(recorder, b)?];
        let (exact, systems) = (system(recorder, &a, &b)?, Systems::of(recorder, &matrices, &columns)?);
        let (exact, job) = (exact.reshape(&systems.a.shape), Job::Solution(&systems.b));
        let ([inverse, x], refusals) = examined(recorder, &systems.a, &exact, job, method)?;
        Ok((inverse.reshape(&matrices.shape), systems.unfolded(recorder, &x)?, refusals))
    })?;
    recorder.check(Solvability { dtype, refusals, next });
    // This check comes before the sensitivity's, which an infinite X would fail as well.
    recorder.check(Overflow { word, what: "solution", dtype });
    if x.dtype.rounds() {
        recorder.watching(0, |recorder| check_cancellation(recorder, &inverse, &x, next))?;
    }
    Ok(x.reshape(&c.shape))
}

/// I − A ⊗ Bᵀ for each pair.
fn system(recorder: &mut Recorder, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let (pairs, n, m) = (common_batch(&[a, b]), a.matrices().1, b.matrices().1);
    let [a, b] = [flattened(recorder, a, &pairs)?, flattened(recorder, b, &pairs)?.transposed()];
    let [a_unit, b_unit] = [identity(recorder, a.dtype, &[1, n, n])?, identity(recorder, a.dtype, &[1, m, m])?];
    let [a, a_unit] = [a, a_unit].map(|factor| factor.repeat(2, 1).repeat(4, 1));
    let [b, b_unit] = [b, b_unit].map(|factor| factor.repeat(1, 1).repeat(3, 1));

    let system = recorder.computed(a.dtype, &[a.shape[0], n, m, n, m], |f| {
        f.sub(f.mul(f.read(&a_unit), f.read(&b_unit)), f.mul(f.read(&a), f.read(&b)))
    })?;
    Ok(system.reshape(&[pairs, vec![n * m; 2]].concat()))
}

/// An entry 1 − a·b may be all rounding error, and the inverse's own verdict cannot tell, as it equilibrates
/// such a row. An error of ε on the diagonal moves x by ε times the inverse times x, so this measures that.
fn check_cancellation(recorder: &mut Recorder, inverse: &Tensor, x: &Tensor, next: Option<Method>) -> Result<()> {
    let (batch, unknowns, _) = x.matrices();
    let lines = [batch.iter().product(), 1, unknowns];
    let magnitudes = recorder.zeros(DType::WORDS, &lines[..2])?;
    max_abs(recorder, &x.reshape(&lines), &[], &magnitudes)?;
    let unit = recorder
        .computed(x.dtype, &lines, |f| f.normalized(f.read(&x.reshape(&lines)), f.load(&magnitudes.repeat(2, 1))))?;
    let moved = recorder.exactly(|recorder| matmul(recorder, inverse, &unit.reshape(&x.shape)))?;
    let word = recorder.status(1)?;
    max_abs(recorder, &moved.reshape(&lines), &[], &recorder.status_tensor(word))?;
    recorder.check(Sensitivity { dtype: x.dtype, word, next });
    Ok(())
}

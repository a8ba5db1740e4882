//! The Kronecker product, as a broadcast multiplication with the factors' axes interleaved.

use crate::Result;
use crate::kernels::{Alarm, Formula, Recorder, Tensor, Term, elementwise_with};

/// `shape` is the result's; the factors may have lower ranks.
pub(crate) fn kron(recorder: &mut Recorder, a: &Tensor, b: &Tensor, shape: &[u64], alarm: Alarm) -> Result<Tensor> {
    let result = recorder.alloc(a.arith, shape)?;
    let padded = |factor: &Tensor| (factor.rank()..shape.len()).fold(factor.clone(), |factor, _| factor.repeat(0, 1));
    let (mut a, mut b, mut split) = (padded(a), padded(b), result.clone());
    for axis in (0..shape.len()).rev() {
        split = split.split(axis, a.shape[axis], b.shape[axis]);
        (a, b) = (a.repeat(axis + 1, 1), b.repeat(axis, 1));
    }
    let formula = Formula::call("mul", &[Term::Operand(0), Term::Operand(1)]);
    elementwise_with(recorder, &formula, &[&a, &b], &split, alarm)?;
    Ok(result)
}

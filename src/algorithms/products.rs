//! Products of batches of matrices, and their identity.

use super::batches::common_batch;
use crate::Result;
use crate::dtype::DType;
use crate::kernels::{Mode, fill, product};
use crate::record::{Recorder, Tensor};

pub(crate) fn matmul(recorder: &mut Recorder, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let shape = [common_batch(&[a, b]), vec![a.matrices().1, b.matrices().2]].concat();
    let result = recorder.alloc(a.dtype, &shape)?;
    product(recorder, a, b, &result, Mode::Assign)?;
    Ok(result)
}

/// Identity matrices of this shape.
pub(crate) fn identity(recorder: &mut Recorder, dtype: DType, shape: &[u64]) -> Result<Tensor> {
    let result = recorder.zeros(dtype, shape)?;
    fill(recorder, &result.diagonal(), dtype.bits_of(1))?;
    Ok(result)
}

/// The sums along the last axis, as matrices of one entry. A product with ones shares a long sum out by itself.
pub(crate) fn sum_lines(recorder: &mut Recorder, lines: &Tensor) -> Result<Tensor> {
    let last = lines.rank() - 1;
    let one = recorder.alloc(lines.dtype, &[1, 1])?;
    fill(recorder, &one, lines.dtype.bits_of(1))?;
    recorder.exactly(|recorder| matmul(recorder, &lines.repeat(last, 1), &one.broadcast(&[lines.shape[last], 1])))
}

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

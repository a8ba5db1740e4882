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

/// Matrices of this shape with ones on their diagonal, and zeros elsewhere.
pub(crate) fn identity(recorder: &mut Recorder, dtype: DType, shape: &[u64]) -> Result<Tensor> {
    let result = recorder.zeros(dtype, shape)?;
    let (real, (batch, rows, cols)) =
        (if dtype.is_complex() { result.part(0) } else { result.clone() }, result.matrices());
    fill(recorder, &real.slice(batch.len(), 0..rows.min(cols)).diagonal(), dtype.bits_of(1))?;
    Ok(result)
}

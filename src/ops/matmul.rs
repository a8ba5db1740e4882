//! The product of batches of matrices.

use super::common_batch;
use crate::Result;
use crate::kernels::{Mode, Recorder, Tensor, product};

pub(crate) fn matmul(recorder: &mut Recorder, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let shape = [common_batch(&[a, b]), vec![a.matrices().1, b.matrices().2]].concat();
    let result = recorder.alloc(a.arith, &shape)?;
    product(recorder, a, b, &result, Mode::Assign)?;
    Ok(result)
}

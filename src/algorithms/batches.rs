//! Batches of matrices in the layouts that the kernels take.

use crate::Result;
use crate::record::{Recorder, Tensor, broadcast};

/// The batch that these batches of matrices broadcast to.
pub(crate) fn common_batch(tensors: &[&Tensor]) -> Vec<u64> {
    tensors.iter().fold(Vec::new(), |batch, tensor| broadcast(&batch, tensor.matrices().0).unwrap_or(batch))
}

/// Dense matrices broadcast to `batch`, with that as one axis.
pub(crate) fn flattened(recorder: &mut Recorder, tensor: &Tensor, batch: &[u64]) -> Result<Tensor> {
    let (own, rows, cols) = tensor.matrices();
    let shape = [batch.iter().product(), rows, cols];
    if own.iter().all(|&extent| extent == 1) {
        return Ok(recorder.dense(tensor)?.reshape(&[rows, cols]).repeat(0, shape[0]));
    }
    Ok(recorder.dense(&tensor.broadcast(&[batch, &[rows, cols]].concat()))?.reshape(&shape))
}

/// As [`flattened`], but matrices that the whole batch shares stay a batch of 1.
pub(crate) fn members(recorder: &mut Recorder, tensor: &Tensor, batch: &[u64]) -> Result<Tensor> {
    let shared = tensor.matrices().0.iter().all(|&extent| extent == 1);
    flattened(recorder, tensor, if shared { &[] } else { batch })
}

/// A dense batch as [matrices, 1, entries].
pub(crate) fn as_lines(matrices: &Tensor) -> Tensor {
    let (batch, rows, cols) = matrices.matrices();
    matrices.reshape(&[batch.iter().product(), 1, rows * cols])
}

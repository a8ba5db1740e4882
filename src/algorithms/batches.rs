//! Batches of matrices in the layouts that the kernels take.

use crate::Result;
use crate::record::{Recorder, Tensor, broadcast, collapse};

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

/// Matrices with their batch as one axis. They are copied only if their strides do not allow that.
pub(crate) fn one_batch_axis(recorder: &mut Recorder, tensor: &Tensor) -> Result<Tensor> {
    let mut view = [tensor.clone()];
    match collapse(&mut view, tensor.rank() - 2) {
        0 => Ok(view[0].repeat(0, 1)),
        1 => Ok(view[0].clone()),
        _ => flattened(recorder, tensor, tensor.matrices().0),
    }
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

/// Matrix operations take whole arrays, perhaps with each matrix transposed. Any other view is copied first.
pub(crate) fn as_matrices(recorder: &mut Recorder, operand: &Tensor) -> Result<Tensor> {
    let is_whole =
        operand.offset == 0 && (operand.is_dense() || (operand.rank() >= 2 && operand.transposed().is_dense()));
    if is_whole { Ok(operand.clone()) } else { recorder.converted(operand, operand.dtype) }
}

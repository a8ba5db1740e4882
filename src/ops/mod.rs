//! One file an algorithm. Each turns tensors, whose shapes the plan has checked, into steps.

mod careful;
mod determinant;
mod elimination;
mod exact_rank;
mod extended;
mod factor;
pub(crate) mod forced;
mod inverse;
mod iterate;
mod kron;
mod kron_apply;
mod kron_sum;
mod krylov;
mod matmul;
mod power;
mod reduction;
mod solve;
mod spanning;
mod stein;
mod stein_direct;
mod stein_extended;
#[cfg(test)]
mod tests;
mod totals;

pub(crate) use determinant::determinant;
pub(crate) use inverse::inverse;
pub(crate) use iterate::{Recurrence, iterate};
pub(crate) use kron::kron;
pub(crate) use kron_apply::kron_apply;
pub(crate) use kron_sum::kron_sum;
pub(crate) use matmul::matmul;
pub(crate) use power::{identity, power};
pub(crate) use reduction::{Reduction, reduce_rows};
pub(crate) use solve::solve;
pub(crate) use stein::stein;
pub(crate) use stein_direct::MAX_DIRECT_UNKNOWNS;
pub(crate) use totals::{norm, sum, trace};

use crate::Result;
use crate::kernels::{Recorder, Tensor};

/// The shape that two shapes broadcast to, as in NumPy.
pub(crate) fn broadcast(a: &[u64], b: &[u64]) -> Option<Vec<u64>> {
    let rank = a.len().max(b.len());
    let extent = |shape: &[u64], axis: usize| (axis + shape.len()).checked_sub(rank).map_or(1, |axis| shape[axis]);
    (0..rank)
        .map(|axis| match (extent(a, axis), extent(b, axis)) {
            (1, other) | (other, 1) => Some(other),
            (left, right) => (left == right).then_some(left),
        })
        .collect()
}

/// The batch that these batches of matrices broadcast to.
fn common_batch(tensors: &[&Tensor]) -> Vec<u64> {
    tensors.iter().fold(Vec::new(), |batch, tensor| broadcast(&batch, tensor.matrices().0).unwrap_or(batch))
}

/// Dense matrices broadcast to `batch`, with that as one axis.
fn flattened(recorder: &mut Recorder, tensor: &Tensor, batch: &[u64]) -> Result<Tensor> {
    let (own, rows, cols) = tensor.matrices();
    let shape = [batch.iter().product(), rows, cols];
    if own.iter().all(|&extent| extent == 1) {
        return Ok(recorder.dense(tensor)?.reshape(&[rows, cols]).repeat(0, shape[0]));
    }
    Ok(recorder.dense(&tensor.broadcast(&[batch, &[rows, cols]].concat()))?.reshape(&shape))
}

/// As [`flattened`], but matrices that the whole batch shares stay a batch of 1.
fn members(recorder: &mut Recorder, tensor: &Tensor, batch: &[u64]) -> Result<Tensor> {
    let shared = tensor.matrices().0.iter().all(|&extent| extent == 1);
    flattened(recorder, tensor, if shared { &[] } else { batch })
}

/// A dense batch as [matrices, 1, entries].
fn as_lines(matrices: &Tensor) -> Tensor {
    let (batch, rows, cols) = matrices.matrices();
    matrices.reshape(&[batch.iter().product(), 1, rows * cols])
}

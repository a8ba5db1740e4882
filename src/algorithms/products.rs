//! Products of batches of matrices, and their identity.

use super::batches::common_batch;
use crate::Result;
use crate::dtype::DType;
use crate::kernels::{Mode, assign, fill, iota, product, upper_product};
use crate::record::{Recorder, Tensor};

pub(crate) fn matmul(recorder: &mut Recorder, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let shape = [common_batch(&[a, b]), vec![a.matrices().1, b.matrices().2]].concat();
    let result = recorder.alloc(a.dtype, &shape)?;
    if is_long_gram(recorder, [a, b, &result]) {
        upper_product(recorder, a, b, &result, Mode::Assign)?;
        let [rows, cols] = indices(recorder, &result)?;
        assign(recorder, &result, |f| {
            f.if_less(f.load(&cols), f.load(&rows), f.read(&result.transposed()), f.read(&result))
        })?;
    } else {
        product(recorder, a, b, &result, Mode::Assign)?;
    }
    Ok(result)
}

/// Whether C is A·Aᵀ, and the tiles below its diagonal take longer than mirroring those above.
fn is_long_gram(recorder: &Recorder, [a, b, c]: [&Tensor; 3]) -> bool {
    let ((_, order, depth), target) = (a.matrices(), recorder.target);
    *b == a.transposed()
        && order > target.knobs.tile_large.rows.into()
        && depth >= 256
        && c.len().saturating_mul(depth) >= u64::from(target.knobs.product.tiles_to_fill_device) << 22
        && c.len() * c.dtype.bytes() <= target.adapter.max_binding
}

/// The indices of the rows and of the columns of some matrices as plain words, which broadcast to them.
pub(crate) fn indices(recorder: &mut Recorder, matrices: &Tensor) -> Result<[Tensor; 2]> {
    let (_, rows, cols) = matrices.matrices();
    let all = iota(recorder, rows.max(cols), 0, 1)?.read_as(DType::WORDS);
    Ok([all.slice(0, 0..rows).repeat(1, 1), all.slice(0, 0..cols)])
}

/// Matrices of this shape with ones on their diagonal, and zeros elsewhere.
pub(crate) fn identity(recorder: &mut Recorder, dtype: DType, shape: &[u64]) -> Result<Tensor> {
    let result = recorder.zeros(dtype, shape)?;
    let (real, (batch, rows, cols)) =
        (if dtype.is_complex() { result.part(0) } else { result.clone() }, result.matrices());
    fill(recorder, &real.slice(batch.len(), 0..rows.min(cols)).diagonal(), dtype.bits_of(1))?;
    Ok(result)
}

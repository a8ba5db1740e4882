//! Moves matrices to extended numbers and back, and multiplies them.

use super::factor::Factor;
use super::products::identity;
use crate::Result;
use crate::dtype::DType;
use crate::kernels::{Conversion, Extended, LogSizes, extended_product};
use crate::record::{Recorder, Tensor};

/// The widest float that the adapter has.
pub(crate) fn widest(recorder: &Recorder) -> DType {
    if recorder.target.adapter.f64 { DType::F64 } else { DType::F32 }
}

/// Whether a product of this many multiply-adds is mostly its launch and takes little of the memory, so that extended
/// numbers cost nothing more.
pub(crate) fn is_small(recorder: &Recorder, terms: impl IntoIterator<Item = u64>) -> bool {
    terms.into_iter().fold(1, u64::saturating_mul) <= (recorder.target.adapter.max_memory >> 10).min(1 << 18)
}

/// Floats, [batch, rows, cols], as extended numbers over the widest float.
pub(crate) fn extended(recorder: &mut Recorder, matrices: &Tensor) -> Result<Extended> {
    let result = Extended::alloc(recorder, widest(recorder), [0, 1, 2].map(|axis| matrices.shape[axis]))?;
    Conversion::of(&matrices.repeat(1, 1)).store(recorder, &result.0.repeat(1, 1)).map(|()| result)
}

/// One identity matrix.
pub(crate) fn extended_identity(recorder: &mut Recorder, dtype: DType, order: u64) -> Result<Extended> {
    let unit = identity(recorder, dtype, &[1, order, order])?;
    extended(recorder, &unit)
}

/// The sizes of the matrices, taken together in `members` runs.
pub(crate) fn sizes_of(recorder: &mut Recorder, matrices: &Extended, members: u64) -> Result<LogSizes> {
    let sizes = LogSizes::zeros(recorder, members, 1)?;
    let runs = matrices.0.split(0, members, matrices.shape()[0] / members);
    Conversion::of(&runs).measure(recorder, None, &sizes).map(|()| sizes)
}

/// The matrices rounded to `dtype`, with their sizes as for [`sizes_of`].
pub(crate) fn rounded(
    recorder: &mut Recorder,
    matrices: &Extended,
    dtype: DType,
    members: u64,
) -> Result<(Tensor, LogSizes)> {
    let (result, sizes) = (recorder.alloc(dtype, &matrices.shape())?, LogSizes::zeros(recorder, members, 1)?);
    let runs = |tensor: &Tensor| tensor.split(0, members, tensor.shape[0] / members);
    Conversion::of(&runs(&matrices.0)).measure(recorder, Some(&runs(&result)), &sizes)?;
    Ok((result, sizes))
}

/// The matrices rounded to `dtype`.
pub(crate) fn narrowed(recorder: &mut Recorder, matrices: &Extended, dtype: DType) -> Result<Tensor> {
    let result = recorder.alloc(dtype, &matrices.shape())?;
    Conversion::of(&matrices.0.repeat(1, 1)).store(recorder, &result.repeat(1, 1)).map(|()| result)
}

/// Copies `source`, whose batch broadcasts.
pub(crate) fn copy_extended(recorder: &mut Recorder, source: &Extended, result: &Extended) -> Result<()> {
    Conversion::of(&source.0.repeat(1, 1)).store(recorder, &result.0.repeat(1, 1))
}

impl Factor for Extended {
    fn times(&self, recorder: &mut Recorder, right: &Self) -> Result<Self> {
        let ([batch, rows, _], [other_batch, _, cols]) = (self.shape(), right.shape());
        let result = Self::alloc(recorder, self.base(), [batch.max(other_batch), rows, cols])?;
        extended_product(recorder, self, right, &result, false).map(|()| result)
    }

    fn add_product(&self, recorder: &mut Recorder, left: &Self, right: &Self) -> Result<()> {
        extended_product(recorder, left, right, self, true)
    }

    fn copied(&self, recorder: &mut Recorder) -> Result<Self> {
        let result = Self::alloc(recorder, self.base(), self.shape())?;
        copy_extended(recorder, self, &result).map(|()| result)
    }

    fn balanced(recorder: &mut Recorder, pair: [Self; 2]) -> Result<[Self; 2]> {
        let count = pair[0].shape()[0];
        let sizes = [sizes_of(recorder, &pair[0], count)?, sizes_of(recorder, &pair[1], count)?];
        for (side, matrices) in pair.iter().enumerate() {
            let entries = matrices.0.repeat(1, 1);
            Conversion::of(&entries).balanced(&sizes[side], &sizes[1 - side]).store(recorder, &entries)?;
        }
        Ok(pair)
    }
}

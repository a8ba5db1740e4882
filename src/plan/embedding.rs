//! A [`Gpu`] on the caller's own wgpu device, and arrays in the caller's own buffers.

use std::sync::Arc;

use super::array::Array;
use super::device_array::DeviceArray;
use crate::dtype::NumberSystem;
use crate::error::Bytes;
use crate::gpu::Device;
use crate::{Error, Gpu, Options, Result};

impl Gpu {
    /// Works on a device that is open already, with the features and limits that it was opened with.
    /// Its lost callback and its error handler are left as they are. Needs the feature `wgpu-31`.
    ///
    /// No wgpu feature is required. f64 needs `SHADER_F64` and `SHADER_INT64`; `IMMEDIATES` is used for
    /// speed, and `TIMESTAMP_QUERY` for [`Stats::device_ms`](crate::Stats::device_ms).
    /// [`Prepared::record`](crate::Prepared::record) has an example.
    ///
    /// # Errors
    /// [`Error::Unsupported`] if a limit on compute shaders is worse than WebGPU's default; [`Error::Input`]
    /// if the device is another adapter's; those of [`reconfigured`](Self::reconfigured).
    pub fn from_wgpu(
        adapter: &wgpu::Adapter,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        options: &Options,
    ) -> Result<Self> {
        Self::on(Arc::new(Device::adopt(adapter, device, queue)?), options)
    }
}

impl<R: NumberSystem> DeviceArray<R> {
    /// The array that lies in row-major order at the start of a buffer of `gpu`'s device, for
    /// [`Plan::input_device`](crate::Plan::input_device). Nothing is copied, and no plan writes to it.
    /// Needs the feature `wgpu-31`.
    ///
    /// Residues need not be reduced. Floats are not searched for NaN and infinities, which thus fail a run
    /// as an overflow or as singular. [`read`](Self::read) needs the usage `COPY_SRC` too.
    ///
    /// # Errors
    /// [`Error::Input`] without the usage `STORAGE`; [`Error::Shape`] if the buffer is too small;
    /// [`Error::Limit`] past [`Adapter::max_buffer`](crate::Adapter::max_buffer).
    pub fn from_wgpu(gpu: &Gpu, ring: R, buffer: &wgpu::Buffer, shape: &[usize]) -> Result<Self> {
        let bytes = shape.iter().fold(ring.dtype().bytes(), |bytes, &extent| bytes.saturating_mul(extent as u64));
        let span = gpu.device().borrow_buffer(buffer, bytes)?;
        if bytes > gpu.adapter().max_buffer {
            let limit = Bytes(gpu.adapter().max_buffer.into());
            return Err(Error::Limit(format!("an array in one buffer has at most {limit} under these options")));
        }
        let array =
            Array { gpu: gpu.clone(), dtype: ring.dtype().unpacked(), shape: shape.to_vec(), span, last_run: None };
        Ok(Self { ring, array })
    }

    /// The buffer at whose start the array lies, in row-major order; it may be longer than the array.
    /// A result's has the usages `STORAGE`, `COPY_SRC` and `COPY_DST`. A clone of it stays good after the
    /// plan is dropped. Needs the feature `wgpu-31`.
    ///
    /// # Errors
    /// [`Error::Limit`] if the array is so large that it spans several buffers.
    pub fn wgpu_buffer(&self) -> Result<&wgpu::Buffer> {
        self.array.span.lend()
    }
}

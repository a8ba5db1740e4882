//! Arrays on the device whose type is data.

use std::fmt;
use std::sync::Arc;

use super::input::device_entries;
use super::last_run::LastRun;
use crate::dtype::{BitArray, DType, Download, HostArray, HostView, Unpacking, bytes_of, mapped_entries, zeroed};
use crate::gpu::{Span, copy_in_parallel};
use crate::graph::within_limits;
use crate::record::{buffer_sizes, segment_length};
use crate::{Adapter, Error, Gpu, Result, Stats};

/// Completes a sentence whose subject is an array.
pub(super) const FROM_A_FAILED_RUN: &str = "is the result of a plan whose last run failed or did not finish";

/// An array on the device, from [`Gpu::upload`] or [`Compiled::call`](crate::untyped::Compiled::call). Nothing ever
/// changes it. Clones share its memory, which is reused once they are all dropped.
#[derive(Clone)]
pub struct Array {
    pub(super) gpu: Gpu,
    pub(super) dtype: DType,
    pub(super) shape: Vec<usize>,
    pub(super) span: Span,
    /// That of the plan which writes it; none for an upload or the caller's own buffer.
    pub(super) last_run: Option<LastRun>,
}

/// The array for a placeholder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input<'a> {
    /// It is copied to the device, and residues are reduced on the way.
    Host(HostView<'a>),
    /// It is read where it lies. Its floats are searched for NaN and infinities only once a matrix operation has had trouble.
    Device(Array),
}

impl Gpu {
    /// Copies a host array to the device, as entries of `dtype`. Residues are reduced.
    ///
    /// # Errors
    /// - [`Error::Input`] if the host array's type is not that of `dtype`; [`Error::Unsupported`] if the adapter lacks
    ///   it.
    /// - [`Error::Limit`] past 32 axes; [`Error::TooLarge`] past the memory budget.
    /// - [`Error::OutOfMemory`] or [`Error::Device`] if the device fails.
    pub fn upload(&self, dtype: DType, array: &HostView) -> Result<Array> {
        let shape: Vec<u64> = array.shape().iter().map(|&extent| extent as u64).collect();
        self.target().check_offers(dtype)?;
        within_limits(&shape)?;
        let shape = dtype.packed_shape(&shape).unwrap_or(shape);
        let (bytes, budget) = (shape.iter().product::<u64>() * dtype.bytes(), self.adapter().max_memory);
        if bytes > budget {
            return Err(Error::TooLarge { needed: bytes.into(), available: budget.into() });
        }
        let entries = device_entries(dtype, array, false, "the upload")?;
        let span = allocate_array(self, dtype, &shape, bytes)?;
        pollster::block_on(self.device().upload_now((*entries).as_ref(), &span, &self.blocking()))?;
        Ok(Array { gpu: self.clone(), dtype, shape: array.shape().to_vec(), span, last_run: None })
    }
}

impl Array {
    /// The type of its entries.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Its shape.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Copies it to the host, in standard layout.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`] if the host has no room; [`Error::Device`] if the device fails.
    pub fn read(&self) -> Result<HostArray> {
        let mut download = Download::new(self.dtype, &self.shape)?;
        self.read_into(download.bytes()).map(|()| download.finish())
    }

    /// Copies residues mod 2 to the host, with a bit for each.
    ///
    /// # Errors
    /// [`Error::Input`] for any other type; those of [`read`](Self::read).
    pub fn read_bits(&self) -> Result<BitArray> {
        if self.dtype != DType::BITS {
            return Err(Error::Input(format!("only residues mod 2 are bits, and this is an array of {}", self.dtype)));
        } else if self.packed_shape().is_none() {
            let mut entries = zeroed(&self.shape)?;
            self.read_into(bytes_of(&mut entries))?;
            return BitArray::pack(&entries.view());
        }
        let mut bits = BitArray::zeros(&self.shape)?;
        let mut bytes = bytemuck::cast_slice_mut(&mut bits.words);
        self.download(|part| {
            fill_next(&mut bytes, part);
            Ok(())
        })?;
        Ok(bits)
    }

    fn extents(&self) -> Vec<u64> {
        self.shape.iter().map(|&extent| extent as u64).collect()
    }

    fn packed_shape(&self) -> Option<Vec<u64>> {
        self.dtype.packed_shape(&self.extents())
    }

    pub(super) fn read_into(&self, mut bytes: &mut [u8]) -> Result<()> {
        let mut sink = |part: &[u8]| {
            fill_next(&mut bytes, part);
            Ok(())
        };
        match self.packed_shape().and(self.extents().pop()).map(Unpacking::new) {
            Some(mut unpacking) => self.download(|part| unpacking.push(mapped_entries(part)?, &mut sink)),
            None => self.download(sink),
        }
    }

    fn download(&self, sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        if self.last_run.as_ref().is_some_and(|run| !run.succeeded()) {
            return Err(Error::Input(format!("this array {FROM_A_FAILED_RUN}")));
        }
        pollster::block_on(self.gpu.device().download(&self.span, &self.gpu.blocking(), &mut Stats::default(), sink))
    }

    /// Fails unless a plan on `gpu` can read it.
    pub(super) fn check_usable(&self, gpu: &Gpu) -> Result<()> {
        let shape = self.packed_shape().unwrap_or_else(|| self.extents());
        let segment = segment_length(&shape, self.dtype, gpu.adapter().max_buffer) * self.dtype.bytes();
        if !Arc::ptr_eq(self.gpu.device(), gpu.device()) {
            Err(Error::Input("this array is on another device".into()))
        } else if segment.min(self.span.bytes) != self.span.segment.min(self.span.bytes) {
            Err(Error::Input("this array was made under another limit on a buffer's size".into()))
        } else {
            Ok(())
        }
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array").field("dtype", &self.dtype).field("shape", &self.shape).finish_non_exhaustive()
    }
}

/// Buffers for a dense array. `held` is all the memory that its owner holds, these included.
pub(super) fn allocate_array(gpu: &Gpu, dtype: DType, shape: &[u64], held: u64) -> Result<Span> {
    let Adapter { max_buffer, max_memory, .. } = *gpu.adapter();
    let sizes: Vec<u64> = buffer_sizes(shape, dtype, max_buffer).collect();
    Ok(Span {
        blocks: gpu.device().allocate(&sizes, held, max_memory)?,
        segment: segment_length(shape, dtype, max_buffer) * dtype.bytes(),
        bytes: shape.iter().product::<u64>() * dtype.bytes(),
    })
}

/// Copies `part` to the start of `rest`, and leaves in `rest` what follows it.
pub(super) fn fill_next(rest: &mut &mut [u8], part: &[u8]) {
    let (target, after) = std::mem::take(rest).split_at_mut(part.len());
    copy_in_parallel(target, part);
    *rest = after;
}

//! What the host reads after a submission: the status, the clock's ticks, and the count of completion steps before it.
//!
//! Every submission of a program ends with a completion step, which adds 1 to status word 0. The host does not know
//! that count beforehand, as it does not see every run through: the caller may submit one, or drop its future.

use std::ops::Range;

use wgpu::{BufferUsages, CommandEncoder, MapMode};

use super::staging::Mapping;
use super::{Device, Executable, failure};
use crate::Result;
use crate::program::Details;

/// The bytes for the count of completion steps before, and for that count when the details were last copied.
const HEADER: u64 = 8;

/// A buffer for one program. A new one is zero, and thus shows no completion step.
pub(super) struct Readback {
    pub buffer: wgpu::Buffer,
    status_bytes: u64,
}

pub(super) struct Contents {
    pub completions_before: u32,
    completions_at_details: u32,
    pub status: Vec<u32>,
    pub ticks: Vec<u64>,
}

impl Readback {
    pub fn new(device: &Device, program: &Executable) -> Result<Self> {
        let status_bytes = program.status.size();
        let bytes = HEADER + status_bytes + program.clock.as_ref().map_or(0, |clock| 8 * u64::from(clock.marks));
        let buffer = device.create_buffer(bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST, false)?;
        Ok(Self { buffer, status_bytes })
    }

    pub fn copy_completions_before(&self, encoder: &mut CommandEncoder, program: &Executable) {
        encoder.copy_buffer_to_buffer(&program.status, 0, &self.buffer, 0, 4);
    }

    /// Leaves out the words of these `details`. The count of completion steps goes last, and so vouches for the rest.
    pub fn copy_status(&self, encoder: &mut CommandEncoder, program: &Executable, details: &[Details]) {
        for bytes in Vec::from_iter(self.bytes_without(details)).into_iter().rev() {
            let (start, count) = (bytes.start as u64, bytes.len() as u64);
            encoder.copy_buffer_to_buffer(&program.status, start, &self.buffer, HEADER + start, count);
        }
    }

    /// Adds what [`copy_status`](Self::copy_status) has left out.
    pub fn copy_details(&self, encoder: &mut CommandEncoder, program: &Executable) {
        self.copy_status(encoder, program, &[]);
        encoder.copy_buffer_to_buffer(&program.status, 0, &self.buffer, 4, 4);
    }

    fn bytes_without(&self, details: &[Details]) -> impl Iterator<Item = Range<usize>> {
        let starts = [0].into_iter().chain(details.iter().map(|details| 4 * details.end));
        let ends = details.iter().map(|details| 4 * details.summary.end).chain([self.status_bytes as usize]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|bytes| !bytes.is_empty())
    }

    pub fn copy_ticks(&self, encoder: &mut CommandEncoder, program: &Executable) {
        #[cfg(test)]
        if super::fault::strikes(super::fault::Fault::ZeroTicks) {
            return encoder.clear_buffer(&self.buffer, HEADER + self.status_bytes, None);
        }
        program.clock.iter().for_each(|clock| clock.resolve(encoder, &self.buffer, HEADER + self.status_bytes));
    }

    pub fn map_after(&self, encoder: &mut CommandEncoder) -> Mapping {
        Mapping::after(encoder, self.buffer.clone(), MapMode::Read)
    }

    /// Copies out of the buffer, which must be mapped, and unmaps it. The words of the `details` are taken for zeros.
    pub fn read(&self, device: &Device, details: &[Details]) -> Result<Contents> {
        let view = self.buffer.get_mapped_range(..).map_err(failure)?;
        let (status, ticks) = view[HEADER as usize..].split_at(self.status_bytes as usize);
        let mut words = vec![0; status.len() / 4];
        for bytes in self.bytes_without(details) {
            bytemuck::cast_slice_mut(&mut words)[bytes.clone()].copy_from_slice(&status[bytes]);
        }
        let contents = Contents {
            completions_before: bytemuck::pod_read_unaligned(&view[..4]),
            completions_at_details: bytemuck::pod_read_unaligned(&view[4..8]),
            status: words,
            ticks: bytemuck::pod_collect_to_vec(ticks),
        };
        drop(view);
        device.guarded(0, || self.buffer.unmap())?;
        Ok(contents)
    }
}

impl Contents {
    pub fn has_fresh_details(&self) -> bool {
        self.completions_at_details == self.completions_after()
    }

    /// Whether the summary of one of these is not zero.
    pub fn needs_details(&self, details: &[Details]) -> bool {
        details.iter().any(|details| self.status[details.summary.clone()].iter().any(|&word| word != 0))
    }

    pub fn completions_after(&self) -> u32 {
        self.status[0]
    }

    /// The completion steps that ran between the two copies.
    pub fn completions(&self) -> u32 {
        self.completions_after().wrapping_sub(self.completions_before)
    }
}

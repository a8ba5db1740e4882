//! Kept staging buffers. A fresh one costs more than the copy that it serves.

use std::sync::Mutex;

use futures_intrusive::channel::shared::{OneshotReceiver, oneshot_channel};
use wgpu::{BufferUsages, MapMode};

use super::{Device, failure, lock};
use crate::Result;

/// The largest staging buffer; larger transfers go in pieces of this size.
pub(super) const CHUNK: u64 = 16 << 20;

/// The most idle staging bytes that are kept, for each direction.
const KEPT: u64 = 96 << 20;

/// The idle buffers: mapped ones for writing, unmapped ones for reading.
#[derive(Default)]
pub(super) struct Staging {
    for_writing: Mutex<Vec<wgpu::Buffer>>,
    for_reading: Mutex<Vec<wgpu::Buffer>>,
}

/// A buffer that is mapped once the commands of some encoder are done.
pub(super) struct Mapping {
    buffer: wgpu::Buffer,
    done: OneshotReceiver<std::result::Result<(), wgpu::BufferAsyncError>>,
}

impl Mapping {
    pub fn after(encoder: &mut wgpu::CommandEncoder, buffer: wgpu::Buffer, mode: MapMode) -> Self {
        let (sender, done) = oneshot_channel();
        encoder.map_buffer_on_submit(&buffer, mode, .., move |outcome| drop(sender.send(outcome)));
        Self { buffer, done }
    }

    /// The mapped buffer. The encoder's submission must have been waited for.
    pub async fn mapped(self) -> Result<wgpu::Buffer> {
        self.done.receive().await.ok_or_else(|| failure("a transfer was dropped"))?.map_err(failure)?;
        Ok(self.buffer)
    }
}

impl Staging {
    fn idle(&self, mode: MapMode) -> &Mutex<Vec<wgpu::Buffer>> {
        if mode == MapMode::Write { &self.for_writing } else { &self.for_reading }
    }

    pub fn give_back(&self, buffer: wgpu::Buffer, mode: MapMode) {
        let mut idle = lock(self.idle(mode));
        if idle.iter().map(wgpu::Buffer::size).sum::<u64>() < KEPT {
            idle.push(buffer);
        }
    }
}

impl Device {
    /// A staging buffer for up to [`CHUNK`] bytes; one for writing is mapped.
    pub(super) fn staging_buffer(&self, bytes: u64, mode: MapMode) -> Result<wgpu::Buffer> {
        #[cfg(test)]
        if super::fault::strikes(super::fault::Fault::NoStaging) {
            return Err(crate::Error::OutOfMemory { needed: bytes.into() });
        }
        let size = bytes.next_power_of_two().max(1 << 16);
        let mut idle = lock(self.staging.idle(mode));
        if let Some(index) = idle.iter().position(|buffer| buffer.size() == size) {
            return Ok(idle.swap_remove(index));
        }
        drop(idle);
        match mode {
            MapMode::Write => self.create_buffer(size, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC, true),
            MapMode::Read => self.create_buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST, false),
        }
    }
}

//! Keeps device buffers for reuse: wgpu clears each new one, and large ones are slow to allocate.

use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use wgpu::{BufferUsages, MapMode};

use super::recent::RecentRuns;
use super::staging::Mapping;
use super::{Device, Wait, failure, lock};
use crate::{Error, Result, Stats};

/// The most idle buffers that are kept.
const MAX_IDLE: usize = 256;

#[derive(Default)]
pub(super) struct Pool {
    /// The buffers that no plan holds, oldest first.
    idle: Mutex<VecDeque<wgpu::Buffer>>,
    pub recent: RecentRuns,
}

impl Pool {
    /// Returns whether there was one.
    fn free_oldest(&self, idle: &mut VecDeque<wgpu::Buffer>) -> bool {
        idle.pop_front().inspect(|buffer| self.recent.forget(buffer)).is_some()
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").finish_non_exhaustive()
    }
}

/// A device buffer, which goes back to its pool when it is dropped.
#[derive(Debug)]
pub(crate) struct Block {
    pub(super) buffer: wgpu::Buffer,
    pub(super) pool: Arc<Pool>,
    /// Whether the caller may hold the buffer too, so that it must not be reused.
    pub(super) lent: AtomicBool,
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.lent.load(Ordering::Relaxed) {
            return self.pool.recent.forget(&self.buffer);
        }
        let mut idle = lock(&self.pool.idle);
        idle.push_back(self.buffer.clone());
        if idle.len() > MAX_IDLE {
            self.pool.free_oldest(&mut idle);
        }
    }
}

impl Device {
    /// Buffers of at least these sizes, with undefined contents. Idle buffers are freed as far as they
    /// would pass `budget` together with `held`, which is all that the plan holds, these included.
    pub fn allocate(&self, sizes: &[u64], held: u64, budget: u64) -> Result<Vec<Arc<Block>>> {
        let mut idle = lock(&self.pool.idle);
        let mut reuse = |&bytes: &u64| {
            let fitting =
                idle.iter().enumerate().filter(|(_, buffer)| (bytes..=bytes + bytes / 16).contains(&buffer.size()));
            let best = fitting.min_by_key(|(_, buffer)| buffer.size()).map(|(index, _)| index);
            best.and_then(|index| idle.remove(index))
        };
        let reused: Vec<Option<wgpu::Buffer>> = sizes.iter().map(&mut reuse).collect();
        let spare = budget.saturating_sub(held).min(budget / 8);
        let mut freed = false;
        while reused.contains(&None) && idle.iter().map(wgpu::Buffer::size).sum::<u64>() > spare {
            freed |= self.pool.free_oldest(&mut idle);
        }
        drop(idle);
        if freed {
            self.collect_garbage();
        }

        let create = |bytes: u64| match self.create_storage(bytes) {
            Err(Error::OutOfMemory { .. }) => {
                self.free_idle_buffers();
                self.create_storage(bytes)
            }
            other => other,
        };
        let block = |buffer| Arc::new(Block { buffer, pool: Arc::clone(&self.pool), lent: false.into() });
        reused
            .into_iter()
            .zip(sizes)
            .map(|(reused, &bytes)| reused.map_or_else(|| create(bytes), Ok).map(block))
            .collect()
    }

    pub fn free_idle_buffers(&self) {
        while self.pool.free_oldest(&mut lock(&self.pool.idle)) {}
        self.collect_garbage();
    }

    fn create_storage(&self, bytes: u64) -> Result<wgpu::Buffer> {
        #[cfg(test)]
        if bytes > super::fault::FREE_MEMORY.get() {
            return Err(Error::OutOfMemory { needed: bytes.into() });
        }
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let buffer = self.create_buffer(bytes, usage, false)?;
        if self.adapter.backend == "gl" && !self.keeps_a_mark(&buffer)? {
            return Err(Error::OutOfMemory { needed: bytes.into() });
        }
        Ok(buffer)
    }

    /// On OpenGL wgpu hands out a buffer even if it got no memory. Such a buffer drops writes and reads as zeros,
    /// so a word is sent through the end of this one. That is part of allocating, and in no run's counts.
    fn keeps_a_mark(&self, buffer: &wgpu::Buffer) -> Result<bool> {
        const MARK: [u8; 4] = *b"mark";
        let end = buffer.size() - 4;
        let echo = self.create_buffer(4, BufferUsages::MAP_READ | BufferUsages::COPY_DST, false)?;
        let mapping = self.transfer(&mut Stats::default(), |encoder| {
            self.queue.write_buffer(buffer, end, &MARK);
            encoder.copy_buffer_to_buffer(buffer, end, &echo, 0, 4);
            Mapping::after(encoder, echo, MapMode::Read)
        })?;
        pollster::block_on(self.finish(&Wait::Here))?;
        let echo = pollster::block_on(mapping.mapped())?;
        Ok(*echo.get_mapped_range(..).map_err(failure)? == MARK)
    }

    /// wgpu frees a dropped buffer only when the device is polled. A failure here shows in the next call.
    fn collect_garbage(&self) {
        let _ = self.device.as_core().map(|core| core.poll(wgpu::wgt::PollType::Poll));
    }
}

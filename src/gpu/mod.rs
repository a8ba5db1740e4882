//! The device: the only module that calls wgpu. It runs programs and knows no algorithm.

mod adapters;
mod clock;
mod dispatcher;
#[cfg(feature = "wgpu-31")]
mod embedding;
mod executable;
#[cfg(test)]
mod fault;
mod memory;
mod pipelines;
mod pool;
mod queue;
mod readback;
mod recent;
mod span;
mod staging;
mod survey;
#[cfg(test)]
mod tests;
mod transfer;
mod uploads;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_intrusive::sync::SharedSemaphore;

pub(crate) use adapters::adapters;
pub(crate) use dispatcher::Fetched;
#[cfg(feature = "wgpu-31")]
pub(crate) use embedding::PendingStatus;
pub(crate) use executable::Executable;
pub(crate) use pool::Block;
pub(crate) use queue::{Interruption, Wait};
pub(crate) use span::Span;
pub(crate) use transfer::copy_in_parallel;
pub(crate) use uploads::Uploads;

use crate::program::Variant;
use crate::settings::Adapter;
use crate::{Error, Reason, Result};

/// An open device, with its caches. Any number of threads may use it.
pub(crate) struct Device {
    pub adapter: Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: Mutex<HashMap<Arc<Variant>, Arc<pipelines::Pipeline>>>,
    pool: Arc<pool::Pool>,
    staging: staging::Staging,
    /// The timestamp query sets that may still be made, if they are limited.
    query_sets: Option<SharedSemaphore>,
}

/// No update of these caches can be left half done, so a poisoned lock is still good.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn failure(cause: impl std::fmt::Display) -> Error {
    // A shader compiler ends its message with a new line, and FXC with a NUL too.
    Error::Device(cause.to_string().trim_end_matches(['\n', '\r', ' ', '\0']).into())
}

/// A failure of the kind that a watchdog causes. No other gets this advice.
fn stopped(what: &str) -> Error {
    failure(format!("{what}; {}", Reason::Stopped))
}

const LOST: &str = "it was lost, and must be opened again";

impl Device {
    fn new(adapter: Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            query_sets: clock::query_set_quota(&adapter),
            adapter,
            device,
            queue,
            pipelines: Mutex::default(),
            pool: Arc::default(),
            staging: staging::Staging::default(),
        }
    }

    /// Makes wgpu calls, and turns what they would panic over into an error. `bytes` is what they allocate.
    fn guarded<T>(&self, bytes: u64, calls: impl FnOnce() -> T) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Internal, Validation, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let result = calls();
        // Scopes must be popped in reverse, and are ready at once on native back ends.
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        if self.device.as_core().is_some_and(|core| !core.is_valid()) {
            return Err(stopped(LOST));
        }
        match errors.into_iter().next() {
            None => Ok(result),
            Some(wgpu::Error::OutOfMemory { .. }) => Err(Error::OutOfMemory { needed: bytes.into() }),
            Some(error) => Err(failure(error)),
        }
    }

    /// Names the shader in an error that the driver gave while compiling it.
    fn not_compiled(kernel: &str, error: Error) -> Error {
        match error {
            Error::Device(cause) if !cause.starts_with(LOST) => {
                failure(format!("its driver did not compile the shader {kernel}: {cause}"))
            }
            other => other,
        }
    }

    fn create_buffer(&self, bytes: u64, usage: wgpu::BufferUsages, mapped_at_creation: bool) -> Result<wgpu::Buffer> {
        let descriptor = wgpu::BufferDescriptor { label: None, size: bytes, usage, mapped_at_creation };
        self.guarded(bytes, || self.device.create_buffer(&descriptor))
    }

    fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default())
    }
}

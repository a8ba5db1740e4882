//! What is kept of the latest runs, for a program that runs on the same buffers again: its bind groups, and its commands.
//!
//! A command buffer can be submitted only once, and the device would idle while the next is encoded. So a run that repeats an
//! earlier one encodes its own successor while it waits. Calls in a loop do repeat, since the pool hands back the same few buffers.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::dispatcher::Encoded;
use super::lock;

/// It bounds the host's memory, and Metal loses a device that has 4096 command buffers waiting.
const MOST_RUNS: usize = 32;

/// The oldest run is the first. A run keeps its buffers alive, so it must be forgotten when one of them is freed.
#[derive(Default)]
pub(super) struct RecentRuns(Mutex<VecDeque<Run>>);

pub(super) struct Run {
    /// As [`Executable::outer_buffers`](super::Executable::outer_buffers) gives them.
    pub buffers: Vec<wgpu::Buffer>,
    pub groups: Arc<[wgpu::BindGroup]>,
    pub successor: Option<Encoded>,
}

impl RecentRuns {
    pub fn groups_for(&self, buffers: &[wgpu::Buffer]) -> Option<Arc<[wgpu::BindGroup]>> {
        lock(&self.0).iter().find(|run| run.buffers == buffers).map(|run| Arc::clone(&run.groups))
    }

    pub fn take(&self, buffers: &[wgpu::Buffer]) -> Option<Run> {
        let mut runs = lock(&self.0);
        runs.iter().position(|run| run.buffers == buffers).and_then(|index| runs.remove(index))
    }

    pub fn keep(&self, run: Run) {
        let mut runs = lock(&self.0);
        runs.push_back(run);
        if runs.len() > MOST_RUNS {
            runs.pop_front();
        }
    }

    pub fn forget(&self, buffer: &wgpu::Buffer) {
        lock(&self.0).retain(|run| !run.buffers.contains(buffer));
    }
}

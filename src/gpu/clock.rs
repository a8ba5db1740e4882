//! Timestamps on the device.

use std::sync::LazyLock;

use futures_intrusive::sync::{SharedSemaphore, SharedSemaphoreReleaser};
use wgpu::{BufferUsages, Features};

use super::Device;
use crate::{Adapter, Result};

/// The most timestamps in a query set.
const SET: u32 = 4096;

/// Metal allows a process 32 timestamp query sets, and wgpu loses the device at the next. We take half, which leaves
/// room for the caller's own and for those of dropped plans that the device still works on.
pub(super) fn query_set_quota(adapter: &Adapter) -> Option<SharedSemaphore> {
    static METAL: LazyLock<SharedSemaphore> = LazyLock::new(|| SharedSemaphore::new(false, 16));
    (adapter.backend == "metal").then(|| METAL.clone())
}

/// The ticks from one mark to another, unless the driver did not take them. Metal then gives 0 or all ones.
pub(super) fn ticks_between(ticks: &[u64], from: usize, to: usize) -> Option<u64> {
    let taken = |mark: usize| ticks.get(mark).copied().filter(|tick| (1..u64::MAX).contains(tick));
    taken(to)?.checked_sub(taken(from)?)
}

/// Marks 0 and 1 are the start and the end of a run; any others lie between its dispatches.
pub(super) struct Clock {
    sets: Vec<wgpu::QuerySet>,
    ticks: wgpu::Buffer,
    pub marks: u32,
    /// The sets' share of the quota, which is given back after they are dropped.
    _share: Option<SharedSemaphoreReleaser>,
}

impl Clock {
    /// A clock with `inner` marks between dispatches, or with none, as far as the adapter can. A program that
    /// gets no clock is timed by the host's.
    pub fn new(device: &Device, inner: u32) -> Result<Option<Self>> {
        let features = device.device.features();
        if !features.contains(Features::TIMESTAMP_QUERY) {
            return Ok(None);
        }
        let marks = 2 + if features.contains(Features::TIMESTAMP_QUERY_INSIDE_PASSES) { inner } else { 0 };
        let share = match device.query_sets.as_ref().map(|quota| quota.try_acquire(marks.div_ceil(SET) as usize)) {
            Some(None) => return Ok(None),
            share => share.flatten(),
        };
        let ticks =
            device.create_buffer(8 * u64::from(marks), BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC, false)?;
        let set = |first: u32| {
            let descriptor =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: SET.min(marks - first) };
            device.device.create_query_set(&descriptor)
        };
        let sets = device.guarded(0, || (0..marks).step_by(SET as usize).map(set).collect())?;
        Ok(Some(Self { sets, ticks, marks, _share: share }))
    }

    /// The marks of a pass that starts the run, ends it, or both.
    pub fn pass_marks(&self, starts: bool, ends: bool) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        (starts || ends).then(|| wgpu::ComputePassTimestampWrites {
            query_set: &self.sets[0],
            beginning_of_pass_write_index: starts.then_some(0),
            end_of_pass_write_index: ends.then_some(1),
        })
    }

    pub fn mark(&self, pass: &mut wgpu::ComputePass, mark: u32) {
        if mark < self.marks {
            pass.write_timestamp(&self.sets[(mark / SET) as usize], mark % SET);
        }
    }

    /// Copies the ticks of all marks to `offset` in `target`.
    pub fn resolve(&self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::Buffer, offset: u64) {
        for (first, set) in (0..).step_by(SET as usize).zip(&self.sets) {
            encoder.resolve_query_set(set, 0..SET.min(self.marks - first), &self.ticks, 8 * u64::from(first));
        }
        encoder.copy_buffer_to_buffer(&self.ticks, 0, target, offset, self.ticks.size());
    }
}

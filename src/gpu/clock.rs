//! Timestamps on the device.

use wgpu::{BufferUsages, Features};

use super::Device;
use crate::Result;

/// The most timestamps in a query set.
const SET: u32 = 4096;

/// Marks 0 and 1 are the start and the end of a run; any others lie between its dispatches.
pub(super) struct Clock {
    sets: Vec<wgpu::QuerySet>,
    ticks: wgpu::Buffer,
    pub marks: u32,
}

impl Clock {
    /// A clock with `inner` marks between dispatches, or with none, as far as the adapter can.
    pub fn new(device: &Device, inner: u32) -> Result<Option<Self>> {
        let features = device.device.features();
        if !features.contains(Features::TIMESTAMP_QUERY) {
            return Ok(None);
        }
        let marks = 2 + if features.contains(Features::TIMESTAMP_QUERY_INSIDE_PASSES) { inner } else { 0 };
        let ticks =
            device.create_buffer(8 * u64::from(marks), BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC, false)?;
        let set = |first: u32| {
            let descriptor =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: SET.min(marks - first) };
            device.device.create_query_set(&descriptor)
        };
        let sets = device.guarded(0, || (0..marks).step_by(SET as usize).map(set).collect())?;
        Ok(Some(Self { sets, ticks, marks }))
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

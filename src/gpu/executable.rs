//! A program bound to a device: its pipelines, buffers and bind groups, ready to run any number of times.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::sync::Arc;

use wgpu::BufferUsages;

use super::clock::Clock;
use super::pipelines::Pipeline;
use super::{Block, Device, failure};
use crate::Result;
use crate::program::{ALIGNMENT, Placement, Program, STATUS, Step};
use crate::settings::Target;

pub(crate) struct Executable {
    pub(super) steps: Vec<BoundStep>,
    /// Where each submission's steps end.
    pub(super) submissions: Vec<usize>,
    pub(super) status: wgpu::Buffer,
    /// For the status and the clock's ticks. A run takes it, and puts it back if all went well.
    pub(super) readback: Option<wgpu::Buffer>,
    pub(super) clock: Option<Clock>,
    /// The value of status word 0 after the last run.
    pub(super) sealed: u32,
    pub(super) profile: bool,
    #[cfg_attr(not(feature = "wgpu-31"), expect(dead_code, reason = "it keeps them out of the pool"))]
    pub(super) blocks: Vec<Arc<Block>>,
}

pub(super) struct BoundStep {
    pub kernel: &'static str,
    pub pipeline: Arc<Pipeline>,
    pub bindings: wgpu::BindGroup,
    pub params: Vec<u32>,
    pub grid: [u32; 3],
    /// When profiling: the clock's mark after this step, if the next step is another kernel's.
    pub mark: Option<u32>,
}

impl Device {
    /// `kept` has the buffer for each kept one of the program, but for the status.
    pub fn load(
        &self,
        program: Program,
        placement: &Placement,
        kept: HashMap<usize, Arc<Block>>,
        target: &Target,
    ) -> Result<Executable> {
        let pipelines = self.pipelines(&program)?;
        let slots = self.allocate(&placement.slots, target.adapter.max_memory)?;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let status = self.create_buffer(program.buffers[STATUS].bytes, usage, false)?;
        let buffer_of = |id: usize| {
            placement.slot_of[id].map(|slot| &slots[slot]).or(kept.get(&id)).map_or(&status, |block| &block.buffer)
        };
        let uniforms = self.uniforms(&program, &pipelines)?;

        let submissions = submissions(&program.steps, target.options.max_work);
        let next_kernels: Vec<&str> =
            program.steps.iter().skip(1).map(|step| step.variant.kernel).chain([""]).collect();
        let mut marks = 2..;
        let mut groups = HashMap::new();
        let mut bind = |step: Step, pipeline: Arc<Pipeline>, uniform: Option<Uniform>, next_kernel: &str| {
            let create = || {
                let windows =
                    step.windows.iter().map(|window| range(buffer_of(window.buffer), window.offset, window.bytes));
                let uniform =
                    uniform.as_ref().map(|(buffer, offset)| (1, range(buffer, *offset, 4 * step.params.len() as u64)));
                let resources = [(0, status.as_entire_binding())].into_iter().chain(uniform).chain((2..).zip(windows));
                let entries: Vec<_> =
                    resources.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
                self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout: &pipeline.layout,
                    entries: &entries,
                })
            };
            let key = (Arc::as_ptr(&pipeline), step.windows.clone());
            let bindings =
                if pipeline.immediates { groups.entry(key).or_insert_with(create).clone() } else { create() };
            let kernel = step.variant.kernel;
            let mark = (target.options.profile && kernel != next_kernel).then(|| marks.next()).flatten();
            BoundStep { kernel, pipeline, bindings, params: step.params, grid: step.grid, mark }
        };
        let parts = program.steps.into_iter().zip(pipelines).zip(uniforms.into_iter().zip(next_kernels));
        let steps = parts.map(|((step, pipeline), (uniform, next_kernel))| bind(step, pipeline, uniform, next_kernel));
        let steps = self.guarded(0, || steps.collect())?;
        let clock = Clock::new(self, marks.start - 2)?;
        let blocks = slots.iter().chain(kept.values()).cloned().collect();
        Ok(Executable {
            steps,
            submissions,
            status,
            readback: None,
            clock,
            sealed: 0,
            profile: target.options.profile,
            blocks,
        })
    }

    /// Where the parameters of each step lie, if they are not immediates.
    fn uniforms(&self, program: &Program, pipelines: &[Arc<Pipeline>]) -> Result<Vec<Option<Uniform>>> {
        // At most 8 MiB a buffer, which every adapter allows.
        const STEPS: usize = 1 << 14;
        let mut places = Vec::new();
        for (steps, pipelines) in program.steps.chunks(STEPS).zip(pipelines.chunks(STEPS)) {
            let mut words: Vec<u32> = Vec::new();
            let mut place = |(step, pipeline): (&Step, &Arc<Pipeline>)| {
                (!pipeline.immediates).then(|| {
                    let offset = words.len();
                    words.extend(&step.params);
                    words.resize(words.len().next_multiple_of(ALIGNMENT as usize / 4), 0);
                    4 * offset as u64
                })
            };
            let offsets: Vec<Option<u64>> = steps.iter().zip(pipelines).map(&mut place).collect();
            if words.is_empty() {
                places.resize(places.len() + steps.len(), None);
                continue;
            }
            let buffer = self.create_buffer(4 * words.len() as u64, BufferUsages::UNIFORM, true)?;
            buffer.get_mapped_range_mut(..).map_err(failure)?.copy_from_slice(bytemuck::cast_slice(&words));
            self.guarded(0, || buffer.unmap())?;
            places.extend(offsets.into_iter().map(|offset| Some((buffer.clone(), offset?))));
        }
        Ok(places)
    }
}

/// A uniform buffer and an offset in it.
type Uniform = (wgpu::Buffer, u64);

fn range(buffer: &wgpu::Buffer, offset: u64, bytes: u64) -> wgpu::BindingResource<'_> {
    // Windows are rounded up, but a caller's own buffer may end with its last entry.
    let bytes = bytes.min((buffer.size() - offset) & !3);
    wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size: NonZeroU64::new(bytes) })
}

/// Where each submission ends: only at the last step, unless the caller bounded their work.
fn submissions(steps: &[Step], most_work: Option<u64>) -> Vec<usize> {
    let (mut ends, mut work) = (Vec::new(), 0);
    for (index, step) in steps.iter().enumerate() {
        if work > 0 && step.work > 0 && most_work.is_some_and(|most| work + step.work > most) {
            ends.push(index);
            work = 0;
        }
        work += step.work;
    }
    ends.push(steps.len());
    ends
}

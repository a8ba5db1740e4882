//! A program bound to a device: its pipelines, buffers and bind groups, ready to run any number of times.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::sync::Arc;

use wgpu::BufferUsages;

use super::clock::Clock;
use super::pipelines::Pipeline;
use super::readback::Readback;
use super::{Block, Device, failure};
use crate::Result;
use crate::program::{ALIGNMENT, Placement, Program, STATUS, Step};
use crate::settings::Target;

pub(crate) struct Executable {
    pub(super) steps: Vec<BoundStep>,
    /// Where each submission's steps end. The last of them is a seal.
    pub(super) submissions: Vec<usize>,
    pub(super) status: wgpu::Buffer,
    /// A submission takes it, and puts it back once it is read.
    pub(super) readback: Option<Readback>,
    pub(super) clock: Option<Clock>,
    /// The value of status word 0 after the last whole submission that was read.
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
    /// `kept` has the buffer for each kept one of the program, but for the status. `held` is all the memory that
    /// the plan then holds, in bytes.
    pub fn load(
        &self,
        mut program: Program,
        placement: &Placement,
        kept: HashMap<usize, Arc<Block>>,
        held: u64,
        target: &Target,
    ) -> Result<Executable> {
        let submissions = split(&mut program.steps, target.options.max_work);
        let pipelines = self.pipelines(&program)?;
        let slots = self.allocate(&placement.slots, held, target.adapter.max_memory)?;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let status = self.create_buffer(program.buffers[STATUS].bytes, usage, false)?;
        let buffer_of = |id: usize| {
            placement.slot_of[id].map(|slot| &slots[slot]).or(kept.get(&id)).map_or(&status, |block| &block.buffer)
        };
        let uniforms = self.uniforms(&program, &pipelines)?;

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

/// Where each submission ends: only at the last step, unless the caller bounded their work. Each then gets a
/// copy of the last step, the seal, since a driver can drop one submission and run the next.
fn split(steps: &mut Vec<Step>, most_work: Option<u64>) -> Vec<usize> {
    let (mut ends, mut work) = (Vec::new(), 0);
    if let (Some(most), Some(seal)) = (most_work, steps.last().cloned()) {
        for step in std::mem::take(steps) {
            if work > 0 && step.work > 0 && work + step.work > most {
                steps.push(seal.clone());
                ends.push(steps.len());
                work = 0;
            }
            work += step.work;
            steps.push(step);
        }
    }
    ends.push(steps.len());
    ends
}

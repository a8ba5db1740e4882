//! A program bound to a device: its pipelines, buffers and bind groups, ready to run any number of times.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroU64;
use std::sync::Arc;

use wgpu::BufferUsages;

use super::clock::Clock;
use super::pipelines::Pipeline;
use super::pool::Pool;
use super::readback::Readback;
use super::{Block, Device, failure};
use crate::Result;
use crate::program::{ALIGNMENT, Details, Flow, Placement, Program, STATUS, Step, Window};
use crate::settings::Target;

pub(crate) struct Executable {
    /// The last is the completion step, which ends every submission: a driver can drop one and run the next.
    pub(super) steps: Vec<BoundStep>,
    /// One for each step.
    pub(super) groups: Arc<[wgpu::BindGroup]>,
    pub(super) flow: Flow,
    /// The most work in a submission, if the caller has bounded it.
    pub(super) most_work: Option<u64>,
    pub(super) status: wgpu::Buffer,
    pub(super) details: Vec<Details>,
    /// A submission takes it, and puts it back once it is read.
    pub(super) readback: Option<Readback>,
    pub(super) clock: Option<Clock>,
    /// The value of status word 0 after the last whole submission that was read.
    pub(super) completed: u32,
    pub(super) profile: bool,
    /// The block behind each buffer of the program; none for the status, and for one that no step uses.
    pub(super) blocks: Vec<Option<Arc<Block>>>,
    /// The positions of the blocks that may change between runs.
    kept: Vec<usize>,
    pool: Arc<Pool>,
}

impl Executable {
    /// The status, the inputs and the results, which tell its runs from all others.
    pub(super) fn outer_buffers(&self) -> Vec<wgpu::Buffer> {
        let kept = self.kept.iter().flat_map(|&id| &self.blocks[id]).map(|block| &block.buffer);
        [&self.status].into_iter().chain(kept).cloned().collect()
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        self.pool.recent.forget(&self.status);
    }
}

pub(super) struct BoundStep {
    pub kernel: &'static str,
    pub pipeline: Arc<Pipeline>,
    windows: Vec<Window>,
    uniform: Option<Uniform>,
    pub params: Vec<u32>,
    pub grid: [u32; 3],
    /// When profiling: the clock's mark after this step, if the next step is another kernel's. A mark can be
    /// taken only once, so a step that is repeated has none.
    pub mark: Option<u32>,
    pub is_repeated: bool,
}

impl Device {
    /// `kept` has the buffer for each kept one of the program, but for the status. `held` is all the memory that
    /// the plan then holds, in bytes.
    pub fn load(
        &self,
        program: Program,
        placement: &Placement,
        kept: HashMap<usize, Arc<Block>>,
        held: u64,
        target: &Target,
    ) -> Result<Executable> {
        let flow = program.flow();
        let pipelines = self.pipelines(&program)?;
        let slots = self.allocate(&placement.slots, held, target.adapter.max_memory)?;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let status = self.create_buffer(program.buffers[STATUS].bytes, usage, false)?;
        let block_of = |(id, slot): (usize, &Option<usize>)| slot.map(|slot| &slots[slot]).or(kept.get(&id)).cloned();
        let blocks: Vec<Option<Arc<Block>>> = placement.slot_of.iter().enumerate().map(block_of).collect();
        let uniforms = self.uniforms(&program, &pipelines)?;

        let mut repeated = vec![false; program.steps.len()];
        program.repeats.iter().for_each(|repeat| repeated[repeat.steps.clone()].fill(true));
        let kernels: Vec<&str> = program.steps.iter().map(|step| step.variant.kernel).collect();
        let is_marked =
            |index: usize| !repeated[index] && (kernels.get(index + 1) != Some(&kernels[index]) || repeated[index + 1]);
        let mut marks = 2..;
        let mut bind = |step: Step, pipeline: Arc<Pipeline>, uniform: Option<Uniform>, index: usize| {
            let kernel = step.variant.kernel;
            let mark = (target.options.profile && is_marked(index)).then(|| marks.next()).flatten();
            BoundStep {
                kernel,
                pipeline,
                windows: step.windows,
                uniform,
                params: step.params,
                grid: step.grid,
                mark,
                is_repeated: repeated[index],
            }
        };
        let parts = program.steps.into_iter().zip(pipelines).zip(uniforms.into_iter().enumerate());
        let steps = parts.map(|((step, pipeline), (index, uniform))| bind(step, pipeline, uniform, index));
        let steps: Vec<BoundStep> = steps.collect();
        let groups = self.bind_groups(&steps, &status, &blocks, |_| None)?;
        let clock = Clock::new(self, marks.start - 2)?;
        Ok(Executable {
            steps,
            groups,
            flow,
            most_work: target.options.max_work,
            status,
            details: program.details,
            readback: None,
            clock,
            completed: 0,
            profile: target.options.profile,
            blocks,
            kept: kept.into_keys().collect(),
            pool: Arc::clone(&self.pool),
        })
    }

    /// Puts other blocks behind some kept buffers of a program, and makes new bind groups for the steps that use those.
    /// If this fails, the program must be dropped.
    pub fn rebind(&self, program: &mut Executable, kept: impl Iterator<Item = (usize, Arc<Block>)>) -> Result<()> {
        let blocks = &mut program.blocks;
        let mut changed = HashSet::new();
        for (id, block) in kept {
            if !blocks[id].as_ref().is_some_and(|bound| Arc::ptr_eq(bound, &block)) {
                blocks[id] = Some(block);
                changed.insert(id);
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        let Executable { steps, groups, status, blocks, .. } = &*program;
        let is_changed = |step: &BoundStep| step.windows.iter().any(|window| changed.contains(&window.buffer));
        let unchanged = |index: usize| (!is_changed(&steps[index])).then(|| groups[index].clone());
        program.groups = match self.pool.recent.groups_for(&program.outer_buffers()) {
            Some(groups) => groups,
            None => self.bind_groups(steps, status, blocks, unchanged)?,
        };
        Ok(())
    }

    /// One for each step, which is new unless it is `known`, or an earlier step has the same.
    fn bind_groups(
        &self,
        steps: &[BoundStep],
        status: &wgpu::Buffer,
        blocks: &[Option<Arc<Block>>],
        known: impl Fn(usize) -> Option<wgpu::BindGroup>,
    ) -> Result<Arc<[wgpu::BindGroup]>> {
        let mut shared = HashMap::new();
        let group = |(index, step): (usize, _)| {
            let (BoundStep { pipeline, windows, .. }, create): (&BoundStep, _) =
                (step, || self.bind_group(step, status, blocks));
            match known(index) {
                Some(group) => group,
                None if pipeline.immediates => {
                    shared.entry((Arc::as_ptr(pipeline), windows)).or_insert_with(create).clone()
                }
                None => create(),
            }
        };
        self.guarded(0, || steps.iter().enumerate().map(group).collect())
    }

    fn bind_group(&self, step: &BoundStep, status: &wgpu::Buffer, blocks: &[Option<Arc<Block>>]) -> wgpu::BindGroup {
        let (pipeline, windows, uniform) = (&step.pipeline, &step.windows, step.uniform.as_ref());
        let buffer_of = |window: &Window| blocks[window.buffer].as_ref().map_or(status, |block| &block.buffer);
        let windows = windows.iter().map(|window| range(buffer_of(window), window.offset, window.bytes));
        let uniform = uniform.map(|Uniform { buffer, offset, bytes }| (1, range(buffer, *offset, *bytes)));
        let resources = [(0, status.as_entire_binding())].into_iter().chain(uniform).chain((2..).zip(windows));
        let entries: Vec<_> = resources.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.layout,
            entries: &entries,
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
            let place = |(step, offset): (&Step, Option<u64>)| {
                Some(Uniform { buffer: buffer.clone(), offset: offset?, bytes: 4 * step.params.len() as u64 })
            };
            places.extend(steps.iter().zip(offsets).map(place));
        }
        Ok(places)
    }
}

/// The parameters of one step in a uniform buffer.
#[derive(Clone)]
struct Uniform {
    buffer: wgpu::Buffer,
    offset: u64,
    bytes: u64,
}

fn range(buffer: &wgpu::Buffer, offset: u64, bytes: u64) -> wgpu::BindingResource<'_> {
    // Windows are rounded up, but a caller's own buffer may end with its last entry.
    let bytes = bytes.min((buffer.size() - offset) & !3);
    wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size: NonZeroU64::new(bytes) })
}

//! Collects buffers and steps into a [`Program`].

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::check::Check;
use super::launch::{Launch, Parameters, params, ring_words};
use super::small_step::SmallStep;
use super::tensor::{Tensor, buffer_sizes, dense_strides, segment_length};
use crate::dtype::DType;
use crate::program::{
    ALIGNMENT, Buffer, Define, Details, MAX_STEPS, Program, Repeat, STATUS, Step, Variant, Window, too_many_steps,
};
use crate::settings::Target;
use crate::{Error, Result};

params!(Completion { increment });

/// Fewer status words cost less to fetch with every run than to leave out.
const LEAST_DETAILS: u64 = 1 << 12;

/// What operations record their kernels into.
pub(crate) struct Recorder<'a> {
    pub target: &'a Target,
    /// Those of the operation in hand, in the order in which they are to be judged.
    checks: Vec<Box<dyn Check>>,
    program: Program,
    variants: HashSet<Arc<Variant>>,
    status_words: u64,
    watch: u32,
    /// The status word that turns off the steps in hand, or 0.
    pub gate: u32,
    /// In the body of a loop, the gate that all its steps have at least.
    pub loop_gate: Option<u32>,
    /// Whether f32 products may trade accuracy for the matrix units.
    pub fast: bool,
    /// Whether the steps in hand run so often that it repays the compile to fuse them.
    pub fuses_steps: bool,
    offer: Option<EpilogueOffer>,
    /// The work of those steps of the round in hand that are small, each after the position of its step.
    small_steps: Vec<(usize, SmallStep)>,
}

/// The last step stores the first `entries` of its last window, and can apply a formula to each.
pub(crate) struct EpilogueOffer {
    pub entries: u64,
    /// The files of `math/` that it includes, and the ring that it computes in.
    pub libraries: BTreeSet<&'static str>,
    pub ring: DType,
}

/// A loop whose steps are being recorded.
#[must_use]
pub(crate) struct OpenRepeat {
    first: usize,
    gate: u32,
    outer_gates: (u32, Option<u32>),
}

impl<'a> Recorder<'a> {
    pub fn new(target: &'a Target) -> Self {
        let program = Program { buffers: vec![Buffer { bytes: 0, kept: true }], ..Program::default() };
        let fast = target.options.fast;
        Self {
            target,
            checks: Vec::new(),
            program,
            variants: HashSet::new(),
            status_words: 1,
            watch: 0,
            gate: 0,
            loop_gate: None,
            fast,
            fuses_steps: false,
            small_steps: Vec::new(),
            offer: None,
        }
    }

    /// A dense tensor that the host fills.
    pub fn input(&mut self, dtype: DType, shape: &[u64]) -> Result<Tensor> {
        let tensor = self.declare(dtype, shape)?;
        self.keep(&tensor);
        Ok(tensor)
    }

    /// Whether the tensor is dense and starts temporary buffers of the size that it would be given, so that they can be
    /// handed over as it. Sizes are rounded up, so other entries may follow it.
    pub fn is_alone(&self, tensor: &Tensor) -> bool {
        let buffers = self.program.buffers[tensor.buffers.clone()].iter();
        let wanted = buffer_sizes(&tensor.shape, tensor.dtype, self.target.adapter.max_buffer);
        let segment = segment_length(&tensor.shape, tensor.dtype, self.target.adapter.max_buffer);
        buffers.map(|buffer| (buffer.bytes, buffer.kept)).eq(wanted.map(|bytes| (bytes, false)))
            && tensor.is_dense()
            && tensor.offset == 0
            && (tensor.buffers.len() == 1 || tensor.segment == segment)
    }

    /// Lets the tensor's buffers outlive the run.
    pub fn keep(&mut self, tensor: &Tensor) {
        self.program.buffers[tensor.buffers.clone()].iter_mut().for_each(|buffer| buffer.kept = true);
    }

    /// A dense tensor with undefined contents, which is never poisoned.
    pub fn declare(&mut self, dtype: DType, shape: &[u64]) -> Result<Tensor> {
        let needed = shape.iter().fold(u128::from(dtype.bytes()), |bytes, &extent| bytes.saturating_mul(extent.into()));
        let available = self.target.adapter.max_memory.min(1 << 44).into();
        if needed > available {
            return Err(Error::TooLarge { needed, available });
        }
        let first = self.program.buffers.len();
        let sizes = buffer_sizes(shape, dtype, self.target.adapter.max_buffer);
        self.program.buffers.extend(sizes.map(|bytes| Buffer { bytes, kept: false }));
        Ok(Tensor {
            dtype,
            buffers: first..self.program.buffers.len(),
            segment: segment_length(shape, dtype, self.target.adapter.max_buffer),
            offset: 0,
            shape: shape.to_vec(),
            strides: dense_strides(shape),
        })
    }

    /// The first of `count` new status words.
    pub fn status(&mut self, count: u64) -> Result<u32> {
        let first = self.status_words;
        self.status_words += count;
        if self.status_words * 4 > self.target.adapter.max_binding {
            let most = self.target.adapter.max_binding * 4;
            return Err(Error::Limit(format!("a plan can invert at most about {most} matrices on this adapter")));
        }
        Ok(first as u32)
    }

    /// The first of so many new status words for a summary, which are followed by its details. Those must stay zero while it is.
    pub fn status_with_details(&mut self, summary: u32, details: u64) -> Result<u32> {
        let first = self.status(u64::from(summary) + details)?;
        if details >= LEAST_DETAILS {
            self.program
                .details
                .push(Details { summary: first as usize..(first + summary) as usize, end: self.status_words as usize });
        }
        Ok(first)
    }

    /// Leaves a check for the host to judge after the run.
    pub fn check(&mut self, check: impl Check + 'static) {
        self.checks.push(Box::new(check));
    }

    /// The checks that were left since the last call.
    pub fn take_checks(&mut self) -> Vec<Box<dyn Check>> {
        std::mem::take(&mut self.checks)
    }

    /// A status word as a tensor of rank 0.
    pub fn status_tensor(&self, word: u32) -> Tensor {
        let (buffers, offset) = (STATUS..STATUS + 1, word.into());
        Tensor { dtype: DType::WORDS, buffers, segment: u64::MAX, offset, shape: Vec::new(), strides: Vec::new() }
    }

    /// Records steps that set the status word `watch` if they store a value that is not finite; 0 is no word.
    pub fn watching<T>(&mut self, watch: u32, record: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.watch, watch);
        let result = record(self);
        self.watch = outer;
        result
    }

    /// Records steps that do nothing once the status word `gate` is set; 0 is no word. A step must not
    /// set its own gate.
    pub fn gated<T>(&mut self, gate: u32, record: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.gate, gate);
        let result = record(self);
        self.gate = outer;
        result
    }

    /// Records products that need every entry's full precision, whatever `Options::fast` says.
    pub fn exactly<T>(&mut self, record: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.fast, false);
        let result = record(self);
        self.fast = outer;
        result
    }

    /// Records steps that are not watched, and have no gate but that of the loop around them.
    pub fn unconditionally<T>(&mut self, record: impl FnOnce(&mut Self) -> T) -> T {
        self.gated(self.loop_gate.unwrap_or(0), |recorder| recorder.watching(0, record))
    }

    /// Starts the steps of one round of a loop, which ends early once the status word `gate` is set; 0 is no word.
    pub fn begin_repeat(&mut self, gate: u32) -> OpenRepeat {
        let open = OpenRepeat { first: self.steps(), gate, outer_gates: (self.gate, self.loop_gate) };
        self.gate = if gate == 0 { self.gate } else { gate };
        (self.loop_gate, self.offer) = (Some(self.gate), None);
        self.small_steps.clear();
        open
    }

    /// `extra_length` is as in [`Repeat`].
    pub fn end_repeat(&mut self, OpenRepeat { first, gate, outer_gates }: OpenRepeat, rounds: u64, extra_length: u64) {
        ((self.gate, self.loop_gate), self.offer) = (outer_gates, None);
        self.small_steps.clear();
        if first < self.steps() {
            self.program.repeats.push(Repeat { steps: first..self.steps(), rounds, gate, extra_length });
        }
    }

    /// Makes the steps from `first` on write `value` straight into `target`, if they are done with that by then and
    /// both are alone in their buffers. Returns whether it did.
    pub fn redirect(&mut self, value: &Tensor, target: &Tensor, first: usize) -> bool {
        let uses =
            |tensor: &Tensor, step: &Step| step.windows.iter().any(|window| tensor.buffers.contains(&window.buffer));
        let fits = self.is_alone(value) && self.is_alone(target) && value.shape == target.shape;
        let Some(written) = self.program.steps[first..].iter().position(|step| uses(value, step)) else { return false };
        // An inner loop that has begun by then may read the target again.
        let inner = self.program.repeats.iter().filter(|repeat| repeat.steps.contains(&(first + written)));
        let written = inner.map(|repeat| repeat.steps.start).fold(first + written, usize::min);
        let later = &mut self.program.steps[written..];
        if !fits || later.iter().any(|step| uses(target, step)) {
            return false;
        }
        for window in
            later.iter_mut().flat_map(|step| &mut step.windows).filter(|window| value.buffers.contains(&window.buffer))
        {
            window.buffer = window.buffer - value.buffers.start + target.buffers.start;
        }
        true
    }

    /// The number of buffers so far. Any that is declared later has at least this position.
    pub fn buffers(&self) -> usize {
        self.program.buffers.len()
    }

    /// The number of steps so far.
    pub fn steps(&self) -> usize {
        self.program.steps.len()
    }

    /// Records one dispatch of so many workgroups.
    pub fn dispatch<P: Parameters>(&mut self, launch: Launch, params: &P, groups: u64, work: u64) -> Result<()> {
        let adapter = &self.target.adapter;
        let most = u64::from(adapter.max_workgroups);
        let z = groups.div_ceil(most * most);
        let y = groups.div_ceil(most * z);
        if self.program.steps.len() == MAX_STEPS {
            return Err(too_many_steps());
        } else if z > most || groups >= 1 << 31 {
            return Err(Error::Limit(format!("{groups} workgroups do not fit a grid of {most} on each side")));
        }

        let mut words = vec![groups as u32, self.watch, self.gate];
        words.extend(ring_words(launch.dtype));
        words.extend(bytemuck::cast_slice::<P, u32>(std::slice::from_ref(params)));
        words.resize(words.len().next_multiple_of(4), 0);
        // One buffer cannot be bound both ways in a dispatch, even for disjoint ranges.
        let aliased = launch
            .reads
            .iter()
            .any(|read| read.buffer == STATUS || launch.writes.iter().any(|write| write.buffer == read.buffer));
        let mut defines = launch.ring_defines(adapter);
        defines.extend([
            ("read", if aliased { "read_write" } else { "read" }.into()),
            ("immediates", (words.len() * 4 <= adapter.immediate_bytes as usize).into()),
            ("gated", (self.gate != 0).into()),
        ]);
        defines.extend(launch.defines);
        let check_indices = self.target.options.check_indices;
        let variant = Variant { kernel: launch.kernel, defines, fields: P::FIELDS, check_indices };
        let variant = self.shared(variant);

        let windows = [launch.reads, launch.writes].concat();
        debug_assert!(windows.iter().all(|window| window.bytes <= adapter.max_binding));
        let grid = [groups.div_ceil(y * z), y, z].map(|extent| extent as u32);
        self.program.steps.push(Step { variant, params: words, windows, grid, work });
        self.offer = None;
        Ok(())
    }

    fn shared(&mut self, variant: Variant) -> Arc<Variant> {
        let variant = self.variants.get(&variant).cloned().unwrap_or_else(|| Arc::new(variant));
        self.variants.insert(variant.clone());
        variant
    }

    /// A step with a gate of its own may not run, and is fused with no other.
    fn can_fuse(&self) -> bool {
        self.fuses_steps && self.loop_gate == Some(self.gate)
    }

    /// Describes the work of the last step, or the part of it that is an epilogue.
    pub fn describe_small_step(&mut self, describe: impl FnOnce(u32) -> Option<SmallStep>, is_epilogue: bool) {
        let last = self.steps() - 1;
        let is_whole = !is_epilogue || self.small_steps.last().is_some_and(|&(step, _)| step == last);
        match (self.can_fuse() && is_whole).then(|| describe(self.watch)).flatten() {
            Some(small) => self.small_steps.push((last, small)),
            None => self.small_steps.clear(),
        }
    }

    /// Whether the last two steps are small, so that one dispatch is saved if another takes their place.
    pub fn ends_with_small_steps(&self) -> bool {
        [1, 2].iter().all(|back| self.small_steps.iter().any(|(step, _)| step + back == self.steps()))
    }

    /// Takes the last step out of the program, if it is small and the caller `takes` over its windows and its work.
    pub fn take_small_step(
        &mut self,
        takes: impl FnOnce(&[Window], &[(usize, SmallStep)]) -> bool,
    ) -> Option<(Vec<Window>, Vec<SmallStep>)> {
        let first = self.small_steps.iter().position(|&(step, _)| step + 1 == self.program.steps.len())?;
        let step = self.program.steps.pop_if(|step| takes(&step.windows, &self.small_steps[first..]))?;
        self.offer = None;
        Some((step.windows, self.small_steps.drain(first..).map(|(_, small)| small).collect()))
    }

    /// Says that the last step's shader has `common/epilogue.wgsl`, if it stores the first `entries` of its last window.
    pub fn offer_epilogue(&mut self, entries: Option<u64>, libraries: BTreeSet<&'static str>, ring: DType) {
        let entries = entries.filter(|_| self.can_fuse());
        self.offer = entries.map(|entries| EpilogueOffer { entries, libraries, ring });
    }

    pub fn offered_epilogue(&self) -> Option<(&EpilogueOffer, &Step)> {
        self.offer.as_ref().zip(self.program.steps.last())
    }

    /// Gives the last step further windows, of which it writes only the last, and these defines in place of its own.
    pub fn extend_last_step(
        &mut self,
        mut defines: Vec<(&'static str, Define)>,
        windows: impl Iterator<Item = Window>,
    ) {
        let Some(mut step) = self.program.steps.pop() else { return };
        step.windows.extend(windows);
        if step.windows.iter().any(|window| window.buffer == STATUS) {
            defines.push(("read", "read_write".into()));
        }
        let kept = step.variant.defines.iter().filter(|(name, _)| defines.iter().all(|(new, _)| new != name));
        let defines = kept.chain(&defines).cloned().collect();
        step.variant = self.shared(Variant { defines, ..*step.variant });
        self.program.steps.push(step);
        self.offer = None;
    }

    /// Ends the program with the step that marks a run as complete.
    pub fn finish(mut self) -> Result<Program> {
        self.dispatch(Launch::new("completion", DType::F32), &Completion { increment: 1 }, 1, 0)?;
        self.program.buffers[STATUS].bytes = (self.status_words * 4).next_multiple_of(ALIGNMENT);
        Ok(self.program)
    }
}

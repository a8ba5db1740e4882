//! Collects buffers and steps into a [`Program`].

use std::collections::HashSet;
use std::sync::Arc;

use super::launch::{Launch, Parameters};
use super::tensor::{dense_strides, segment_length};
use super::{Check, Tensor, copy, fill, params};
use crate::program::{ALIGNMENT, Buffer, Program, STATUS, Step, Variant};
use crate::ring::Arith;
use crate::settings::Target;
use crate::{Error, Result};

/// The most dispatches in a plan.
pub(super) const MAX_STEPS: usize = 1 << 19;

params!(Seal { increment });

/// What operations record their kernels into.
pub(crate) struct Recorder<'a> {
    pub target: &'a Target,
    /// What the status words mean, in the order of the steps that set them.
    pub checks: Vec<Check>,
    /// The matrices of its batch that the operation in hand is to eliminate carefully, if not all.
    pub suspects: Vec<u64>,
    program: Program,
    variants: HashSet<Arc<Variant>>,
    status_words: u64,
    watch: u32,
    pub(super) gate: u32,
    /// Whether f32 products may trade accuracy for the matrix units.
    pub(super) fast: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(target: &'a Target) -> Self {
        let program = Program { buffers: vec![Buffer { bytes: 0, kept: true }], steps: Vec::new() };
        let fast = target.options.fast;
        Self {
            target,
            checks: Vec::new(),
            suspects: Vec::new(),
            program,
            variants: HashSet::new(),
            status_words: 1,
            watch: 0,
            gate: 0,
            fast,
        }
    }

    /// A dense tensor that the host fills.
    pub fn input(&mut self, arith: Arith, shape: &[u64]) -> Result<Tensor> {
        let tensor = self.declare(arith, shape)?;
        self.keep(&tensor);
        Ok(tensor)
    }

    /// A dense tensor with undefined contents.
    pub fn alloc(&mut self, arith: Arith, shape: &[u64]) -> Result<Tensor> {
        let tensor = self.declare(arith, shape)?;
        if self.target.options.poison {
            self.unconditionally(|recorder| fill(recorder, &tensor, u64::MAX))?;
        }
        Ok(tensor)
    }

    pub fn zeros(&mut self, arith: Arith, shape: &[u64]) -> Result<Tensor> {
        let tensor = self.declare(arith, shape)?;
        self.unconditionally(|recorder| fill(recorder, &tensor, 0))?;
        Ok(tensor)
    }

    /// A dense copy, converted to `arith`.
    pub fn converted(&mut self, tensor: &Tensor, arith: Arith) -> Result<Tensor> {
        let dense = self.alloc(arith, &tensor.shape)?;
        copy(self, tensor, &dense)?;
        Ok(dense)
    }

    /// The tensor itself if it is dense, else a dense copy.
    pub fn dense(&mut self, tensor: &Tensor) -> Result<Tensor> {
        if tensor.is_dense() { Ok(tensor.reshape(&tensor.shape)) } else { self.converted(tensor, tensor.arith) }
    }

    /// The tensor as a result: dense, and alone in buffers that outlive the run.
    pub fn output(&mut self, tensor: &Tensor) -> Result<Tensor> {
        let buffers = self.program.buffers[tensor.buffers.clone()].iter();
        let wanted = self.buffer_sizes(tensor.arith, &tensor.shape);
        let alone = buffers.map(|buffer| (buffer.bytes, buffer.kept)).eq(wanted.map(|bytes| (bytes, false)));
        let segment = segment_length(&tensor.shape, tensor.arith, self.target.adapter.max_buffer);
        let usable = alone
            && tensor.is_dense()
            && tensor.offset == 0
            && (tensor.buffers.len() == 1 || tensor.segment == segment);
        let result = if usable { tensor.clone() } else { self.converted(tensor, tensor.arith)? };
        self.keep(&result);
        Ok(result)
    }

    fn keep(&mut self, tensor: &Tensor) {
        self.program.buffers[tensor.buffers.clone()].iter_mut().for_each(|buffer| buffer.kept = true);
    }

    fn buffer_sizes(&self, arith: Arith, shape: &[u64]) -> impl Iterator<Item = u64> + use<> {
        let (length, segment) =
            (shape.iter().product::<u64>(), segment_length(shape, arith, self.target.adapter.max_buffer));
        let sizes = (0..length.div_ceil(segment).max(1)).map(move |index| segment.min(length - index * segment).max(1));
        sizes.map(move |size| (size * arith.bytes()).next_multiple_of(ALIGNMENT))
    }

    fn declare(&mut self, arith: Arith, shape: &[u64]) -> Result<Tensor> {
        let needed = shape.iter().fold(u128::from(arith.bytes()), |bytes, &extent| bytes.saturating_mul(extent.into()));
        let available = self.target.adapter.max_memory.min(1 << 44).into();
        if needed > available {
            return Err(Error::TooLarge { needed, available });
        }
        let first = self.program.buffers.len();
        let sizes = self.buffer_sizes(arith, shape);
        self.program.buffers.extend(sizes.map(|bytes| Buffer { bytes, kept: false }));
        Ok(Tensor {
            arith,
            buffers: first..self.program.buffers.len(),
            segment: segment_length(shape, arith, self.target.adapter.max_buffer),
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

    /// A status word as a tensor of rank 0.
    pub fn status_tensor(&self, word: u32) -> Tensor {
        let (buffers, offset) = (STATUS..STATUS + 1, word.into());
        Tensor { arith: Arith::WORDS, buffers, segment: u64::MAX, offset, shape: Vec::new(), strides: Vec::new() }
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

    fn unconditionally<T>(&mut self, record: impl FnOnce(&mut Self) -> T) -> T {
        self.gated(0, |recorder| recorder.watching(0, record))
    }

    /// The number of steps so far.
    pub fn steps(&self) -> usize {
        self.program.steps.len()
    }

    pub(super) fn too_many_steps() -> Error {
        Error::Limit(format!("the plan needs more than {MAX_STEPS} dispatches, which is the limit"))
    }

    pub(super) fn dispatch<P: Parameters>(&mut self, launch: Launch, params: &P, groups: u64, work: u64) -> Result<()> {
        let adapter = &self.target.adapter;
        let most = u64::from(adapter.max_workgroups);
        let z = groups.div_ceil(most * most);
        let y = groups.div_ceil(most * z);
        if self.program.steps.len() == MAX_STEPS {
            return Err(Self::too_many_steps());
        } else if z > most || groups >= 1 << 31 {
            return Err(Error::Limit(format!("{groups} workgroups do not fit a grid of {most} on each side")));
        }

        let mut words = vec![groups as u32, self.watch, self.gate];
        words.extend(launch.ring_words());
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
        let variant = self.variants.get(&variant).cloned().unwrap_or_else(|| Arc::new(variant));
        self.variants.insert(variant.clone());

        let windows = [launch.reads, launch.writes].concat();
        debug_assert!(windows.iter().all(|window| window.bytes <= adapter.max_binding));
        let grid = [groups.div_ceil(y * z), y, z].map(|extent| extent as u32);
        self.program.steps.push(Step { variant, params: words, windows, grid, work });
        Ok(())
    }

    /// Ends the program with the step that marks a run as complete.
    pub fn finish(mut self) -> Result<(Program, Vec<Check>)> {
        self.dispatch(Launch::new("seal", Arith::F32), &Seal { increment: 1 }, 1, 0)?;
        self.program.buffers[STATUS].bytes = (self.status_words * 4).next_multiple_of(ALIGNMENT);
        Ok((self.program, self.checks))
    }
}

//! The arrays and steps of a resident loop, as its operations add them.
//!
//! Operations see tensors over the whole batch, so views work as they do elsewhere. A tensor's one buffer is the position
//! of an [`Array`].

use std::collections::BTreeSet;

use super::obstacle::{Fit, Obstacle};
use super::state::Storage;
use crate::dtype::DType;
use crate::program::Define;
use crate::record::{Tensor, dense_strides};

/// How a kernel is shared out, and what it may spend workgroup memory on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub threads: u64,
    pub members: u64,
    /// The most entries of an operand that are copied into workgroup memory, for one member or for all.
    pub most_cached: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Place {
    /// In workgroup memory, of which each member has its own part of the array.
    Own,
    /// There too, but each member has a copy of the whole, and computes it for itself.
    Copied,
    /// There too, once for all members. It is only read.
    Common,
    /// In storage at an offset, where it is only read.
    Stored(u64),
    /// In storage at an offset, where it is read and written at indices.
    Kept(u64),
    Counter,
}

#[derive(Clone, Debug)]
pub(super) struct Array {
    pub dtype: DType,
    pub place: Place,
    /// The entries of the whole array.
    pub len: u64,
    /// Whether it outlives a round.
    pub persists: bool,
    /// For a kept array, the strides by which every step must reach its members.
    pub member_strides: Option<Vec<u64>>,
    /// For a stored array, its copies in workgroup memory.
    pub caches: Vec<usize>,
    /// The array whose memory it uses.
    pub alias: Option<usize>,
}

/// One fragment of the kernel.
#[derive(Clone, Debug, Default)]
pub(super) struct Step {
    pub fields: Vec<(&'static str, Define)>,
    /// What the workgroup's threads share out.
    pub items: u64,
    /// The iterations of loops within one item.
    pub inner_iterations: u64,
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
    /// Arrays of which each item reads only the entry that it writes of its result.
    pub reads_in_step: Vec<usize>,
}

pub(crate) struct Team {
    pub(super) layout: Layout,
    /// The leading axes along which the members lie.
    pub(super) batch: Vec<u64>,
    pub(super) ring: Option<DType>,
    pub(super) arrays: Vec<Array>,
    /// Before the first round, in each, and after the last.
    pub(super) loads: Vec<Step>,
    pub(super) steps: Vec<Step>,
    pub(super) stores: Vec<Step>,
    pub(super) storage: Storage,
    /// What the steps need of `math/` and of `common/reductions.wgsl`.
    pub(super) libraries: BTreeSet<&'static str>,
    pub(super) reducers: BTreeSet<&'static str>,
    /// Each matrix that was eliminated, with its inverse and the parts of its determinant.
    pub(super) eliminated: Vec<(Tensor, [Tensor; 2])>,
    /// For one member: the most entries that a step could give a thread each, and the multiply-adds of a round.
    pub(super) widest: u64,
    pub(super) work: u64,
    /// Those of them that are in products with a vector, which use each entry of their matrix once.
    pub(super) thin_work: u64,
    pub(super) stops: bool,
}

impl Team {
    pub(super) fn new(layout: Layout, batch: &[u64]) -> Self {
        Self {
            layout,
            batch: batch.to_vec(),
            ring: None,
            arrays: Vec::new(),
            loads: Vec::new(),
            steps: Vec::new(),
            stores: Vec::new(),
            storage: Storage::default(),
            libraries: BTreeSet::new(),
            reducers: BTreeSet::new(),
            eliminated: Vec::new(),
            widest: 1,
            work: 0,
            thin_work: 0,
            stops: false,
        }
    }

    /// The members of the whole batch.
    pub(super) fn members(&self) -> u64 {
        self.batch.iter().product()
    }

    /// How many leading axes of a shape are those of the members: all of the batch, or none.
    pub(super) fn member_axes(&self, shape: &[u64]) -> usize {
        if shape.starts_with(&self.batch) { self.batch.len() } else { 0 }
    }

    /// The entries that one member has of a shape.
    pub(super) fn entries(&self, shape: &[u64]) -> u64 {
        shape[self.member_axes(shape)..].iter().product()
    }

    /// The entries that one member has of an array in workgroup memory.
    pub(super) fn size(&self, array: &Array) -> u64 {
        if array.place == Place::Own { array.len / self.members() } else { array.len }
    }

    /// From one member's part to the next. An odd distance spreads the members over the memory's banks.
    pub(super) fn pitch(&self, array: &Array) -> u64 {
        self.size(array) | u64::from(self.layout.members > 1)
    }

    pub(super) fn declare(&mut self, dtype: DType, shape: &[u64], place: Place, persists: bool) -> Fit<Tensor> {
        let tensor = Tensor::shape_only(shape);
        if tensor.len() == 0 {
            return Err(Obstacle::Empty);
        } else if dtype.is_number() && *self.ring.get_or_insert(dtype) != dtype {
            return Err(Obstacle::MixedTypes);
        }
        self.arrays.push(Array {
            dtype,
            place,
            len: tensor.len(),
            persists,
            member_strides: None,
            caches: Vec::new(),
            alias: None,
        });
        Ok(Tensor { dtype, buffers: self.arrays.len() - 1..self.arrays.len(), strides: dense_strides(shape), ..tensor })
    }

    /// A dense tensor in workgroup memory, with undefined contents.
    pub fn array(&mut self, dtype: DType, shape: &[u64]) -> Fit<Tensor> {
        self.declare(dtype, shape, if shape.starts_with(&self.batch) { Place::Own } else { Place::Copied }, false)
    }

    /// The number of finished rounds.
    pub fn counter(&mut self) -> Fit<Tensor> {
        self.declare(DType::I32, &[], Place::Counter, true)
    }

    /// Whether a tensor is the whole of an array that steps may write.
    pub fn is_alone(&self, tensor: &Tensor) -> bool {
        let array = &self.arrays[tensor.buffers.start];
        matches!(array.place, Place::Own | Place::Copied | Place::Kept(_))
            && tensor.is_dense()
            && tensor.len() == array.len
    }

    /// Adds a step to the round. Each member has `count` items in it, which together do `work` multiply-adds.
    pub(super) fn add_step(&mut self, kind: &'static str, count: u64, work: u64, mut step: Step) {
        step.fields.extend([("kind", kind.into()), ("count", count.into())]);
        let is_intact = |tensor: &Tensor| !step.writes.contains(&tensor.buffers.start);
        self.eliminated.retain(|(matrix, results)| is_intact(matrix) && results.iter().all(is_intact));
        // A long sum can be shared out too.
        (self.widest, self.work) = (self.widest.max(count).max(work / 16), self.work.saturating_add(work));
        self.steps.push(Step { items: step.items.max(count).saturating_mul(self.layout.members), ..step });
    }
}

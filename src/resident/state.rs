//! What enters and leaves a resident loop: the values that it reads from outside, and the slots of its state.

use std::cmp::Reverse;
use std::ops::Range;

use super::access::Use;
use super::obstacle::{Fit, Obstacle};
use super::team::{Array, Place, Step, Team};
use crate::dtype::DType;
use crate::record::{Tensor, dense_strides};

/// One array among those that are packed into storage.
pub(super) struct Packed {
    pub dtype: DType,
    pub offset: u64,
    pub shape: Vec<u64>,
    /// What it holds before the first round, as a tensor of the recorder that broadcasts to its shape.
    pub source: Option<Tensor>,
    /// Its position among the team's arrays.
    array: usize,
}

#[derive(Default)]
pub(super) struct Storage {
    pub packed: Vec<Packed>,
    /// The entries of the buffer of words, and of that of numbers.
    pub lengths: [u64; 2],
    /// For each slot, its position in `packed`, and whether that has a copy for each member along a first axis.
    pub slots: Vec<(usize, bool)>,
}

impl Team {
    fn pack(&mut self, dtype: DType, shape: &[u64], source: Option<&Tensor>, place: fn(u64) -> Place) -> Fit<Tensor> {
        let offset = self.storage.lengths[usize::from(dtype.is_number())];
        let tensor = self.declare(dtype, shape, place(offset), true)?;
        // Copies of aligned arrays can move four entries at a time.
        self.storage.lengths[usize::from(dtype.is_number())] = offset.saturating_add(tensor.len().next_multiple_of(4));
        self.storage.packed.push(Packed {
            dtype,
            offset,
            shape: shape.to_vec(),
            source: source.cloned(),
            array: tensor.buffers.start,
        });
        Ok(tensor)
    }

    /// A tensor of the recorder, for the body to read. Views of the same entries, such as K and K.T, are packed once.
    pub fn captured(&mut self, tensor: &Tensor) -> Fit<Tensor> {
        if tensor.len() == 0 {
            return Err(Obstacle::Empty);
        }
        let mut axes: Vec<usize> =
            (0..tensor.rank()).filter(|&axis| tensor.shape[axis] > 1 && tensor.strides[axis] > 0).collect();
        axes.sort_by_key(|&axis| Reverse(tensor.strides[axis]));
        let entries = tensor.permuted(&axes);
        let is_same = |packed: &&Packed| {
            packed.source.as_ref() == Some(&entries)
                && packed.shape == entries.shape
                && !self.arrays[packed.array].is_state()
        };
        let array = match self.storage.packed.iter().find(is_same) {
            Some(packed) => packed.array,
            None => self.pack(tensor.dtype, &entries.shape, Some(&entries), Place::Stored)?.buffers.start,
        };
        let mut view = Tensor { dtype: tensor.dtype, buffers: array..array + 1, ..Tensor::shape_only(&tensor.shape) };
        axes.iter().zip(dense_strides(&entries.shape)).for_each(|(&axis, stride)| view.strides[axis] = stride);
        Ok(view)
    }

    /// The next slot of the state, which starts as the recorder's tensor `first` if the body reads it.
    pub fn slot(&mut self, dtype: DType, shape: &[u64], first: Option<&Tensor>, stays_in_storage: bool) -> Fit<Tensor> {
        let is_copied = !stays_in_storage && !shape.starts_with(&self.batch);
        self.storage.slots.push((self.storage.packed.len(), is_copied));
        let copies = if is_copied { vec![self.members()] } else { Vec::new() };
        if shape
            .iter()
            .try_fold(copies.iter().product::<u64>(), |len, &extent| len.checked_mul(extent))
            .is_none_or(|len| len >> 32 != 0)
        {
            return Err(Obstacle::Binding);
        }
        let stored = self.pack(dtype, &[&copies, shape].concat(), first, Place::Kept)?;
        if stays_in_storage {
            return Ok(stored);
        }
        let local = self.declare(dtype, shape, if is_copied { Place::Copied } else { Place::Own }, true)?;
        let [stored, id] = [&stored, &local].map(|tensor| tensor.buffers.start);
        self.loads.extend(first.map(|_| self.transfer(stored, id, true)));
        self.stores.push(self.transfer(stored, id, false));
        Ok(local)
    }

    /// Ends the round, in which each slot of the `state` takes its `next` value. If the loop `stops`, the first slot says
    /// which members are running.
    pub fn commit(&mut self, next: Vec<Tensor>, state: &[Tensor], stops: bool) -> Fit<()> {
        let mut changes: Vec<(Tensor, &Tensor)> =
            next.into_iter().zip(state).filter(|(value, slot)| value != *slot).collect();
        let overwritten: Vec<Range<usize>> = changes.iter().map(|(_, slot)| slot.buffers.clone()).collect();
        for (value, _) in changes.iter_mut().filter(|(value, _)| overwritten.contains(&value.buffers)) {
            *value = self.copied(value)?;
        }
        for (value, slot) in &changes {
            let is_shared = changes.iter().filter(|(other, _)| other.buffers == value.buffers).count() > 1;
            if is_shared || !self.redirect(value, slot) {
                self.copy(value, slot)?;
            }
        }
        self.stops = stops;
        if stops {
            let (mut step, count) = (Step::default(), self.entries(&state[0].shape));
            self.bind(&mut step, "running", &state[0], state[0].rank(), Use::Read)?;
            self.add_step("vote", count, count, step);
        }
        Ok(())
    }

    /// Lets the steps that make a value write it straight into its slot, if none needs the slot's old entries by then.
    fn redirect(&mut self, value: &Tensor, slot: &Tensor) -> bool {
        let [from, to] = [value, slot].map(|tensor| tensor.buffers.start);
        let Some(first) = self.steps.iter().position(|step| step.writes.contains(&from)) else { return false };
        let uses_slot = |step: &Step| step.writes.contains(&to) || step.reads.contains(&to);
        let (writer, later) = (&self.steps[first], &self.steps[first + 1..]);
        let count = |ids: &[usize]| ids.iter().filter(|&&id| id == to).count();
        let is_free = count(&writer.reads) == count(&writer.reads_in_step) && !later.iter().any(uses_slot);
        if !is_free
            || self.arrays[from].persists
            || !self.is_alone(value)
            || self.arrays[from].place != self.arrays[to].place
        {
            return false;
        }
        self.arrays[from].alias = Some(to);
        let ids = self.steps.iter_mut().flat_map(|step| step.reads.iter_mut().chain(&mut step.writes));
        ids.filter(|id| **id == from).for_each(|id| *id = to);
        true
    }
}

impl Array {
    fn is_state(&self) -> bool {
        matches!(self.place, Place::Kept(_))
    }
}

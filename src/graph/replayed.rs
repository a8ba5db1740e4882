//! A loop whose body is recorded once, and encoded once for each round.

use std::collections::{BTreeMap, HashSet};

use super::judge::Body;
use super::loops::{Loop, Slot};
use super::lower::Pass;
use super::{ArrayType, Op, Output};
use crate::Result;
use crate::dtype::DType;
use crate::kernels::{History, copy, next_round};
use crate::record::{Recorder, Tensor};

/// Fewer rounds do not repay the compile of the shaders that do the work of several steps.
const ROUNDS_FOR_FUSED_STEPS: u64 = 32;

impl Pass<'_> {
    /// Returns the last state, by slots, and the checks of the body. `note` is for the explanation.
    pub(super) fn replay(&mut self, index: usize, id: usize, note: String) -> Result<(BTreeMap<usize, Tensor>, Body)> {
        let (graph, slots) = (self.graph, &self.schedule.slots[&index]);
        let Loop { rounds, stops, starting, .. } = *graph.loop_at(id);
        let outer_buffer = std::mem::replace(&mut self.first_buffer, self.recorder.buffers());
        let mut state = BTreeMap::new();
        for (&slot, Slot { entering, next }) in slots {
            let ArrayType { dtype, shape } = graph.type_of(*next);
            let tensor = self.recorder.alloc(*dtype, shape)?;
            if let Some((node, first)) = *entering {
                copy(&mut self.recorder, &self.tensors[&first], &tensor)?;
                self.tensors.insert(Output { node, result: 0 }, tensor.clone());
            }
            state.insert(slot, tensor);
        }
        let (round, gate) = (self.recorder.counter_word()?, if stops { self.recorder.gate_word()? } else { 0 });
        if starting.is_some() {
            let (unread, history) = (self.recorder.status(1)?, History::new(&mut self.recorder, 0..0)?);
            let running = Some(&state[&0]);
            self.recorder.gated(gate, |recorder| next_round(recorder, unread, &history, running))?;
        }
        let counter = self.nodes_in(Some(id)).iter().find(|&&node| graph.nodes[node].op == Op::Counter(id));
        if let Some(&node) = counter {
            self.tensors.insert(Output { node, result: 0 }, self.recorder.status_tensor(round).read_as(DType::I32));
        }
        self.outline.add_loop(note, self.recorder.steps());

        let (repeat, first_word, first_buffer) =
            (self.recorder.begin_repeat(gate), self.recorder.status(0)?, self.recorder.buffers());
        let outer_fuses = self.recorder.fuses_steps;
        self.recorder.fuses_steps |= rounds >= ROUNDS_FOR_FUSED_STEPS;
        let (first_step, nodes) = (self.recorder.steps(), self.record_scope(Some(id))?);
        let changes = slots.iter().map(|(slot, Slot { next, .. })| (self.tensors[next].clone(), &state[slot]));
        commit(&mut self.recorder, changes.collect(), first_step, first_buffer)?;
        let words = first_word..self.recorder.status(0)?;
        let history = History::new(&mut self.recorder, words)?;
        if stops || counter.is_some() || !history.is_empty() || self.recorder.ends_with_small_steps() {
            next_round(&mut self.recorder, round, &history, stops.then(|| &state[&0]))?;
            self.outline.note_fusion(self.recorder.steps() - 1);
        }
        self.recorder.end_repeat(repeat, rounds, 0);
        (self.first_buffer, self.recorder.fuses_steps) = (outer_buffer, outer_fuses);
        Ok((state, Body { history, nodes }))
    }
}

/// Makes each value the content of its slot. The round began with the step `first_step` and the buffer `first_buffer`.
fn commit(
    recorder: &mut Recorder,
    mut changes: Vec<(Tensor, &Tensor)>,
    first_step: usize,
    first_buffer: usize,
) -> Result<()> {
    changes.retain(|(value, slot)| value != *slot);
    let overwritten: HashSet<usize> = changes.iter().map(|(_, slot)| slot.buffers.start).collect();
    for (value, _) in changes.iter_mut().filter(|(value, _)| overwritten.contains(&value.buffers.start)) {
        *value = recorder.converted(value, value.dtype)?;
    }

    for (value, slot) in &changes {
        let is_shared = changes.iter().filter(|(other, _)| other.buffers == value.buffers).count() > 1;
        let is_redirected =
            !is_shared && value.buffers.start >= first_buffer && recorder.redirect(value, slot, first_step);
        if !is_redirected {
            copy(recorder, value, slot)?;
        }
    }
    Ok(())
}

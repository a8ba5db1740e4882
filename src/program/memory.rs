//! Lets temporary buffers whose lifetimes do not overlap share an allocation.

use std::collections::BTreeSet;

use super::Program;

/// Where a program's temporary buffers live.
#[derive(Debug)]
pub(crate) struct Placement {
    /// The size of each allocation.
    pub slots: Vec<u64>,
    /// For each buffer, its allocation; none if it is kept or unused.
    pub slot_of: Vec<Option<usize>>,
    /// The size of the allocations and the kept buffers together.
    pub total_bytes: u64,
}

impl Placement {
    pub fn of(program: &Program) -> Self {
        let mut last_use = vec![0; program.buffers.len()];
        for (index, step) in program.steps.iter().enumerate() {
            step.windows.iter().for_each(|window| last_use[window.buffer] = index);
        }

        let mut slots: Vec<u64> = Vec::new();
        let mut slot_of = vec![None; program.buffers.len()];
        let mut free: BTreeSet<(u64, usize)> = BTreeSet::new();
        for (index, step) in program.steps.iter().enumerate() {
            let temporaries =
                || step.windows.iter().map(|window| window.buffer).filter(|&id| !program.buffers[id].kept);
            for id in temporaries() {
                if slot_of[id].is_some() {
                    continue;
                }
                let bytes = program.buffers[id].bytes;
                // The tightest fit, unless that would tie up a far larger slot; else the largest slot grows.
                let fitting = free.range((bytes, 0)..).next().filter(|(size, _)| *size <= (bytes * 8).max(1 << 16));
                let slot = match fitting.or_else(|| free.range(..(bytes, 0)).next_back()).copied() {
                    Some(entry) => free.take(&entry).map_or(0, |(_, slot)| slot),
                    None => {
                        slots.push(0);
                        slots.len() - 1
                    }
                };
                slots[slot] = slots[slot].max(bytes);
                slot_of[id] = Some(slot);
            }
            let finished = temporaries().filter(|&id| last_use[id] == index).filter_map(|id| slot_of[id]);
            free.extend(finished.map(|slot| (slots[slot], slot)));
        }

        let kept: u64 = program.buffers.iter().filter(|buffer| buffer.kept).map(|buffer| buffer.bytes).sum();
        Self { total_bytes: kept + slots.iter().sum::<u64>(), slots, slot_of }
    }
}

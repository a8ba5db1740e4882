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
        let endings = endings(program);
        let mut slots: Vec<u64> = Vec::new();
        let mut slot_of = vec![None; program.buffers.len()];
        let mut free: BTreeSet<(u64, usize)> = BTreeSet::new();
        for (index, step) in program.steps.iter().enumerate() {
            for id in step.windows.iter().map(|window| window.buffer).filter(|&id| !program.buffers[id].kept) {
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
            free.extend(endings[index].iter().filter_map(|&id| slot_of[id]).map(|slot| (slots[slot], slot)));
        }

        let kept: u64 = program.buffers.iter().filter(|buffer| buffer.kept).map(|buffer| buffer.bytes).sum();
        Self { total_bytes: kept + slots.iter().sum::<u64>(), slots, slot_of }
    }
}

/// For each step, the buffers that are not needed after it. One that a loop takes from before it is needed in every round.
fn endings(program: &Program) -> Vec<Vec<usize>> {
    let mut lifetimes: Vec<Option<(usize, usize)>> = vec![None; program.buffers.len()];
    for (index, step) in program.steps.iter().enumerate() {
        step.windows.iter().for_each(|window| lifetimes[window.buffer].get_or_insert((index, index)).1 = index);
    }
    for repeat in &program.repeats {
        for window in program.steps[repeat.steps.clone()].iter().flat_map(|step| &step.windows) {
            if let Some((_, last)) = lifetimes[window.buffer].as_mut().filter(|(first, _)| *first < repeat.steps.start)
            {
                *last = (*last).max(repeat.steps.end - 1);
            }
        }
    }
    let mut endings = vec![Vec::new(); program.steps.len()];
    for (id, lifetime) in lifetimes.into_iter().enumerate() {
        lifetime.inspect(|&(_, last)| endings[last].push(id));
    }
    endings
}

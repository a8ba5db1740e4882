//! Sorts the steps of a round into levels with a barrier between them, and lets arrays share workgroup memory.

use std::cmp::Reverse;
use std::ops::Range;

use super::team::{Array, Place, Step, Team};

/// Each step goes into the first level after all that it must follow. The steps of one level are independent.
pub(super) fn levels(steps: &[Step]) -> Vec<Vec<&Step>> {
    let (mut levels, mut level_of) = (Vec::<Vec<&Step>>::new(), Vec::new());
    for step in steps {
        let meets = |ids: &[usize], others: &[usize]| ids.iter().any(|id| others.contains(id));
        let follows = |earlier: &Step| {
            meets(&earlier.writes, &step.reads)
                || meets(&earlier.writes, &step.writes)
                || meets(&earlier.reads, &step.writes)
        };
        let level = steps
            .iter()
            .zip(&level_of)
            .filter(|(earlier, _)| follows(earlier))
            .map(|(_, level)| level + 1)
            .max()
            .unwrap_or(0);
        levels.resize(levels.len().max(level + 1), Vec::new());
        levels[level].push(step);
        level_of.push(level);
    }
    levels
}

/// Where the arrays lie in workgroup memory.
pub(super) struct Allocation {
    /// By the arrays' positions.
    pub offsets: Vec<u64>,
    /// The entries of the memory for words, and of that for numbers.
    pub lengths: [u64; 2],
}

impl Allocation {
    pub fn of(team: &Team, levels: &[Vec<&Step>]) -> Self {
        let mut lifetimes: Vec<Option<[usize; 2]>> =
            team.arrays.iter().map(|array| array.persists.then_some([0, usize::MAX])).collect();
        for (level, steps) in levels.iter().enumerate() {
            for &id in steps.iter().flat_map(|step| step.reads.iter().chain(&step.writes)) {
                let [_, last] = lifetimes[id].get_or_insert([level; 2]);
                *last = level.max(*last);
            }
        }
        let length = |array: &Array| match array.place {
            Place::Own | Place::Copied => team.pitch(array).saturating_mul(team.layout.members),
            Place::Common => array.len,
            Place::Stored(_) | Place::Kept(_) | Place::Counter => 0,
        };
        let mut order: Vec<(usize, [usize; 2])> =
            lifetimes.into_iter().enumerate().filter_map(|(id, lifetime)| Some((id, lifetime?))).collect();
        order.sort_by_key(|&(id, _)| (!team.arrays[id].persists, Reverse(length(&team.arrays[id]))));

        let (mut offsets, mut lengths) = (vec![0; team.arrays.len()], [0; 2]);
        let mut placed: [Vec<(Range<u64>, [usize; 2])>; 2] = Default::default();
        for (id, [first, last]) in order {
            let (memory, length) = (usize::from(team.arrays[id].dtype.is_number()), length(&team.arrays[id]));
            let mut taken: Vec<&Range<u64>> = placed[memory]
                .iter()
                .filter(|(_, other)| other[0] <= last && first <= other[1])
                .map(|(range, _)| range)
                .collect();
            taken.sort_by_key(|range| range.start);
            let offset = taken.iter().fold(0u64, |offset, range| {
                if offset.saturating_add(length) <= range.start { offset } else { offset.max(range.end) }
            });
            let end = offset.saturating_add(length);
            placed[memory].push((offset..end, [first, last]));
            (offsets[id], lengths[memory]) = (offset, lengths[memory].max(end));
        }
        let offsets = team.arrays.iter().enumerate().map(|(id, array)| offsets[array.alias.unwrap_or(id)]).collect();
        Self { offsets, lengths }
    }
}

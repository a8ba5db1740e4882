//! Shares a resident loop out among workgroups and dispatches, and records it.

use std::fmt;

use super::levels::{Allocation, levels};
use super::obstacle::{Fit, Obstacle};
use super::state::Packed;
use super::team::{Layout, Place, Step, Team};
use crate::Result;
use crate::algorithms::estimate::retry_if_set;
use crate::dtype::DType;
use crate::error::Bytes;
use crate::kernels::{History, copy, next_round, with_functions};
use crate::program::{ALIGNMENT, Define};
use crate::record::{Launch, Method, Recorder, Space, Tensor, params, weight};
use crate::settings::Target;

params!(Params { rounds, rounds_per_dispatch, finished_dispatches });

/// The multiply-adds that one workgroup does in the time that a dependent dispatch costs.
const WORK_OF_A_DISPATCH: u64 = 1 << 16;
/// The same in products with a vector, where it waits for memory unless other workgroups fill the device.
const THIN_WORK_OF_A_DISPATCH: u64 = 5000;
/// A kernel of more steps takes too long to compile.
const MOST_STEPS: usize = 200;
/// Workgroup memory for the gate and the count of rounds, and for the padding of its two arrays.
const SPARE_BYTES: u64 = 128;

pub(crate) struct Kernel {
    team: Team,
    bytes: u64,
    rounds_per_dispatch: u64,
}

impl Kernel {
    /// The kernel for members along `batch`, with the steps that `fill` adds. Replayed, a round would take about so many
    /// `dispatches`.
    pub fn fitted(target: &Target, batch: &[u64], dispatches: u64, fill: &dyn Fn(&mut Team) -> Fit<()>) -> Fit<Self> {
        let (knobs, available) = (target.knobs.resident, u64::from(target.adapter.workgroup_memory));
        let with = |layout: Layout| {
            let mut team = Team::new(layout, batch);
            fill(&mut team).map(|()| Self::of(target, team))
        };
        let Self { team: alone, bytes, .. } = with(Layout { threads: 1, members: 1, most_cached: 0 })?;
        let (members, fill_device) = (alone.members(), u64::from(knobs.workgroups_to_fill_device));
        let most_stored = target.adapter.max_binding - ALIGNMENT;
        let is_replay_faster = if members < fill_device / 4 {
            alone.work > dispatches * WORK_OF_A_DISPATCH || alone.thin_work > dispatches * THIN_WORK_OF_A_DISPATCH
        } else {
            // In a large batch the tiled kernels do better at far less work.
            alone.work > dispatches * WORK_OF_A_DISPATCH / 8
        };
        if alone.steps.len() > MOST_STEPS {
            return Err(Obstacle::LongBody);
        } else if bytes > available {
            return Err(Obstacle::Memory(bytes, available));
        } else if alone.storage.lengths.iter().any(|length| length.saturating_mul(alone.ring().bytes()) > most_stored)
            || members >> 30 != 0
        {
            return Err(Obstacle::Binding);
        } else if is_replay_faster {
            return Err(Obstacle::MuchWork);
        }

        let (threads, entries) = (u64::from(knobs.batch_threads), u64::from(knobs.entries_per_thread));
        let wanted = (threads * entries / alone.widest).clamp(1, (members / fill_device).max(1));
        let layouts = [available / 4, 256, 0].into_iter().flat_map(|most_cached| {
            std::iter::successors(Some(wanted), |&members| (members > 1).then_some(members * 3 / 4)).map(move |own| {
                let most = if members < fill_device { knobs.max_threads.into() } else { threads };
                Layout { threads: (own * alone.widest).next_multiple_of(32).min(most), members: own, most_cached }
            })
        });
        let mut obstacle = Obstacle::Memory(bytes, available);
        for layout in layouts {
            match with(layout)? {
                kernel if kernel.bytes > available => {}
                Self { rounds_per_dispatch: 0, .. } => obstacle = Obstacle::MuchWork,
                kernel => return Ok(kernel),
            }
        }
        Err(obstacle)
    }

    fn of(target: &Target, team: Team) -> Self {
        let [words, numbers] = Allocation::of(&team, &levels(&team.steps)).lengths;
        let bytes = numbers
            .saturating_mul(team.ring().bytes())
            .saturating_add(words.saturating_mul(4))
            .saturating_add(SPARE_BYTES);
        let iterations = |steps: &[Step]| {
            let of_step = |step: &Step| {
                (step.items.div_ceil(team.layout.threads) + 1).saturating_mul(step.inner_iterations.saturating_add(1))
            };
            steps.iter().map(of_step).fold(1, u64::saturating_add)
        };
        let most = target.thread_iterations();
        let by_iterations = most.saturating_sub(iterations(&team.loads).saturating_add(iterations(&team.stores)))
            / iterations(&team.steps);
        let rounds_per_dispatch = by_iterations.min(target.dispatch_work() / work_of_round(&team));
        Self { team, bytes, rounds_per_dispatch }
    }

    /// Records the loop, and returns the last value of each slot.
    pub fn record(&self, recorder: &mut Recorder, rounds: u64) -> Result<Vec<Tensor>> {
        let (team, ring) = (&self.team, self.team.ring());
        let [words, numbers] = team.storage.lengths.map(|length| [length.max(1)]);
        let buffers = [recorder.alloc(DType::WORDS, &words)?, recorder.alloc(ring, &numbers)?];
        let place = |packed: &Packed| {
            let buffer = buffers[usize::from(packed.dtype.is_number())].read_as(packed.dtype);
            buffer.slice(0, packed.offset..packed.offset + packed.shape.iter().product::<u64>()).reshape(&packed.shape)
        };
        for packed in &team.storage.packed {
            packed.source.as_ref().map_or(Ok(()), |source| copy(recorder, source, &place(packed)))?;
        }
        let last = |&(position, is_copied): &(usize, bool)| {
            let tensor = place(&team.storage.packed[position]);
            if is_copied { tensor.at(0, 0) } else { tensor }
        };
        let state: Vec<Tensor> = team.storage.slots.iter().map(last).collect();

        let rounds_per_dispatch = self.rounds_per_dispatch.min(rounds);
        let (dispatches, trouble) = (rounds.div_ceil(rounds_per_dispatch), recorder.status(1)?);
        let finished_dispatches = if dispatches > 1 { recorder.counter_word()? } else { 0 };
        let gate = if dispatches > 1 && team.stops { recorder.gate_word()? } else { 0 };
        let repeat = (dispatches > 1).then(|| recorder.begin_repeat(gate));
        let bound = Space::new(&[], &buffers.each_ref(), 0).pieces(recorder.target)?.swap_remove(0).operands;
        let launch = self.launch(recorder.target).bind(&bound, 2);
        let params =
            Params { rounds: rounds as u32, rounds_per_dispatch: rounds_per_dispatch as u32, finished_dispatches };
        let (groups, work) = (team.members().div_ceil(team.layout.members), work_of_round(team) * rounds_per_dispatch);
        recorder.watching(trouble, |recorder| recorder.dispatch(launch, &params, groups, work))?;
        if let Some(repeat) = repeat {
            let history = History::new(recorder, 0..0)?;
            next_round(recorder, finished_dispatches, &history, team.stops.then(|| &state[0]))?;
            recorder.end_repeat(repeat, dispatches, (rounds_per_dispatch - 1).min(256));
        }
        retry_if_set(recorder, trouble, Method::Replayed);
        Ok(state)
    }

    fn launch(&self, target: &Target) -> Launch {
        let (team, threads) = (&self.team, self.team.layout.threads);
        let levels = levels(&team.steps);
        let Allocation { offsets, lengths } = Allocation::of(team, &levels);
        let mut numbers = 0u32..;
        let mut level = |steps: &[&Step]| {
            // Each step starts at the thread after the last of the step before, so that small ones run side by side.
            let mut first_thread = 0;
            let mut step = |step: &&Step| {
                let own = [
                    ("number", numbers.next().into()),
                    ("items", step.items.into()),
                    ("first_thread", first_thread.into()),
                ];
                first_thread = (first_thread + step.items.next_multiple_of(32)) % threads;
                Define::from_pairs(step.fields.iter().cloned().chain(own))
            };
            let uses_storage = steps
                .iter()
                .flat_map(|step| step.reads.iter().chain(&step.writes))
                .any(|&id| matches!(team.arrays[id].place, Place::Kept(_)));
            Define::from_pairs([
                ("steps", Define::from(steps.iter().map(&mut step).collect::<Vec<_>>())),
                ("uses_storage", uses_storage.into()),
            ])
        };
        let [loads, stores] = [&team.loads, &team.stores].map(|steps| level(&Vec::from_iter(steps)));
        with_functions(Launch::new("resident", team.ring()).pivoting(), target, team.libraries.clone(), true)
            .define("threads", threads)
            .define("members", team.layout.members)
            .define("batch", team.members())
            .define("offsets", offsets)
            .define("lengths", lengths.map(|length| length.max(1)).to_vec())
            .define("reducers", Vec::from_iter(team.reducers.iter().copied()))
            .define("stops", team.stops)
            .define("loads", loads)
            .define("stores", stores)
            .define("levels", levels.iter().map(|steps| level(steps)).collect::<Vec<_>>())
    }
}

/// For all members, in the multiply-adds of a tiled product that take as long.
fn work_of_round(team: &Team) -> u64 {
    team.work.saturating_mul(team.members()).saturating_mul(8 * weight(team.ring())).max(1)
}

impl Team {
    fn ring(&self) -> DType {
        self.ring.unwrap_or(DType::WORDS)
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Layout { threads, members, .. }, bytes) = (self.team.layout, Bytes(self.bytes.into()));
        write!(f, "a workgroup of {threads} threads holds {members} of {} members in {bytes}", self.team.members())
    }
}

//! `common/team.wgsl`: how the matrices of a factorisation are shared out among threads and workgroups.

use crate::dtype::DType;
use crate::record::{Launch, Piece, Tensor};
use crate::settings::Target;

/// Workgroup memory for the teams' words and the gate.
const SPARE_BYTES: u64 = 1024 + 64;

/// What one matrix asks of its team.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub dtype: DType,
    /// The entries of workgroup memory, and those that come on top for each thread.
    pub entries: u64,
    pub entries_per_thread: u64,
    /// The most threads that have work along each side. Those across are given out first.
    pub sides: [u64; 2],
    /// At most so many iterations would a single thread take.
    pub iterations: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Teams {
    dtype: DType,
    down: u64,
    across: u64,
    /// From one team's entries to the next. An odd distance spreads the teams over the memory's banks.
    pitch: u64,
    threads: u64,
    most_teams: u64,
    /// The entries of all teams, rounded up to a size class.
    memory: u64,
}

fn room(target: &Target, dtype: DType) -> u64 {
    (u64::from(target.adapter.workgroup_memory) - SPARE_BYTES) / dtype.bytes()
}

impl Demand {
    fn pitch(&self, lanes: u64) -> u64 {
        (self.entries + lanes * self.entries_per_thread) | 1
    }

    fn words(&self) -> u64 {
        self.entries.saturating_mul(self.dtype.bytes() / 4)
    }

    /// Whether a workgroup has the memory and the time for it.
    pub fn is_met(&self, target: &Target) -> bool {
        let most = u64::from(target.knobs.teams.max_threads);
        self.pitch(most) <= room(target, self.dtype) && self.iterations / most <= target.thread_iterations()
    }

    /// Whether a whole matrix is one team's work, rather than factored in blocks.
    pub fn is_small(&self, target: &Target) -> bool {
        self.words() <= target.knobs.factor.max_words.into() && self.is_met(target)
    }

    /// For a matrix that stays in storage.
    pub fn whole_workgroup(&self, target: &Target) -> Teams {
        Self { iterations: u64::MAX >> 2, ..*self }.teams(target, 1)
    }

    pub fn teams(&self, target: &Target, batch: u64) -> Teams {
        let (knobs, room) = (target.knobs.teams, room(target, self.dtype));
        let [shared, most] = [knobs.batch_threads, knobs.max_threads].map(u64::from);
        let [down, across] = self.sides.map(|side| side.min(most).next_power_of_two());
        let filling = u64::from(knobs.workgroups_to_fill_device) * shared / batch.max(1);
        let wanted =
            (self.words() / u64::from(knobs.words_per_thread)).max(filling).next_power_of_two().min(down * across);
        let mut lanes = wanted.max(self.iterations.div_ceil(target.thread_iterations()).next_power_of_two()).min(most);
        while lanes < shared && shared / lanes * self.pitch(lanes) > room {
            lanes *= 2;
        }
        let (threads, across, pitch) = (lanes.max(shared), across.min(lanes), self.pitch(lanes));
        let needed = (threads / lanes * pitch).max(1024);
        let memory = needed.next_multiple_of(needed.next_power_of_two() / 4).min(room);
        let most_teams = if threads == shared { shared } else { 1 };
        Teams { dtype: self.dtype, down: lanes / across, across, pitch, threads, most_teams, memory }
    }
}

impl Teams {
    pub fn launch(&self, kernel: &'static str) -> Launch {
        Launch::new(kernel, self.dtype)
            .define("threads", self.threads)
            .define("most_teams", self.most_teams)
            .define("memory", self.memory)
            .define("alone", self.down * self.across == 1)
    }

    /// The parameter `teams`, and the workgroups, for so many matrices.
    pub fn cover(&self, matrices: u64) -> ([u32; 4], u64) {
        let groups = matrices.div_ceil(self.threads / (self.down * self.across));
        ([self.down, self.across, self.pitch, matrices].map(|count| count as u32), groups)
    }
}

/// The offset of each operand of a piece, and the strides of its first three axes. Any further view is zero.
pub(super) fn views<const N: usize>(piece: &Piece, tensors: &[&Tensor]) -> [[u32; 4]; N] {
    let mut views = [[0; 4]; N];
    for ((view, bound), tensor) in views.iter_mut().zip(&piece.operands).zip(tensors) {
        let strides = bound
            .strides
            .iter()
            .copied()
            .chain(tensor.strides[bound.strides.len()..].iter().map(|&stride| stride as u32));
        view.iter_mut().zip([bound.offset].into_iter().chain(strides)).for_each(|(word, value)| *word = value);
    }
    views
}

//! `jacobi.wgsl`, `jacobi_update.wgsl` and `sort_spectrum.wgsl`: eigenvalues and singular values by rotations.

use super::registers::size_class;
use super::teams::views;
use super::verdict::Verdict;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params, weight};
use crate::settings::Target;

params!(Params {
    a: [u32; 4],
    values: [u32; 4],
    left: [u32; 4],
    right: [u32; 4],
    batch,
    order,
    sweeps,
    blocks,
    round,
    verdict,
    refused,
    first_bit,
});
params!(Update { work: [u32; 4], rotations: [u32; 4], blocks, layers, round });
params!(Sort {
    work: [u32; 4],
    scales: [u32; 4],
    changed: [u32; 4],
    values: [u32; 4],
    left: [u32; 4],
    right: [u32; 4],
    order,
    verdict,
    refused,
    first_bit,
});

const MOST_SMALL_ORDER: u64 = 64;
/// The bytes of the factors that a thread keeps in registers.
const THREAD_BYTES: u64 = 512;

/// The results for a batch of square matrices.
pub(crate) struct Spectrum {
    pub is_hermitian: bool,
    /// [batch, n]
    pub values: Tensor,
    /// None if only the values are wanted. Otherwise U, and Vᴴ unless the matrices are Hermitian.
    pub factors: Vec<Tensor>,
    pub verdict: Verdict,
}

/// Large matrices on their way to the diagonal.
pub(crate) struct JacobiState {
    /// [batch, layers, N, N]: the matrices, which are padded with zeros to whole pairs of blocks, and then U and V if they are wanted.
    pub work: Tensor,
    /// [batch, sides, N·side + pairs]: the products of the rotations of each pair of blocks, from the left and from the right.
    pub rotations: Tensor,
    /// [batch]: the log magnitude that each matrix was normalised by, and whether a sweep has changed it.
    pub scales: Tensor,
    pub changed: Tensor,
    /// The order of a pair of blocks.
    pub side: u64,
}

/// How `jacobi.wgsl` shares out matrices of one size class.
struct Layout {
    dtype: DType,
    width: u64,
    factors: u64,
}

impl Layout {
    fn of(dtype: DType, order: u64, factors: u64) -> Self {
        Self { dtype, width: size_class(order).0, factors }
    }

    /// An upper bound on a team's workgroup memory.
    fn team_bytes(&self) -> u64 {
        (self.width * (self.width + 8) + 4) * self.dtype.bytes() + 4 * self.width + 8
    }

    fn row_bytes(&self) -> u64 {
        self.factors * self.width * self.dtype.bytes()
    }

    fn room(target: &Target) -> u64 {
        u64::from(target.adapter.workgroup_memory) - 128
    }

    fn fits(&self, target: &Target) -> bool {
        self.width <= MOST_SMALL_ORDER.min(target.knobs.registers.max_order.into())
            && self.row_bytes() <= THREAD_BYTES
            && self.team_bytes() <= Self::room(target)
    }

    /// The launch for so many matrices, and how many of them a workgroup owns.
    fn launch(&self, target: &Target, batch: u64) -> (Launch, u64) {
        // With two rows of each factor, every thread also has a pair of the matrix's.
        let is_crowded = batch >= target.knobs.teams.workgroups_to_fill_device.into();
        let held = if self.factors == 0 || (is_crowded && 2 * self.row_bytes() <= THREAD_BYTES) { 2 } else { 1 };
        // A matrix of a small batch waits for each round, which is shorter if other threads rotate its factors meanwhile.
        let is_apart = !is_crowded && self.factors > 0 && self.width > 16;
        let first_holder = if is_apart { 32 } else { 0 };
        let lanes = first_holder + self.width / held;
        // A workgroup sweeps until its slowest matrix is diagonal, so it has few.
        let teams = (32 / lanes).min(Self::room(target) / self.team_bytes()).max(1);
        let launch = Launch::new("jacobi", self.dtype).define("width", self.width).define("held", held);
        (launch.define("first_holder", first_holder).define("teams", teams), teams)
    }
}

impl Spectrum {
    /// The most sweeps of a small matrix, which takes about 8.
    const SWEEPS: u64 = 40;

    pub fn sides(&self) -> u64 {
        2 - u64::from(self.is_hermitian)
    }

    /// Whether matrices of this type take one dispatch.
    pub fn is_small(&self, target: &Target, dtype: DType) -> bool {
        let order = self.values.shape[1];
        let words = order * order * dtype.bytes() / 4;
        words <= target.knobs.factor.max_words.into()
            && Layout::of(dtype, order, self.factors.len() as u64).fits(target)
    }

    /// The order of a pair of blocks.
    pub fn side(&self, target: &Target, dtype: DType) -> u64 {
        let mut sides =
            std::iter::successors(Some(target.knobs.factor.jacobi.into()), |&side| (side > 4).then_some(side / 2));
        // `jacobi_update.wgsl` holds two tiles.
        let fits = |side: u64| 2 * side * side * dtype.bytes() <= Layout::room(target);
        sides.find(|&side| fits(side) && Layout::of(dtype, side, self.sides()).fits(target)).unwrap_or(4)
    }

    fn with_kind(&self, launch: Launch, factors: u64) -> Launch {
        launch.define("hermitian", self.is_hermitian).define("factors", factors)
    }

    pub fn of_small(&self, recorder: &mut Recorder, a: &Tensor) -> Result<()> {
        let ((batch, order, _), factors) = (a.matrices(), self.factors.len() as u64);
        let (launch, teams) = Layout::of(a.dtype, order, factors).launch(recorder.target, batch[0]);
        let tensors: Vec<&Tensor> = [a, &self.values].into_iter().chain(&self.factors).collect();
        for piece in Space::new(batch, &tensors, 256 * order.pow(3) * weight(a.dtype)).pieces(recorder.target)? {
            let ([a, values, left, right], groups) = (views(&piece, &tensors), piece.volume().div_ceil(teams));
            let (verdict, refused, first_bit) = self.verdict.words(piece.start[0]);
            let (order, sweeps) = (order as u32, Self::SWEEPS as u32);
            let params = Params {
                batch: piece.extent[0],
                a,
                values,
                left,
                right,
                order,
                sweeps,
                verdict,
                refused,
                first_bit,
                ..Params::default()
            };
            let launch = self.with_kind(launch.clone(), factors).define("blocked", false);
            recorder.dispatch(launch.bind(&piece.operands, tensors.len() - 1), &params, groups, piece.work)?;
        }
        Ok(())
    }

    /// One round of a sweep over large matrices, in which each block meets one other.
    pub fn rotate_blocks(&self, recorder: &mut Recorder, state: &JacobiState, round: u64) -> Result<()> {
        let JacobiState { work, rotations, changed, side, .. } = state;
        let ([batch, layers, order], dtype) = ([0, 1, 2].map(|axis| work.shape[axis]), work.dtype);
        let (pairs, blocks, round) = (order / side, (2 * order / side) as u32, round as u32);
        let (launch, teams) = Layout::of(dtype, *side, self.sides()).launch(recorder.target, batch * pairs);
        let tensors = [&work.at(1, 0), changed, rotations];
        for piece in Space::new(&[batch], &tensors, 32 * order * side * side * weight(dtype)).pieces(recorder.target)? {
            let ([a, values, left], parts) = (views(&piece, &tensors), piece.volume() * pairs);
            let params = Params {
                batch: parts as u32,
                a,
                values,
                left,
                order: *side as u32,
                sweeps: 1,
                blocks,
                round,
                ..Params::default()
            };
            let launch = self.with_kind(launch.clone(), self.sides()).define("blocked", true);
            recorder.dispatch(launch.bind(&piece.operands, 3), &params, parts.div_ceil(teams), piece.work)?;
        }

        let (tensors, cost) = ([rotations, work], layers * order * order * (4 * side * weight(dtype) + TRAFFIC));
        for piece in Space::new(&[batch], &tensors, cost).pieces(recorder.target)? {
            let [rotations, work] = views(&piece, &tensors);
            let launch =
                Launch::new("jacobi_update", dtype).define("hermitian", self.is_hermitian).define("side", *side);
            let (params, groups) = (
                Update { work, rotations, blocks, layers: layers as u32, round },
                piece.volume() * layers * pairs * pairs,
            );
            recorder.dispatch(launch.bind(&piece.operands, 1), &params, groups, piece.work)?;
        }
        Ok(())
    }

    /// Takes the results from large matrices that have had their last sweep.
    pub fn sort(&self, recorder: &mut Recorder, state: &JacobiState) -> Result<()> {
        let (batch, order) = (self.values.shape[0], self.values.shape[1]);
        let tensors: Vec<&Tensor> =
            [&state.work, &state.scales, &state.changed, &self.values].into_iter().chain(&self.factors).collect();
        for piece in Space::new(&[batch], &tensors, 4 * order * order * TRAFFIC).pieces(recorder.target)? {
            let [work, scales, changed, values, left, right] = views(&piece, &tensors);
            let (verdict, refused, first_bit) = self.verdict.words(piece.start[0]);
            let params =
                Sort { work, scales, changed, values, left, right, order: order as u32, verdict, refused, first_bit };
            let launch = self.with_kind(Launch::new("sort_spectrum", state.work.dtype), self.factors.len() as u64);
            recorder.dispatch(
                launch.bind(&piece.operands, tensors.len() - 3),
                &params,
                piece.volume() * order,
                piece.work,
            )?;
        }
        Ok(())
    }
}

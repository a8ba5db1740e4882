//! `jacobi.wgsl`, `jacobi_update.wgsl` and `sort_spectrum.wgsl`: eigenvalues and singular values by rotations.

use super::teams::{Demand, views};
use super::verdict::Verdict;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params, weight};
use crate::settings::Target;

params!(Params {
    teams: [u32; 4],
    a: [u32; 4],
    values: [u32; 4],
    left: [u32; 4],
    right: [u32; 4],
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

fn demand(dtype: DType, order: u64, factors: u64, sweeps: u64) -> Demand {
    let even = order.next_multiple_of(2);
    let entries = 2 * even + (1 + factors) * even * (even | 1);
    let iterations = sweeps * even * (even + 4) * (even + 4);
    Demand { dtype, entries, entries_per_thread: 0, sides: [even / 2, even / 2], iterations }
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
        order <= MOST_SMALL_ORDER && demand(dtype, order, self.factors.len() as u64, Self::SWEEPS).is_small(target)
    }

    /// The order of a pair of blocks.
    pub fn side(&self, target: &Target, dtype: DType) -> u64 {
        let mut sides = std::iter::successors(Some(target.knobs.factor.jacobi.into()), |side| Some(side / 2));
        sides.find(|&side| demand(dtype, side, self.sides(), 1).is_met(target)).unwrap_or(4)
    }

    fn with_kind(&self, launch: Launch, factors: u64) -> Launch {
        launch.define("hermitian", self.is_hermitian).define("factors", factors)
    }

    pub fn of_small(&self, recorder: &mut Recorder, a: &Tensor) -> Result<()> {
        let ((batch, order, _), factors) = (a.matrices(), self.factors.len() as u64);
        let teams = demand(a.dtype, order, factors, Self::SWEEPS).teams(recorder.target, batch[0]);
        let tensors: Vec<&Tensor> = [a, &self.values].into_iter().chain(&self.factors).collect();
        for piece in Space::new(batch, &tensors, 256 * order.pow(3) * weight(a.dtype)).pieces(recorder.target)? {
            let ([a, values, left, right], (layout, groups)) = (views(&piece, &tensors), teams.cover(piece.volume()));
            let (verdict, refused, first_bit) = self.verdict.words(piece.start[0]);
            let (order, sweeps) = (order as u32, Self::SWEEPS as u32);
            let params = Params {
                teams: layout,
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
            let launch = self.with_kind(teams.launch("jacobi"), factors).define("blocked", false);
            recorder.dispatch(launch.bind(&piece.operands, tensors.len() - 1), &params, groups, piece.work)?;
        }
        Ok(())
    }

    /// One round of a sweep over large matrices, in which each block meets one other.
    pub fn rotate_blocks(&self, recorder: &mut Recorder, state: &JacobiState, round: u64) -> Result<()> {
        let JacobiState { work, rotations, changed, side, .. } = state;
        let ([batch, layers, order], dtype) = ([0, 1, 2].map(|axis| work.shape[axis]), work.dtype);
        let (pairs, blocks, round) = (order / side, (2 * order / side) as u32, round as u32);
        let teams = demand(dtype, *side, self.sides(), 1).teams(recorder.target, batch * pairs);
        let tensors = [&work.at(1, 0), changed, rotations];
        for piece in Space::new(&[batch], &tensors, 32 * order * side * side * weight(dtype)).pieces(recorder.target)? {
            let ([a, values, left], (layout, groups)) = (views(&piece, &tensors), teams.cover(piece.volume() * pairs));
            let params = Params {
                teams: layout,
                a,
                values,
                left,
                order: *side as u32,
                sweeps: 1,
                blocks,
                round,
                ..Params::default()
            };
            let launch = self.with_kind(teams.launch("jacobi"), self.sides()).define("blocked", true);
            recorder.dispatch(launch.bind(&piece.operands, 3), &params, groups, piece.work)?;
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

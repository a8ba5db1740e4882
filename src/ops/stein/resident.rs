//! The series of a large batch of small equations as a resident loop. If anything overflows, or the rounds run out, it is
//! summed again with a dispatch for each step, which tells the cause.

use super::series::{Pair, most_rounds};
use crate::Result;
use crate::dtype::DType;
use crate::kernels::{Entries, Reducer, fill};
use crate::record::{Formula, Recorder, Tensor};
use crate::resident::{Fit, Kernel, Team};

/// The kernel is compiled for one shape, which fewer equations do not repay.
const LEAST_EQUATIONS: u64 = 256;
/// What a round costs with a dispatch for each step, with its share of the rounds that are gated off.
const DISPATCHES_OF_A_ROUND: u64 = 16;

pub(super) struct ResidentSum {
    kernel: Kernel,
    rounds: u64,
    /// The one truth value that the mask of running members starts from.
    running: Tensor,
}

impl ResidentSum {
    /// Σ Aᵏ X Bᵏ up to the powers whose largest entries have a product within the `tolerance`, if that can be resident.
    pub fn of(recorder: &mut Recorder, pair: &Pair, x: &Tensor, tolerance: f64) -> Result<Option<Self>> {
        let (batch, target) = (x.matrices().0, recorder.target);
        if batch.iter().product::<u64>() < LEAST_EQUATIONS || target.knobs.resident.max_threads == 0 {
            return Ok(None);
        }
        let (running, rounds) = (recorder.declare(DType::Bool, &[])?, most_rounds(x.dtype).into());
        let body = |team: &mut Team| add_round(team, [&running, x], pair, tolerance, rounds);
        let kernel = Kernel::fitted(target, batch, DISPATCHES_OF_A_ROUND, &body).ok();
        Ok(kernel.map(|kernel| Self { kernel, rounds, running }))
    }

    pub fn record(&self, recorder: &mut Recorder) -> Result<Tensor> {
        fill(recorder, &self.running, 1)?;
        Ok(self.kernel.record(recorder, self.rounds)?.swap_remove(1))
    }
}

/// A member that has settled goes on with its workgroup, which adds next to nothing.
fn add_round(team: &mut Team, [running, start]: [&Tensor; 2], pair: &Pair, tolerance: f64, rounds: u64) -> Fit<()> {
    let (dtype, batch) = (start.dtype, start.matrices().0);
    let mut state = vec![team.slot(DType::Bool, batch, Some(running), false)?];
    for matrices in [start, &pair.a].into_iter().chain(&pair.b) {
        let (_, rows, cols) = matrices.matrices();
        state.push(team.slot(dtype, &[batch, &[rows, cols]].concat(), Some(matrices), false)?);
    }
    let (x, mut factors) = (&state[1], state[2..].to_vec());
    if let [a, b] = &factors[..] {
        let sizes =
            [largest(team, a)?, largest(team, b)?].map(|size| size.repeat(batch.len(), 1).repeat(batch.len(), 1));
        factors = vec![balanced(team, a, [&sizes[0], &sizes[1]])?, balanced(team, b, [&sizes[1], &sizes[0]])?];
    }
    let left = team.product(&factors[0], x)?;
    let sum = team.add_product(&left, &factors.get(1).cloned().unwrap_or_else(|| factors[0].transposed()), x)?;
    let squares = factors.iter().map(|factor| team.product(factor, factor)).collect::<Fit<Vec<_>>>()?;
    let sizes = squares.iter().map(|square| largest(team, square)).collect::<Fit<Vec<_>>>()?;

    let (counter, unsettled) = (team.counter()?, team.array(DType::Bool, batch)?);
    let f = Formula::new(dtype);
    let bound = f.mul(f.read(&sizes[0]), f.read(&sizes[sizes.len() - 1]));
    let is_large = f.call("less", &[f.float(tolerance), bound], DType::Bool);
    let is_last = f.call("equal_i32", &[f.load(&counter), f.typed_constant(rounds - 1, DType::I32)], DType::Bool);
    team.map(&f, f.call("goes_on", &[is_large, is_last], DType::Bool), &unsettled)?;
    team.commit([vec![unsettled, sum], squares].concat(), &state, true)
}

/// The largest absolute value in each matrix.
fn largest(team: &mut Team, matrices: &Tensor) -> Fit<Tensor> {
    let (formula, rank) = (&Formula::new(matrices.dtype), matrices.rank());
    let value = formula.call("absolute", &[formula.read(matrices)], matrices.dtype);
    team.reduce(Reducer::Max, &Entries { formula, value, shape: &matrices.shape, new_nan: 0 }, &[rank - 2, rank - 1])
}

/// One factor, scaled by the power of two that brings it halfway from its own size to that of the other.
fn balanced(team: &mut Team, factor: &Tensor, [own, other]: [&Tensor; 2]) -> Fit<Tensor> {
    team.computed(factor.dtype, &factor.shape, |f| {
        f.call("balanced", &[f.read(factor), f.read(own), f.read(other)], f.ring)
    })
}

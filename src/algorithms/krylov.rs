//! The sequence V, M V, M² V, ... in extended numbers, a part at a time, by doubling or by the plain loop.

use num_bigint::BigUint;

use super::extended::copy_extended;
use super::factor::Factor;
use super::factor::power_times;
use crate::Result;
use crate::dtype::DType;
use crate::kernels::{EXTENDED_WEIGHT, Extended, extended_product, extended_steps, steps_in_workgroup};
use crate::record::{Method, Recorder, Tensor};

/// A count that is too large to step through is still worth up to this many squarings and then steps.
const SQUARINGS_BEFORE_STEPS: u64 = 10;

pub(crate) struct Krylov {
    /// M, M², M⁴, ..., as far as they were needed.
    jumps: Vec<Extended>,
    /// The first state, or once a part has been made, the last of that.
    latest: Extended,
    begun: bool,
    stepped: bool,
}

impl Krylov {
    pub fn new(m: &Extended, start: &Extended, method: Method) -> Self {
        Self { jumps: vec![m.clone()], latest: start.clone(), begun: false, stepped: method == Method::Stepped }
    }

    fn shape(&self) -> [u64; 3] {
        let [batch, order, cols] = self.latest.shape();
        [batch.max(self.jumps[0].shape()[0]), order, cols]
    }

    /// The most states that a part should have.
    pub fn part(&self, recorder: &Recorder) -> u64 {
        let ([batch, order, cols], base) = (self.shape(), self.latest.base());
        ((Extended::in_part(recorder, base) / batch).min(Extended::in_binding(recorder, base)) / (order * cols)).max(1)
    }

    /// The latest state.
    pub fn latest(&self) -> &Extended {
        &self.latest
    }

    /// The next `count` states side by side, as [batch, order, count, cols, 4].
    pub fn next(&mut self, recorder: &mut Recorder, count: u64) -> Result<Tensor> {
        let [batch, order, cols] = self.shape();
        let table = Extended::alloc(recorder, self.latest.base(), [batch, order, count * cols])?;
        let states = |first: u64, count: u64| table.columns(first * cols..(first + count) * cols);
        if std::mem::replace(&mut self.begun, true) {
            extended_product(recorder, &self.jumps[0], &self.latest, &states(0, 1), false)?;
        } else {
            copy_extended(recorder, &self.latest, &states(0, 1))?;
        }

        if self.stepped && steps_in_workgroup(recorder, &self.jumps[0]) {
            extended_steps(recorder, &self.jumps[0], &table.0.split(2, count, cols))?;
        } else {
            // A large matrix is squared only for so many states that it pays.
            let doubled = !self.stepped && (order <= 64 || count * cols >= order);
            let mut known = 1;
            while known < count {
                let round = if doubled { known.ilog2() as usize } else { 0 };
                if round == self.jumps.len() {
                    self.jumps.push(self.jumps[round - 1].squared(recorder)?);
                }
                let (length, new) = (1 << round, (count - known).min(1 << round));
                extended_product(
                    recorder,
                    &self.jumps[round],
                    &states(known - length, new),
                    &states(known, new),
                    false,
                )?;
                known += new;
            }
        }
        self.latest = states(count - 1, 1).copied(recorder)?;
        Ok(table.0.split(2, count, cols))
    }
}

/// How many steps of the plain loop take some seconds, as a power of two, for states of this batch, order and columns.
pub(crate) fn most_steps(recorder: &Recorder, [batch, order, cols]: [u64; 3]) -> u64 {
    let work = [batch, order, order, cols, 8 * EXTENDED_WEIGHT].iter().map(|&factor| factor as f64).product::<f64>();
    // A step's sum is one thread's, and past 256 rows a step is a dispatch.
    let in_turn = if order <= 256 { (1 << 23) / order.max(2) } else { 1 << 14 };
    1 << in_turn.min((recorder.target.fallback_work() / work) as u64).max(1).ilog2()
}

/// When to go from squaring in extended numbers on to the plain loop, for `count` steps whose states are not kept.
pub(crate) fn on_to_steps(
    recorder: &Recorder,
    dtype: DType,
    states: [u64; 3],
    count: &BigUint,
    method: Method,
) -> Option<(f64, Method)> {
    let squarings = squarings_before_steps(recorder, states, count);
    let tolerance = if squarings == 0 { 256.0 * dtype.roundoff() } else { 1e-3 };
    (method != Method::Stepped && squarings <= SQUARINGS_BEFORE_STEPS).then_some((tolerance, Method::Stepped))
}

fn squarings_before_steps(recorder: &Recorder, states: [u64; 3], count: &BigUint) -> u64 {
    count.bits().saturating_sub(most_steps(recorder, states).ilog2().into())
}

/// M^count·V. `Method::Stepped` squares only as often as it must to keep the steps within [`most_steps`].
pub(crate) fn advanced(
    recorder: &mut Recorder,
    m: &Extended,
    count: &BigUint,
    v: &Extended,
    method: Method,
) -> Result<Extended> {
    if method != Method::Stepped {
        return Ok(power_times(recorder, m, count, Some(v))?.unwrap_or_else(|| v.clone()));
    }
    let shape = [m.shape()[0].max(v.shape()[0]), v.shape()[1], v.shape()[2]];
    let squarings = squarings_before_steps(recorder, shape, count);
    let (mut jump, mut state) = (m.clone(), Extended::alloc(recorder, v.base(), shape)?);
    copy_extended(recorder, v, &state)?;
    for bit in 0..squarings {
        if count.bit(bit) {
            state = jump.times(recorder, &state)?;
        }
        jump = jump.squared(recorder)?;
    }
    let steps = u64::try_from(count >> squarings).unwrap_or(u64::MAX);
    if steps_in_workgroup(recorder, &jump) {
        return extended_steps(recorder, &jump, &state.0.repeat(2, steps + 1)).map(|()| state);
    }
    (0..steps).try_fold(state, |state, _| jump.times(recorder, &state))
}

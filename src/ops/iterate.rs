//! Every state of v ← M v, by jumping ahead.
//!
//! For a small M, one kernel makes M¹ … Mᴸ and every L-th state, and one product of the two gives all
//! states. Otherwise the known states are doubled: the next h are Mʰ times the last h. Squaring drifts
//! from the plain loop by a rounding a step, so jump matrices are made in wider numbers than the states.
//!
//! In floats, samples of the states are then compared with single true steps. If they differ, the plan runs
//! again in extended numbers: by doubling, and if that is not enough, by the plain loop.

use num_bigint::BigUint;

use super::extended::{extended, is_small, narrowed, rounded, widest};
use super::factor::{Factor, Twins, few_roundings};
use super::krylov::{Krylov, advanced, on_to_steps};
use super::power::power_times;
use super::{common_batch, flattened, members};
use crate::Result;
use crate::kernels::{Attempt, Check, Conversion, EXTENDED_WEIGHT, Estimate, Extended, Jump, LogSizes, Method, Mode};
use crate::kernels::{Recorder, Tensor, jump, product, seams};
use crate::ring::Arith;

/// Over this many steps, squaring in the states' own type stays near the plain loop.
pub(super) const DRIFTLESS_STEPS: u64 = 1024;

/// Which states to make: M^(skip + 1)·V to M^(skip + steps)·V.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Recurrence {
    pub steps: u64,
    pub skip: BigUint,
}

/// The states as [batch..., steps, order, starts].
pub(crate) fn iterate(
    recorder: &mut Recorder,
    m: &Tensor,
    v: &Tensor,
    which: &Recurrence,
    attempt: Attempt,
) -> Result<Tensor> {
    let (arith, batch, (_, order, starts)) = (m.arith, common_batch(&[m, v]), v.matrices());
    let result = recorder.alloc(arith, &[&batch[..], &[which.steps, order, starts]].concat())?;
    if result.len() == 0 {
        return Ok(result);
    }
    let states = result.reshape(&[batch.iter().product(), which.steps, order, starts]);
    if attempt.method != Method::First {
        let (m, v) = (members(recorder, m, &batch)?, members(recorder, v, &batch)?);
        return in_extended_numbers(recorder, &m, &v, &which.skip, &states, attempt).map(|()| result);
    }

    let (m, v) = (flattened(recorder, m, &batch)?, flattened(recorder, v, &batch)?);
    let wide = if arith.is_float() { widest(recorder) } else { arith };
    // A power of M can overflow where no state does.
    let jump_word = recorder.status(1)?;
    recorder.checks.push(Check::Fallback { word: jump_word, next: attempt.by(Method::Extended) });
    let jumps = Jumps { m: m.clone(), v, states, wide, jump_word }.skipped(recorder, &which.skip, attempt)?;
    let chain = if order.max(starts) <= recorder.target.knobs.jump[0].into() && which.steps < 1 << 40 {
        jumps.by_blocks(recorder)?
    } else {
        jumps.by_doubling(recorder)?
    };
    if arith.is_float() && which.steps > 1 {
        let sizes = LogSizes::zeros(recorder, m.shape[0], 1)?;
        seams(recorder, &m, &jumps.states, 0..order, None, &sizes)?;
        let fallback = Some((few_roundings(recorder, arith, order, chain), attempt.by(Method::Extended)));
        let word = sizes.worst_error(recorder)?;
        recorder.checks.push(Check::Estimate(Estimate { word, what: "recurrence", fallback }));
    }
    Ok(result)
}

/// Fills `states`, [batch, steps, order, starts].
fn in_extended_numbers(
    recorder: &mut Recorder,
    m: &Tensor,
    v: &Tensor,
    skip: &BigUint,
    states: &Tensor,
    attempt: Attempt,
) -> Result<()> {
    let [batch, steps, order, starts] = [0, 1, 2, 3].map(|axis| states.shape[axis]);
    let (m, v) = (extended(recorder, m)?, extended(recorder, v)?);
    let first = advanced(recorder, &m, &(skip + 1u32), &v, attempt.method)?;
    let (mut sequence, sizes) = (Krylov::new(&m, &first, attempt.method), LogSizes::zeros(recorder, batch, 1)?);
    let part = sequence.part(recorder);
    for first in (0..steps).step_by(part as usize) {
        let count = part.min(steps - first);
        let made = sequence.next(recorder, count)?.swap(1, 2);
        Conversion::of(&made).measure(recorder, Some(&states.slice(1, first..first + count)), &sizes)?;
    }
    let fallback = on_to_steps(recorder, states.arith, [batch, order, starts], skip, attempt);
    let word = sizes.worst_error(recorder)?;
    recorder.checks.push(Check::Estimate(Estimate { word, what: "recurrence", fallback }));
    Ok(())
}

fn as_type(recorder: &mut Recorder, tensor: &Tensor, arith: Arith) -> Result<Tensor> {
    if tensor.arith == arith { Ok(tensor.clone()) } else { recorder.converted(tensor, arith) }
}

/// The states, [batch, steps, order], of a single start.
fn as_rows(states: &Tensor) -> Tensor {
    states.at(3, 0)
}

/// The first method. Its two ways return how many roundings deep a state lies.
struct Jumps {
    m: Tensor,
    v: Tensor,
    /// [batch, steps, order, starts]
    states: Tensor,
    /// The widest ring for the jump matrices.
    wide: Arith,
    jump_word: u32,
}

impl Jumps {
    /// Whether jumps need extended numbers, since the adapter has no float that is wider than the states.
    fn need_extending(&self) -> bool {
        self.wide.is_float() && self.wide == self.states.arith
    }

    /// The same, with the start moved on by `skip` steps.
    fn skipped(self, recorder: &mut Recorder, skip: &BigUint, attempt: Attempt) -> Result<Self> {
        let (arith, wide, [batch, order, _]) = (self.states.arith, self.wide, [0, 1, 2].map(|axis| self.m.shape[axis]));
        if skip.bits() == 0 || !arith.is_float() {
            let v = power_times(recorder, &self.m, skip, Some(&self.v))?.unwrap_or(self.v);
            return Ok(Self { v, ..self });
        }
        let drifts = self.need_extending() && *skip > BigUint::from(64u32);
        let (v, word) = recorder.watching(self.jump_word, |recorder| {
            if drifts || is_small(recorder, [batch, order, order, order]) {
                let (m, v) = (extended(recorder, &self.m)?, extended(recorder, &self.v)?);
                let start = advanced(recorder, &m, skip, &v, Method::Extended)?;
                let (v, sizes) = rounded(recorder, &start, wide, batch)?;
                Ok((v, sizes.worst_error(recorder)?))
            } else {
                let (m, v) = (Twins::of(recorder, &self.m, wide)?, Twins::of(recorder, &self.v, wide)?);
                power_times(recorder, &m, skip, Some(&v))?.unwrap_or(v).compared(recorder, batch)
            }
        })?;
        let fallback = Some((few_roundings(recorder, arith, order, 64), attempt.by(Method::Extended)));
        recorder.checks.push(Check::Estimate(Estimate { word, what: "recurrence", fallback }));
        Ok(Self { m: as_type(recorder, &self.m, wide)?, v, ..self })
    }

    fn by_blocks(&self, recorder: &mut Recorder) -> Result<u64> {
        let [batch, steps, order, starts] = [0, 1, 2, 3].map(|axis| self.states.shape[axis]);
        let block = u64::from(recorder.target.knobs.jump[1]).min(steps.isqrt().next_power_of_two());
        let powers = recorder.alloc(self.states.arith, &[batch, block, order, order])?;
        let firsts = recorder.alloc(self.states.arith, &[batch, steps.div_ceil(block), order, starts])?;
        let spaced =
            |first, shift| Jump { arith: self.wide, extended: self.need_extending(), m: &self.m, first, shift };
        recorder.watching(self.jump_word, |recorder| {
            jump(recorder, &spaced(1, 0), None, &powers)?;
            jump(recorder, &spaced(0, block.ilog2()), Some(&self.v), &firsts)
        })?;

        for (first, blocks, length) in [(0, steps / block, block), (steps / block, 1, steps % block)] {
            let stacked = powers.slice(1, 0..length).merge(1);
            let firsts = firsts.slice(1, first..first + blocks);
            let states =
                self.states.slice(1, first * block..first * block + blocks * length).split(1, blocks, length).merge(2);
            if starts == 1 {
                product(recorder, &as_rows(&firsts), &stacked.transposed(), &as_rows(&states), Mode::Assign)?;
            } else {
                product(recorder, &stacked.repeat(1, 1), &firsts, &states, Mode::Assign)?;
            }
        }
        Ok(1)
    }

    fn by_doubling(&self, recorder: &mut Recorder) -> Result<u64> {
        let (arith, [batch, steps, order, starts]) =
            (self.states.arith, [0, 1, 2, 3].map(|axis| self.states.shape[axis]));
        let mut wide_jump = self.m.clone();
        let mut extended_jump: Option<Extended> = None;
        let mut jump = as_type(recorder, &self.m, arith)?;
        let start = as_type(recorder, &self.v, arith)?;
        product(recorder, &jump, &start, &self.states.at(1, 0), Mode::Assign)?;

        // In multiply-adds: a dispatch that reads the jump matrix, and a squaring.
        let launch = if recorder.target.adapter.software { 1e5 } else { 1e8 };
        let stride_cost = launch + 20.0 * (batch * order * order) as f64;
        let (mut known, mut length, mut accurate_length) = (1, 1, 1);
        while known < steps {
            // A rounding in a jump counts once for each time that the jump fits into the steps.
            let extending = self.need_extending() && steps / length > DRIFTLESS_STEPS;
            let weight = if extending { EXTENDED_WEIGHT } else { 1 };
            let square_cost = 2.0 * (launch + (batch * order * order) as f64 * (order * weight) as f64);
            let saving = ((steps - known) / (2 * length)) as f64 * stride_cost;
            if known >= 2 * length && saving > square_cost {
                jump = recorder.watching(self.jump_word, |recorder| {
                    if extending {
                        let last = extended_jump.take().map_or_else(|| extended(recorder, &self.m), Ok)?;
                        let square = extended_jump.insert(last.squared(recorder)?);
                        wide_jump = narrowed(recorder, square, arith)?;
                    } else {
                        wide_jump = as_type(recorder, &wide_jump, self.wide)?.squared(recorder)?;
                    }
                    as_type(recorder, &wide_jump, arith)
                })?;
                length *= 2;
                accurate_length = if extending || !self.need_extending() { length } else { accurate_length };
            }
            let count = length.min(steps - known);
            let [earlier, later] = [known - length, known].map(|first| self.states.slice(1, first..first + count));
            if starts == 1 {
                product(recorder, &as_rows(&earlier), &jump.transposed(), &as_rows(&later), Mode::Assign)?;
            } else {
                product(recorder, &jump.repeat(1, 1), &earlier, &later, Mode::Assign)?;
            }
            known += count;
        }
        Ok(steps / accurate_length + u64::from(length.ilog2()))
    }
}

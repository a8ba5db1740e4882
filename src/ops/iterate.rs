//! Every state of v ← M v, by jumping ahead.
//!
//! For a small M, one kernel makes M¹ … Mᴸ and every L-th state, and one product of the two gives all
//! states. Otherwise the known states are doubled: the next h are Mʰ times the last h. Squaring in f32
//! loses far more than the plain loop does, so jump matrices are made in f64 where there is any.

use num_bigint::BigUint;

use super::power::{doubt_exponent, power_times};
use super::{Attempt, common_batch, flattened, matmul};
use crate::Result;
use crate::kernels::{Check, Jump, Mode, Recorder, Tensor, jump, product};
use crate::ring::Arith;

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
    let wide = if arith == Arith::F32 && recorder.target.adapter.f64 { Arith::F64 } else { arith };
    if wide == Arith::F32 && &which.skip + which.steps > BigUint::from(10_000u32) {
        let caution =
            "without f64 on this adapter, a long recurrence in f32 has an error of about 1e-7 times its length";
        recorder.checks.push(Check::Caution(caution.into()));
    } else {
        doubt_exponent(recorder, wide, &which.skip);
    }

    let (mut m, mut v) = (flattened(recorder, m, &batch)?, flattened(recorder, v, &batch)?);
    let states = result.reshape(&[m.shape[0], which.steps, order, starts]);

    // A power of M can overflow where no state does; then the plan runs again with shorter jumps.
    let longest = [u64::MAX, 64.max(which.steps >> 14), 1.max(which.steps >> 14)];
    let jump_word = recorder.status(1)?;
    recorder.checks.push(match attempt.failures {
        0 | 1 => Check::Fallback { word: jump_word, node: attempt.node },
        _ => Check::Overflow { word: jump_word, what: "power of the matrix" },
    });
    if which.skip.bits() > 0 {
        // Past 2^32 a skip's jumps stay too long to help, so its failure might as well be quick.
        let fewest = if which.skip.bits() > 32 { u64::MAX } else { which.skip.bits().saturating_sub(14) };
        let squarings = [u64::MAX, fewest.max(6), fewest][attempt.failures.min(2) as usize];
        (m, v) = (as_type(recorder, &m, wide)?, as_type(recorder, &v, wide)?);
        v = power_times(recorder, &m, &which.skip, &v, (squarings, jump_word))?;
    }
    let method = Method { m, v, states, wide, jump_word, longest: longest[attempt.failures.min(2) as usize] };
    if attempt.failures == 0 && order.max(starts) <= recorder.target.knobs.jump[0].into() && which.steps < 1 << 40 {
        method.by_blocks(recorder)?;
    } else {
        method.by_doubling(recorder)?;
    }
    Ok(result)
}

fn as_type(recorder: &mut Recorder, tensor: &Tensor, arith: Arith) -> Result<Tensor> {
    if tensor.arith == arith { Ok(tensor.clone()) } else { recorder.converted(tensor, arith) }
}

/// The states, [batch, steps, order], of a single start.
fn as_rows(states: &Tensor) -> Tensor {
    states.at(3, 0)
}

struct Method {
    m: Tensor,
    v: Tensor,
    /// [batch, steps, order, starts]
    states: Tensor,
    /// The ring of the jump matrices.
    wide: Arith,
    jump_word: u32,
    longest: u64,
}

impl Method {
    fn by_blocks(&self, recorder: &mut Recorder) -> Result<()> {
        let [batch, steps, order, starts] = [0, 1, 2, 3].map(|axis| self.states.shape[axis]);
        let block = u64::from(recorder.target.knobs.jump[1]).min(steps.isqrt().next_power_of_two());
        let powers = recorder.alloc(self.states.arith, &[batch, block, order, order])?;
        let firsts = recorder.alloc(self.states.arith, &[batch, steps.div_ceil(block), order, starts])?;
        recorder.watching(self.jump_word, |recorder| {
            jump(recorder, &Jump { arith: self.wide, m: &self.m, first: 1, shift: 0 }, None, &powers)?;
            jump(
                recorder,
                &Jump { arith: self.wide, m: &self.m, first: 0, shift: block.ilog2() },
                Some(&self.v),
                &firsts,
            )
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
        Ok(())
    }

    fn by_doubling(&self, recorder: &mut Recorder) -> Result<()> {
        let (arith, [batch, steps, order, starts]) =
            (self.states.arith, [0, 1, 2, 3].map(|axis| self.states.shape[axis]));
        let mut wide_jump = self.m.clone();
        let mut jump = as_type(recorder, &self.m, arith)?;
        let start = as_type(recorder, &self.v, arith)?;
        product(recorder, &jump, &start, &self.states.at(1, 0), Mode::Assign)?;

        // In multiply-adds: a dispatch that reads the jump matrix, and a squaring.
        let launch = if recorder.target.adapter.software { 1e5 } else { 1e8 };
        let stride_cost = launch + 20.0 * (batch * order * order) as f64;
        let square_cost = 2.0 * (launch + (batch * order * order) as f64 * order as f64);
        let (mut known, mut length) = (1, 1);
        while known < steps {
            let saving = ((steps - known) / (2 * length)) as f64 * stride_cost;
            if known >= 2 * length && 2 * length <= self.longest && saving > square_cost {
                recorder.watching(self.jump_word, |recorder| {
                    wide_jump = as_type(recorder, &wide_jump, self.wide)?;
                    wide_jump = matmul(recorder, &wide_jump, &wide_jump)?;
                    as_type(recorder, &wide_jump, arith).map(|narrow| jump = narrow)
                })?;
                length *= 2;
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
        Ok(())
    }
}

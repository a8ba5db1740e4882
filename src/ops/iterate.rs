//! Every state of v ← M v, by jumping ahead.
//!
//! For a small M, one kernel makes M¹ … Mᴸ and every L-th state, and one product of the two gives all
//! states. Otherwise the known states are doubled: the next h are Mʰ times the last h. Squaring drifts
//! from the plain loop by a rounding a step, so jump matrices are made in wider numbers than the states.
//!
//! In floats, samples of the states are then compared with single true steps. If they differ, the plan runs
//! again in extended numbers: by doubling, and if that is not enough, by the plain loop.

use num_bigint::BigUint;

use super::reshape::add_on_columns;
use crate::Result;
use crate::algorithms::batches::{common_batch, flattened, members};
use crate::algorithms::estimate::{Estimate, retry_if_set};
use crate::algorithms::extended::{extended, is_small, narrowed, rounded, widest};
use crate::algorithms::factor::Factor;
use crate::algorithms::factor::{DRIFTLESS_STEPS, PerturbedPair, few_roundings, power_times};
use crate::algorithms::forced::Role;
use crate::algorithms::krylov::{Krylov, advanced, on_to_steps};
use crate::dtype::DType;
use crate::graph::{Arguments, Domain, Function, Graph, Growth, Lowering, OnComplex, Operation, Parameter, Value};
use crate::kernels::{Conversion, EXTENDED_WEIGHT, Extended, Jump, LogSizes, Mode, product, seams};
use crate::ops::complex;
use crate::record::{Method, Recorder, Tensor};

pub(crate) const ITERATE: Function = Function {
    name: "iterate",
    parameters: &[
        Parameter::Array("M"),
        Parameter::Array("v"),
        Parameter::Size("steps"),
        Parameter::OptionalInteger("skip"),
    ],
    help: "the states of v ← M v: row i, from 0, is M^(skip+i+1) v",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|_| Some(f64::INFINITY)),
    complex: OnComplex::Rule(complex::iterate),
    results: &[],
    body: add_iterate,
};

fn add_iterate(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let skip = arguments.integers.first().map_or(Ok(BigUint::ZERO), |skip| skip.count("the skip"))?;
    let steps = arguments.sizes[0];
    add_on_columns(graph, "iterate", Recurrence { steps, skip }, arguments.arrays(), &[steps])
}

/// Which states to make: M^(skip + 1)·V to M^(skip + steps)·V.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Recurrence {
    steps: u64,
    skip: BigUint,
}

impl Operation for Recurrence {
    fn name(&self) -> &'static str {
        "recurrence"
    }

    fn roles(&self) -> &'static [Role] {
        &[Role::Matrix, Role::Columns]
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [m, v] = node.operands();
        Ok(vec![iterate(recorder, m, v, self, node.attempt.method)?])
    }
}

/// The states as [batch..., steps, order, starts].
fn iterate(recorder: &mut Recorder, m: &Tensor, v: &Tensor, which: &Recurrence, method: Method) -> Result<Tensor> {
    let (dtype, batch, (_, order, starts)) = (m.dtype, common_batch(&[m, v]), v.matrices());
    let result = recorder.alloc(dtype, &[&batch[..], &[which.steps, order, starts]].concat())?;
    if result.len() == 0 {
        return Ok(result);
    }
    let states = result.reshape(&[batch.iter().product(), which.steps, order, starts]);
    if method != Method::First {
        let (m, v) = (members(recorder, m, &batch)?, members(recorder, v, &batch)?);
        return in_extended_numbers(recorder, &m, &v, &which.skip, &states, method).map(|()| result);
    }

    let (m, v) = (flattened(recorder, m, &batch)?, flattened(recorder, v, &batch)?);
    let wide = if dtype.rounds() { widest(recorder) } else { dtype };
    // A power of M can overflow where no state does.
    let jump_word = recorder.status(1)?;
    retry_if_set(recorder, jump_word, Method::Extended);
    let jumps = Jumps { m: m.clone(), v, states, wide, jump_word }.skipped(recorder, &which.skip)?;
    let chain = if order.max(starts) <= recorder.target.knobs.jump.max_order.into() && which.steps < 1 << 40 {
        jumps.by_blocks(recorder)?
    } else {
        jumps.by_doubling(recorder)?
    };
    if dtype.rounds() && which.steps > 1 {
        let sizes = LogSizes::zeros(recorder, m.shape[0], 1)?;
        seams(recorder, &m, &jumps.states, None, &sizes)?;
        let fallback = Some((few_roundings(recorder, dtype, order, chain), Method::Extended));
        let word = sizes.worst_error(recorder)?;
        recorder.check(Estimate { word, what: "recurrence", fallback });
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
    method: Method,
) -> Result<()> {
    let [batch, steps, order, starts] = [0, 1, 2, 3].map(|axis| states.shape[axis]);
    let (m, v) = (extended(recorder, m)?, extended(recorder, v)?);
    let first = advanced(recorder, &m, &(skip + 1u32), &v, method)?;
    let (mut sequence, sizes) = (Krylov::new(&m, &first, method), LogSizes::zeros(recorder, batch, 1)?);
    let part = sequence.part(recorder);
    for first in (0..steps).step_by(part as usize) {
        let count = part.min(steps - first);
        let made = sequence.next(recorder, count)?.swap(1, 2);
        Conversion::of(&made).measure(recorder, Some(&states.slice(1, first..first + count)), &sizes)?;
    }
    let fallback = on_to_steps(recorder, states.dtype, [batch, order, starts], skip, method);
    let word = sizes.worst_error(recorder)?;
    recorder.check(Estimate { word, what: "recurrence", fallback });
    Ok(())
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
    wide: DType,
    jump_word: u32,
}

impl Jumps {
    /// Whether jumps need extended numbers, since the adapter has no float that is wider than the states.
    fn need_extending(&self) -> bool {
        self.wide.rounds() && self.wide == self.states.dtype
    }

    /// The same, with the start moved on by `skip` steps.
    fn skipped(self, recorder: &mut Recorder, skip: &BigUint) -> Result<Self> {
        let (dtype, wide, [batch, order, _]) = (self.states.dtype, self.wide, [0, 1, 2].map(|axis| self.m.shape[axis]));
        if skip.bits() == 0 || !dtype.rounds() {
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
                let (m, v) = (PerturbedPair::of(recorder, &self.m, wide)?, PerturbedPair::of(recorder, &self.v, wide)?);
                power_times(recorder, &m, skip, Some(&v))?.unwrap_or(v).compared(recorder, batch)
            }
        })?;
        let fallback = Some((few_roundings(recorder, dtype, order, 64), Method::Extended));
        recorder.check(Estimate { word, what: "recurrence", fallback });
        Ok(Self { m: recorder.as_type(&self.m, wide)?, v, ..self })
    }

    fn by_blocks(&self, recorder: &mut Recorder) -> Result<u64> {
        let [batch, steps, order, starts] = [0, 1, 2, 3].map(|axis| self.states.shape[axis]);
        let block = u64::from(recorder.target.knobs.jump.states_per_block).min(steps.isqrt().next_power_of_two());
        let powers = recorder.alloc(self.states.dtype, &[batch, block, order, order])?;
        let firsts = recorder.alloc(self.states.dtype, &[batch, steps.div_ceil(block), order, starts])?;
        let jump = Jump { dtype: self.wide, extended: self.need_extending(), m: &self.m };
        recorder
            .watching(self.jump_word, |recorder| jump.record(recorder, &powers, &self.v, block.ilog2(), &firsts))?;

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
        let (dtype, [batch, steps, order, starts]) =
            (self.states.dtype, [0, 1, 2, 3].map(|axis| self.states.shape[axis]));
        let mut wide_jump = self.m.clone();
        let mut extended_jump: Option<Extended> = None;
        let mut jump = recorder.as_type(&self.m, dtype)?;
        let start = recorder.as_type(&self.v, dtype)?;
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
                        wide_jump = narrowed(recorder, square, dtype)?;
                    } else {
                        wide_jump = recorder.as_type(&wide_jump, self.wide)?.squared(recorder)?;
                    }
                    recorder.as_type(&wide_jump, dtype)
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

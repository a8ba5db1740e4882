//! Powers of matrices, by repeated squaring.
//!
//! The powers of a matrix that is far from normal swell before they shrink, and squaring then magnifies rounding errors
//! far more than the plain loop does. So floats carry an estimate of their error. Small matrices start in extended
//! numbers, and large ones as a perturbed pair.

use num_bigint::BigUint;

use super::inverse::add_inverse;
use crate::Result;
use crate::algorithms::batches::flattened;
use crate::algorithms::estimate::Estimate;
use crate::algorithms::extended::{extended, is_small, rounded, widest};
use crate::algorithms::factor::{PerturbedPair, few_roundings, power_times};
use crate::algorithms::forced::Role;
use crate::algorithms::krylov::{advanced, on_to_steps};
use crate::algorithms::products::identity;
use crate::graph::{Arguments, Domain, Function, Graph, Growth, Lowering, OnComplex, Operation, Parameter, Value};
use crate::ops::{bits, complex};
use crate::record::{Method, Recorder, Tensor};

pub(crate) const MATRIX_POWER: Function = Function {
    name: "matrix_power",
    parameters: &[Parameter::Array("A"), Parameter::Integer("exponent")],
    help: "A to a whole power; a negative one inverts first",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|x| (!x[1].may_cancel).then(|| (x[0].order() * x[0].most).powf(x[1].most).max(1.0))),
    complex: OnComplex::Rule(complex::matrix_power),
    results: &[],
    body: add_power,
};

fn add_power(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let ([a], exponent) = (arguments.arrays(), &arguments.integers[0]);
    graph.square("power", a)?;
    let base = if exponent.is_negative() { add_inverse(graph, arguments)? } else { a };
    if graph.suits_bits(base) {
        return bits::power(graph, base, exponent.0.magnitude().clone());
    }
    graph.add(Power { exponent: exponent.0.magnitude().clone() }, &[base], graph.extents(a)?)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Power {
    exponent: BigUint,
}

impl Operation for Power {
    fn name(&self) -> &'static str {
        "matrix power"
    }

    fn roles(&self) -> &'static [Role] {
        &[Role::Matrix]
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        Ok(vec![power(recorder, &node.operands[0], &self.exponent, node.attempt.method)?])
    }
}

fn power(recorder: &mut Recorder, a: &Tensor, exponent: &BigUint, method: Method) -> Result<Tensor> {
    let dtype = a.dtype;
    if !dtype.rounds() || exponent.bits() <= 1 || a.len() == 0 {
        let power = if a.len() == 0 { Some(a.clone()) } else { power_times(recorder, a, exponent, None)? };
        return power.map_or_else(|| identity(recorder, dtype, &a.shape), Ok);
    }
    let matrices = flattened(recorder, a, a.matrices().0)?;
    let [batch, order, _] = [0, 1, 2].map(|axis| matrices.shape[axis]);
    let (result, word, fallback) = if method == Method::First && !is_small(recorder, [batch, order, order, order]) {
        // Past this exponent f32 would have few digits left, and f64 is far cheaper than extended numbers.
        let has_room = a.len() <= recorder.target.adapter.max_memory / 128;
        let wide = if exponent.bits() > 13 && has_room { widest(recorder) } else { dtype };
        let pair = PerturbedPair::of(recorder, &matrices, wide)?;
        let (result, word) = power_times(recorder, &pair, exponent, None)?.unwrap_or(pair).compared(recorder, batch)?;
        // Any squaring makes an error of about the exponent in roundings, which is accepted while digits are left.
        let count = u64::try_from(exponent).unwrap_or(u64::MAX) as f64;
        let tolerance = (few_roundings(recorder, dtype, order, 0) * (1.0 + count / 16.0)).min(1e-3);
        let result = if wide == dtype { result } else { recorder.converted(&result, dtype)? };
        (result, word, Some((tolerance, Method::Extended)))
    } else {
        let m = extended(recorder, &matrices)?;
        let power = match method {
            Method::Stepped => advanced(recorder, &m, &(exponent - 1u32), &m, method)?,
            _ => power_times(recorder, &m, exponent, None)?.unwrap_or(m),
        };
        let (result, sizes) = rounded(recorder, &power, dtype, batch)?;
        (result, sizes.worst_error(recorder)?, on_to_steps(recorder, dtype, power.shape(), exponent, method))
    };
    recorder.check(Estimate { word, what: "matrix power", fallback });
    Ok(result)
}

//! Indices in equal steps.

use std::sync::Arc;

use crate::algorithms::forced::Role;
use crate::dtype::DType;
use crate::graph::{
    Argument, Arguments, ArrayType, Domain, Function, Graph, Growth, Lowering, NonFinite, OnComplex, Op, Operation,
    Parameter, Value,
};
use crate::kernels::iota;
use crate::record::{Recorder, Tensor};
use crate::{Error, Result};

pub(crate) const ARANGE: Function = Function {
    name: "arange",
    parameters: &[Parameter::Other("start"), Parameter::OptionalInteger("stop"), Parameter::OptionalInteger("step")],
    help: "the whole numbers from start up to, but not including, stop; or from 0 up to the only argument",
    domain: Domain::Any,
    growth: Growth::Bounded(|x| x.iter().take(2).map(|x| x.most).reduce(f64::max)),
    complex: OnComplex::Refused,
    results: &[],
    body: add_arange,
};

fn add_arange(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let (first, step) = (arguments.given[0].index()?, arguments.index_or(2, 1)?);
    let (start, stop) = arguments.setting(1).map(Argument::index).transpose()?.map_or((0, first), |stop| (first, stop));
    if step == 0 {
        return Err(Error::Input("the step of arange must not be 0".into()));
    }
    indices_from(graph, range_length(start, stop, step), start, step)
}

/// The length of Python's `range`, whose step is not 0.
pub(super) fn range_length(start: i64, stop: i64, step: i64) -> u64 {
    if (stop > start) == (step > 0) { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 }
}

/// The largest magnitude among `count` values in equal steps, or that of the first if there are none.
pub(super) fn largest_in_range(count: u64, first: i64, step: i64) -> i128 {
    let last = i128::from(first) + i128::from(count.saturating_sub(1)) * i128::from(step);
    last.abs().max(i128::from(first).abs())
}

/// A vector of `count` indices.
pub(super) fn indices_from(graph: &mut Graph, count: u64, first: i64, step: i64) -> Result<Value> {
    let most = largest_in_range(count, first, step);
    if most > i32::MAX.into() {
        return Err(Error::Limit(format!("an index is at most 2^31 - 1, and this needs {most}")));
    }
    let indices = graph.add_node(
        Op::Array(Arc::new(Iota { first, step })),
        &[],
        ArrayType { dtype: DType::I32, shape: vec![count] },
    )?;
    graph.bound_indices(indices, most as f64);
    Ok(indices)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Iota {
    first: i64,
    step: i64,
}

impl Operation for Iota {
    fn name(&self) -> &'static str {
        "arange"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Moved
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        Ok(vec![iota(recorder, node.results[0].shape[0], self.first, self.step)?])
    }
}

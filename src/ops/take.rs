//! Reads and writes entries at indices that are known only when the plan runs.

use std::ops::Range;

use super::arange::indices_from;
use super::concat::stacked;
use super::reshape::raveled;
use crate::algorithms::failing::{list_failed, truths};
use crate::algorithms::forced::Role;
use crate::dtype::{DType, Literal};
use crate::graph::{
    Argument, Arguments, Domain, Function, Graph, Growth, Lowering, NonFinite, OnComplex, Operation, Parameter,
    StandIn, Value, axis_within,
};
use crate::kernels::{put, take};
use crate::record::{ByMember, Recorder, Review, Ruling, Tensor, collapse};
use crate::resident::{Fit, Team};
use crate::{Error, Reason, Result};

pub(crate) const TAKE: Function = Function {
    name: "take",
    parameters: &[Parameter::Array("x"), Parameter::Other("indices"), Parameter::Setting("axis", "None")],
    help: "the entries at these indices along an axis, or among all entries",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Linear,
    results: &[],
    body: add_take,
};

fn add_take(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [x] = arguments.arrays();
    let x = if arguments.setting(2).is_some() { x } else { raveled(graph, x)? };
    let axis = axis_within(arguments.index_or(2, 0)?, graph.extents(x)?.len())?;
    let length = graph.extents(x)?[axis] as i64;
    let mut constant = |index: &Argument| match index.index()? {
        index if (-length..length).contains(&index) => graph.scalar(&Literal::Whole(index.into()), DType::I32),
        index => Err(Error::Shape(format!("index {index} is out of range for axis {axis} of {}", graph.describe(x)))),
    };
    let indices = match &arguments.given[1] {
        Argument::Array(indices) => *indices,
        Argument::Sequence(items) => {
            let constants = items.iter().map(constant).collect::<Result<Vec<_>>>()?;
            stacked(graph, &constants, 0)?
        }
        single => constant(single)?,
    };
    match graph.dtype(indices)? {
        DType::I32 => taken(graph, x, indices, axis),
        other => Err(Error::Unsupported(format!("take needs indices, such as those of arange or argmax, not {other}"))),
    }
}

pub(super) fn taken(graph: &mut Graph, x: Value, indices: Value, axis: usize) -> Result<Value> {
    let (own, picked) = (graph.extents(x)?, graph.extents(indices)?);
    let length = own[axis] as i64;
    if let Some(index) =
        graph.index_range(indices).into_iter().flatten().find(|index| !(-length..length).contains(index))
    {
        return Err(Error::Shape(format!(
            "this index reaches {index}, which is out of range for axis {axis} of {}",
            graph.describe(x)
        )));
    } else if own[axis] > i32::MAX as u64 {
        return Err(Error::Limit(format!("indices reach 2^31 - 1 entries of an axis, and this one has {}", own[axis])));
    } else if own[axis] == 0 && !picked.contains(&0) {
        return Err(Error::Shape(format!("there is nothing to take from axis {axis} of {}", graph.describe(x))));
    }
    graph.add(Take { axis }, &[x, indices], [&own[..axis], &picked, &own[axis + 1..]].concat())
}

/// `x` with one axis in reverse order.
pub(super) fn flipped(graph: &mut Graph, x: Value, axis: usize) -> Result<Value> {
    let length = graph.extents(x)?[axis];
    let backwards = indices_from(graph, length, length as i64 - 1, -1)?;
    taken(graph, x, backwards, axis)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Take {
    axis: usize,
}

impl Operation for Take {
    fn name(&self) -> &'static str {
        "take"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Moved
    }

    fn independent_axes(&self, operands: &[&[u64]], position: usize) -> usize {
        match position {
            0 => self.axis,
            _ if self.axis == 0 => operands[1].len(),
            _ => 0,
        }
    }

    fn checked_entries(&self, operands: &[&[u64]]) -> u64 {
        operands[1].iter().product()
    }

    fn stand_in(&self, position: usize) -> Option<StandIn> {
        (position == 1).then_some(StandIn::Zero)
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        let ([x, indices], result) = (node.operands(), team.array(node.results[0].dtype, &node.results[0].shape)?);
        team.take(x, self.axis, indices, &result).map(|()| result)
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [x, indices] = node.operands();
        let (whole, indices) =
            (around_axis(recorder, x, self.axis)?, recorder.dense(indices)?.reshape(&[indices.len()]));
        let result = recorder.alloc(x.dtype, &[whole.shape[0], indices.len(), whole.shape[2]])?;
        if node.attempt.by_member.is_some() {
            let has_failed = truths(recorder, DType::WORDS, &indices.shape, |f| {
                let bound = |index: i32| f.typed_constant(DType::I32.bits_of(index), DType::I32);
                let (index, length) = (f.load(&indices), whole.shape[1] as i32);
                let sides = [[index, bound(-length)], [bound(length - 1), index]];
                f.call("either", &sides.map(|pair| f.call("less_i32", &pair, DType::Bool)), DType::Bool)
            })?;
            list_failed(recorder, &has_failed, "indices", ByMember::Naming)?;
        }
        let out_of_range = range_check(recorder, whole.shape[1])?;
        take(recorder, &whole, &indices, &result, out_of_range)?;
        Ok(vec![result])
    }
}

/// `x` with a value at one scalar index of an axis. The value has the other axes.
pub(super) fn with_put(graph: &mut Graph, x: Value, index: Value, axis: usize, value: Value) -> Result<Value> {
    graph.add(Put { axis }, &[x, index, value], graph.extents(x)?)
}

/// It writes in place if nothing else needs the array as it was.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Put {
    pub axis: usize,
}

impl Operation for Put {
    fn name(&self) -> &'static str {
        "assignment"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Moved
    }

    fn writes_at_index(&self) -> bool {
        true
    }

    fn independent_axes(&self, operands: &[&[u64]], position: usize) -> usize {
        if position == 0 { operands[0].len() } else { self.axis }
    }

    fn stand_in(&self, position: usize) -> Option<StandIn> {
        (position == 1).then_some(StandIn::Zero)
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        let [x, index, value] = node.operands();
        let result = if node.owns_first { x.clone() } else { team.copied(x)? };
        team.put(&result, self.axis, index, value).map(|()| result)
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [x, index, value] = node.operands();
        let result = if node.owns_first { x.clone() } else { recorder.converted(x, x.dtype)? };
        let whole = around_axis(recorder, &result, self.axis)?;
        let value = around_axis(recorder, &value.repeat(self.axis, 1), self.axis)?;
        let out_of_range = range_check(recorder, whole.shape[1])?;
        put(recorder, &whole, &index.repeat(0, 1), &value, out_of_range)?;
        Ok(vec![result])
    }
}

/// A tensor as [all axes before one, that axis, all after it]. It is copied only if its strides do not allow that.
fn around_axis(recorder: &mut Recorder, x: &Tensor, axis: usize) -> Result<Tensor> {
    let shape = [x.shape[..axis].iter().product(), x.shape[axis], x.shape[axis + 1..].iter().product()];
    let stride = |axes: Range<usize>| {
        let mut part = [x.view(&x.shape[axes.clone()], &x.strides[axes.clone()])];
        (collapse(&mut part, axes.len()) <= 1).then(|| part[0].strides.first().copied().unwrap_or(0))
    };
    Ok(match stride(0..axis).zip(stride(axis + 1..x.rank())) {
        Some((outer, inner)) => x.view(&shape, &[outer, x.strides[axis], inner]),
        None => recorder.dense(x)?.reshape(&shape),
    })
}

/// A status word that fails the run, for an index that is out of range.
fn range_check(recorder: &mut Recorder, length: u64) -> Result<u32> {
    let word = recorder.status(1)?;
    recorder.check(move |review: &mut Review| match review.is_set(word) {
        true => Err(Error::Input(format!("{} of {length}", Reason::IndexRange))),
        false => Ok(Ruling::Accept),
    });
    Ok(word)
}

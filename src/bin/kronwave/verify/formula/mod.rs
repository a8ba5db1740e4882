//! The check of a formula, whose calls are carried out again, one at a time, from its graph.
//!
//! The host does all but the matrix operations. Each of those runs alone on the device, and has to pass
//! its own check. So neither the library's fusion nor its reuse of buffers is taken on trust.

mod entries;
mod indexing;
mod matrices;
mod reductions;

use std::collections::{HashMap, HashSet};
use std::hint::black_box;

use kronwave::ndarray::ArrayD;
use kronwave::untyped::{Call, Graph};
use kronwave::{Gpu, Result, Ring, Value};

use super::check::{cannot_follow, room_for};
use super::gap::Gap;
use super::{Array, Check, Finding, Host, TWO_DIGITS};
use crate::number::Number;
use entries::OnHost;

impl<'a, E: Number> Check<'a, E> {
    /// The check of a value of a graph whose placeholders are `inputs`. The error is that of the worst matrix operation
    /// if that is larger than the result's.
    pub fn of_formula<R: Ring<Elem = E>>(
        gpu: &'a Gpu,
        ring: R,
        graph: &'a Graph,
        value: Value,
        inputs: Vec<&'a ArrayD<E>>,
    ) -> Result<Self> {
        if calls_for(graph, value).iter().any(|call| call.function == "loop") {
            return Err(cannot_follow("a loop"));
        }
        Self::of_whole(&graph.shape(value)?, Box::new(move |result| formula(gpu, ring, graph, value, &inputs, result)))
    }
}

/// The calls on which a value depends, in their order. Of those that came to the same value, the first is enough.
fn calls_for(graph: &Graph, value: Value) -> Vec<&Call> {
    let mut made: HashSet<Value> = graph.placeholders().iter().copied().collect();
    let mut calls: Vec<&Call> = graph.calls().iter().filter(|call| made.insert(call.result)).collect();
    let mut needed = HashSet::from([value]);
    for call in calls.iter().rev() {
        if needed.contains(&call.result) {
            needed.extend(call.arrays());
        }
    }
    calls.retain(|call| needed.contains(&call.result));
    calls
}

fn formula<R: Ring<Elem: Number>>(
    gpu: &Gpu,
    ring: R,
    graph: &Graph,
    value: Value,
    inputs: &[&ArrayD<R::Elem>],
    result: &Array<R>,
) -> Result<Finding> {
    let host = Host::of(ring);
    let mut on_host = OnHost { graph, host, rounded: |value| R::Elem::nearest(value).into(), has_cancelled: false };
    let mut steps = Finding::default();
    let arrays = graph.placeholders().iter().zip(inputs);
    let mut known: HashMap<Value, ArrayD<f64>> =
        arrays.map(|(&input, array)| (input, array.mapv(Into::into))).collect();
    let calls = calls_for(graph, value);
    let last_reads: HashMap<Value, usize> =
        calls.iter().enumerate().flat_map(|(at, call)| call.arrays().map(move |operand| (operand, at))).collect();

    for (at, call) in calls.iter().enumerate() {
        let shape = graph.shape(call.result)?;
        // What is only a view on the device takes its full room here.
        black_box(room_for::<f64>(&shape)?);
        let made = match on_host.call(call, &known, &shape)? {
            Some(made) => made,
            None => {
                let (made, finding) = matrices::on_device(gpu, ring, call, &known, &on_host)?;
                steps = steps.followed_by(finding);
                made
            }
        };
        known.insert(call.result, made);
        for operand in call.arrays().filter(|operand| last_reads[operand] == at) {
            known.remove(&operand);
        }
    }

    // A rank is a count, which no modulus reduces.
    let is_rank = calls.last().is_some_and(|call| call.function == "rank");
    let wanted = on_host.array(&value.into(), if is_rank { graph.dtype(value)? } else { ring.dtype() }, &known)?;
    if wanted.shape() != result.shape() {
        return Ok(Finding::of(f64::INFINITY));
    }
    let length = member_length(result.shape(), inputs.iter().map(|input| input.shape()));
    let (got, wanted) = (result.as_standard_layout(), wanted.as_standard_layout());
    let (got, wanted) = (got.as_slice().unwrap_or_default(), wanted.as_slice().unwrap_or_default());
    let has_cancelled = on_host.has_cancelled;
    let finding = Finding::over(got.len().checked_div(length).unwrap_or(0), |member| {
        match compare(host, &got[member * length..][..length], &wanted[member * length..][..length]) {
            finding if has_cancelled && finding.error >= TWO_DIGITS => Finding::cancelled(),
            finding => finding,
        }
    });
    // The members of a step are not those of the result, so a step's error names none.
    let members = if steps.error > finding.error { 1 } else { finding.members };
    Ok(Finding { members, residual: None, ..finding.followed_by(steps) })
}

/// The entries in one member of a result: a matrix, or less where the formula has turned each matrix of an input's
/// batch into a vector or a number.
fn member_length<'a>(result: &[usize], inputs: impl Iterator<Item = &'a [usize]>) -> usize {
    let batch_rank = |shape: &[usize]| shape.len().saturating_sub(2);
    let kept_batches = inputs.filter(|input| result.starts_with(&input[..batch_rank(input)]));
    result[kept_batches.map(batch_rank).fold(batch_rank(result), usize::max)..].iter().product()
}

/// Compares one member. NaN and infinity are right where the host has them too.
fn compare<E: Number>(host: Host, got: &[E], wanted: &[f64]) -> Finding {
    let (mut gap, mut nan_entries) = (Gap::default(), 0);
    for (got, &wanted) in got.iter().map(|&got| got.into()).zip(wanted) {
        if got.is_nan() && wanted.is_nan() {
            nan_entries += 1;
        } else if wanted.is_finite() || got != wanted {
            gap.note_entry(host, got, wanted);
        }
    }
    Finding { nan_entries, ..Finding::of(gap.error(host)) }
}

//! The check of a formula, whose calls are carried out again, one at a time, from its graph.
//!
//! The host does all but the matrix operations. Each of those runs alone on the device, and has to pass
//! its own check. So neither the library's fusion nor its reuse of buffers is taken on trust.

mod comparison;
mod complex;
mod entries;
mod indexing;
mod matrices;
mod parts;
mod reductions;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::hint::black_box;

use kronwave::ndarray::ArrayD;
use kronwave::untyped::{Call, Function, Graph, HostArray, HostView};
use kronwave::{DType, F32, F64, Gpu, Result, Ring, Value};

use super::check::{cannot_follow, room_for};
use super::elimination::pivots;
use super::linalg::LinalgCheck;
use super::{Check, Finding, Host, TWO_DIGITS};
use crate::number::Number;
use comparison::{compare, member_length};
use entries::OnHost;
use parts::{Known, Parts};
#[cfg(test)]
pub(super) use tests::arrays_for_check;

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
        let formula = Formula::new(gpu, graph, value)?;
        let check = move |result: &ArrayD<E>| {
            let inputs = Vec::from_iter(inputs.iter().map(|input| input.view().into()));
            formula.check(ring, &inputs, &result.view().into()).map(Findings::step_by_step)
        };
        Self::of_whole(&graph.shape(value)?, Box::new(check))
    }
}

/// Checks the result of a graph that has complex values, or whose result is indices. It takes an input for each placeholder.
/// If the graph is one matrix operation, the finding is about the members of that, and has its residual.
pub fn whole_formula(
    gpu: &Gpu,
    graph: &Graph,
    value: Value,
    inputs: &[HostView],
    result: &HostArray,
) -> Result<Finding> {
    let formula = Formula::new(gpu, graph, value)?;
    let findings = match graph.number_type() {
        DType::F32 => formula.check(F32, inputs, &result.view())?,
        DType::F64 => formula.check(F64, inputs, &result.view())?,
        DType::Mod(ring) => formula.check(ring, inputs, &result.view())?,
        other => return Err(cannot_follow(&format!("a formula in {other}"))),
    };
    let Findings { result, steps } = findings;
    let is_one_operation = formula.calls.iter().filter(|call| call.function != "cast").count() == 1;
    Ok(match is_one_operation && steps.members > 0 {
        true if result.error > steps.error => Finding { error: result.error, worst: result.worst, ..steps },
        true => steps,
        false => findings.step_by_step(),
    })
}

#[derive(Clone, Copy)]
struct Findings {
    /// Of the result against the host's.
    result: Finding,
    /// Of the matrix operations.
    steps: Finding,
}

impl Findings {
    fn step_by_step(self) -> Finding {
        // The members of a step are not those of the result, so a step's error names none.
        let members = if self.steps.error > self.result.error { 1 } else { self.result.members };
        Finding { members, residual: None, ..self.result.followed_by(self.steps) }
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

/// Whether two calls are one, or are for different results of one.
fn are_siblings(first: &Call, second: &Call) -> bool {
    (first.function, &first.arguments) == (second.function, &second.arguments)
}

struct Formula<'a> {
    gpu: &'a Gpu,
    graph: &'a Graph,
    value: Value,
    calls: Vec<&'a Call>,
}

impl<'a> Formula<'a> {
    fn new(gpu: &'a Gpu, graph: &'a Graph, value: Value) -> Result<Self> {
        let calls = calls_for(graph, value);
        let is_own = |dtype: DType| dtype.real() == graph.number_type();
        for call in &calls {
            let is_followed =
                is_own(call.dtype) || (call.function != "cast" && matches!(call.dtype, DType::I32 | DType::Bool));
            if call.function == "loop" {
                return Err(cannot_follow("a loop"));
            } else if !is_followed {
                return Err(cannot_follow(&format!("{} in {}", call.function, call.dtype)));
            }
        }
        Ok(Self { gpu, graph, value, calls })
    }

    /// Factors are not unique, and one rounding in a matrix can change their signs, their pivots or a basis. So if the
    /// result differs, the host tries again with the factors that the whole graph gives. They have to pass the same check,
    /// against the host's own matrix.
    fn check<R: Ring<Elem: Number>>(&self, ring: R, inputs: &[HostView], result: &HostView) -> Result<Findings> {
        let result = Parts::from(result);
        let findings = self.follow(ring, inputs, &result, false)?;
        let differs = findings.result.error >= TWO_DIGITS || findings.result.cancelled > 0;
        if differs
            && findings.steps.error < TWO_DIGITS
            && self.calls.iter().any(|call| self.all_results(call).is_some())
        {
            return self.follow(ring, inputs, &result, true);
        }
        Ok(findings)
    }

    /// The values of all results of a call, if it has several.
    fn all_results(&self, call: &Call) -> Option<Vec<Value>> {
        let count = Some(Function::named(call.function).ok()?.results().len()).filter(|&count| count > 0)?;
        let at =
            |position| self.graph.calls().iter().find(|other| other.position == position && are_siblings(call, other));
        (0..count).map(|position| Some(at(position)?.result)).collect()
    }

    fn follow<R: Ring<Elem: Number>>(
        &self,
        ring: R,
        inputs: &[HostView],
        result: &Parts,
        factors_from_graph: bool,
    ) -> Result<Findings> {
        let Self { gpu, graph, value, ref calls } = *self;
        let (host, rounded) = (Host::of(ring), |value| R::Elem::nearest(value).into());
        let mut on_host = OnHost { graph, host, rounded, has_cancelled: false, is_imaginary: false };
        let mut steps = Finding::default();
        let mut known: Known = graph.placeholders().iter().copied().zip(inputs.iter().map(Parts::from)).collect();
        let last_reads: HashMap<Value, usize> =
            calls.iter().enumerate().flat_map(|(at, call)| call.arrays().map(move |operand| (operand, at))).collect();

        for (at, call) in calls.iter().enumerate() {
            let shape = graph.shape(call.result)?;
            // What is only a view on the device takes its full room here.
            black_box(room_for::<f64>(&shape)?);
            if known.contains_key(&call.result) {
                // It came with another result of the same call.
            } else if let Some(check) = LinalgCheck::of(call) {
                let values = factors_from_graph.then(|| self.all_results(call)).flatten();
                let given = values.map(|values| matrices::run(gpu, graph, &values, inputs)).transpose()?;
                let arrays = matrices::linalg_arrays(gpu, (call, &check), &known, &on_host, given)?;
                let joined = arrays.each_ref().map(|arrays| Vec::from_iter(arrays.iter().map(Parts::joined)));
                let (finding, [_, results, _]) = (check.run(host, joined.each_ref().map(Vec::as_slice)), arrays);
                for (position, made) in results.into_iter().enumerate() {
                    let wanted =
                        calls[at..].iter().find(|other| other.position == position && are_siblings(call, other));
                    known.extend(wanted.map(|wanted| (wanted.result, made)));
                }
                steps = steps.followed_by(finding);
            } else if call.function == "pivots" {
                let a = on_host.array(&call.arguments[0], call.dtype, &known)?.into_owned();
                known.insert(call.result, pivots(host, &a, &shape).into());
            } else if let Some(made) = on_host.call(call, &known, &shape)? {
                known.insert(call.result, made);
            } else if call.dtype.is_complex() {
                return Err(cannot_follow(&format!("{} of complex numbers", call.function)));
            } else {
                let (made, finding) = matrices::on_device(gpu, ring, call, &known, &on_host)?;
                known.insert(call.result, made.into());
                steps = steps.followed_by(finding);
            }
            for operand in call.arrays().filter(|operand| last_reads[operand] == at) {
                known.remove(&operand);
            }
        }

        // No modulus reduces a rank or a pivot.
        let is_rank = calls.last().is_some_and(|call| matches!(call.function, "rank" | "matrix_rank"))
            || kronwave::io::result_type(graph, value)? == DType::I32;
        let wanted = match known.remove_entry(&value) {
            Some((_, rank)) if is_rank => rank,
            made => on_host.parts(&value.into(), &made.into_iter().collect())?,
        };
        let length = member_length(result.real.shape(), inputs.iter().map(HostView::shape));
        Ok(Findings { result: compare(host, [result, &wanted], length, on_host.has_cancelled), steps })
    }
}

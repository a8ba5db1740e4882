//! Running sums in O(n) work and O(log n) dispatches: neighbours are added in pairs, the running sums of the pairs are
//! those at the odd places, and each even place adds its own entry to the place before it.

use super::reshape::raveled;
use crate::Result;
use crate::algorithms::estimate::Overflow;
use crate::algorithms::failing::{are_finite, list_overflowed};
use crate::algorithms::forced::Role;
use crate::graph::{
    Arguments, Domain, Function, Graph, Growth, Lowering, NonFinite, OnComplex, Operation, Parameter, StandIn, Value,
    axis_within,
};
use crate::kernels::{Entries, Watched, copy, elementwise};
use crate::record::{ByMember, Formula, Recorder, Tensor};
use crate::resident::{Fit, Team};

pub(crate) const CUMSUM: Function = Function {
    name: "cumsum",
    parameters: &[Parameter::Array("x"), Parameter::Setting("axis", "None")],
    help: "the running sums along an axis, or over all entries",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|x| Some(x[0].count() * x[0].most)),
    complex: OnComplex::Linear,
    results: &[],
    body: add_cumsum,
};

fn add_cumsum(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let x = if arguments.setting(1).is_some() { arguments.arrays[0] } else { raveled(graph, arguments.arrays[0])? };
    let shape = graph.extents(x)?;
    graph.add(Cumsum { axis: axis_within(arguments.index_or(1, 0)?, shape.len())? }, &[x], shape)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Cumsum {
    axis: usize,
}

impl Operation for Cumsum {
    fn name(&self) -> &'static str {
        "running sum"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Passed
    }

    fn independent_axes(&self, _: &[&[u64]], _: usize) -> usize {
        self.axis
    }

    fn checked_entries(&self, operands: &[&[u64]]) -> u64 {
        operands[0].iter().product::<u64>() / operands[0][self.axis].max(1)
    }

    fn stand_in(&self, _: usize) -> Option<StandIn> {
        Some(StandIn::Zero)
    }

    /// In a workgroup a step costs more than its work, so each entry adds the one 1, 2, 4, … places before it.
    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        let (mut sums, axis) = (node.operands[0].clone(), self.axis);
        let length = sums.shape[axis];
        for distance in (0..u64::BITS).map(|power| 1 << power).take_while(|&distance| distance < length) {
            let next = team.array(sums.dtype, &sums.shape)?;
            team.copy(&sums.slice(axis, 0..distance), &next.slice(axis, 0..distance))?;
            let (before, own) = (sums.slice(axis, 0..length - distance), sums.slice(axis, distance..length));
            team.assign(&next.slice(axis, distance..length), |f| {
                f.call("finite", &[f.add(f.read(&before), f.read(&own))], f.ring)
            })?;
            sums = next;
        }
        Ok(sums)
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let result = recorder.alloc(node.results[0].dtype, &node.results[0].shape)?;
        let (dtype, word) = (result.dtype, recorder.status(1)?);
        running_sums(recorder, &node.operands[0], self.axis, &result, word)?;
        if let Some(purpose) = node.attempt.by_member.filter(|_| dtype.rounds()) {
            let formula = Formula::new(dtype);
            let terms =
                Entries { formula: &formula, value: formula.load(&node.operands[0]), shape: &result.shape, new_nan: 0 };
            let were_finite = are_finite(recorder, &terms, &[self.axis])?;
            list_overflowed(recorder, &were_finite, (&result, &[self.axis]), purpose)?;
        }
        if node.attempt.by_member != Some(ByMember::Sparing) {
            recorder.check(Overflow { word, what: self.name(), dtype });
        }
        Ok(vec![result])
    }
}

/// A sum of finite terms that is not finite sets the status word `overflow`.
fn running_sums(recorder: &mut Recorder, x: &Tensor, axis: usize, result: &Tensor, overflow: u32) -> Result<()> {
    let length = x.shape[axis];
    if length <= 1 {
        return copy(recorder, x, result);
    }
    let alternate = |tensor: &Tensor, first: u64, count: u64| tensor.stepped(axis, first, 2, count);
    let [even, odd] = [0, 1].map(|first| alternate(x, first, length / 2));
    let add = |recorder: &mut Recorder, a: &Tensor, b: &Tensor, sum: &Tensor| {
        let f = Formula::new(x.dtype);
        recorder.watching(overflow, |recorder| {
            elementwise(recorder, &f, f.add(f.read(a), f.read(b)), sum, Watched::NewNonFinite)
        })
    };
    let pairs = recorder.alloc(x.dtype, &even.shape)?;
    add(recorder, &even, &odd, &pairs)?;
    running_sums(recorder, &pairs, axis, &alternate(result, 1, length / 2), overflow)?;

    copy(recorder, &x.slice(axis, 0..1), &result.slice(axis, 0..1))?;
    let count = (length - 1) / 2;
    add(recorder, &alternate(result, 1, count), &alternate(x, 2, count), &alternate(result, 2, count))
}

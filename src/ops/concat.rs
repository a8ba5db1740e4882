//! Joins arrays along an axis.

use super::reshape::raveled;
use super::view::with_new_axes;
use crate::algorithms::forced::Role;
use crate::graph::{
    Argument, Arguments, Domain, Function, Graph, Growth, Lowering, NonFinite, OnComplex, Operation, Parameter, Value,
    axis_within,
};
use crate::kernels::{copy, join};
use crate::record::{Recorder, Tensor};
use crate::resident::{Fit, Team};
use crate::{Error, Result};

pub(crate) const CONCAT: Function = Function {
    name: "concat",
    parameters: &[Parameter::Arrays("arrays"), Parameter::Setting("axis", "0")],
    help: "arrays joined along an axis that they have",
    domain: Domain::Any,
    growth: Growth::JOINS,
    complex: OnComplex::Linear,
    results: &[],
    body: add_concat,
};

pub(crate) const STACK: Function = Function {
    name: "stack",
    parameters: &[Parameter::Arrays("arrays"), Parameter::Setting("axis", "0")],
    help: "arrays of one shape joined along a new axis",
    domain: Domain::Any,
    growth: Growth::JOINS,
    complex: OnComplex::Linear,
    results: &[],
    body: |graph, arguments| stacked(graph, listed(arguments)?, arguments.index_or(1, 0)?),
};

pub(crate) const BLOCK: Function = Function {
    name: "block",
    parameters: &[Parameter::Arrays("arrays")],
    help: "an array from nested lists of blocks, of which the innermost lie side by side",
    domain: Domain::Any,
    growth: Growth::JOINS,
    complex: OnComplex::Linear,
    results: &[],
    body: add_block,
};

/// The arrays of a list that is not nested.
fn listed<'a>(arguments: &'a Arguments) -> Result<&'a [Value]> {
    match &arguments.given[0] {
        Argument::Sequence(items) if !items.iter().any(|item| matches!(item, Argument::Sequence(_))) => {
            Ok(&arguments.arrays)
        }
        _ => Err(Error::Input("the arrays to join go in one list, as in [x, y]".into())),
    }
}

fn add_concat(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    if arguments.given.get(1) == Some(&Argument::None) {
        let vectors = listed(arguments)?.iter().map(|&x| raveled(graph, x)).collect::<Result<Vec<_>>>()?;
        return joined(graph, &vectors, 0);
    }
    joined(graph, listed(arguments)?, arguments.index_or(1, 0)?)
}

fn joined(graph: &mut Graph, parts: &[Value], axis: i64) -> Result<Value> {
    let &first = parts.first().ok_or_else(|| Error::Input("there must be at least one array to join".into()))?;
    let mut shape = graph.extents(first)?;
    let axis = axis_within(axis, shape.len())?;
    for &part in &parts[1..] {
        let own = graph.extents(part)?;
        if own.len() != shape.len() || (0..own.len()).any(|other| other != axis && own[other] != shape[other]) {
            return Err(graph.mismatch("a join", first, part, &format!("they may differ only along axis {axis}")));
        }
        shape[axis] = shape[axis].saturating_add(own[axis]);
    }
    if parts.len() == 1 { Ok(first) } else { graph.add(Concat { axis }, parts, shape) }
}

pub(super) fn stacked(graph: &mut Graph, parts: &[Value], axis: i64) -> Result<Value> {
    let mut slices = Vec::new();
    for &part in parts {
        let shape = graph.extents(part)?;
        if shape != graph.extents(parts[0])? {
            return Err(graph.mismatch("stack", parts[0], part, "their shapes differ"));
        }
        slices.push(with_new_axes(graph, part, &[axis_within(axis, shape.len() + 1)?])?);
    }
    joined(graph, &slices, axis)
}

fn add_block(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let lists = std::iter::successors(Some(&arguments.given[0]), |list| {
        if let Argument::Sequence(items) = list { items.first() } else { None }
    });
    let depth = lists.filter(|list| matches!(list, Argument::Sequence(_))).count();
    let mut rank = depth;
    for &block in &arguments.arrays {
        rank = rank.max(graph.extents(block)?.len());
    }
    blocks(graph, &arguments.given[0], depth, rank, &mut arguments.arrays.iter().copied())
}

/// The array of this rank for lists that are `depth` deep. It uses up their blocks from `arrays`.
fn blocks(
    graph: &mut Graph,
    list: &Argument,
    depth: usize,
    rank: usize,
    arrays: &mut dyn Iterator<Item = Value>,
) -> Result<Value> {
    let uneven = || Error::Shape("the lists of a block must all be nested equally deep".into());
    match (list, depth) {
        (Argument::Sequence(items), 1..) => {
            let parts =
                items.iter().map(|item| blocks(graph, item, depth - 1, rank, arrays)).collect::<Result<Vec<_>>>()?;
            joined(graph, &parts, -(depth as i64))
        }
        (Argument::Sequence(_), 0) | (_, 1..) => Err(uneven()),
        (_, 0) => {
            let block = arrays.next().ok_or_else(uneven)?;
            with_new_axes(graph, block, &Vec::from_iter(0..rank - graph.extents(block)?.len()))
        }
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Concat {
    axis: usize,
}

impl Operation for Concat {
    fn name(&self) -> &'static str {
        "join"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Shown
    }

    fn independent_axes(&self, _: &[&[u64]], _: usize) -> usize {
        self.axis
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        let result = team.array(node.results[0].dtype, &node.results[0].shape)?;
        self.places(node.operands, &result).try_for_each(|(part, place)| team.copy(part, &place)).map(|()| result)
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let result = recorder.alloc(node.results[0].dtype, &node.results[0].shape)?;
        match node.operands {
            [first, second] if self.axis + 1 == result.rank() => join(recorder, [first, second], &result)?,
            parts => self.places(parts, &result).try_for_each(|(part, place)| copy(recorder, part, &place))?,
        }
        Ok(vec![result])
    }
}

impl Concat {
    /// Each part with its place in the result.
    fn places<'a>(&self, parts: &'a [Tensor], result: &Tensor) -> impl Iterator<Item = (&'a Tensor, Tensor)> + use<'a> {
        let (axis, result) = (self.axis, result.clone());
        parts.iter().scan(0, move |end, part| {
            let start = std::mem::replace(end, *end + part.shape[axis]);
            Some((part, result.slice(axis, start..*end)))
        })
    }
}

//! NumPy's basic indexing, for reading and for writing. An index is a view, unless it steps backwards or has a
//! part that is known only when the plan runs, such as a loop's counter.

use super::reshape::reshaped;
use super::take::{flipped, taken, with_put};
use super::view::{View, ViewAxis, broadcast_to};
use crate::algorithms::forced::Role;
use crate::dtype::DType;
use crate::graph::{
    Argument, Arguments, Domain, Function, Graph, Growth, Lowering, NonFinite, OnComplex, Operation, Parameter, Value,
};
use crate::kernels::copy;
use crate::record::{Recorder, Tensor};
use crate::resident::{Fit, Team};
use crate::{Error, Result};

pub(crate) const GETITEM: Function = Function {
    name: "getitem",
    parameters: &[Parameter::Array("x"), Parameter::Other("index")],
    help: "x[index]",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Linear,
    results: &[],
    body: add_getitem,
};

pub(crate) const SETITEM: Function = Function {
    name: "setitem",
    parameters: &[Parameter::Array("x"), Parameter::Other("index"), Parameter::Array("value")],
    help: "x as it is after x[index] = value",
    domain: Domain::Any,
    growth: Growth::JOINS,
    complex: OnComplex::Linear,
    results: &[],
    body: add_setitem,
};

/// The entries that an index picks: those at some scalar indices, and of them a view with some axes reversed.
struct Selection {
    /// Each is an axis of what the ones before it leave, and an index along that.
    scalars: Vec<(usize, Value)>,
    view: View,
    reversed: Vec<usize>,
}

impl Selection {
    fn of(graph: &Graph, x: Value, index: &Argument) -> Result<Self> {
        let (mut shape, items) = (graph.extents(x)?, index.items());
        let named = items.iter().filter(|item| !matches!(item, Argument::None | Argument::Ellipsis)).count();
        let too_many = || Error::Shape(format!("{named} indices are too many for {}", graph.describe(x)));
        let left_out = shape.len().checked_sub(named).ok_or_else(too_many)?;
        let ellipses = items.iter().filter(|item| **item == Argument::Ellipsis).count();
        if ellipses > 1 {
            return Err(Error::Input("an index has at most one ...".into()));
        }

        let (mut scalars, mut first, mut axes, mut reversed) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for item in items.iter().chain((ellipses == 0).then_some(&Argument::Ellipsis)) {
            let axis = first.len();
            match item {
                Argument::None => axes.push(ViewAxis::repeated(1)),
                Argument::Ellipsis => {
                    axes.extend((axis..axis + left_out).map(|axis| ViewAxis::whole(&shape, axis)));
                    first.resize(axis + left_out, 0);
                }
                &Argument::Slice { start, stop, step } => {
                    let step = step.unwrap_or(1);
                    let (lowest, extent) = sliced(shape[axis], start, stop, step)?;
                    reversed.extend((step < 0 && extent > 1).then_some(axes.len()));
                    axes.push(ViewAxis {
                        extent,
                        steps: vec![(axis, if extent > 1 { step.unsigned_abs() } else { 1 })],
                    });
                    first.push(lowest);
                }
                Argument::Literal(_) => {
                    let (index, length) = (item.index()?, shape[axis] as i64);
                    if !(-length..length).contains(&index) {
                        let (axis, described) = (axis + scalars.len(), graph.describe(x));
                        return Err(Error::Shape(format!(
                            "index {index} is out of range for axis {axis} of {described}"
                        )));
                    }
                    first.push(index.rem_euclid(length) as u64);
                }
                &Argument::Array(index) if graph.extents(index)?.is_empty() => {
                    let dtype = graph.dtype(index)?;
                    if dtype != DType::I32 {
                        return Err(Error::Input(format!(
                            "this index is a number of the type {dtype}; make it of loop counters, argmax or argmin, with +, - and *"
                        )));
                    }
                    scalars.push((axis, index));
                    shape.remove(axis);
                }
                Argument::Array(_) | Argument::Sequence(_) | Argument::Truth(_) => {
                    return Err(Error::Input("an index has whole numbers, counters, slices, None and ...; for an array of indices use take, and for a mask use where".into()));
                }
            }
        }
        let shows_all = axes.iter().map(|axis| axis.extent).product::<u64>() == shape.iter().product::<u64>();
        Ok(Self { scalars, view: View { first, axes, shows_all }, reversed })
    }
}

/// The lowest index that Python's slice picks on an axis of this length, and how many it picks.
fn sliced(length: u64, start: Option<i64>, stop: Option<i64>, step: i64) -> Result<(u64, u64)> {
    if step == 0 {
        return Err(Error::Input("the step of a slice must not be 0".into()));
    }
    let (length, size) = (length as i64, step.unsigned_abs());
    let (least, most) = if step < 0 { (-1, length - 1) } else { (0, length) };
    let end = |given: Option<i64>, default| {
        given.map_or(default, |at| if at < 0 { at + length } else { at }.clamp(least, most))
    };
    let (start, stop) =
        if step < 0 { (end(start, most), end(stop, least)) } else { (end(start, least), end(stop, most)) };
    let count = (((stop - start) * step.signum()).max(0) as u64).div_ceil(size);
    Ok(match count {
        0 => (0, 0),
        _ if step < 0 => (start as u64 - (count - 1) * size, count),
        _ => (start as u64, count),
    })
}

fn add_getitem(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [x] = arguments.arrays();
    let Selection { scalars, view, reversed } = Selection::of(graph, x, &arguments.given[1])?;
    let x = scalars.iter().try_fold(x, |x, &(axis, index)| taken(graph, x, index, axis))?;
    reversed.iter().try_fold(view.added(graph, x)?, |picked, &axis| flipped(graph, picked, axis))
}

fn add_setitem(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [x, value] = arguments.arrays();
    let Selection { scalars, view, reversed } = Selection::of(graph, x, &arguments.given[1])?;
    // As in NumPy, a value may have more axes than its place if the first ones have extent 1.
    let own = graph.extents(value)?;
    let spare = own.iter().take(own.len().saturating_sub(view.axes.len())).take_while(|&&extent| extent == 1).count();
    let value = reshaped(graph, value, own[spare..].to_vec())?;
    let value = broadcast_to(graph, value, view.shape())?;
    let value = reversed.iter().try_fold(value, |value, &axis| flipped(graph, value, axis))?;
    let mut parts = vec![x];
    for (position, &(axis, index)) in scalars.iter().enumerate() {
        parts.push(taken(graph, parts[position], index, axis)?);
    }
    let innermost = assigned(graph, parts[scalars.len()], view, value)?;
    scalars
        .iter()
        .zip(parts)
        .rev()
        .try_fold(innermost, |value, (&(axis, index), x)| with_put(graph, x, index, axis, value))
}

/// `x` with the entries of a view replaced by a value of the view's shape.
pub(super) fn assigned(graph: &mut Graph, x: Value, view: View, value: Value) -> Result<Value> {
    let shape = graph.extents(x)?;
    if view.shape() == shape && view.whole_axes(&shape) == shape.len() {
        Ok(value)
    } else {
        graph.add(Assign(view), &[x, value], shape)
    }
}

/// It writes in place if nothing else needs the array as it was.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Assign(View);

impl Operation for Assign {
    fn name(&self) -> &'static str {
        "assignment"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Moved
    }

    fn independent_axes(&self, operands: &[&[u64]], position: usize) -> usize {
        if position == 0 { operands[0].len() } else { self.0.whole_axes(operands[0]) }
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        let [x, value] = node.operands();
        let result = if node.owns_first { x.clone() } else { team.copied(x)? };
        team.copy(value, &self.0.of(&result)).map(|()| result)
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [x, value] = node.operands();
        let result = if node.owns_first { x.clone() } else { recorder.converted(x, x.dtype)? };
        copy(recorder, value, &self.0.of(&result))?;
        Ok(vec![result])
    }
}

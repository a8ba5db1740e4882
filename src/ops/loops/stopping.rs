//! Stopping tests. All members run every statement of a round, and a mask keeps the values of those that have stopped.

use std::any::Any;

use super::guards::Guards;
use super::{State, Trace, carried};
use crate::dtype::DType;
use crate::graph::{Argument, ArrayType, Graph, Op, Value, shape_text};
use crate::ops::building::filled;
use crate::ops::comparisons::chosen;
use crate::ops::elementwise::add_elementwise;
use crate::ops::take::{Put, taken, with_put};
use crate::ops::view::with_new_axes;
use crate::{Error, Result};

/// An `if condition: break`.
#[derive(Debug)]
pub(super) struct Break {
    pub condition: Value,
    pub state: State,
    /// The nodes from this one on come after it.
    pub next_node: usize,
}

impl Trace {
    /// Stops the members for which the condition holds, with this state.
    pub fn break_if(&mut self, graph: &mut Graph, condition: &Argument, state: State) -> Result<()> {
        let condition = graph.operand(condition, DType::Bool)?;
        self.breaks.push(Break { condition, state, next_node: graph.nodes().len() });
        self.batch(graph).map(drop)
    }

    /// The shape of the conditions.
    pub(super) fn batch(&self, graph: &Graph) -> Result<Vec<u64>> {
        let mut shapes = self.breaks.iter().map(|stop| graph.extents(stop.condition)).collect::<Result<Vec<_>>>()?;
        shapes.retain(|shape| !shape.is_empty());
        shapes.dedup();
        match &shapes[..] {
            [first, second, ..] => Err(Error::Shape(format!(
                "the conditions of one loop have different shapes: {} and {}",
                shape_text(first),
                shape_text(second)
            ))),
            _ => Ok(shapes.pop().unwrap_or_default()),
        }
    }
}

/// Which members are running.
pub(super) struct Masks {
    /// When a round starts, and after each break. There is none if all are.
    running: Vec<Option<Value>>,
    /// When a round ends.
    pub last: Value,
}

impl Masks {
    /// Also replaces the values in the trace and in `next` with ones whose work a stopped member cannot fail.
    pub fn of(graph: &mut Graph, trace: &mut Trace, next: &mut State, batch: &[u64]) -> Result<Self> {
        let array = ArrayType { dtype: DType::Bool, shape: batch.to_vec() };
        // A loop that stops as a whole runs no further round.
        let mut running = vec![if batch.is_empty() { None } else { Some(carried(graph, trace.id, 0, array)?) }];
        let states = trace.breaks.iter().flat_map(|stop| stop.state.iter().copied().chain([Some(stop.condition)]));
        let roots: Vec<Value> = states.chain(next.iter().copied()).flatten().collect();
        let (mut guards, end) = (Guards::new(graph, trace.id, trace.first_node, &roots, batch)?, graph.nodes().len());
        for (position, stop) in trace.breaks.iter_mut().enumerate() {
            guards.rewrite_up_to(graph, stop.next_node, running[position])?;
            stop.state.iter_mut().flatten().for_each(|value| *value = guards.rewritten(*value));
            let goes_on = add_elementwise(graph, "opposite", &[guards.rewritten(stop.condition)])?;
            running.push(Some(
                running[position].map_or(Ok(goes_on), |before| add_elementwise(graph, "both", &[before, goes_on]))?,
            ));
        }
        let last = running[trace.breaks.len()];
        guards.rewrite_up_to(graph, end, last)?;
        next.iter_mut().flatten().for_each(|value| *value = guards.rewritten(*value));
        let last = last.map_or_else(|| filled(graph, 1, DType::Bool, Vec::new()), Ok)?;
        Ok(Self { running, last })
    }

    /// The next value of a variable, from its `values` when the round starts, at each break, and at the end.
    pub fn merged(&self, graph: &mut Graph, values: &[Value]) -> Result<Value> {
        let mut earlier = self.running.iter().zip(values).rev();
        earlier.try_fold(values[self.running.len()], |new, (mask, &old)| {
            mask.map_or(Ok(new), |mask| merged(graph, mask, new, old))
        })
    }
}

/// `new` for the members of the mask, and `old` for the others. Writes at an index take the mask themselves, so that a
/// round does not pass over the whole of a kept array.
fn merged(graph: &mut Graph, mask: Value, new: Value, old: Value) -> Result<Value> {
    let (mut writes, mut base, rank) = (Vec::new(), new, graph.extents(mask)?.len());
    while base != old {
        let node = &graph.nodes()[graph.output(base)?.node];
        let Op::Array(operation) = &node.op else { break };
        let Some(&Put { axis }) = (operation.as_ref() as &dyn Any).downcast_ref().filter(|put: &&Put| put.axis >= rank)
        else {
            break;
        };
        let [whole, index, value] = [0, 1, 2].map(|position| graph.value(node.operands[position]));
        writes.push((axis, index, value));
        base = whole;
    }
    if base != old {
        return masked(graph, mask, new, old);
    }
    writes.into_iter().rev().try_fold(old, |whole, (axis, index, value)| {
        let before = taken(graph, whole, index, axis)?;
        let value = masked(graph, mask, value, before)?;
        with_put(graph, whole, index, axis, value)
    })
}

/// `x` for the members of a mask on its leading axes, and `other` for the rest.
pub(super) fn masked(graph: &mut Graph, mask: Value, x: Value, other: Value) -> Result<Value> {
    let mask = aligned(graph, mask, x)?;
    chosen(graph, [mask, x, other])
}

/// A mask with as many axes as `x`, whose leading ones it has.
pub(super) fn aligned(graph: &mut Graph, mask: Value, x: Value) -> Result<Value> {
    let (own, wanted) = (graph.extents(mask)?.len(), graph.extents(x)?.len());
    if own == 0 { Ok(mask) } else { with_new_axes(graph, mask, &Vec::from_iter(own..wanted)) }
}

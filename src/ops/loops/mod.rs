//! Adds a loop to a graph by tracing its body.
//!
//! The caller runs the body on the values that enter a round. A value may start as something that only broadcasts to
//! what the body makes of it, so the body is traced again until the types of the state no longer change.

mod complex;
mod guards;
mod open;
mod stopping;

use std::collections::HashSet;

use crate::dtype::{DType, Literal};
use crate::graph::{ArrayType, Graph, Op, Output, Value, shape_text};
use crate::ops::arange::{largest_in_range, range_length};
use crate::ops::building::filled;
use crate::ops::elementwise::add_elementwise;
use crate::ops::view::broadcast_to;
use crate::record::broadcast;
use crate::{Error, Result};
pub use open::OpenLoop;
use stopping::{Break, Masks};

/// How often a value may grow from one trace to the next, as from a number to a row and from that to a batch.
const MOST_WIDENINGS: u32 = 4;
/// Each loop may trace those in it several times.
pub(crate) const MOST_DEPTH: usize = 8;

pub(crate) fn too_deep() -> Error {
    Error::Limit(format!("loops nest at most {MOST_DEPTH} deep"))
}

/// The values of a loop's counter, as Python's `range` gives them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rounds {
    start: i64,
    step: i64,
    count: u64,
}

impl Rounds {
    pub fn new(start: i64, stop: i64, step: i64) -> Result<Self> {
        if step == 0 {
            return Err(Error::Input("the step of a range must not be 0".into()));
        }
        let count = range_length(start, stop, step);
        let rounds = if count == 0 {
            Self { start: 0, step: 1, count }
        } else {
            Self { start, step: if count == 1 { 1 } else { step }, count }
        };
        match [rounds.largest(), count.into(), i128::from(rounds.step).abs()]
            .iter()
            .all(|&size| size <= i32::MAX.into())
        {
            true => Ok(rounds),
            false => Err(Error::Limit("a loop has at most 2^31 - 1 rounds, and its counter stays within that".into())),
        }
    }

    fn largest(self) -> i128 {
        largest_in_range(self.count, self.start, self.step)
    }
}

/// For each value that a loop sets, what it holds at some point of the body, if anything.
pub(crate) type State = Vec<Option<Value>>;

/// A value after its loop, or why it cannot be read there.
pub(crate) type Last = std::result::Result<Value, String>;

/// One value that a loop sets.
#[derive(Debug)]
struct Variable {
    name: String,
    first: Option<Value>,
    /// As far as the traces have shown it.
    entering: Option<ArrayType>,
    widenings: u32,
}

/// A loop that is being added.
#[derive(Debug)]
pub(crate) struct Tracer {
    rounds: Rounds,
    line: Option<usize>,
    /// The caller's variables, of which a complex one is its real part, and then the imaginary parts of those.
    variables: Vec<Variable>,
    /// For each of the caller's, its value before the loop, and the position of its imaginary part if it has one.
    given: Vec<(Option<Value>, Option<usize>)>,
    /// The members that take the first round, if the loop has a test before it.
    starting: Option<Value>,
}

/// One pass over a loop's body. It must go to [`Tracer::end`], or be abandoned.
#[derive(Debug)]
#[must_use]
pub(crate) struct Trace {
    id: usize,
    first_node: usize,
    pub counter: Value,
    /// What enters a round, for each of the caller's variables and for each of the tracer's.
    pub state: State,
    entering: State,
    breaks: Vec<Break>,
}

impl Tracer {
    /// `variables` has a name for messages and the value before the loop, for each that the body sets.
    pub fn new(graph: &mut Graph, rounds: Rounds, variables: Vec<(String, Option<Value>)>) -> Result<Self> {
        if graph.loop_depth() == MOST_DEPTH {
            return Err(too_deep());
        }
        let variable = |(name, first): (String, Option<Value>)| {
            let entering = first.map(|first| graph.array_type(first)).transpose()?;
            Ok(Variable { name, first, entering, widenings: 0 })
        };
        let given = variables.iter().map(|&(_, first)| (first, None)).collect();
        let variables = variables.into_iter().map(variable).collect::<Result<_>>()?;
        let mut tracer = Self { rounds, line: graph.line, variables, given, starting: None };
        let first = tracer.given.iter().map(|&(first, _)| first).collect();
        tracer.add_imaginary_parts(graph, &first).map(|()| tracer)
    }

    /// For a state whose parts have no names of their own.
    pub fn of_parts(graph: &mut Graph, rounds: Rounds, first: impl Iterator<Item = Option<Value>>) -> Result<Self> {
        Self::new(graph, rounds, (0..).map(|position| format!("part {position} of the state")).zip(first).collect())
    }

    /// The values after the loop, all of which must be readable.
    pub fn last_values(&self, last: Vec<Last>) -> Result<Vec<Value>> {
        let value = |(last, variable): (Last, &Variable)| {
            last.map_err(|reason| Error::Shape(format!("{} has no last value: {reason}", variable.name)))
        };
        last.into_iter().zip(&self.variables).map(value).collect()
    }

    pub fn begin(&self, graph: &mut Graph) -> Result<Trace> {
        let (first_node, id) = (graph.nodes().len(), graph.open_loop(self.rounds.count));
        graph.line = self.line;
        let mut counter = graph.add_node(Op::Counter(id), &[], ArrayType { dtype: DType::I32, shape: Vec::new() })?;
        for (function, operand, neutral) in [("mul_i32", self.rounds.step, 1), ("add_i32", self.rounds.start, 0)] {
            if operand != neutral {
                let operand = graph.scalar(&Literal::Whole(operand.into()), DType::I32)?;
                counter = add_elementwise(graph, function, &[counter, operand])?;
            }
        }
        graph.bound_indices(counter, self.rounds.largest() as f64);
        let mut entering = Vec::new();
        for (position, variable) in self.variables.iter().enumerate() {
            entering.push(variable.entering.clone().map(|array| carried(graph, id, position + 1, array)).transpose()?);
            entering[position].map_or(Ok(()), |value| graph.label(value, &variable.name))?;
        }
        let state = self.joined_state(graph, &entering)?;
        Ok(Trace { id, first_node, counter, state, entering, breaks: Vec::new() })
    }

    /// Takes the state at the end of the body. Returns the values after the loop, or none if it must be traced again.
    pub fn end(&mut self, graph: &mut Graph, trace: Trace, next: &State) -> Result<Option<Vec<Last>>> {
        let (id, stops) = (trace.id, !trace.breaks.is_empty());
        graph.line = self.line;
        let last = self.last_state(graph, trace, next);
        graph.close_loop(id, stops);
        last.iter().flatten().flatten().flatten().for_each(|&value| graph.enter_loop_result(value));
        last
    }

    fn last_state(&mut self, graph: &mut Graph, mut trace: Trace, next: &State) -> Result<Option<Vec<Last>>> {
        let count = self.variables.len();
        for state in trace.breaks.iter().map(|stop| &stop.state).chain([next]) {
            self.add_imaginary_parts(graph, state)?;
        }
        if self.variables.len() > count {
            return Ok(None);
        }
        for stop in &mut trace.breaks {
            stop.state = self.split_state(graph, &stop.state)?;
        }
        let next = &self.split_state(graph, next)?;
        let is_read = trace.reads(graph, next);
        Ok(if self.widen(graph, &is_read, next)? {
            None
        } else if self.rounds.count == 0 {
            Some(self.given.iter().map(|(first, _)| first.ok_or("its loop has no rounds".into())).collect())
        } else {
            let last = self.added(graph, trace, &is_read, next)?;
            Some(self.joined(graph, &last)?)
        })
    }

    /// Gives each value that enters a round the type that it leaves with. Returns whether any has changed.
    fn widen(&mut self, graph: &Graph, is_read: &[bool], next: &State) -> Result<bool> {
        let (mut has_changed, mut mismatch) = (false, None);
        for ((variable, next), _) in self.variables.iter_mut().zip(next).zip(is_read).filter(|(_, is_read)| **is_read) {
            let (Some(own), name) = (&mut variable.entering, &variable.name) else { continue };
            let next =
                graph.array_type(next.ok_or_else(|| {
                    Error::Input(format!("{name} enters a round as an array, and leaves it as none"))
                })?)?;
            let dtype = own.dtype.promoted(next.dtype).ok_or_else(|| {
                Error::Unsupported(format!("{name} enters a round as {}, and leaves it as {}", own.dtype, next.dtype))
            })?;
            let wider = ArrayType { dtype, shape: next.shape };
            if *own == wider {
                continue;
            } else if fits(&own.shape, &wider.shape) && variable.widenings < MOST_WIDENINGS {
                (*own, variable.widenings, has_changed) = (wider, variable.widenings + 1, true);
            } else {
                let [from, to] = [&own.shape, &wider.shape].map(|shape| shape_text(shape));
                mismatch.get_or_insert(Error::Shape(format!(
                    "{name} must keep its shape from round to round, but enters as {from} and leaves as {to}"
                )));
            }
        }
        mismatch.filter(|_| !has_changed).map_or(Ok(has_changed), Err)
    }

    /// Adds the node of the loop. Slot 0 is for the members that are running, and the variables follow.
    fn added(&self, graph: &mut Graph, mut trace: Trace, is_read: &[bool], next: &State) -> Result<Vec<Last>> {
        let (batch, mut next) = (trace.batch(graph)?, next.clone());
        let mut types = Vec::new();
        for (position, variable) in self.variables.iter().enumerate() {
            let values = trace.breaks.iter().map(|stop| stop.state[position]).chain([next[position]]).flatten();
            let values = values.filter(|&value| Some(value) != trace.entering[position]);
            let mut array = variable.type_in_state(graph, &values.collect::<Vec<_>>(), is_read[position], &batch)?;
            if trace.breaks.iter().any(|stop| [None, trace.entering[position]].contains(&stop.state[position])) {
                array = array.and_then(|array| variable.at_early_break(graph, array));
            }
            match (&array, next[position]) {
                (Err(reason), _) if is_read[position] => {
                    return Err(Error::Shape(format!("{} {reason}", variable.name)));
                }
                (Ok(_), Some(_)) => {}
                _ => trace.forget(&mut next, position),
            }
            types.push(array);
        }

        let masks = Masks::of(graph, &mut trace, &mut next, &batch)?;
        let (mut first, mut following) = (vec![filled(graph, 1, DType::Bool, batch.clone())?], vec![masks.last]);
        if let Some(starting) = self.starting {
            let array = ArrayType { dtype: DType::Bool, shape: batch };
            first[0] = conformed(graph, starting, &array)?;
            // A resident loop takes its first round in any case.
            if array.shape.is_empty() {
                following[0] = add_elementwise(graph, "both", &[starting, masks.last])?;
            }
            let running = carried(graph, trace.id, 0, array)?;
            graph.test_before_first_round(trace.id, running);
        }
        for (position, (variable, array)) in self.variables.iter().zip(&types).enumerate() {
            let (Ok(array), Some(value)) = (array, next[position]) else {
                // No node reads this slot.
                first.push(first[0]);
                following.push(first[0]);
                continue;
            };
            let start = match variable.first_as(graph, array) {
                Some(first) => first,
                None => graph.add_node(
                    Op::Constant(array.dtype.undefined_bits()),
                    &[],
                    ArrayType { shape: Vec::new(), ..*array },
                )?,
            };
            first.push(conformed(graph, start, array)?);
            let entering = carried(graph, trace.id, position + 1, array.clone())?;
            let mut kept = vec![entering];
            for value in trace.breaks.iter().map(|stop| stop.state[position]).chain([Some(value)]) {
                kept.push(
                    value
                        .filter(|&value| Some(value) != trace.entering[position])
                        .map_or(Ok(entering), |value| conformed(graph, value, array))?,
                );
            }
            following.push(masks.merged(graph, &kept)?);
        }

        let results = first.iter().map(|&value| graph.array_type(value)).collect::<Result<Vec<_>>>()?;
        let node = graph.add_with_results(Op::Loop(trace.id), &[first, following].concat(), results, 0)?;
        let mut last = Vec::new();
        for (position, array) in types.into_iter().enumerate() {
            let value = graph.value(Output { result: position + 1, ..graph.output(node)? });
            graph.bound_indices(value, i32::MAX.into());
            let is_array = |_| next[position].map(|_| value).ok_or("is no array at the end of a round".into());
            last.push(array.and_then(is_array).map_err(|reason| format!("it {reason}")));
        }
        Ok(last)
    }
}

impl Variable {
    /// Its value before the loop, if that broadcasts and converts to this type.
    fn first_as(&self, graph: &Graph, array: &ArrayType) -> Option<Value> {
        let own = graph.array_type(self.first?).ok()?;
        self.first.filter(|_| fits(&own.shape, &array.shape) && own.dtype.promoted(array.dtype) == Some(array.dtype))
    }

    /// This type, unless it cannot hold what a break in the first round leaves. In floats, NaN stands for no value.
    fn at_early_break(&self, graph: &Graph, array: ArrayType) -> std::result::Result<ArrayType, String> {
        match self.first {
            Some(_) if self.first_as(graph, &array).is_none() => {
                Err("has another shape or type before its loop, which may break before setting it".into())
            }
            None if !array.dtype.rounds() => {
                Err("needs a value before its loop, which may break before setting it".into())
            }
            _ => Ok(array),
        }
    }

    /// The one type for the `values` that it has at the breaks and at the end, or why there is none.
    fn type_in_state(
        &self,
        graph: &Graph,
        values: &[Value],
        is_read: bool,
        batch: &[u64],
    ) -> Result<std::result::Result<ArrayType, String>> {
        let types = values.iter().map(|&value| graph.array_type(value)).collect::<Result<Vec<_>>>()?;
        let entering = self.entering.as_ref();
        let Some(mut array) = entering.filter(|_| is_read).or(types.last()).or(entering).cloned() else {
            return Ok(Err("is no array".into()));
        };
        // The counter and its like are the same for all members, but each stops with its own.
        if !is_read && array.shape.is_empty() {
            array.shape = batch.to_vec();
        }
        for own in types.iter().chain(entering.filter(|own| fits(&own.shape, &array.shape))) {
            match array
                .dtype
                .promoted(own.dtype)
                .filter(|&dtype| fits(&own.shape, &array.shape) && (!is_read || dtype == array.dtype))
            {
                Some(dtype) => array.dtype = dtype,
                None => return Ok(Err("has another shape or type at a break than at the end of a round".into())),
            }
        }
        Ok(match types.is_empty() || array.shape.starts_with(batch) {
            true => Ok(array),
            false => Err(format!(
                "is {}, but the loop stops for each member of {} on its own, so its values need those leading axes; start it with zeros of that shape, or stop all members together with all(...)",
                shape_text(&array.shape),
                shape_text(batch)
            )),
        })
    }
}

impl Trace {
    /// Leaves the body without a loop.
    pub fn abandon(self, graph: &mut Graph) {
        graph.close_loop(self.id, false);
    }

    /// For each variable, whether anything but the variable itself needs what it held when the round started.
    fn reads(&self, graph: &Graph, next: &State) -> Vec<bool> {
        let readers = (self.first_node..graph.nodes().len()).filter(|&node| !graph.is_join(node));
        let operands = readers.flat_map(|node| &graph.nodes()[node].operands);
        let mut read: HashSet<Value> = operands.map(|&operand| graph.value(operand)).collect();
        for state in self.breaks.iter().map(|stop| &stop.state).chain([next]) {
            read.extend(
                state.iter().zip(&self.entering).filter(|(value, own)| value != own).filter_map(|(value, _)| *value),
            );
        }
        read.extend(self.breaks.iter().map(|stop| stop.condition));
        self.entering.iter().map(|value| value.is_some_and(|value| read.contains(&value))).collect()
    }

    fn forget(&mut self, next: &mut State, position: usize) {
        self.breaks.iter_mut().map(|stop| &mut stop.state).chain([next]).for_each(|state| state[position] = None);
    }
}

fn carried(graph: &mut Graph, of: usize, slot: usize, array: ArrayType) -> Result<Value> {
    let value = graph.add_node(Op::Carried { of, slot }, &[], array)?;
    // Arithmetic on such indices might wrap in a later round, so it goes over to numbers.
    graph.bound_indices(value, i32::MAX.into());
    Ok(value)
}

fn fits(shape: &[u64], wider: &[u64]) -> bool {
    broadcast(shape, wider).as_deref() == Some(wider)
}

fn conformed(graph: &mut Graph, value: Value, array: &ArrayType) -> Result<Value> {
    let converted = graph.converted(value, array.dtype)?;
    broadcast_to(graph, converted, array.shape.clone())
}

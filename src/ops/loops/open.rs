//! Loops for bindings, which add the body between two calls.

use super::{Rounds, Trace, Tracer};
use crate::dtype::DType;
use crate::graph::{Graph, Value};
use crate::{Error, Result};

/// A loop whose body is being added. It must go to [`Graph::end_loop`] or [`Graph::abandon_loop`].
///
/// ```
/// use kronwave::untyped::{Graph, HostArray, Literal};
/// use kronwave::{DType, Gpu, ndarray::arr0};
///
/// let mut graph = Graph::new(DType::F32)?;
/// let one = graph.constant(Literal::Real(1.0), DType::F32)?;
/// let is_small = |graph: &mut Graph, x: kronwave::Value| graph.call("less", &[x.into(), 100.into()], &[]);
/// let starting = is_small(&mut graph, one)?;
/// let open = graph.begin_loop(0, 50, 1, &[one], Some(starting))?;
/// let tripled = graph.call("multiply", &[open.state()[0].into(), 3.into()], &[])?;
/// let running = is_small(&mut graph, tripled)?;
/// let last = graph.end_loop(open, &[tripled], Some(running))?;
/// let results = Gpu::new()?.compile(&graph, &last)?.call_to_host(&[])?;
/// assert_eq!(results.arrays, [HostArray::F32(arr0(243.0).into_dyn())]);
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct OpenLoop {
    tracer: Tracer,
    trace: Trace,
}

impl OpenLoop {
    /// The value of the range in a round, as a scalar index.
    pub fn counter(&self) -> Value {
        self.trace.counter
    }

    /// The state that enters a round.
    pub fn state(&self) -> Vec<Value> {
        self.trace.state.iter().flatten().copied().collect()
    }
}

impl Graph {
    /// Starts the body of a loop over Python's `range(start, stop, step)`, whose state starts as `first`. If the loop has a
    /// test, `running` holds for the members that take the first round.
    ///
    /// # Errors
    /// [`Error::Limit`] for more than 2³¹ − 1 rounds or 8 nested loops; [`Error::Input`] for a step of 0.
    pub fn begin_loop(
        &mut self,
        start: i64,
        stop: i64,
        step: i64,
        first: &[Value],
        running: Option<Value>,
    ) -> Result<OpenLoop> {
        self.outputs(first)?;
        let mut tracer = Tracer::of_parts(self, Rounds::new(start, stop, step)?, first.iter().copied().map(Some))?;
        tracer.starting = running.map(|running| self.converted(running, DType::Bool)).transpose()?;
        Ok(OpenLoop { trace: tracer.begin(self)?, tracer })
    }

    /// Ends the innermost body with the state that leaves a round, and returns the last state. If the loop has a test,
    /// `running` holds for the members that take a further round. A test that has a shape stops each member on its own.
    ///
    /// # Errors
    /// The loop is abandoned.
    /// - [`Error::Shape`] if a part of the state has changed its shape or type, or lacks the leading axes of the test.
    /// - [`Error::Input`] if it is not the innermost open loop, or has a test at only one of its ends.
    pub fn end_loop(&mut self, open: OpenLoop, next: &[Value], running: Option<Value>) -> Result<Vec<Value>> {
        let OpenLoop { mut tracer, mut trace } = open;
        let state = next.iter().copied().map(Some).collect();
        let tested = self.check_ending(&tracer, &trace, next, running).and_then(|()| {
            let Some(running) = running else { return Ok(()) };
            let running = self.converted(running, DType::Bool)?;
            let stopped = self.call("logical_not", &[running.into()], &[])?;
            trace.break_if(self, &stopped.into(), Vec::clone(&state))
        });
        if let Err(error) = tested {
            self.abandon_loop(OpenLoop { tracer, trace });
            return Err(error);
        }
        // The members of a batch are masked. A loop that stops as a whole may not have touched its state at all.
        let is_whole = running.is_some_and(|running| self.extents(running).is_ok_and(|shape| shape.is_empty()));
        let starting = tracer.starting.filter(|_| is_whole);
        let last = tracer.end(self, trace, &state)?.unwrap_or_default();
        let value = |(last, &(first, _)): (Value, &(Option<Value>, _))| {
            let Some((starting, first)) = starting.zip(first) else { return Ok(last) };
            self.without_calls(|graph| graph.call("where", &[starting.into(), last.into(), first.into()], &[]))
        };
        tracer.last_values(last)?.into_iter().zip(&tracer.given).map(value).collect()
    }

    /// Leaves a body, and any that are open in it, without a loop.
    pub fn abandon_loop(&mut self, open: OpenLoop) {
        if self.outputs(&[open.counter()]).is_ok() {
            open.trace.abandon(self);
        }
    }

    fn check_ending(&self, tracer: &Tracer, trace: &Trace, next: &[Value], running: Option<Value>) -> Result<()> {
        self.outputs(&[next, &[trace.counter]].concat())?;
        if !self.is_innermost(trace.id) || running.is_some() != tracer.starting.is_some() {
            return Err(Error::Input(
                "a loop ends before those around it, and has a test at both ends or at neither".into(),
            ));
        }
        let types = next.iter().map(|&value| self.array_type(value).ok());
        match types.eq(trace.state.iter().map(|&value| self.array_type(value?).ok())) {
            true => Ok(()),
            false => Err(Error::Shape("the state of a loop must keep its shapes and types from round to round".into())),
        }
    }
}

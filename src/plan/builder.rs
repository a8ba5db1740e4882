//! Pipelines that are written with operators and closures.

use std::cell::RefCell;
use std::ops::Range;

use super::Plan;
use super::expr::Expr;
use crate::dtype::NumberSystem;
use crate::graph::{Argument, Function, Graph, Value};
use crate::ops::loops::{Rounds, State, Trace, Tracer};
use crate::{Error, Result};

/// Makes the arrays and loops of [`Plan::build`]. Nothing here returns an error: the first mistake is kept, all later work
/// is passed over, and `build` returns that mistake.
#[derive(Debug)]
pub struct Builder {
    graph: RefCell<Graph>,
    mistake: RefCell<Option<Error>>,
}

/// The round of a loop that its closure describes.
#[derive(Debug)]
pub struct Round<'b, const N: usize> {
    /// The value of the range in this round. It can be an index or a number.
    pub counter: Expr<'b>,
    /// Makes further arrays and inner loops.
    pub builder: &'b Builder,
    trace: Trace,
}

impl<R: NumberSystem> Plan<'_, R> {
    /// Adds work that is written with the operators and methods of [`Expr`]. The closure gets `values` as expressions, and
    /// those that it returns become values.
    ///
    /// ```
    /// use kronwave::ndarray::array;
    /// use kronwave::{F32, Gpu};
    ///
    /// let a = array![4.0, 81.0];
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let a = plan.input(&a)?;
    /// let roots = plan.build([a], |builder, [a]| {
    ///     builder.for_range(0..100, [a], |round, [x]| {
    ///         round.break_if((x * x - a).abs().less(1e-6 * a), [x]);
    ///         [(x + a / x) / 2]
    ///     })
    /// })?;
    /// let [roots] = plan.run(roots)?;
    /// assert!((roots[0] - 2.0).abs() < 1e-5 && (roots[1] - 9.0).abs() < 1e-5);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// That of the first operation that failed, as for [`call`](Self::call) and [`for_range`](Self::for_range).
    pub fn build<const M: usize, const N: usize>(
        &mut self,
        values: [Value; M],
        body: impl for<'b> FnOnce(&'b Builder, [Expr<'b>; M]) -> [Expr<'b>; N],
    ) -> Result<[Value; N]> {
        let graph = std::mem::replace(&mut self.graph, Graph::of_numbers(self.ring.dtype()));
        let builder = Builder { graph: RefCell::new(graph), mistake: RefCell::new(None) };
        let results: Vec<Value> =
            body(&builder, values.map(|value| builder.expr(value))).iter().filter_map(|x| x.value).collect();
        self.graph = builder.graph.into_inner();
        builder.mistake.into_inner().map_or(Ok(()), Err)?;
        self.graph.outputs(&results)?;
        Ok(std::array::from_fn(|position| results[position]))
    }

    /// Adds a loop, as [`Builder::for_range`] describes it, and returns its last state.
    ///
    /// ```
    /// use kronwave::ndarray::array;
    /// use kronwave::{Gpu, Modular};
    ///
    /// let mut plan = Gpu::new()?.plan(Modular::new(1000)?);
    /// let first = [plan.constant(0)?, plan.constant(1)?, plan.zeros(8)?];
    /// let [_, _, kept] = plan.for_range(0..8, first, |round, [a, b, kept]| [b, a + b, kept.set(round.counter, b)])?;
    /// assert_eq!(plan.run([kept])?[0], array![1, 1, 2, 3, 5, 8, 13, 21].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`Error::Shape`] if a value changes its shape from round to round, or the counter leaves an array that it indexes.
    /// - [`Error::Limit`] for more than 2³¹ − 1 rounds, or loops that nest more than 8 deep.
    /// - That of the first operation in the body that failed.
    pub fn for_range<const N: usize>(
        &mut self,
        range: Range<i64>,
        first: [Value; N],
        body: impl for<'b> FnMut(&mut Round<'b, N>, [Expr<'b>; N]) -> [Expr<'b>; N],
    ) -> Result<[Value; N]> {
        self.build(first, |builder, first| builder.for_range(range, first, body))
    }
}

impl Builder {
    /// A value of the plan, or a number, as an expression.
    pub fn expr(&self, x: impl Into<Argument>) -> Expr<'_> {
        let x = x.into();
        self.adding(|graph| match x {
            Argument::Array(value) => graph.outputs(&[value]).map(|_| value),
            Argument::Literal(literal) => graph.constant(literal, graph.number_type()),
            _ => Err(Error::Input("an expression is made from a value or a number".into())),
        })
    }

    /// Calls any function by its name, as [`Plan::call`] does.
    pub fn call(&self, function: &str, arguments: &[Argument], keywords: &[(&str, Argument)]) -> Expr<'_> {
        self.adding(|graph| graph.call_with(function, arguments, keywords))
    }

    /// A loop whose state starts as `first`. The closure gets the state that enters a round and returns the one that leaves
    /// it, and the last of those is the result.
    ///
    /// The closure describes a round and does not run it. It is called once, and again each time that a part of the state has
    /// started as something that only broadcasts to what a round makes of it.
    pub fn for_range<'b, const N: usize>(
        &'b self,
        range: Range<i64>,
        first: [Expr<'b>; N],
        mut body: impl FnMut(&mut Round<'b, N>, [Expr<'b>; N]) -> [Expr<'b>; N],
    ) -> [Expr<'b>; N] {
        let last = self.traced(range, first, &mut body).unwrap_or_else(|| vec![None; N]);
        self.expressions(&last)
    }

    fn traced<'b, const N: usize>(
        &'b self,
        range: Range<i64>,
        first: [Expr<'b>; N],
        body: &mut impl FnMut(&mut Round<'b, N>, [Expr<'b>; N]) -> [Expr<'b>; N],
    ) -> Option<State> {
        let first = state_of(first).into_iter();
        let mut tracer =
            self.attempt(|graph| Tracer::of_parts(graph, Rounds::new(range.start, range.end, 1)?, first))?;
        loop {
            let trace = self.attempt(|graph| tracer.begin(graph))?;
            let (counter, entering) =
                (Expr { builder: self, value: Some(trace.counter) }, self.expressions(&trace.entering));
            let mut round = Round { counter, builder: self, trace };
            let next = state_of(body(&mut round, entering));
            if self.attempt(|graph| graph.outputs(&Vec::from_iter(next.iter().flatten().copied()))).is_none() {
                round.trace.abandon(&mut self.graph.borrow_mut());
                return None;
            }
            if let Some(last) = self.attempt(|graph| tracer.end(graph, round.trace, &next))? {
                return self.attempt(|_| tracer.last_values(last)).map(|values| values.into_iter().map(Some).collect());
            }
        }
    }

    fn expressions<const N: usize>(&self, state: &State) -> [Expr<'_>; N] {
        std::array::from_fn(|position| Expr { builder: self, value: state[position] })
    }

    pub(super) fn apply(&self, function: &Function, arguments: &[Argument], keywords: &[(&str, Argument)]) -> Expr<'_> {
        self.adding(|graph| graph.apply(function, arguments, keywords).map_err(|refused| refused.error))
    }

    fn adding(&self, add: impl FnOnce(&mut Graph) -> Result<Value>) -> Expr<'_> {
        Expr { builder: self, value: self.attempt(add) }
    }

    /// Does something to the graph, unless there has been a mistake.
    pub(super) fn attempt<T>(&self, action: impl FnOnce(&mut Graph) -> Result<T>) -> Option<T> {
        let mut mistake = self.mistake.borrow_mut();
        if mistake.is_some() {
            return None;
        }
        action(&mut self.graph.borrow_mut()).map_err(|error| *mistake = Some(error)).ok()
    }
}

impl<'b, const N: usize> Round<'b, N> {
    /// Ends the loop with `state` if the condition holds. A condition that has a shape stops each member of that batch on its
    /// own, and every part of the state must then have that shape as its leading axes. A member that never stops gets
    /// [`Warning::NotStopped`](crate::Warning::NotStopped).
    pub fn break_if(&mut self, condition: Expr<'b>, state: [Expr<'b>; N]) {
        self.builder.attempt(|graph| self.trace.break_if(graph, &condition.into(), state_of(state)));
    }
}

fn state_of<const N: usize>(state: [Expr; N]) -> State {
    state.iter().map(|part| part.value).collect()
}

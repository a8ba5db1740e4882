//! Adds work to a graph through operators and closures, for users and for the functions that are composed of others.

use std::cell::RefCell;
use std::ops::Range;

use super::elementwise::add_elementwise;
use super::expr::Expr;
use super::loops::{Rounds, State, Trace, Tracer};
use crate::graph::{Argument, Arguments, Function, Graph, Value};
use crate::{Error, Result};

/// Makes the arrays and loops of [`Plan::build`](crate::Plan::build). Nothing here returns an error: the first mistake is kept, all later work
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

impl Graph {
    /// Adds the expressions that a closure makes of some values.
    pub(crate) fn build<const M: usize, const N: usize>(
        &mut self,
        values: [Value; M],
        body: impl for<'b> FnOnce(&'b Builder, [Expr<'b>; M]) -> [Expr<'b>; N],
    ) -> Result<[Value; N]> {
        let graph = std::mem::replace(self, Self::of_numbers(self.number_type()));
        let builder = Builder { graph: RefCell::new(graph), mistake: RefCell::new(None) };
        let results: Vec<Value> =
            body(&builder, values.map(|value| builder.expr(value))).iter().filter_map(|x| x.value).collect();
        *self = builder.graph.into_inner();
        builder.mistake.into_inner().map_or(Ok(()), Err)?;
        self.outputs(&results)?;
        Ok(std::array::from_fn(|position| results[position]))
    }

    /// The body of a function that is an expression of its first arrays.
    pub(super) fn compose<const M: usize>(
        &mut self,
        arguments: &Arguments,
        body: impl for<'b> FnOnce([Expr<'b>; M]) -> Expr<'b>,
    ) -> Result<Value> {
        self.build(arguments.arrays(), |_, arrays| [body(arrays)]).map(|[result]| result)
    }
}

impl Builder {
    /// A value of the plan, or a number, as an expression.
    pub fn expr(&self, x: impl Into<Argument>) -> Expr<'_> {
        let x = x.into();
        self.adding(|graph| match x {
            Argument::Array(value) => graph.outputs(&[value]).map(|_| value),
            Argument::Literal(literal) => graph.number(literal),
            _ => Err(Error::Input("an expression is made from a value or a number".into())),
        })
    }

    /// Calls any function by its name, as [`Plan::call`](crate::Plan::call) does.
    pub fn call(&self, function: &str, arguments: &[Argument], keywords: &[(&str, Argument)]) -> Expr<'_> {
        self.adding(|graph| graph.call(function, arguments, keywords))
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
                (Expr { builder: self, value: Some(trace.counter) }, self.expressions(&trace.state));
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

    pub(crate) fn apply(&self, function: &Function, arguments: &[Argument], keywords: &[(&str, Argument)]) -> Expr<'_> {
        self.adding(|graph| graph.apply(function, arguments, keywords).map_err(|refused| refused.error))
    }

    /// One of the results of a function that has several.
    pub(crate) fn apply_for(&self, function: &Function, wanted: usize, arguments: &[Argument]) -> Expr<'_> {
        self.adding(|graph| graph.apply_for(function, wanted, arguments, &[]).map_err(|refused| refused.error))
    }

    /// A function of the shaders that the table lacks, of real floats of one type.
    pub(super) fn elementwise(&self, function: &'static str, operands: &[Expr]) -> Expr<'_> {
        let values: Vec<Value> = operands.iter().filter_map(|operand| operand.value).collect();
        self.adding(|graph| add_elementwise(graph, function, &values))
    }

    pub(super) fn adding(&self, add: impl FnOnce(&mut Graph) -> Result<Value>) -> Expr<'_> {
        Expr { builder: self, value: self.attempt(add) }
    }

    pub(super) fn inspect<T>(&self, look: impl FnOnce(&Graph) -> T) -> T {
        look(&self.graph.borrow())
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

//! Pipelines that are written with operators and closures.

use std::ops::Range;

use super::Plan;
#[cfg(doc)]
use crate::Error;
use crate::Result;
use crate::dtype::NumberSystem;
use crate::graph::Value;
use crate::ops::{Builder, Expr, Round};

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
        self.graph.build(values, body)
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

//! The operations of a [`Plan`] that add entries up.

use super::Plan;
#[cfg(doc)]
use crate::Error;
use crate::Result;
use crate::dtype::NumberSystem;
use crate::graph::Value;
use crate::ops::reductions;

impl<R: NumberSystem> Plan<'_, R> {
    /// The sum of all entries, over every axis.
    ///
    /// # Errors
    /// [`Error::Input`] if the value is another plan's.
    pub fn sum(&mut self, x: Value) -> Result<Value> {
        self.apply(&reductions::SUM, &[x.into()])
    }

    /// The sum of the diagonal of each matrix, which need not be square.
    ///
    /// # Errors
    /// [`Error::Shape`] for a vector or a scalar.
    pub fn trace(&mut self, a: Value) -> Result<Value> {
        self.apply(&reductions::TRACE, &[a.into()])
    }

    /// The square root of the sum of the squares of all entries: a vector's length, or a matrix's Frobenius
    /// norm. Nothing overflows or underflows on the way.
    ///
    /// ```
    /// use kronwave::ndarray::array;
    /// use kronwave::{F32, Gpu};
    ///
    /// let a = array![[3.0, 0.0], [-12.0, 4.0]];
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let a = plan.input(&a)?;
    /// let totals = [plan.norm(a)?, plan.sum(a)?, plan.trace(a)?];
    /// assert_eq!(plan.run(totals)?.map(|total| total[[]]), [13.0, -5.0, 7.0]);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Unsupported`] mod m.
    pub fn norm(&mut self, x: Value) -> Result<Value> {
        self.apply(&reductions::NORM, &[x.into()])
    }
}

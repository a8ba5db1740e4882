//! The elementwise operations of a [`Plan`]. Operands broadcast as in NumPy, and runs of them fuse.

use super::Plan;
#[cfg(doc)]
use crate::Error;
use crate::dtype::NumberSystem;
use crate::dtype::Primitive;
use crate::graph::{Argument, Value};
use crate::ops::elementwise;
use crate::{Integer, Result};

impl<R: NumberSystem> Plan<'_, R> {
    /// A scalar; a residue is reduced.
    ///
    /// # Errors
    /// None; it returns a `Result` as every operation does.
    pub fn constant(&mut self, value: R::Scalar) -> Result<Value> {
        self.graph.constant(value.literal(), self.ring.dtype())
    }

    /// a + b.
    ///
    /// # Errors
    /// [`Error::Shape`] if the shapes do not broadcast.
    pub fn add(&mut self, a: Value, b: Value) -> Result<Value> {
        self.apply(&elementwise::ADD, &[a.into(), b.into()])
    }

    /// a − b.
    ///
    /// # Errors
    /// [`Error::Shape`] if the shapes do not broadcast.
    pub fn sub(&mut self, a: Value, b: Value) -> Result<Value> {
        self.apply(&elementwise::SUBTRACT, &[a.into(), b.into()])
    }

    /// a·b, entry by entry.
    ///
    /// # Errors
    /// [`Error::Shape`] if the shapes do not broadcast.
    pub fn mul(&mut self, a: Value, b: Value) -> Result<Value> {
        self.apply(&elementwise::MULTIPLY, &[a.into(), b.into()])
    }

    /// a / b, entry by entry. As in IEEE 754, 1/0 is infinity.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu, ndarray::array};
    /// let x = array![4.0, 0.0];
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let x = plan.input(&x)?;
    /// let one = plan.constant(1.0)?;
    /// let reciprocal = plan.div(one, x)?;
    /// assert_eq!(plan.run([reciprocal])?[0], array![0.25, f32::INFINITY].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] if the shapes do not broadcast. Mod m, the run fails with [`Error::NoSolution`] if a divisor
    /// is no unit.
    pub fn div(&mut self, a: Value, b: Value) -> Result<Value> {
        self.apply(&elementwise::DIVIDE, &[a.into(), b.into()])
    }

    /// −a.
    ///
    /// # Errors
    /// [`Error::Input`] if the value is another plan's.
    pub fn neg(&mut self, a: Value) -> Result<Value> {
        self.apply(&elementwise::NEGATIVE, &[a.into()])
    }

    /// Each entry to an integer power.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let x = array![2, 3];
    /// let mut plan = Gpu::new()?.plan(Modular::new(7)?);
    /// let x = plan.input(&x)?;
    /// let power = plan.powi(x, 5)?;
    /// assert_eq!(plan.run([power])?[0], array![4, 5].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`div`](Self::div), if the exponent is negative.
    pub fn powi(&mut self, a: Value, exponent: impl Into<Integer>) -> Result<Value> {
        self.apply(&elementwise::POWER, &[a.into(), Argument::from(exponent.into())])
    }
}

//! The elementwise functions of a [`Plan`], which only floats have. They fuse as the operators do, and
//! take and give infinities, NaN and signed zeros as NumPy's do.

use super::Plan;
#[cfg(doc)]
use crate::Error;
use crate::Result;
use crate::dtype::NumberSystem;
use crate::graph::Value;
use crate::ops::elementwise;

impl<R: NumberSystem> Plan<'_, R> {
    /// The absolute value of each entry.
    ///
    /// # Errors
    /// [`Error::Unsupported`] mod m.
    pub fn abs(&mut self, x: Value) -> Result<Value> {
        self.apply(&elementwise::ABS, &[x.into()])
    }

    /// The square root of each entry; NaN below zero.
    ///
    /// # Errors
    /// [`Error::Unsupported`] mod m.
    pub fn sqrt(&mut self, x: Value) -> Result<Value> {
        self.apply(&elementwise::SQRT, &[x.into()])
    }

    /// e to the power of each entry.
    ///
    /// # Errors
    /// [`Error::Unsupported`] mod m.
    pub fn exp(&mut self, x: Value) -> Result<Value> {
        self.apply(&elementwise::EXP, &[x.into()])
    }

    /// The natural logarithm of each entry; minus infinity at zero, and NaN below.
    ///
    /// # Errors
    /// [`Error::Unsupported`] mod m.
    pub fn log(&mut self, x: Value) -> Result<Value> {
        self.apply(&elementwise::LOG, &[x.into()])
    }

    /// The sine of each entry, in radians and of any size.
    ///
    /// # Errors
    /// [`Error::Unsupported`] mod m.
    pub fn sin(&mut self, x: Value) -> Result<Value> {
        self.apply(&elementwise::SIN, &[x.into()])
    }

    /// The cosine of each entry, in radians and of any size.
    ///
    /// # Errors
    /// [`Error::Unsupported`] mod m.
    pub fn cos(&mut self, x: Value) -> Result<Value> {
        self.apply(&elementwise::COS, &[x.into()])
    }

    /// The hyperbolic tangent of each entry.
    ///
    /// # Errors
    /// [`Error::Unsupported`] mod m.
    pub fn tanh(&mut self, x: Value) -> Result<Value> {
        self.apply(&elementwise::TANH, &[x.into()])
    }

    /// The smaller of each two entries, as NumPy's `minimum`: NaN if either is.
    ///
    /// # Errors
    /// [`Error::Shape`] if the shapes do not broadcast; [`Error::Unsupported`] mod m.
    pub fn min(&mut self, x: Value, y: Value) -> Result<Value> {
        self.apply(&elementwise::MINIMUM, &[x.into(), y.into()])
    }

    /// The larger of each two entries, as NumPy's `maximum`: NaN if either is.
    ///
    /// # Errors
    /// [`Error::Shape`] if the shapes do not broadcast; [`Error::Unsupported`] mod m.
    pub fn max(&mut self, x: Value, y: Value) -> Result<Value> {
        self.apply(&elementwise::MAXIMUM, &[x.into(), y.into()])
    }

    /// Each entry of x to the power of y's. A negative base gives NaN unless its exponent is whole, and
    /// 0⁰ is 1. [`powi`](Self::powi) takes one integer exponent, in any ring.
    ///
    /// ```
    /// use kronwave::ndarray::array;
    /// use kronwave::{F32, Gpu};
    ///
    /// let (x, y) = (array![-2.0, 9.0, 0.0], array![3.0, 0.5, -1.0]);
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let (x, y) = (plan.input(&x)?, plan.input(&y)?);
    /// let power = plan.pow(x, y)?;
    /// let size = plan.abs(power)?;
    /// assert_eq!(plan.run([size])?[0], array![8.0, 3.0, f32::INFINITY].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] if the shapes do not broadcast; [`Error::Unsupported`] mod m.
    pub fn pow(&mut self, x: Value, y: Value) -> Result<Value> {
        self.apply(&elementwise::POWER, &[x.into(), y.into()])
    }
}

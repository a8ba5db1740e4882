//! The elementwise operations of a [`Plan`]. Operands broadcast as in NumPy, and runs of them fuse.

use super::graph::Op;
use super::{Plan, Value};
use crate::ops::broadcast;
use crate::ring::Ring;
use crate::{Error, Integer, Result};

impl<R: Ring> Plan<'_, R> {
    /// A scalar; a residue is reduced.
    ///
    /// # Errors
    /// None; it returns a `Result` as every operation does.
    pub fn constant(&mut self, value: R::Elem) -> Result<Value> {
        let value = if self.graph.arith.is_float() { value } else { self.ring.of_integer(value.into() as i128) };
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(&[value]);
        let bits = words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
        self.graph.add(Op::Constant(bits), &[], Vec::new())
    }

    /// a + b.
    ///
    /// # Errors
    /// [`Error::Shape`] if the shapes do not broadcast.
    pub fn add(&mut self, a: Value, b: Value) -> Result<Value> {
        self.binary("add", a, b)
    }

    /// a − b.
    ///
    /// # Errors
    /// [`Error::Shape`] if the shapes do not broadcast.
    pub fn sub(&mut self, a: Value, b: Value) -> Result<Value> {
        self.binary(if self.graph.arith.is_float() { "difference" } else { "sub" }, a, b)
    }

    /// a·b, entry by entry.
    ///
    /// # Errors
    /// [`Error::Shape`] if the shapes do not broadcast.
    pub fn mul(&mut self, a: Value, b: Value) -> Result<Value> {
        self.binary("mul", a, b)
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
    /// [`Error::Shape`] if the shapes do not broadcast; [`Error::Unsupported`] mod m.
    pub fn div(&mut self, a: Value, b: Value) -> Result<Value> {
        if !self.graph.arith.is_float() {
            return Err(Error::Unsupported(
                "there is no elementwise division mod m; multiply by an inverse instead".into(),
            ));
        }
        self.binary("div", a, b)
    }

    /// −a.
    ///
    /// # Errors
    /// [`Error::Input`] if the value is another plan's.
    pub fn neg(&mut self, a: Value) -> Result<Value> {
        let function = if self.graph.arith.is_float() { "negated" } else { "neg" };
        self.graph.add(Op::Call(function), &[a], self.graph.shape(a)?)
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
    /// [`Error::Unsupported`] for a negative exponent mod m.
    pub fn powi(&mut self, a: Value, exponent: impl Into<Integer>) -> Result<Value> {
        let exponent = exponent.into();
        // In floats the error of repeated squaring grows with the exponent, and a power may overflow
        // where its reciprocal does not.
        if self.graph.arith.is_float() && !(-1..=3).any(|small| exponent == small.into()) {
            let function = if exponent.bits().next() == Some(true) { "odd_power" } else { "even_power" };
            // A larger exponent gives the same zeros, ones and infinities.
            let bounded =
                i128::try_from(&exponent.0).unwrap_or(if exponent.is_negative() { i128::MIN } else { i128::MAX });
            let exponent = self.constant(self.ring.of_integer(bounded))?;
            return self.binary(function, a, exponent);
        }
        let one = self.constant(self.ring.of_integer(1))?;
        let mut power = if exponent.bits().next().is_some() { a } else { self.binary("first", one, a)? };
        for bit in exponent.bits().rev().skip(1) {
            power = self.mul(power, power)?;
            power = if bit { self.mul(power, a)? } else { power };
        }
        if exponent.is_negative() { self.div(one, power) } else { Ok(power) }
    }

    pub(super) fn binary(&mut self, function: &'static str, a: Value, b: Value) -> Result<Value> {
        let shape = broadcast(&self.graph.shape(a)?, &self.graph.shape(b)?);
        let shape =
            shape.ok_or_else(|| self.mismatch("an elementwise operation", a, b, "their shapes do not broadcast"))?;
        self.graph.add(Op::Call(function), &[a, b], shape)
    }
}

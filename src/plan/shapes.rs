//! The rules for shapes that operations share, and the messages for breaking them.

use super::graph::{Op, within_limits};
use super::{Plan, Value};
use crate::ops::broadcast;
use crate::ring::{Arith, Ring};
use crate::{Error, Result};

pub(super) const BATCHES: &str = "their leading axes do not broadcast";

impl<R: Ring> Plan<'_, R> {
    pub(super) fn mismatch(&self, operation: &str, a: Value, b: Value, reason: &str) -> Error {
        Error::Shape(format!(
            "{operation} cannot take {} and {}: {reason}",
            self.graph.describe(a),
            self.graph.describe(b)
        ))
    }

    pub(super) fn viewed(&mut self, a: Value, shape: Vec<u64>) -> Result<Value> {
        if self.graph.shape(a)? == shape { Ok(a) } else { self.graph.add(Op::Reshape, &[a], shape) }
    }

    /// A vector as one column; anything else as it is.
    pub(super) fn as_matrix(&mut self, a: Value) -> Result<Value> {
        if let [length] = self.graph.shape(a)?[..] { self.viewed(a, vec![length, 1]) } else { Ok(a) }
    }

    /// The batch, rows and columns.
    pub(super) fn matrices(&self, operation: &str, a: Value) -> Result<(Vec<u64>, u64, u64)> {
        match &self.graph.shape(a)?[..] {
            [batch @ .., rows, cols] => Ok((batch.to_vec(), *rows, *cols)),
            _ => Err(Error::Shape(format!("{operation} needs a matrix, not {}", self.graph.describe(a)))),
        }
    }

    /// The batch and the order.
    pub(super) fn square(&self, operation: &str, a: Value) -> Result<(Vec<u64>, u64)> {
        match self.matrices(operation, a)? {
            (batch, rows, cols) if rows == cols => Ok((batch, rows)),
            _ => Err(Error::Shape(format!("{operation} needs a square matrix, not {}", self.graph.describe(a)))),
        }
    }

    /// The common batch and the two orders.
    pub(super) fn square_pair(&self, operation: &str, a: Value, b: Value) -> Result<(Vec<u64>, u64, u64)> {
        let ((a_batch, n), (b_batch, m)) = (self.square(operation, a)?, self.square(operation, b)?);
        Ok((broadcast(&a_batch, &b_batch).ok_or_else(|| self.mismatch(operation, a, b, BATCHES))?, n, m))
    }

    /// The shape of A X B for square A and B.
    pub(super) fn between(&self, operation: &str, a: Value, b: Value, x: Value) -> Result<Vec<u64>> {
        let ((batch, n, m), (x_batch, rows, cols)) = (self.square_pair(operation, a, b)?, self.matrices(operation, x)?);
        if (rows, cols) != (n, m) {
            return Err(Error::Shape(format!(
                "{operation} of orders {n} and {m} needs a {n}×{m} matrix, not {}",
                self.graph.describe(x)
            )));
        }
        Ok([broadcast(&batch, &x_batch).ok_or_else(|| self.mismatch(operation, a, x, BATCHES))?, vec![n, m]].concat())
    }

    /// An operation of a square matrix on a vector or on columns, whose result has `axes` before theirs.
    pub(super) fn applied(&mut self, operation: &str, a: Value, b: Value, axes: &[u64], op: Op) -> Result<Value> {
        let columns = self.as_matrix(b)?;
        let ((a_batch, order), (b_batch, rows, cols)) =
            (self.square(operation, a)?, self.matrices(operation, columns)?);
        if rows != order {
            return Err(self.mismatch(operation, a, b, &format!("the second needs {order} rows, not {rows}")));
        }
        let batch = broadcast(&a_batch, &b_batch).ok_or_else(|| self.mismatch(operation, a, b, BATCHES))?;
        let shape = [&batch, axes, &[rows, cols]].concat();
        let shown = shape[..shape.len() - usize::from(columns != b)].to_vec();
        within_limits(&shown)?;
        let result = self.graph.add(op, &[a, columns], shape)?;
        self.viewed(result, shown)
    }

    /// As [`Self::matrices`], for operations that need every nonzero entry to have an inverse.
    pub(super) fn over_a_field(&self, operation: &str, a: Value) -> Result<(Vec<u64>, u64, u64)> {
        match self.graph.arith {
            Arith::Mod(ring) if ring.is_prime() => self.matrices(operation, a),
            Arith::Mod(ring) => Err(Error::Unsupported(format!(
                "{operation} needs a prime modulus, and {} is composite: {} divides it",
                ring.modulus(),
                ring.prime()
            ))),
            _ => Err(Error::Unsupported(format!(
                "{operation} is exact, so it needs a prime modulus; in floats it would depend on a tolerance"
            ))),
        }
    }
}

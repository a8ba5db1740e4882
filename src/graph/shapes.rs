//! The rules for shapes that operations share, and the messages for breaking them.

use super::{Graph, Value};
use crate::record::broadcast;
use crate::{Error, Result};

const MAX_RANK: usize = 32;

pub(crate) const BATCHES: &str = "their leading axes do not broadcast";

impl Graph {
    pub(crate) fn mismatch(&self, operation: &str, a: Value, b: Value, reason: &str) -> Error {
        Error::Shape(format!("{operation} cannot take {} and {}: {reason}", self.describe(a), self.describe(b)))
    }

    /// The batch, rows and columns.
    pub(crate) fn matrices(&self, operation: &str, a: Value) -> Result<(Vec<u64>, u64, u64)> {
        match &self.extents(a)?[..] {
            [batch @ .., rows, cols] => Ok((batch.to_vec(), *rows, *cols)),
            _ => Err(Error::Shape(format!("{operation} needs a matrix, not {}", self.describe(a)))),
        }
    }

    /// The batch and the order.
    pub(crate) fn square(&self, operation: &str, a: Value) -> Result<(Vec<u64>, u64)> {
        match self.matrices(operation, a)? {
            (batch, rows, cols) if rows == cols => Ok((batch, rows)),
            _ => Err(Error::Shape(format!("{operation} needs a square matrix, not {}", self.describe(a)))),
        }
    }

    /// The common batch and the two orders.
    pub(crate) fn square_pair(&self, operation: &str, a: Value, b: Value) -> Result<(Vec<u64>, u64, u64)> {
        let ((a_batch, n), (b_batch, m)) = (self.square(operation, a)?, self.square(operation, b)?);
        Ok((broadcast(&a_batch, &b_batch).ok_or_else(|| self.mismatch(operation, a, b, BATCHES))?, n, m))
    }

    /// The shape of A X B for square A and B.
    pub(crate) fn between(&self, operation: &str, a: Value, b: Value, x: Value) -> Result<Vec<u64>> {
        let ((batch, n, m), (x_batch, rows, cols)) = (self.square_pair(operation, a, b)?, self.matrices(operation, x)?);
        if (rows, cols) != (n, m) {
            return Err(Error::Shape(format!(
                "{operation} of orders {n} and {m} needs a {n}×{m} matrix, not {}",
                self.describe(x)
            )));
        }
        Ok([broadcast(&batch, &x_batch).ok_or_else(|| self.mismatch(operation, a, x, BATCHES))?, vec![n, m]].concat())
    }
}

pub(crate) fn within_limits(shape: &[u64]) -> Result<()> {
    if shape.len() > MAX_RANK {
        Err(Error::Limit(format!("an array has at most {MAX_RANK} axes, and this one has {}", shape.len())))
    } else if shape.iter().fold(1u64, |size, &extent| size.saturating_mul(extent.max(1))) > 1 << 56 {
        Err(Error::Limit(format!("an array has at most 2^56 entries, and this one would be {}", shape_text(shape))))
    } else {
        Ok(())
    }
}

pub(crate) fn shape_text(shape: &[u64]) -> String {
    match shape {
        [] => "a scalar".into(),
        [length] => format!("a vector of {length}"),
        _ => shape.iter().map(u64::to_string).collect::<Vec<_>>().join("×"),
    }
}

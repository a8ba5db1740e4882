//! A complex value is a pair of real ones, so formulas, reductions, indexing and loops have only real operands. Entries lie
//! side by side only in an input, in a result, and within an operation whose kernels compute in complex numbers.

use std::any::Any;
use std::sync::Arc;

use super::argument::Arguments;
use super::operation::{Lowering, NonFinite, Operation};
use super::{ArrayType, Graph, Op, Value};
use crate::algorithms::forced::Role;
use crate::dtype::{DType, Literal};
use crate::ops::view::broadcast_to;
use crate::record::{Recorder, Tensor, broadcast};
use crate::{Error, Result};

/// What a function makes of complex operands. Those of its arrays that are real stay so.
#[derive(Clone, Copy, Debug)]
pub(crate) enum OnComplex {
    Refused,
    /// It is linear in all of its arrays together, so its body takes their real parts, and then their imaginary ones.
    Linear,
    /// Its body takes them.
    Taken,
    /// This takes the place of its body.
    Rule(fn(&mut Graph, &Arguments) -> Result<Value>),
}

impl Graph {
    /// The value that has these real and imaginary parts, which broadcast.
    pub(crate) fn complex(&mut self, [real, imaginary]: [Value; 2]) -> Result<Value> {
        let [left, right] = [self.array_type(real)?, self.array_type(imaginary)?];
        let common = left.dtype.promoted(right.dtype).filter(|dtype| dtype.is_number()).unwrap_or(self.number_type);
        let dtype = complex_type(common)?;
        let shape = broadcast(&left.shape, &right.shape)
            .ok_or_else(|| self.mismatch("complex", real, imaginary, "their shapes do not broadcast"))?;
        let mut parts = Vec::new();
        for part in [real, imaginary] {
            let converted = self.converted(part, dtype.real())?;
            parts.push(broadcast_to(self, converted, shape.clone())?);
        }
        self.add_node(Op::Array(Arc::new(Join)), &parts, ArrayType { dtype, shape })
    }

    /// The real and the imaginary part of any value.
    pub(crate) fn parts(&mut self, value: Value) -> Result<[Value; 2]> {
        let (ArrayType { dtype, shape }, output) = (self.array_type(value)?, self.output(value)?);
        let parts = if self.is_join(output.node) {
            [0, 1].map(|part| self.value(self.nodes[output.node].operands[part]))
        } else if dtype.is_complex() {
            let array = ArrayType { dtype: dtype.real(), shape };
            let mut part = |index| self.add_node(Op::Array(Arc::new(Part(index))), &[value], array.clone());
            [part(0)?, part(1)?]
        } else {
            let zero = self.scalar(&Literal::Whole(0.into()), dtype)?;
            return Ok([value, broadcast_to(self, zero, shape)?]);
        };
        if let Some(label) = self.labels.get(&output).cloned() {
            for part in parts {
                self.labels.entry(part.output).or_insert(label.clone());
            }
        }
        Ok(parts)
    }

    /// Whether a node only pairs two parts. No other node reads such a one.
    pub(crate) fn is_join(&self, node: usize) -> bool {
        matches!(&self.nodes[node].op, Op::Array(operation) if (operation.as_ref() as &dyn Any).is::<Join>())
    }

    /// A conversion to or from a complex type.
    pub(super) fn converted_by_parts(&mut self, value: Value, dtype: DType) -> Result<Value> {
        let ([real, imaginary], from) = (self.parts(value)?, self.dtype(value)?);
        if !dtype.is_complex() && dtype != DType::Bool {
            return Err(Error::Unsupported(format!(
                "this value is {from}, and {dtype} would lose its imaginary part; take real or abs of it, or compute in complex numbers"
            )));
        }
        let parts = [self.converted(real, dtype.real())?, self.converted(imaginary, dtype.real())?];
        match dtype.is_complex() {
            true => self.complex(parts),
            false => self.add_node(Op::Elementwise("either"), &parts, self.array_type(parts[0])?),
        }
    }

    /// Carries out [`OnComplex::Linear`].
    pub(super) fn on_each_part(
        &mut self,
        body: fn(&mut Self, &Arguments) -> Result<Value>,
        arguments: &Arguments,
    ) -> Result<Value> {
        let mut parts = Vec::new();
        for &array in &arguments.arrays {
            parts.push(if self.dtype(array)?.rounds() { self.parts(array)? } else { [array; 2] });
        }
        let mut of_part = |index: usize| {
            let (arrays, dtype) = (parts.iter().map(|parts| parts[index]).collect(), arguments.dtype.real());
            body(self, &Arguments { arrays, dtype, ..arguments.clone() })
        };
        let results = [of_part(0)?, of_part(1)?];
        self.complex(results)
    }
}

/// The complex type in which a number type meets a complex number.
pub(crate) fn complex_type(dtype: DType) -> Result<DType> {
    dtype
        .complex()
        .ok_or_else(|| Error::Unsupported(format!("complex numbers need floats, and cannot meet residues {dtype}")))
}

/// The real part of an input for 0, and the imaginary part for 1.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Part(u64);

impl Operation for Part {
    fn name(&self) -> &'static str {
        if self.0 == 0 { "real part" } else { "imaginary part" }
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    /// So a matrix operation on either part has the host check both.
    fn non_finite(&self) -> NonFinite {
        NonFinite::Shown
    }

    fn record(&self, _: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        Ok(vec![node.operands[0].part(self.0)])
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Join;

impl Operation for Join {
    fn name(&self) -> &'static str {
        "complex result"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Moved
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [real, imaginary] = node.operands();
        Ok(vec![recorder.joined(real, imaginary)?])
    }
}

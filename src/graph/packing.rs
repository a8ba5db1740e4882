//! Residues mod 2 as rows of bits.
//!
//! A value mod 2 has a word for each entry, like any residue. Its packed form is another value, of plain words. An input is
//! the unpacking of its words, and an operation in bits packs its operands and unpacks its result. To pack an unpacking is to
//! take its operand, so from the inputs through such operations to the results, no unpacked entry is ever computed.

use std::any::Any;
use std::sync::Arc;

use super::{ArrayType, Graph, Lowering, Op, Operation, Output, StandIn, Value};
use crate::Result;
use crate::algorithms::batches::one_batch_axis;
use crate::algorithms::forced::Role;
use crate::dtype::{DType, pitch};
use crate::kernels::{pack_bits, unpack_bits};
use crate::record::{Recorder, Tensor};

/// The entries of a matrix from which the kernels for bits are the faster.
const LEAST_ENTRIES: u64 = 1 << 12;
/// The same in a loop, which they keep from being resident.
const LEAST_IN_LOOP: u64 = 1 << 16;

impl Graph {
    /// Whether operations on this value should be done in bits.
    pub(crate) fn suits_bits(&self, value: Value) -> bool {
        let ArrayType { dtype, shape } = self.type_of(value.output);
        let least = if self.loop_depth() == 0 { LEAST_ENTRIES } else { LEAST_IN_LOOP };
        dtype.packed_shape(shape).is_some() && shape.iter().rev().take(2).product::<u64>() >= least
    }

    /// The words that a value is unpacked from, if it is.
    pub(crate) fn words_of(&self, value: Value) -> Option<Value> {
        let node = &self.nodes[value.output.node];
        let Op::Array(operation) = &node.op else { return None };
        let is_unpacking = (&**operation as &dyn Any).downcast_ref() == Some(&Conversion::Unpacking);
        is_unpacking.then(|| self.value(node.operands[0]))
    }

    /// The words of matrices mod 2.
    pub(crate) fn packed(&mut self, value: Value) -> Result<Value> {
        if let Some(words) = self.words_of(value) {
            return Ok(words);
        }
        let (batch, rows, cols) = self.matrices("packing", value)?;
        let words = ArrayType { dtype: DType::WORDS, shape: [batch, vec![rows, pitch(cols)]].concat() };
        self.add_node(Op::Array(Arc::new(Conversion::Packing)), &[value], words)
    }

    /// The matrices mod 2 that have these words, and so many columns.
    pub(crate) fn unpacked(&mut self, words: Value, cols: u64) -> Result<Value> {
        let (batch, rows, _) = self.matrices("unpacking", words)?;
        let entries = ArrayType { dtype: DType::BITS, shape: [batch, vec![rows, cols]].concat() };
        self.add_node(Op::Array(Arc::new(Conversion::Unpacking)), &[words], entries)
    }

    /// The values as arrays of the untyped face hold them, which is packed wherever an input would be.
    pub(crate) fn as_stored(&mut self, values: &[Value]) -> Result<Vec<Output>> {
        let stored = |&value: &Value| {
            let ArrayType { dtype, shape } = self.array_type(value)?;
            let stored = if dtype.packed_shape(&shape).is_some() { self.packed(value)? } else { value };
            self.output_in_scope(stored)
        };
        values.iter().map(stored).collect()
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Conversion {
    Packing,
    Unpacking,
}

impl Operation for Conversion {
    fn name(&self) -> &'static str {
        match self {
            Self::Packing => "packing of bits",
            Self::Unpacking => "unpacking of bits",
        }
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn takes_views(&self) -> bool {
        *self == Self::Packing
    }

    fn independent_axes(&self, operands: &[&[u64]], _: usize) -> usize {
        operands[0].len() - 1
    }

    fn stand_in(&self, _: usize) -> Option<StandIn> {
        None
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let (matrices, shape) = (one_batch_axis(recorder, &node.operands[0])?, &node.results[0].shape);
        Ok(vec![match self {
            Self::Packing => pack_bits(recorder, &matrices)?,
            Self::Unpacking => unpack_bits(recorder, &matrices, shape[shape.len() - 1])?,
        }])
    }
}

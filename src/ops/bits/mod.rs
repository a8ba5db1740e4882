//! The forms that operations take for large matrices mod 2, whose operands and results are packed into bits.

mod reduction;

use num_bigint::BigUint;

use super::building::filled;
use super::elementwise::add_elementwise;
use crate::Result;
use crate::algorithms::batches::{common_batch, flattened};
use crate::algorithms::bits::{add_identity, bit_product};
use crate::algorithms::forced::Role;
use crate::dtype::{DType, pitch};
use crate::graph::{Graph, Lowering, Operation, StandIn, Value};
use crate::kernels::transpose_bits;
use crate::record::{Recorder, Tensor};
pub(super) use reduction::{Reduced, determinant, inverse, reduced, solution, suits_elimination, suits_sides};

/// The product of two batches of matrices, if either suits the kernels for bits. It has the shape `[batch, rows, cols]`.
pub(super) fn product(graph: &mut Graph, [a, b]: [Value; 2], shape: &[u64]) -> Result<Option<Value>> {
    let Some((&cols, leading)) = shape.split_last() else { return Ok(None) };
    let fits = !shape.contains(&0) && cols.max(graph.matrices("matmul", a)?.2) <= DType::MOST_PACKED_COLS;
    if !fits || !(graph.suits_bits(a) || graph.suits_bits(b)) {
        return Ok(None);
    }
    let operands = [graph.packed(a)?, graph.packed(b)?];
    let words = graph.add(InBits::Product, &operands, [leading, &[pitch(cols)]].concat())?;
    graph.unpacked(words, cols).map(Some)
}

/// A power of square matrices that suit the kernels for bits.
pub(super) fn power(graph: &mut Graph, a: Value, exponent: BigUint) -> Result<Value> {
    let ((_, order), words) = (graph.square("power", a)?, graph.packed(a)?);
    let power = graph.add(InBits::Power(exponent), &[words], graph.extents(words)?)?;
    graph.unpacked(power, order)
}

/// The identity, if a matrix of this type and order is packed.
pub(super) fn identity(graph: &mut Graph, dtype: DType, order: u64) -> Result<Option<Value>> {
    let Some(shape) = dtype.packed_shape(&[order; 2]) else { return Ok(None) };
    let zeros = filled(graph, 0, DType::WORDS, shape.clone())?;
    let words = graph.add(InBits::Power(BigUint::ZERO), &[zeros], shape)?;
    graph.unpacked(words, order).map(Some)
}

/// The transposes, if the matrices are packed already and those would be too.
pub(super) fn transposed(graph: &mut Graph, a: Value) -> Result<Option<Value>> {
    let Some(words) = graph.words_of(a) else { return Ok(None) };
    let (batch, rows, cols) = graph.matrices("a transpose", a)?;
    let Some(shape) = DType::BITS.packed_shape(&[batch, vec![cols, rows]].concat()) else { return Ok(None) };
    let words = graph.add(InBits::Transpose { cols }, &[words], shape)?;
    graph.unpacked(words, rows).map(Some)
}

/// A function of the shaders on each entry, if it has a form for words and its operands are packed already and of one shape.
pub(super) fn elementwise(graph: &mut Graph, function: &str, operands: &[Value]) -> Result<Option<Value>> {
    let (on_words, &[a, b]) = (if function == "mul" { "bitwise_and" } else { "bitwise_xor" }, operands) else {
        return Ok(None);
    };
    let has_form = matches!(function, "add" | "difference" | "mul") && graph.extents(a)? == graph.extents(b)?;
    let Some((left, right)) = graph.words_of(a).zip(graph.words_of(b)).filter(|_| has_form) else { return Ok(None) };
    let (words, (_, _, cols)) = (add_elementwise(graph, on_words, &[left, right])?, graph.matrices(function, a)?);
    graph.unpacked(words, cols).map(Some)
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum InBits {
    Product,
    Power(BigUint),
    Transpose { cols: u64 },
}

impl Operation for InBits {
    fn name(&self) -> &'static str {
        match self {
            Self::Product => "matrix product",
            Self::Power(_) => "matrix power",
            Self::Transpose { .. } => "transpose",
        }
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn independent_axes(&self, operands: &[&[u64]], position: usize) -> usize {
        match self {
            Self::Product => super::matmul::independent_axes(operands, position),
            Self::Power(_) | Self::Transpose { .. } => operands[0].len() - 2,
        }
    }

    fn stand_in(&self, _: usize) -> Option<StandIn> {
        None
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let batch = common_batch(&Vec::from_iter(node.operands));
        let a = flattened(recorder, &node.operands[0], &batch)?;
        Ok(vec![match self {
            Self::Product => {
                let b = flattened(recorder, &node.operands[1], &batch)?;
                bit_product(recorder, &a, &b)?
            }
            Self::Transpose { cols } => transpose_bits(recorder, &a, *cols)?,
            Self::Power(exponent) if exponent.bits() == 0 => {
                let identity = recorder.zeros(DType::WORDS, &a.shape)?;
                add_identity(recorder, &identity).map(|()| identity)?
            }
            Self::Power(exponent) => (0..exponent.bits() - 1).rev().try_fold(a.clone(), |power, bit| {
                let square = bit_product(recorder, &power, &power)?;
                if exponent.bit(bit) { bit_product(recorder, &square, &a) } else { Ok(square) }
            })?,
        }])
    }
}

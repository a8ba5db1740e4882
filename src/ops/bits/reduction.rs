//! Row reduction in bits. It is one node for all that is asked of the same operands.

use std::sync::Arc;

use crate::Result;
use crate::algorithms::batches::{common_batch, flattened};
use crate::algorithms::bits::{add_identity, reduce_bits};
use crate::algorithms::forced::Role;
use crate::dtype::{DType, pitch};
use crate::graph::{ArrayType, Graph, Lowering, Op, Operation, StandIn, Value};
use crate::kernels::{BitPivots, Entries, Reducer, copy, fill, gather_bit_rows, reduce, transpose_bits};
use crate::ops::elementwise::add_typed;
use crate::ops::refusal::{Refusal, unless_failed};
use crate::record::{Formula, Recorder, Tensor, broadcast};

/// One workgroup searches a panel's rows.
const MOST_ROWS: u64 = 1 << 20;

/// The results of the node, in their order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reduced {
    Rank,
    Pivots,
    Echelon,
    NullSpace,
    /// With zero for each free unknown.
    Solution,
    /// Whether some column has no pivot.
    Deficient,
    Inconsistent,
}

use Reduced::{Deficient, Echelon, Inconsistent, NullSpace, Pivots, Rank, Solution};

const RESULTS: [Reduced; 7] = [Rank, Pivots, Echelon, NullSpace, Solution, Deficient, Inconsistent];

/// The work in bits grows with the square of the columns, so a very wide matrix is thinned as other residues are.
pub(crate) fn suits_elimination(graph: &Graph, a: Value) -> bool {
    let fits = |(_, rows, cols): (_, u64, u64)| rows <= MOST_ROWS && cols <= (64 * rows).max(1 << 14);
    graph.suits_bits(a) && graph.matrices("elimination", a).is_ok_and(fits)
}

/// The same for a matrix with right-hand sides.
pub(crate) fn suits_sides(graph: &Graph, [a, b]: [Value; 2]) -> bool {
    let fits =
        |(batch, _, count): (Vec<u64>, _, u64)| !batch.contains(&0) && (1..=DType::MOST_PACKED_COLS).contains(&count);
    suits_elimination(graph, a) && graph.matrices("solve", b).is_ok_and(fits)
}

/// A result of reducing A alone.
pub(crate) fn reduced(graph: &mut Graph, a: Value, wanted: Reduced) -> Result<Value> {
    let (result, (_, _, cols)) = (add_reduction(graph, a, Sides::None, None, wanted)?, graph.matrices("rref", a)?);
    if matches!(wanted, Echelon | NullSpace) { graph.unpacked(result, cols) } else { Ok(result) }
}

pub(crate) fn determinant(graph: &mut Graph, a: Value) -> Result<Value> {
    let is_singular = reduced(graph, a, Deficient)?;
    let is_regular = add_typed(graph, "opposite", &[is_singular], DType::Bool)?;
    graph.converted(is_regular, DType::BITS)
}

pub(crate) fn inverse(graph: &mut Graph, a: Value) -> Result<Value> {
    let (_, order) = graph.square("inverse", a)?;
    checked_solution(graph, a, (Sides::Identity, None, order), Refusal::SingularMod2("inverse"))
}

/// X with A X = B for matrices B that are not empty. With `any`, A may have any rank.
pub(crate) fn solution(graph: &mut Graph, [a, b]: [Value; 2], any: bool) -> Result<Value> {
    let ((_, _, count), words) = (graph.matrices("solve", b)?, graph.packed(b)?);
    let refusal = if any { Refusal::Inconsistent } else { Refusal::SingularMod2("solution") };
    checked_solution(graph, a, (Sides::Given, Some(words), count), refusal)
}

fn checked_solution(
    graph: &mut Graph,
    a: Value,
    (sides, b, count): (Sides, Option<Value>, u64),
    refusal: Refusal,
) -> Result<Value> {
    let failed =
        add_reduction(graph, a, sides, b, if refusal == Refusal::Inconsistent { Inconsistent } else { Deficient })?;
    let words = add_reduction(graph, a, sides, b, Solution)?;
    let words = unless_failed(graph, words, failed, refusal)?;
    graph.unpacked(words, count)
}

/// `b` is packed already, and so is a result that has rows.
fn add_reduction(graph: &mut Graph, a: Value, sides: Sides, b: Option<Value>, wanted: Reduced) -> Result<Value> {
    let (batch, rows, cols) = graph.matrices("elimination", a)?;
    let (b_batch, _, b_pitch) = b.map_or(Ok((Vec::new(), 0, pitch(rows))), |b| graph.matrices("solve", b))?;
    let batch = broadcast(&batch, &b_batch).unwrap_or(batch);
    let type_of = |result| {
        let (dtype, axes) = match result {
            Rank => (DType::I32, vec![]),
            Pivots => (DType::I32, vec![rows.min(cols)]),
            Echelon => (DType::WORDS, vec![rows, pitch(cols)]),
            NullSpace => (DType::WORDS, vec![cols, pitch(cols)]),
            Solution => (DType::WORDS, vec![cols, b_pitch]),
            Deficient | Inconsistent => (DType::Bool, vec![]),
        };
        ArrayType { dtype, shape: [&batch[..], &axes].concat() }
    };
    let operands = Vec::from_iter([graph.packed(a)?].into_iter().chain(b));
    let op = Op::Array(Arc::new(BitReduction { cols, sides }));
    graph.add_with_results(op, &operands, RESULTS.map(type_of).into(), wanted as usize)
}

/// The right-hand sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Sides {
    None,
    Identity,
    /// The second operand.
    Given,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct BitReduction {
    cols: u64,
    sides: Sides,
}

impl Operation for BitReduction {
    fn name(&self) -> &'static str {
        "row reduction"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn stand_in(&self, _: usize) -> Option<StandIn> {
        None
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let (batch, (_, rows, left)) = (common_batch(&Vec::from_iter(node.operands)), node.operands[0].matrices());
        let right = match self.sides {
            Sides::None => 0,
            Sides::Identity => left,
            Sides::Given => node.operands[1].matrices().2,
        };
        let words = recorder.alloc(DType::WORDS, &[batch.iter().product(), rows, left + right])?;
        let (a, b) = (words.slice(2, 0..left), words.slice(2, left..left + right));
        for (operand, place) in node.operands.iter().zip([&a, &b]) {
            let operand = flattened(recorder, operand, &batch)?;
            copy(recorder, &operand, place)?;
        }
        if self.sides == Sides::Identity {
            fill(recorder, &b, 0)?;
            add_identity(recorder, &b)?;
        }
        let pivots = reduce_bits(recorder, &words, self.cols)?;
        let wanted = RESULTS.into_iter().filter(|&result| node.wanted[result as usize]);
        wanted.map(|result| self.result(recorder, result, &pivots, [&a, &b])).collect()
    }
}

impl BitReduction {
    fn result(
        &self,
        recorder: &mut Recorder,
        result: Reduced,
        pivots: &BitPivots,
        [a, b]: [&Tensor; 2],
    ) -> Result<Tensor> {
        match result {
            Rank => Ok(pivots.ranks().read_as(DType::I32)),
            Pivots => {
                let columns = pivots.columns();
                let indices =
                    recorder.computed(DType::WORDS, &columns.shape, |f| f.sub(f.read(&columns), f.constant(1)))?;
                Ok(indices.read_as(DType::I32))
            }
            Echelon => gather_bit_rows(recorder, a, &pivots.order()),
            // With each pivot row on the diagonal and the identity added, the free columns are a basis.
            NullSpace => {
                let square = gather_bit_rows(recorder, a, &pivots.pivot_rows())?;
                add_identity(recorder, &square)?;
                let columns = transpose_bits(recorder, &square, self.cols)?;
                let basis = gather_bit_rows(recorder, &columns, &pivots.free_columns())?;
                transpose_bits(recorder, &basis, self.cols)
            }
            Solution => gather_bit_rows(recorder, b, &pivots.pivot_rows()),
            Deficient => {
                let first = pivots.free_columns().at(1, 0);
                let truths = recorder
                    .computed(DType::WORDS, &first.shape, |f| f.if_set(f.load(&first), f.constant(1), f.constant(0)))?;
                Ok(truths.read_as(DType::Bool))
            }
            Inconsistent => {
                let (f, result) = (Formula::new(DType::WORDS), recorder.alloc(DType::Bool, &b.shape[..1])?);
                let unmet = f.if_set(f.load(&pivots.row_pivots().repeat(2, 1)), f.constant(0), f.load(b));
                let entries = Entries { formula: &f, value: f.cast(unmet, DType::Bool), shape: &b.shape, new_nan: 0 };
                reduce(recorder, Reducer::Any, &entries, &[1, 2], &result).map(|()| result)
            }
        }
    }
}

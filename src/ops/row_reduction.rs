//! Row reduction over a finite field. It is one node with three results, so a rank, an echelon form and a null space that are
//! asked for in a row share one elimination. Calls that are further apart do not, or the results of all later ones would
//! take memory from the first on.

use std::sync::Arc;

use super::bits;
use super::building::filled;
use crate::Result;
use crate::algorithms::batches::flattened;
use crate::algorithms::elimination::{most_rows, row_reduce};
use crate::algorithms::forced::Role;
use crate::algorithms::products::{identity, matmul};
use crate::algorithms::spanning::{is_long, spanning};
use crate::dtype::DType;
use crate::graph::{
    Argument, Arguments, ArrayType, Domain, Function, Graph, Growth, Lowering, OnComplex, Op, Operation, Parameter,
    Value,
};
use crate::kernels::{Eliminated, Form, arrange, copy, fill};
use crate::record::{Recorder, Tensor};

pub(crate) const RANK: Function = Function {
    name: "rank",
    parameters: &[Parameter::Array("A")],
    help: "the rank over a finite field, as a result only",
    domain: Domain::FiniteField,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: add_rank,
};

pub(crate) const RREF: Function = Function {
    name: "rref",
    parameters: &[Parameter::Array("A")],
    help: "the reduced row echelon form over a finite field",
    domain: Domain::FiniteField,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_row_reduction(graph, arguments, "rref", Reduced::Echelon),
};

pub(crate) const NULLSPACE: Function = Function {
    name: "nullspace",
    parameters: &[Parameter::Array("A")],
    help: "a basis of the null space over a finite field, in the first columns of a square matrix",
    domain: Domain::FiniteField,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_row_reduction(graph, arguments, "nullspace", Reduced::NullSpace),
};

pub(crate) const PIVOTS: Function = Function {
    name: "pivots",
    parameters: &[Parameter::Array("A")],
    help: "the pivot columns of rref(A), as min(m, n) indices that are padded with -1",
    domain: Domain::FiniteField,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: add_pivots,
};

/// The results of the node, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Reduced {
    /// [batch]
    Rank,
    /// [batch, rows, cols]
    Echelon,
    /// [batch, cols, cols], with the basis in the first cols − rank columns.
    NullSpace,
}

fn add_rank(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let rank = add_row_reduction(graph, arguments, "rank", Reduced::Rank)?;
    graph.keep_as_result(rank, "a rank is a count, not a residue, so it can only be a result");
    Ok(rank)
}

fn add_pivots(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let pivots = if bits::suits_elimination(graph, arguments.arrays[0]) {
        // A copy, since the node has other indices among its results.
        let pivots = bits::reduced(graph, arguments.arrays[0], bits::Reduced::Pivots)?;
        graph.call("maximum", &[pivots.into(), (-1).into()], &[])?
    } else {
        let echelon = add_row_reduction(graph, arguments, "pivots", Reduced::Echelon)?;
        leading_columns(graph, echelon)?
    };
    graph.keep_as_indices(pivots);
    Ok(pivots)
}

/// For each of the first min(m, n) rows of an echelon form, the index of its first entry that is not zero, or −1.
pub(super) fn leading_columns(graph: &mut Graph, echelon: Value) -> Result<Value> {
    let (batch, rows, cols) = graph.matrices("pivots", echelon)?;
    if cols == 0 {
        return filled(graph, 0, DType::I32, [batch, vec![0]].concat());
    }
    let top =
        graph.call("getitem", &[echelon.into(), (Argument::Ellipsis, ..rows.min(cols) as i64, ..).into()], &[])?;
    let (is_nonzero, last_axis) = (graph.converted(top, DType::Bool)?, [("axis", (-1).into())]);
    let has_pivot = graph.call("any", &[is_nonzero.into()], &last_axis)?;
    // Only floats have an order that a reduction can search.
    let ones = graph.converted(is_nonzero, DType::F32)?;
    let first = graph.call("argmax", &[ones.into()], &last_axis)?;
    graph.call("where", &[has_pivot.into(), first.into(), (-1).into()], &[])
}

fn add_row_reduction(graph: &mut Graph, arguments: &Arguments, function: &str, wanted: Reduced) -> Result<Value> {
    let ([a], dtype) = (arguments.arrays(), arguments.dtype);
    let (batch, rows, cols) = graph.matrices(function, a)?;
    if bits::suits_elimination(graph, a) {
        let in_bits = [bits::Reduced::Rank, bits::Reduced::Echelon, bits::Reduced::NullSpace];
        return bits::reduced(graph, a, in_bits[wanted as usize]);
    }
    let array = |dtype, axes: &[u64]| ArrayType { dtype, shape: [&batch, axes].concat() };
    let results = vec![array(DType::I32, &[]), array(dtype, &[rows, cols]), array(dtype, &[cols, cols])];
    let (own, operand) = (Op::Array(Arc::new(RowReduction { first: wanted })), graph.output(a)?);
    let latest = graph.nodes().last().filter(|node| node.op.name() == own.name() && node.operands == [operand]);
    graph.add_with_results(latest.map_or(own, |node| node.op.clone()), &[a], results, wanted as usize)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct RowReduction {
    /// The result that it was added for, which tells it from others of the same matrices.
    first: Reduced,
}

impl Operation for RowReduction {
    fn name(&self) -> &'static str {
        "row reduction"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [a] = node.operands();
        let matrices = flattened(recorder, a, a.matrices().0)?;
        let [batch, rows, cols] = [0, 1, 2].map(|axis| matrices.shape[axis]);
        let is_wanted = |result: Reduced| node.wanted[result as usize];
        let wanted =
            [Reduced::Rank, Reduced::Echelon, Reduced::NullSpace].into_iter().filter(|&result| is_wanted(result));
        if matrices.len() == 0 {
            let empty = |result| match result {
                Reduced::Rank => recorder.zeros(DType::I32, &[batch]),
                Reduced::Echelon => Ok(a.clone()),
                Reduced::NullSpace => identity(recorder, a.dtype, &[batch, cols, cols]),
            };
            return wanted.map(empty).collect();
        }

        let too_tall = rows > most_rows(recorder, a.dtype);
        let matrices = if too_tall { spanning(recorder, &matrices)? } else { matrices };
        // Without a null space, a rank and the echelon form of a very wide matrix have cheaper ways of their own.
        let is_wide = !too_tall && is_long(&matrices.transposed());
        let needs_all_columns = is_wanted(Reduced::NullSpace) || (is_wanted(Reduced::Echelon) && !is_wide);
        let eliminated = needs_all_columns.then(|| row_reduce(recorder, &matrices.transposed())).transpose()?;
        let record = |result| match (result, &eliminated) {
            (Reduced::Rank, Some(eliminated)) => Ok(eliminated.state.ranks().read_as(DType::I32)),
            (Reduced::Rank, None) => ranks_alone(recorder, &matrices),
            (Reduced::Echelon, Some(eliminated)) if too_tall => {
                let (top, all) =
                    (arranged(recorder, eliminated, Form::Echelon)?, recorder.zeros(a.dtype, &[batch, rows, cols])?);
                copy(recorder, &top, &all.slice(1, 0..top.shape[1])).map(|()| all)
            }
            (Reduced::Echelon, Some(eliminated)) => arranged(recorder, eliminated, Form::Echelon),
            (Reduced::NullSpace, Some(eliminated)) => arranged(recorder, eliminated, Form::NullSpace),
            (Reduced::Echelon | Reduced::NullSpace, None) => wide_echelon(recorder, &matrices),
        };
        wanted.map(record).collect()
    }
}

fn ranks_alone(recorder: &mut Recorder, matrices: &Tensor) -> Result<Tensor> {
    let columns = matrices.transposed();
    let too_wide = matrices.shape[2] > most_rows(recorder, matrices.dtype);
    let columns = if too_wide { spanning(recorder, &columns)? } else { columns };
    // The work grows with the square of the lines, and the transpose has the same rank.
    let lines = if columns.shape[2] < columns.shape[1] { columns.transposed() } else { columns };
    Ok(row_reduce(recorder, &lines)?.state.ranks().read_as(DType::I32))
}

fn arranged(recorder: &mut Recorder, eliminated: &Eliminated, form: Form) -> Result<Tensor> {
    let Eliminated { state, lines } = eliminated;
    let height = if matches!(form, Form::NullSpace) { state.cols() } else { state.rows() };
    let result = recorder.zeros(lines.dtype, &[lines.shape[0], height, state.cols()])?;
    arrange(recorder, eliminated, form, &result).map(|()| result)
}

/// If S has A's pivot columns, [S | I] reduces to [T S | T], and A to T A.
fn wide_echelon(recorder: &mut Recorder, matrices: &Tensor) -> Result<Tensor> {
    let spanning = spanning(recorder, &matrices.transposed())?.transposed();
    let [batch, rows, count] = [0, 1, 2].map(|axis| spanning.shape[axis]);
    let augmented = recorder.zeros(matrices.dtype, &[batch, rows, count + rows])?;
    copy(recorder, &spanning, &augmented.slice(2, 0..count))?;
    fill(recorder, &augmented.slice(2, count..count + rows).diagonal(), matrices.dtype.bits_of(1))?;
    let eliminated = row_reduce(recorder, &augmented.transposed())?;
    let transform = arranged(recorder, &eliminated, Form::Echelon)?.slice(2, count..count + rows);
    matmul(recorder, &transform, matrices)
}

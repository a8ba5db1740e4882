//! A = P L U for each matrix of a batch, as SciPy gives it. A singular matrix has such factors too.

use super::Expr;
use super::factorisation::{Factorisation, Request, add_factorisation, batch_of};
use crate::Result;
use crate::algorithms::factorisations::lu::lu;
use crate::algorithms::forced::Role;
use crate::dtype::DType;
use crate::graph::{
    Argument, Arguments, ArrayType, Domain, Function, Graph, Growth, Lowering, NonFinite, OnComplex, Operation,
    Parameter, Value,
};
use crate::kernels::final_positions;
use crate::record::{Recorder, Tensor};

pub(crate) const LU: Function = Function {
    name: "lu",
    parameters: &[Parameter::Array("A"), Parameter::Setting("p_indices", "False")],
    help: "P, L, U with A = P L U, by row pivoting; with p_indices, P is indices with A = L[P] U",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &["P", "L", "U"],
    body: add_lu,
};

fn add_lu(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let (as_indices, (_, rows, cols)) =
        (arguments.flag(1, "p_indices", false)?, graph.matrices("lu", arguments.arrays[0])?);
    let [rows, steps] = [rows, rows.min(cols)].map(|count| count as i64);
    graph.compose(arguments, |[a]| {
        let ([packed, swaps], builder) = (packed_and_swaps(a), a.builder);
        let is_at =
            |indices, count| Expr::at(indices, (Argument::Ellipsis, Argument::None)).equal(builder.arange(0, count));
        match arguments.result {
            0 => {
                let positions = swaps.then(|graph, swaps| add_positions(graph, swaps, rows as u64));
                if as_indices {
                    positions
                } else {
                    is_at(positions, rows).then(|graph, p| graph.converted(p, arguments.dtype.real()))
                }
            }
            1 => is_at(builder.arange(0, rows), steps).select(1, packed.at((Argument::Ellipsis, ..steps)).tril(-1)),
            _ => packed.at((Argument::Ellipsis, ..steps, ..)).triu(0),
        }
    })
}

/// L and U in one matrix, and the row that each step exchanged its own for.
fn packed_and_swaps(a: Expr) -> [Expr; 2] {
    [0, 1].map(|wanted| {
        a.then(|graph, a| {
            let ((batch, rows, cols), dtype) = (graph.matrices("lu", a)?, graph.dtype(a)?);
            let results = [batch_of(dtype, &batch, &[rows, cols]), batch_of(DType::I32, &batch, &[rows.min(cols)])];
            add_factorisation(graph, Lu, (&[a], dtype), &results, wanted)
        })
    })
}

/// The diagonal of U and the determinant of P, for square matrices.
pub(super) fn diagonal_and_sign(a: Expr) -> (Expr, Expr) {
    let [packed, swaps] = packed_and_swaps(a);
    let (pivots, is_kept) = (packed.diagonal(0, -2, -1), swaps.equal(a.builder.arange(0, a.sides()[0])));
    (pivots, is_kept.select(pivots.real().ones_like(), -1).prod_along(-1))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Lu;

impl Factorisation for Lu {
    const REFUSES: bool = false;

    fn name(&self) -> &'static str {
        "LU factorisation"
    }

    fn record(&self, recorder: &mut Recorder, operands: &[Tensor], _: Request) -> Result<Vec<Tensor>> {
        Ok(lu(recorder, &operands[0])?.into())
    }
}

fn add_positions(graph: &mut Graph, swaps: Value, rows: u64) -> Result<Value> {
    let ArrayType { mut shape, .. } = graph.array_type(swaps)?;
    shape.pop();
    let positions = graph.add(Positions, &[swaps], [shape, vec![rows]].concat())?;
    graph.bound_indices(positions, rows as f64);
    Ok(positions)
}

/// Where each row ends after the exchanges.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Positions;

impl Operation for Positions {
    fn name(&self) -> &'static str {
        "permutation"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Moved
    }

    fn independent_axes(&self, operands: &[&[u64]], _: usize) -> usize {
        operands[0].len() - 1
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let ([swaps], shape) = (node.operands(), &node.results[0].shape);
        let (last, batch) = (shape.len() - 1, shape[..shape.len() - 1].iter().product());
        let (swaps, result) = (
            recorder.dense(swaps)?.reshape(&[batch, swaps.shape[last]]),
            recorder.alloc(DType::I32, &[batch, shape[last]])?,
        );
        if result.len() > 0 {
            final_positions(recorder, &swaps, &result)?;
        }
        Ok(vec![result])
    }
}

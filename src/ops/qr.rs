//! A = Q R for each matrix of a batch.

use super::Expr;
use super::factorisation::{Factorisation, Request, add_factorisation, batch_of};
use crate::Result;
use crate::algorithms::factorisations::qr::qr;
use crate::graph::{Argument, Arguments, Domain, Function, Graph, Growth, OnComplex, Parameter, Value};
use crate::record::{Recorder, Tensor};

pub(crate) const QR: Function = Function {
    name: "qr",
    parameters: &[Parameter::Array("A"), Parameter::Setting("full_matrices", "False")],
    help: "Q, R with A = Q R, where Q has orthonormal columns and R is upper triangular; with full_matrices, Q is square",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &["Q", "R"],
    body: add_qr,
};

fn add_qr(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let (is_full, (batch, rows, cols)) =
        (arguments.flag(1, "full_matrices", false)?, graph.matrices("qr", arguments.arrays[0])?);
    graph.compose(arguments, |[a]| match (factors(a, is_full), arguments.result) {
        ([q, _], 0) => q,
        ([_, r], _) if is_full && rows > cols => {
            let shape: Argument = batch.iter().chain(&[rows - cols, cols]).map(|&extent| extent as usize).collect();
            a.builder.concat([r, a.builder.zeros(shape).in_precision_of(r)], -2)
        }
        ([_, r], _) => r,
    })
}

/// Q, which is square if it `is_full`, and the first min(m, n) rows of R.
pub(super) fn factors(a: Expr, is_full: bool) -> [Expr; 2] {
    [1, 0].map(|wanted| {
        a.then(|graph, a| {
            let ((batch, rows, cols), dtype) = (graph.matrices("qr", a)?, graph.dtype(a)?);
            let width = if is_full { rows } else { rows.min(cols) };
            let results = [batch_of(dtype, &batch, &[rows.min(cols), cols]), batch_of(dtype, &batch, &[rows, width])];
            add_factorisation(graph, Qr { width }, (&[a], dtype), &results, wanted)
        })
    })
}

/// Its results are R and then Q, which has `width` columns.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Qr {
    width: u64,
}

impl Factorisation for Qr {
    const REFUSES: bool = false;

    fn name(&self) -> &'static str {
        "QR factorisation"
    }

    fn record(&self, recorder: &mut Recorder, operands: &[Tensor], request: Request) -> Result<Vec<Tensor>> {
        let (r, q) = qr(recorder, &operands[0], if request.wanted[1] { self.width } else { 0 })?;
        Ok([r].into_iter().chain(q).collect())
    }
}

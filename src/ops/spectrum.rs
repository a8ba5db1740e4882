//! Eigenvalues of Hermitian matrices, and singular values. Vectors are computed only if something reads them. A matrix that is not
//! square is first reduced to the triangle of its QR factorisation.

use super::factorisation::{Factorisation, Request, add_factorisation, batch_of};
use super::{Expr, qr};
use crate::Result;
use crate::algorithms::factorisations::jacobi::spectrum;
use crate::graph::{Argument, Arguments, Domain, Function, Graph, Growth, OnComplex, Parameter, Value};
use crate::record::{Recorder, Tensor};

pub(crate) const EIGH: Function = Function {
    name: "eigh",
    parameters: &[Parameter::Array("A")],
    help: "w, V with A = V diag(w) V^H and w ascending, from the lower triangle of a Hermitian A",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &["w", "V"],
    body: |graph, arguments| add_eigh(graph, arguments, "eigh"),
};

pub(crate) const EIGVALSH: Function = Function {
    name: "eigvalsh",
    parameters: &[Parameter::Array("A")],
    help: "the w of eigh",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &[],
    body: |graph, arguments| add_eigh(graph, arguments, "eigvalsh"),
};

pub(crate) const SVD: Function = Function {
    name: "svd",
    parameters: &[Parameter::Array("A"), Parameter::Setting("full_matrices", "True")],
    help: "U, S, Vh with A = U diag(S) Vh and S descending; without full_matrices, U and Vh have only the vectors of S",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &["U", "S", "Vh"],
    body: add_svd,
};

pub(crate) const SVDVALS: Function = Function {
    name: "svdvals",
    parameters: &[Parameter::Array("A")],
    help: "the S of svd",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &[],
    body: |graph, arguments| {
        graph.matrices("svdvals", arguments.arrays[0])?;
        graph.compose(arguments, |[a]| singular_factors(a, false)[1])
    },
};

fn add_eigh(graph: &mut Graph, arguments: &Arguments, function: &str) -> Result<Value> {
    graph.square(function, arguments.arrays[0])?;
    add_jacobi(graph, arguments.arrays[0], true, arguments.result)
}

fn add_svd(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    graph.matrices("svd", arguments.arrays[0])?;
    let is_full = arguments.flag(1, "full_matrices", true)?;
    graph.compose(arguments, |[a]| singular_factors(a, is_full)[arguments.result])
}

/// U, S and Vᴴ.
pub(super) fn singular_factors(a: Expr, is_full: bool) -> [Expr; 3] {
    let [rows, cols] = a.sides();
    if rows == cols {
        return [1, 0, 2].map(|wanted| a.then(|graph, a| add_jacobi(graph, a, false, wanted)));
    } else if rows < cols {
        let [u, s, vh] = singular_factors(a.t(), is_full);
        return [vh.t(), s, u.t()];
    }
    let [q, r] = qr::factors(a, is_full);
    let [u, s, vh] = singular_factors(r, false);
    let u = q.at((Argument::Ellipsis, ..cols)).matmul(u);
    [if is_full { a.builder.concat([u, q.at((Argument::Ellipsis, cols..))], -1) } else { u }, s, vh]
}

fn add_jacobi(graph: &mut Graph, a: Value, is_hermitian: bool, wanted: usize) -> Result<Value> {
    let ((batch, order), dtype) = (graph.square("svd", a)?, graph.dtype(a)?);
    let mut results = vec![batch_of(dtype.real(), &batch, &[order])];
    results.resize(if is_hermitian { 2 } else { 3 }, batch_of(dtype, &batch, &[order; 2]));
    add_factorisation(graph, Jacobi { is_hermitian }, (&[a], dtype), &results, wanted)
}

/// Its results are the values, U, and Vᴴ unless the matrices are Hermitian.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Jacobi {
    is_hermitian: bool,
}

impl Factorisation for Jacobi {
    const REFUSES: bool = true;

    fn name(&self) -> &'static str {
        if self.is_hermitian { "eigendecomposition" } else { "singular value decomposition" }
    }

    fn record(&self, recorder: &mut Recorder, operands: &[Tensor], request: Request) -> Result<Vec<Tensor>> {
        let made = spectrum(
            recorder,
            &operands[0],
            self.is_hermitian,
            request.wanted[1..].contains(&true),
            request.attempt.method,
        )?;
        Ok([vec![made.values], made.factors].concat())
    }
}

//! A X = B for triangular A, by substitution.

use super::Expr;
use super::factorisation::{Factorisation, Request, add_factorisation, batch_of};
use super::reshape::check_columns;
use crate::Result;
use crate::algorithms::factorisations::triangular::{solve_triangular, solve_unchecked};
use crate::algorithms::forced::Role;
use crate::graph::{Argument, Arguments, Domain, Function, Graph, Growth, Lowering, OnComplex, Parameter, Value};
use crate::kernels::Triangle;
use crate::record::{Recorder, Tensor};
use crate::resident::{Fit, Team};

pub(crate) const SOLVE_TRIANGULAR: Function = Function {
    name: "solve_triangular",
    parameters: &[
        Parameter::Array("A"),
        Parameter::Array("B"),
        Parameter::Setting("lower", "False"),
        Parameter::Setting("unit_diagonal", "False"),
    ],
    help: "X with A X = B, from the upper or the lower triangle of A",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &[],
    body: add_substitution,
};

fn add_substitution(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let ([a, b], dtype) = (arguments.arrays(), arguments.dtype);
    let (batch, rows, cols) = check_columns(graph, "solve_triangular", [a, b])?;
    let is_upper = !arguments.flag(2, "lower", false)?;
    let method =
        Substitution { is_upper, has_unit_diagonal: arguments.flag(3, "unit_diagonal", false)?, is_checked: true };
    let is_vector = graph.extents(b)?.len() == 1;
    let [columns] = graph.build([b], |_, [b]| [if is_vector { b.reshape([rows as usize, 1]) } else { b }])?;
    let x = add_factorisation(graph, method, (&[a, columns], dtype), &[batch_of(dtype, &batch, &[rows, cols])], 0)?;
    graph.build([x], |_, [x]| [if is_vector { x.at((Argument::Ellipsis, 0)) } else { x }]).map(|[x]| x)
}

/// R⁻¹·B for upper triangles, as [`solve_unchecked`] gives it. No matrix operation may read it before the caller has judged it.
pub(super) fn unchecked_upper_solution<'b>(r: Expr<'b>, b: Expr<'b>) -> Expr<'b> {
    r.then(|graph, r| {
        let Some(b) = b.value else { return Ok(r) };
        let ((batch, rows, cols), dtype) = (check_columns(graph, "solve_triangular", [r, b])?, graph.dtype(r)?);
        let method = Substitution { is_upper: true, has_unit_diagonal: false, is_checked: false };
        add_factorisation(graph, method, (&[r, b], dtype), &[batch_of(dtype, &batch, &[rows, cols])], 0)
    })
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Substitution {
    is_upper: bool,
    has_unit_diagonal: bool,
    is_checked: bool,
}

impl Substitution {
    fn triangle(&self, matrices: &Tensor) -> Triangle {
        Triangle {
            is_upper: self.is_upper,
            has_unit_diagonal: self.has_unit_diagonal,
            ..Triangle::lower(matrices.clone())
        }
    }
}

impl Factorisation for Substitution {
    const ROLES: [&'static [Role]; 2] =
        [&[Role::Inverted, Role::Columns], &[Role::Inverted, Role::Matrix, Role::Columns, Role::Columns]];
    const REFUSES: bool = true;

    fn name(&self) -> &'static str {
        "triangular solution"
    }

    fn record(&self, recorder: &mut Recorder, operands: &[Tensor], _: Request) -> Result<Vec<Tensor>> {
        let (triangle, b) = (self.triangle(&operands[0]), &operands[1]);
        Ok(vec![if self.is_checked {
            solve_triangular(recorder, triangle, b)?
        } else {
            solve_unchecked(recorder, &triangle, b)?
        }])
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        let [a, b] = node.operands();
        team.solve_triangular(&self.triangle(a), b, &node.results[0].shape)
    }
}

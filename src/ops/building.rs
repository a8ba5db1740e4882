//! Arrays that are made of constants, views and elementwise work, with no operation of their own.

use super::arange::indices_from;
use super::comparisons::{chosen, less};
use super::elementwise::add_elementwise;
use super::index::assigned;
use super::reshape::raveled;
use super::view::{broadcast_to, diagonal_view, with_new_axes};
use crate::dtype::{DType, Literal};
use crate::graph::{Arguments, Domain, Function, Graph, Growth, OnComplex, Parameter, Value};
use crate::ops::complex;
use crate::{Error, Result};

pub(crate) const ZEROS: Function = Function {
    name: "zeros",
    parameters: &[Parameter::Other("shape")],
    help: "an array of zeros",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|_| Some(0.0)),
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| filled(graph, 0, arguments.dtype, arguments.shape(0)?),
};

pub(crate) const ONES: Function = Function {
    name: "ones",
    parameters: &[Parameter::Other("shape")],
    help: "an array of ones",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|_| Some(1.0)),
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| filled(graph, 1, arguments.dtype, arguments.shape(0)?),
};

pub(crate) const ZEROS_LIKE: Function = Function {
    name: "zeros_like",
    parameters: &[Parameter::Array("x")],
    help: "zeros of x's shape and type",
    domain: Domain::Any,
    growth: Growth::Bounded(|_| Some(0.0)),
    complex: OnComplex::Linear,
    results: &[],
    body: |graph, arguments| filled(graph, 0, arguments.dtype, graph.extents(arguments.arrays[0])?),
};

pub(crate) const ONES_LIKE: Function = Function {
    name: "ones_like",
    parameters: &[Parameter::Array("x")],
    help: "ones of x's shape and type",
    domain: Domain::Any,
    growth: Growth::Bounded(|_| Some(1.0)),
    complex: OnComplex::Rule(complex::ones_like),
    results: &[],
    body: |graph, arguments| filled(graph, 1, arguments.dtype, graph.extents(arguments.arrays[0])?),
};

pub(crate) const DIAG: Function = Function {
    name: "diag",
    parameters: &[Parameter::Array("x"), Parameter::Setting("k", "0")],
    help: "the matrix that has the vector x on diagonal k, or that diagonal of the matrix x",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Linear,
    results: &[],
    body: add_diag,
};

pub(crate) const TRIL: Function = Function {
    name: "tril",
    parameters: &[Parameter::Array("A"), Parameter::Setting("k", "0")],
    help: "each matrix with zeros above diagonal k",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Linear,
    results: &[],
    body: |graph, arguments| add_triangle(graph, arguments, true),
};

pub(crate) const TRIU: Function = Function {
    name: "triu",
    parameters: &[Parameter::Array("A"), Parameter::Setting("k", "0")],
    help: "each matrix with zeros below diagonal k",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Linear,
    results: &[],
    body: |graph, arguments| add_triangle(graph, arguments, false),
};

pub(crate) const OUTER: Function = Function {
    name: "outer",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "the matrix of the products of each entry of x with each of y",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|x| Some(x[0].most * x[1].most)),
    complex: OnComplex::Rule(complex::outer),
    results: &[],
    body: add_outer,
};

pub(super) fn filled(graph: &mut Graph, entry: u8, dtype: DType, shape: Vec<u64>) -> Result<Value> {
    let scalar = graph.scalar(&Literal::Whole(entry.into()), dtype)?;
    broadcast_to(graph, scalar, shape)
}

fn add_diag(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let ([x], offset) = (arguments.arrays(), arguments.index_or(1, 0)?);
    match graph.extents(x)?[..] {
        [length] => {
            let shape = vec![length + offset.unsigned_abs(); 2];
            let zeros = filled(graph, 0, arguments.dtype, shape.clone())?;
            assigned(graph, zeros, diagonal_view(&shape, [0, 1], offset), x)
        }
        [rows, cols] => diagonal_view(&[rows, cols], [0, 1], offset).added(graph, x),
        _ => Err(Error::Shape(format!("diag needs a vector or a matrix, not {}", graph.describe(x)))),
    }
}

fn add_triangle(graph: &mut Graph, arguments: &Arguments, is_lower: bool) -> Result<Value> {
    let [a] = arguments.arrays();
    let (_, rows, cols) = graph.matrices(if is_lower { "tril" } else { "triu" }, a)?;
    // For each row, the column at which it meets the diagonal.
    let crossings = indices_from(graph, rows, arguments.index_or(1, 0)?.clamp(-(rows as i64), cols as i64), 1)?;
    let (crossings, columns) = (with_new_axes(graph, crossings, &[1])?, indices_from(graph, cols, 0, 1)?);
    let is_cleared = less(graph, if is_lower { [crossings, columns] } else { [columns, crossings] })?;
    let zero = graph.scalar(&Literal::Whole(0.into()), arguments.dtype)?;
    chosen(graph, [is_cleared, zero, a])
}

fn add_outer(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [x, y] = [raveled(graph, arguments.arrays[0])?, raveled(graph, arguments.arrays[1])?];
    let column = with_new_axes(graph, x, &[1])?;
    add_elementwise(graph, "mul", &[column, y])
}

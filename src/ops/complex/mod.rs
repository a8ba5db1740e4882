//! The parts of complex numbers, and the rules by which functions of complex arrays become functions of real ones.

mod entries;
mod matrices;

pub(super) use entries::*;
pub(super) use matrices::*;

use super::elementwise::add_elementwise;
use crate::graph::{Domain, Function, Growth, OnComplex, Parameter};

pub(crate) const COMPLEX: Function = Function {
    name: "complex",
    parameters: &[Parameter::Array("real"), Parameter::Array("imag")],
    help: "the complex numbers that have these parts",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| graph.complex(arguments.arrays()),
};

pub(crate) const REAL: Function = Function {
    name: "real",
    parameters: &[Parameter::Array("x")],
    help: "the real part of each entry",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Rule(|graph, arguments| Ok(graph.parts(arguments.arrays[0])?[0])),
    results: &[],
    body: |_, arguments| Ok(arguments.arrays[0]),
};

pub(crate) const IMAG: Function = Function {
    name: "imag",
    parameters: &[Parameter::Array("x")],
    help: "the imaginary part of each entry",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Taken,
    results: &[],
    body: |graph, arguments| Ok(graph.parts(arguments.arrays[0])?[1]),
};

pub(crate) const CONJ: Function = Function {
    name: "conj",
    parameters: &[Parameter::Array("x")],
    help: "the complex conjugate of each entry",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Rule(|graph, arguments| graph.compose(arguments, |[z]| z.real().complex(-z.imag()))),
    results: &[],
    body: |_, arguments| Ok(arguments.arrays[0]),
};

pub(crate) const ANGLE: Function = Function {
    name: "angle",
    parameters: &[Parameter::Array("x")],
    help: "the angle of each entry in the complex plane, from -pi to pi",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &[],
    body: |graph, arguments| {
        let [real, imaginary] = graph.parts(arguments.arrays[0])?;
        add_elementwise(graph, "angle", &[imaginary, real])
    },
};

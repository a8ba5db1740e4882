//! Truth values: comparisons, logic, and the choice between two arrays. They fuse as all elementwise work does, and every
//! comparison with NaN but `!=` is false.

use super::elementwise::{add_elementwise, add_typed};
use crate::Result;
use crate::dtype::DType;
use crate::graph::{Arguments, Domain, Function, Graph, Growth, OnComplex, Parameter, Value};
use crate::ops::complex;

pub(crate) const EQUAL: Function = Function {
    name: "equal",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x == y",
    domain: Domain::Arithmetic,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::equal),
    results: &[],
    body: |graph, arguments| equal(graph, arguments.arrays()),
};

pub(crate) const NOT_EQUAL: Function = Function {
    name: "not_equal",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x != y",
    domain: Domain::Arithmetic,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::not_equal),
    results: &[],
    body: |graph, arguments| {
        equal(graph, arguments.arrays()).and_then(|same| add_elementwise(graph, "opposite", &[same]))
    },
};

pub(crate) const LESS: Function = Function {
    name: "less",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x < y",
    domain: Domain::Ordered,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| less(graph, arguments.arrays()),
};

pub(crate) const LESS_EQUAL: Function = Function {
    name: "less_equal",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x <= y",
    domain: Domain::Ordered,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| less_or_equal(graph, arguments.arrays()),
};

pub(crate) const GREATER: Function = Function {
    name: "greater",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x > y",
    domain: Domain::Ordered,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| less(graph, swapped(arguments)),
};

pub(crate) const GREATER_EQUAL: Function = Function {
    name: "greater_equal",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x >= y",
    domain: Domain::Ordered,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| less_or_equal(graph, swapped(arguments)),
};

pub(crate) const ISNAN: Function = Function {
    name: "isnan",
    parameters: &[Parameter::Array("x")],
    help: "whether each entry is NaN",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::isnan),
    results: &[],
    body: |graph, arguments| add_typed(graph, "nan_test", &arguments.arrays, DType::Bool),
};

pub(crate) const ISFINITE: Function = Function {
    name: "isfinite",
    parameters: &[Parameter::Array("x")],
    help: "whether each entry is neither NaN nor infinite",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::isfinite),
    results: &[],
    body: |graph, arguments| add_typed(graph, "finite_test", &arguments.arrays, DType::Bool),
};

pub(crate) const LOGICAL_AND: Function = Function {
    name: "logical_and",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x & y, for truth values",
    domain: Domain::Truths,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "both", &arguments.arrays),
};

pub(crate) const LOGICAL_OR: Function = Function {
    name: "logical_or",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x or y, which is written with a bar, for truth values",
    domain: Domain::Truths,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "either", &arguments.arrays),
};

pub(crate) const LOGICAL_NOT: Function = Function {
    name: "logical_not",
    parameters: &[Parameter::Array("x")],
    help: "~x, for truth values",
    domain: Domain::Truths,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "opposite", &arguments.arrays),
};

pub(crate) const WHERE: Function = Function {
    name: "where",
    parameters: &[Parameter::Condition("condition"), Parameter::Array("x"), Parameter::Array("y")],
    help: "x where the condition holds, and y elsewhere",
    domain: Domain::Any,
    growth: Growth::JOINS,
    complex: OnComplex::Linear,
    results: &[],
    body: |graph, arguments| chosen(graph, arguments.arrays()),
};

fn swapped(arguments: &Arguments) -> [Value; 2] {
    [arguments.arrays[1], arguments.arrays[0]]
}

fn equal(graph: &mut Graph, operands: [Value; 2]) -> Result<Value> {
    let function = if graph.dtype(operands[0])?.is_number() { "equal" } else { "equal_i32" };
    add_typed(graph, function, &operands, DType::Bool)
}

pub(super) fn less(graph: &mut Graph, operands: [Value; 2]) -> Result<Value> {
    let function = if graph.dtype(operands[0])?.is_number() { "less" } else { "less_i32" };
    add_typed(graph, function, &operands, DType::Bool)
}

fn less_or_equal(graph: &mut Graph, operands: [Value; 2]) -> Result<Value> {
    let cases = [less(graph, operands)?, equal(graph, operands)?];
    add_elementwise(graph, "either", &cases)
}

/// The second of these where the first holds, and else the third, which has the same type.
pub(super) fn chosen(graph: &mut Graph, operands: [Value; 3]) -> Result<Value> {
    let dtype = graph.dtype(operands[1])?;
    let function = match dtype {
        DType::F32 | DType::F64 | DType::C64 | DType::C128 | DType::Mod(_) | DType::Mod64(_) | DType::Field(_) => {
            "if_set"
        }
        DType::I32 => "if_set_i32",
        DType::Bool => "if_set_bool",
    };
    add_typed(graph, function, &operands, dtype)
}

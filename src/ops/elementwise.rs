//! Functions of single entries. Their operands broadcast as in NumPy, and runs of them fuse into one dispatch. They
//! take and give infinities, NaN and signed zeros as NumPy's do.

use super::unit_inverse::UnitInverse;
use crate::dtype::{DType, Literal};
use crate::graph::{Arguments, ArrayType, Domain, Function, Graph, Growth, OnComplex, Op, Parameter, Value};
use crate::ops::complex;
use crate::record::broadcast;
use crate::{Integer, Result};

pub(crate) const ADD: Function = Function {
    name: "add",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x + y",
    domain: Domain::Arithmetic,
    growth: Growth::Bounded(|x| Some(x[0].most + x[1].most)),
    complex: OnComplex::Linear,
    results: &[],
    body: |graph, arguments| add_arithmetic(graph, arguments, "add", "add_i32"),
};

pub(crate) const SUBTRACT: Function = Function {
    name: "subtract",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x - y",
    domain: Domain::Arithmetic,
    growth: Growth::Cancelling(|x| Some(x[0].most + x[1].most)),
    complex: OnComplex::Linear,
    results: &[],
    body: |graph, arguments| add_arithmetic(graph, arguments, "difference", "difference_i32"),
};

pub(crate) const MULTIPLY: Function = Function {
    name: "multiply",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x * y",
    domain: Domain::Arithmetic,
    growth: Growth::Bounded(|x| Some(x[0].most * x[1].most)),
    complex: OnComplex::Rule(complex::multiply),
    results: &[],
    body: |graph, arguments| add_arithmetic(graph, arguments, "mul", "mul_i32"),
};

pub(crate) const NEGATIVE: Function = Function {
    name: "negative",
    parameters: &[Parameter::Array("x")],
    help: "-x",
    domain: Domain::Arithmetic,
    growth: Growth::Cancelling(|x| Some(x[0].most)),
    complex: OnComplex::Linear,
    results: &[],
    body: |graph, arguments| add_arithmetic(graph, arguments, "negated", "negated_i32"),
};

pub(crate) const DIVIDE: Function = Function {
    name: "divide",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x / y; mod m, each divisor must be a unit",
    domain: Domain::Numbers,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::divide),
    results: &[],
    body: |graph, arguments| add_quotient(graph, arguments.arrays()),
};

pub(crate) const FLOOR_DIVIDE: Function = Function {
    name: "floor_divide",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "the largest whole number that is not above x / y",
    domain: Domain::Ordered,
    growth: Growth::MOVES,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_arithmetic(graph, arguments, "floored_quotient", "floored_quotient_i32"),
};

pub(crate) const REMAINDER: Function = Function {
    name: "remainder",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "x - y * floor_divide(x, y), which has the sign of y",
    domain: Domain::Ordered,
    growth: Growth::Bounded(|x| Some(x[1].most)),
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_arithmetic(graph, arguments, "floored_remainder", "floored_remainder_i32"),
};

pub(crate) const POWER: Function = Function {
    name: "power",
    parameters: &[Parameter::Array("x"), Parameter::Exponent("y")],
    help: "x ** y, as a script must write it; mod m, y is a whole number",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|x| (!x[1].may_cancel).then(|| x[0].most.powf(x[1].most).max(1.0))),
    complex: OnComplex::Rule(complex::power),
    results: &[],
    body: add_entry_power,
};

pub(crate) const ABS: Function = Function {
    name: "abs",
    parameters: &[Parameter::Array("x")],
    help: "the absolute value of each entry",
    domain: Domain::Ordered,
    growth: Growth::MOVES,
    complex: OnComplex::Rule(complex::abs),
    results: &[],
    body: |graph, arguments| add_arithmetic(graph, arguments, "absolute", "absolute_i32"),
};

pub(crate) const MINIMUM: Function = Function {
    name: "minimum",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "the smaller of each two entries",
    domain: Domain::Ordered,
    growth: Growth::JOINS,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_arithmetic(graph, arguments, "minimum", "minimum_i32"),
};

pub(crate) const MAXIMUM: Function = Function {
    name: "maximum",
    parameters: &[Parameter::Array("x"), Parameter::Array("y")],
    help: "the larger of each two entries",
    domain: Domain::Ordered,
    growth: Growth::JOINS,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_arithmetic(graph, arguments, "maximum", "maximum_i32"),
};

pub(crate) const SQRT: Function = Function {
    name: "sqrt",
    parameters: &[Parameter::Array("x")],
    help: "the square root of each entry",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::sqrt),
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "square_root", &arguments.arrays),
};

pub(crate) const EXP: Function = Function {
    name: "exp",
    parameters: &[Parameter::Array("x")],
    help: "the exponential of each entry",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::exp),
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "exponential", &arguments.arrays),
};

pub(crate) const LOG: Function = Function {
    name: "log",
    parameters: &[Parameter::Array("x")],
    help: "the natural logarithm of each entry",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::log),
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "logarithm", &arguments.arrays),
};

pub(crate) const SIN: Function = Function {
    name: "sin",
    parameters: &[Parameter::Array("x")],
    help: "the sine of each entry",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::sin),
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "sine", &arguments.arrays),
};

pub(crate) const COS: Function = Function {
    name: "cos",
    parameters: &[Parameter::Array("x")],
    help: "the cosine of each entry",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::cos),
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "cosine", &arguments.arrays),
};

pub(crate) const TANH: Function = Function {
    name: "tanh",
    parameters: &[Parameter::Array("x")],
    help: "the hyperbolic tangent of each entry",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::tanh),
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "hyperbolic_tangent", &arguments.arrays),
};

pub(crate) const SIGN: Function = Function {
    name: "sign",
    parameters: &[Parameter::Array("x")],
    help: "-1, 0 or 1, as each entry is negative, zero or positive",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::sign),
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "signum", &arguments.arrays),
};

pub(crate) const FLOOR: Function = Function {
    name: "floor",
    parameters: &[Parameter::Array("x")],
    help: "the largest whole number that is not above each entry",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "rounded_down", &arguments.arrays),
};

pub(crate) const LOG1P: Function = Function {
    name: "log1p",
    parameters: &[Parameter::Array("x")],
    help: "log(1 + x), which keeps the digits of a small x",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::log1p),
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "logarithm_of_one_plus", &arguments.arrays),
};

pub(crate) const EXPM1: Function = Function {
    name: "expm1",
    parameters: &[Parameter::Array("x")],
    help: "exp(x) - 1, which keeps the digits of a small x",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::expm1),
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "exponential_minus_one", &arguments.arrays),
};

pub(crate) const ARCTAN2: Function = Function {
    name: "arctan2",
    parameters: &[Parameter::Array("y"), Parameter::Array("x")],
    help: "the angle of the point (x, y), from -pi to pi",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "angle", &arguments.arrays),
};

pub(crate) const ARCCOS: Function = Function {
    name: "arccos",
    parameters: &[Parameter::Array("x")],
    help: "the angle from 0 to pi whose cosine is each entry",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::arccos),
    results: &[],
    body: |graph, arguments| add_elementwise(graph, "arc_cosine", &arguments.arrays),
};

pub(crate) const CLIP: Function = Function {
    name: "clip",
    parameters: &[Parameter::Array("x"), Parameter::OptionalArray("min"), Parameter::OptionalArray("max")],
    help: "each entry, brought into the range from min to max",
    domain: Domain::Ordered,
    growth: Growth::JOINS,
    complex: OnComplex::Refused,
    results: &[],
    body: add_clip,
};

/// Adds a function of the shaders, whose operands and result have one type.
pub(super) fn add_elementwise(graph: &mut Graph, function: &'static str, operands: &[Value]) -> Result<Value> {
    match super::bits::elementwise(graph, function, operands)? {
        Some(result) => Ok(result),
        None => add_typed(graph, function, operands, graph.dtype(operands[0])?),
    }
}

/// Adds a function of the shaders, whose result has the type `dtype`.
pub(super) fn add_typed(graph: &mut Graph, function: &'static str, operands: &[Value], dtype: DType) -> Result<Value> {
    let mut shape = Vec::new();
    for (position, &other) in operands.iter().enumerate() {
        let own = graph.extents(other)?;
        shape = broadcast(&shape, &own).ok_or_else(|| {
            let clashes =
                |earlier: &&Value| graph.extents(**earlier).is_ok_and(|shape| broadcast(&shape, &own).is_none());
            let earlier = *operands[..position].iter().find(clashes).unwrap_or(&other);
            graph.mismatch("an elementwise operation", earlier, other, "their shapes do not broadcast")
        })?;
    }
    graph.add_node(Op::Elementwise(function), operands, ArrayType { dtype, shape })
}

/// WGSL has no overloading, so a function has one name in the ring and another for indices.
fn add_arithmetic(
    graph: &mut Graph,
    arguments: &Arguments,
    in_ring: &'static str,
    on_indices: &'static str,
) -> Result<Value> {
    add_elementwise(graph, if arguments.dtype.is_number() { in_ring } else { on_indices }, &arguments.arrays)
}

fn add_clip(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let (mut clipped, mut bounds) = (arguments.arrays[0], arguments.arrays[1..].iter());
    for (position, function) in [(1, &MAXIMUM), (2, &MINIMUM)] {
        if let Some(&bound) = arguments.setting(position).and_then(|_| bounds.next()) {
            clipped = (function.body)(graph, &Arguments { arrays: vec![clipped, bound], ..arguments.clone() })?;
        }
    }
    Ok(clipped)
}

pub(super) fn add_quotient(graph: &mut Graph, [x, y]: [Value; 2]) -> Result<Value> {
    let Some(units) = graph.dtype(y)?.units() else { return add_elementwise(graph, "div", &[x, y]) };
    let reciprocal = graph.add(UnitInverse { units }, &[y], graph.extents(y)?)?;
    add_elementwise(graph, "mul", &[x, reciprocal])
}

fn add_entry_power(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [x] = arguments.arrays();
    if let Some(exponent) = arguments.integers.first() {
        add_whole_power(graph, x, exponent)
    } else if !Domain::Floats.admits(arguments.dtype) {
        Err(Domain::Floats.refusal("a power with an array as its exponent", arguments.dtype))
    } else if arguments.given[1] == 0.5.into() {
        // NumPy does the same, which shows at -0 and at minus infinity.
        add_elementwise(graph, "square_root", &[x])
    } else {
        add_elementwise(graph, "power", &arguments.arrays)
    }
}

fn add_whole_power(graph: &mut Graph, x: Value, exponent: &Integer) -> Result<Value> {
    let dtype = graph.dtype(x)?;
    // In floats the error of repeated squaring grows with the exponent, and a power may overflow where its reciprocal
    // does not.
    if dtype.rounds() && !(-1..=3).any(|small| *exponent == small.into()) {
        let function = if exponent.bits().next() == Some(true) { "odd_power" } else { "even_power" };
        // A larger exponent gives the same zeros, ones and infinities.
        let bounded = i128::try_from(&exponent.0).unwrap_or(if exponent.is_negative() { i128::MIN } else { i128::MAX });
        let exponent = graph.scalar(&Literal::Whole(bounded.into()), dtype)?;
        return add_elementwise(graph, function, &[x, exponent]);
    }
    let one = graph.scalar(&Literal::Whole(1.into()), dtype)?;
    let mut power = if exponent.bits().next().is_some() { x } else { add_elementwise(graph, "first", &[one, x])? };
    for bit in exponent.bits().rev().skip(1) {
        power = add_elementwise(graph, "mul", &[power, power])?;
        power = if bit { add_elementwise(graph, "mul", &[power, x])? } else { power };
    }
    if exponent.is_negative() { add_quotient(graph, [one, power]) } else { Ok(power) }
}

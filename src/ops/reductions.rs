//! One value for all entries along some axes. The elementwise work before a reduction fuses into it, and it passes NaN and
//! infinities as NumPy does.

use super::elementwise::{MAXIMUM, MINIMUM, add_quotient};
use super::view::{diagonal_view, with_new_axes};
use crate::dtype::{DType, Literal};
use crate::graph::{Argument, Arguments, ArrayType, Domain, Function, Graph, Growth, OnComplex, Op, Parameter, Value};
use crate::kernels::Reducer;
use crate::ops::complex;
use crate::{Error, Result};

pub(crate) const SUM: Function = Function {
    name: "sum",
    parameters: &[Parameter::Array("x"), Parameter::Setting("axis", "None"), Parameter::Setting("keepdims", "False")],
    help: "the sum along some axes, or of all entries",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|x| Some(x[0].count() * x[0].most)),
    complex: OnComplex::Linear,
    results: &[],
    body: |graph, arguments| add_reduction(graph, arguments, Reducer::Sum, 1),
};

pub(crate) const PROD: Function = Function {
    name: "prod",
    parameters: &[Parameter::Array("x"), Parameter::Setting("axis", "None"), Parameter::Setting("keepdims", "False")],
    help: "the product along some axes, or of all entries",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|x| Some(x[0].most.powf(x[0].count()).max(1.0))),
    complex: OnComplex::Rule(complex::prod),
    results: &[],
    body: |graph, arguments| add_reduction(graph, arguments, Reducer::Prod, 1),
};

pub(crate) const MEAN: Function = Function {
    name: "mean",
    parameters: &[Parameter::Array("x"), Parameter::Setting("axis", "None"), Parameter::Setting("keepdims", "False")],
    help: "the sum over the number of its terms",
    domain: Domain::Numbers,
    growth: Growth::NoIntegers,
    complex: OnComplex::Linear,
    results: &[],
    body: add_mean,
};

pub(crate) const NORM: Function = Function {
    name: "norm",
    parameters: &[
        Parameter::Array("x"),
        Parameter::Setting("ord", "None"),
        Parameter::Setting("axis", "None"),
        Parameter::Setting("keepdims", "False"),
    ],
    help: "the square root of the sum of the squares; there is no other ord",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::norm),
    results: &[],
    body: add_norm,
};

pub(crate) const MAX: Function = Function {
    name: "max",
    parameters: &[
        Parameter::Array("x"),
        Parameter::OptionalArray("y"),
        Parameter::Setting("axis", "None"),
        Parameter::Setting("keepdims", "False"),
    ],
    help: "the largest entry along some axes; with y, the larger of each two entries",
    domain: Domain::Ordered,
    growth: Growth::JOINS,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_extreme(graph, arguments, Reducer::Max, &MAXIMUM),
};

pub(crate) const MIN: Function = Function {
    name: "min",
    parameters: &[
        Parameter::Array("x"),
        Parameter::OptionalArray("y"),
        Parameter::Setting("axis", "None"),
        Parameter::Setting("keepdims", "False"),
    ],
    help: "the smallest entry along some axes; with y, the smaller of each two entries",
    domain: Domain::Ordered,
    growth: Growth::JOINS,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_extreme(graph, arguments, Reducer::Min, &MINIMUM),
};

pub(crate) const ARGMAX: Function = Function {
    name: "argmax",
    parameters: &[Parameter::Array("x"), Parameter::Setting("axis", "None"), Parameter::Setting("keepdims", "False")],
    help: "the index of the first largest entry along one axis, or among all entries",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_reduction(graph, arguments, Reducer::ArgMax, 1),
};

pub(crate) const ARGMIN: Function = Function {
    name: "argmin",
    parameters: &[Parameter::Array("x"), Parameter::Setting("axis", "None"), Parameter::Setting("keepdims", "False")],
    help: "the index of the first smallest entry along one axis, or among all entries",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_reduction(graph, arguments, Reducer::ArgMin, 1),
};

pub(crate) const ANY: Function = Function {
    name: "any",
    parameters: &[
        Parameter::Condition("x"),
        Parameter::Setting("axis", "None"),
        Parameter::Setting("keepdims", "False"),
    ],
    help: "whether any entry along some axes is not zero",
    domain: Domain::Any,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_reduction(graph, arguments, Reducer::Any, 1),
};

pub(crate) const ALL: Function = Function {
    name: "all",
    parameters: &[
        Parameter::Condition("x"),
        Parameter::Setting("axis", "None"),
        Parameter::Setting("keepdims", "False"),
    ],
    help: "whether no entry along some axes is zero",
    domain: Domain::Any,
    growth: Growth::NoIntegers,
    complex: OnComplex::Refused,
    results: &[],
    body: |graph, arguments| add_reduction(graph, arguments, Reducer::All, 1),
};

pub(crate) const TRACE: Function = Function {
    name: "trace",
    parameters: &[Parameter::Array("A")],
    help: "the sum of the diagonal of each matrix",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|x| Some(x[0].order() * x[0].most)),
    complex: OnComplex::Linear,
    results: &[],
    body: add_trace,
};

/// `axis_at` is the position of the parameter `axis`, which `keepdims` follows.
fn add_reduction(graph: &mut Graph, arguments: &Arguments, reducer: Reducer, axis_at: usize) -> Result<Value> {
    reduced_as_asked(graph, arguments.arrays[0], arguments, reducer, axis_at)
}

fn reduced_as_asked(
    graph: &mut Graph,
    x: Value,
    arguments: &Arguments,
    reducer: Reducer,
    axis_at: usize,
) -> Result<Value> {
    if reducer.gives_index() && matches!(arguments.setting(axis_at), Some(Argument::Sequence(_))) {
        return Err(Error::Input(format!("{} takes one axis", reducer.name())));
    }
    let axes = sorted_axes(graph, arguments, axis_at)?;
    let result = reduced(graph, x, reducer, &axes)?;
    let kept =
        if arguments.flag(axis_at + 1, "keepdims", false)? { with_new_axes(graph, result, &axes)? } else { result };
    if reducer.gives_index() {
        graph.bound_indices(kept, terms(graph, x, &axes)? as f64);
    }
    Ok(kept)
}

fn sorted_axes(graph: &Graph, arguments: &Arguments, axis_at: usize) -> Result<Vec<usize>> {
    let rank = graph.extents(arguments.arrays[0])?.len();
    let mut axes = arguments.axes(axis_at, rank)?.unwrap_or_else(|| (0..rank).collect());
    axes.sort_unstable();
    Ok(axes)
}

/// The number of entries that make one value.
fn terms(graph: &Graph, x: Value, axes: &[usize]) -> Result<u64> {
    let shape = graph.extents(x)?;
    Ok(axes.iter().map(|&axis| shape[axis]).product())
}

fn reduced(graph: &mut Graph, x: Value, reducer: Reducer, axes: &[usize]) -> Result<Value> {
    let (name, count) = (reducer.name(), terms(graph, x, axes)?);
    if count == 0 && reducer.of_nothing().is_none() {
        return Err(Error::Shape(format!(
            "{name} needs at least one entry along the axes {axes:?} of {}",
            graph.describe(x)
        )));
    } else if reducer.gives_index() && count > i32::MAX as u64 {
        return Err(Error::Limit(format!("an index is at most 2^31 - 1, and {name} would search {count} entries")));
    }
    let kept = graph.extents(x)?.into_iter().enumerate().filter(|(axis, _)| !axes.contains(axis));
    let dtype = if reducer.gives_index() { DType::I32 } else { graph.dtype(x)? };
    graph.add_node(
        Op::Reduce(reducer, axes.to_vec()),
        &[x],
        ArrayType { dtype, shape: kept.map(|(_, extent)| extent).collect() },
    )
}

fn add_mean(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let count = terms(graph, arguments.arrays[0], &sorted_axes(graph, arguments, 1)?)?;
    // In a binary field, a sum of so many ones is the count's parity.
    let count = if matches!(arguments.dtype, DType::Field(_)) { count % 2 } else { count };
    let (sum, count) = (
        add_reduction(graph, arguments, Reducer::Sum, 1)?,
        graph.scalar(&Literal::Whole(count.into()), arguments.dtype)?,
    );
    add_quotient(graph, [sum, count])
}

/// NumPy's second parameter is `ord`, so `norm(x, 1)` must not be taken for a norm along axis 1.
fn add_norm(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    if arguments.setting(1).is_some() {
        return Err(Error::Unsupported(
            "norm takes no ord; name an axis as axis=1, or write sum(abs(x)) or max(abs(x))".into(),
        ));
    }
    add_reduction(graph, arguments, Reducer::Norm, 2)
}

fn add_extreme(graph: &mut Graph, arguments: &Arguments, reducer: Reducer, of_two: &Function) -> Result<Value> {
    let name = reducer.name();
    match (arguments.arrays.len(), arguments.setting(2).or(arguments.setting(3))) {
        (2, None) => (of_two.body)(graph, arguments),
        (2, Some(_)) => Err(Error::Input(format!("{name} of two arrays takes no axis and no keepdims"))),
        _ if arguments.dtype.is_number() => add_reduction(graph, arguments, reducer, 2),
        // The kernel compares floats, so the extreme of indices is a number.
        _ if Domain::Floats.admits(graph.number_type()) => {
            let numbers = graph.converted(arguments.arrays[0], graph.number_type())?;
            reduced_as_asked(graph, numbers, arguments, reducer, 2)
        }
        _ => Err(Domain::Floats.refusal(name, graph.number_type())),
    }
}

fn add_trace(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a] = arguments.arrays();
    let last = graph.matrices("trace", a)?.0.len();
    let diagonal = diagonal_view(&graph.extents(a)?, [last, last + 1], 0).added(graph, a)?;
    reduced(graph, diagonal, Reducer::Sum, &[last])
}

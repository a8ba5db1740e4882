//! The Kronecker product, as a broadcast multiplication with the factors' axes interleaved.

use crate::Result;
use crate::algorithms::forced::Role;
use crate::graph::{Arguments, Domain, Function, Graph, Growth, Lowering, OnComplex, Operation, Parameter, Value};
use crate::kernels::{Watched, elementwise};
use crate::ops::complex;
use crate::record::{Formula, Recorder, Tensor};

pub(crate) const KRON: Function = Function {
    name: "kron",
    parameters: &[Parameter::Array("A"), Parameter::Array("B")],
    help: "the Kronecker product, over all axes",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|x| Some(x[0].most * x[1].most)),
    complex: OnComplex::Rule(complex::kron),
    results: &[],
    body: add_kron,
};

fn add_kron(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a, b] = arguments.arrays();
    let shapes = [graph.extents(a)?, graph.extents(b)?];
    let mut shape = vec![1u64; shapes[0].len().max(shapes[1].len())];
    for factor in shapes {
        shape.iter_mut().rev().zip(factor.iter().rev()).for_each(|(size, &extent)| *size = size.saturating_mul(extent));
    }
    graph.add(Kron, &[a, b], shape)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Kron;

impl Operation for Kron {
    fn name(&self) -> &'static str {
        "Kronecker product"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let ([a, b], watched) = (node.operands(), Watched::NonFiniteUnlessFrom(node.may_be_spoiled));
        Ok(vec![kron(recorder, a, b, &node.results[0].shape, watched)?])
    }
}

/// `shape` is the result's; the factors may have lower ranks.
fn kron(recorder: &mut Recorder, a: &Tensor, b: &Tensor, shape: &[u64], watched: Watched) -> Result<Tensor> {
    let result = recorder.alloc(a.dtype, shape)?;
    let padded = |factor: &Tensor| (factor.rank()..shape.len()).fold(factor.clone(), |factor, _| factor.repeat(0, 1));
    let (mut a, mut b, mut split) = (padded(a), padded(b), result.clone());
    for axis in (0..shape.len()).rev() {
        split = split.split(axis, a.shape[axis], b.shape[axis]);
        (a, b) = (a.repeat(axis + 1, 1), b.repeat(axis, 1));
    }
    let f = Formula::new(a.dtype);
    elementwise(recorder, &f, f.mul(f.read(&a), f.read(&b)), &split, watched)?;
    Ok(result)
}

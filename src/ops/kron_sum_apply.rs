//! Σ_{k<K} Aᵏ X (Bᵏ)ᵀ in O(log K) products, without forming the Kronecker sum.

use num_bigint::BigUint;

use crate::Result;
use crate::algorithms::batches::common_batch;
use crate::algorithms::doubling::sum_of_images;
use crate::algorithms::forced::Role;
use crate::graph::{Arguments, Domain, Function, Graph, Growth, Lowering, OnComplex, Operation, Parameter, Value};
use crate::ops::complex;
use crate::record::{Recorder, Tensor};

pub(crate) const KRON_SUM_APPLY: Function = Function {
    name: "kron_sum_apply",
    parameters: &[Parameter::Array("A"), Parameter::Array("B"), Parameter::Integer("terms"), Parameter::Array("X")],
    help: "the sum of A^k X (B^k)^T over k < terms, without forming kron_sum",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|_| Some(f64::INFINITY)),
    complex: OnComplex::Rule(complex::kron_sum_apply),
    results: &[],
    body: add_kron_sum_apply,
};

fn add_kron_sum_apply(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a, b, x] = arguments.arrays();
    let shape = graph.between("kron_sum", a, b, x)?;
    graph.add(KronSumApply { terms: arguments.integers[0].count("the number of terms")? }, &[a, b, x], shape)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct KronSumApply {
    terms: BigUint,
}

impl Operation for KronSumApply {
    fn name(&self) -> &'static str {
        "Kronecker sum"
    }

    fn roles(&self) -> &'static [Role] {
        &[Role::Matrix; 3]
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let operands = node.operands();
        let members = common_batch(&operands).iter().product();
        Ok(vec![sum_of_images(recorder, operands, &self.terms, members, node.attempt.method)?])
    }
}

//! What the operations share whose kernels compute in complex numbers too. Their nodes have each part of a complex operand or
//! result on its own, and their kernels get whole matrices with one batch axis.

use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;

use crate::Result;
use crate::algorithms::batches::{common_batch, one_batch_axis};
use crate::algorithms::forced::Role;
use crate::algorithms::products::identity;
use crate::dtype::DType;
use crate::graph::{ArrayType, Graph, Lowering, Op, Operation, Value};
use crate::record::{Attempt, Recorder, Tensor};
use crate::resident::{Fit, Obstacle, Team};

/// Which results of a factorisation are needed, and by which method.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub wanted: &'a [bool],
    pub attempt: &'a Attempt,
}

pub(super) trait Factorisation: Debug + Eq + Hash + Send + Sync + 'static {
    /// A noun for its results.
    fn name(&self) -> &'static str;

    /// As [`Operation::roles`], for real operands and then for the parts of complex ones.
    const ROLES: [&'static [Role]; 2] = [&[Role::Matrix], &[Role::Matrix; 2]];

    /// Whether it may refuse a matrix.
    const REFUSES: bool;

    /// Records it on matrices that have entries. It returns the results up to the last one that is wanted, each with one batch
    /// axis. The first is always computed, and is not finite for a member that overflows.
    fn record(&self, recorder: &mut Recorder, operands: &[Tensor], request: Request) -> Result<Vec<Tensor>>;

    /// As [`Operation::resident`], for real operands.
    fn resident(&self, _team: &mut Team, _node: &Lowering) -> Fit<Tensor> {
        Err(Obstacle::Operation(self.name()))
    }
}

/// Adds a factorisation of operands that are to be of the type `dtype`, and returns its result at the position `wanted`.
pub(super) fn add_factorisation(
    graph: &mut Graph,
    method: impl Factorisation,
    (operands, dtype): (&[Value], DType),
    results: &[ArrayType],
    wanted: usize,
) -> Result<Value> {
    let count = |dtype: DType| 1 + usize::from(dtype.is_complex());
    let mut parts = Vec::new();
    for &operand in operands {
        let operand = graph.converted(operand, dtype)?;
        parts.extend(&graph.parts(operand)?[..count(dtype)]);
    }
    let split = |array: &ArrayType| {
        vec![ArrayType { dtype: array.dtype.real(), shape: array.shape.clone() }; count(array.dtype)]
    };
    let (types, first): (Vec<ArrayType>, usize) =
        (results.iter().flat_map(split).collect(), results[..wanted].iter().map(|array| count(array.dtype)).sum());
    let counts = results.iter().map(|array| count(array.dtype)).collect();
    let op = Op::Array(Arc::new(ByParts { method, is_complex: dtype.is_complex(), counts }));
    let real = graph.add_with_results(op.clone(), &parts, types.clone(), first)?;
    if !results[wanted].dtype.is_complex() {
        return Ok(real);
    }
    let imaginary = graph.add_with_results(op, &parts, types, first + 1)?;
    graph.complex([real, imaginary])
}

/// The type of an array with this batch and these further axes.
pub(super) fn batch_of(dtype: DType, batch: &[u64], axes: &[u64]) -> ArrayType {
    ArrayType { dtype, shape: [batch, axes].concat() }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ByParts<F> {
    method: F,
    is_complex: bool,
    /// The parts of each result.
    counts: Vec<usize>,
}

impl<F: Factorisation> Operation for ByParts<F> {
    fn name(&self) -> &'static str {
        self.method.name()
    }

    fn roles(&self) -> &'static [Role] {
        F::ROLES[usize::from(self.is_complex)]
    }

    fn takes_views(&self) -> bool {
        true
    }

    fn can_be_forced(&self) -> bool {
        F::REFUSES
    }

    fn resident(&self, team: &mut Team, node: &Lowering) -> Fit<Tensor> {
        if self.is_complex {
            Err(Obstacle::Operation("complex factorisation"))
        } else {
            self.method.resident(team, node)
        }
    }

    fn trial(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Tensor> {
        Ok(self.whole_results(recorder, node, &vec![false; self.counts.len()])?[0].as_reals())
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        // For each result of the node, the factorisation's result that it is a part of, and which part.
        let places: Vec<(usize, usize)> = self
            .counts
            .iter()
            .enumerate()
            .flat_map(|(result, &count)| (0..count).map(move |part| (result, part)))
            .collect();
        let needed = || {
            places
                .iter()
                .zip(node.results)
                .zip(node.wanted)
                .filter(|(_, is_wanted)| **is_wanted)
                .map(|(needed, _)| needed)
        };
        if node.operands.iter().any(|operand| operand.len() == 0) {
            // Only a complete Q has entries then.
            let empty =
                |(&(_, part), array): (&(usize, usize), &ArrayType)| match part == 0 && !array.shape.contains(&0) {
                    true => identity(recorder, array.dtype, &array.shape),
                    false => recorder.zeros(array.dtype, &array.shape),
                };
            return needed().map(empty).collect();
        }
        let wanted: Vec<bool> =
            (0..self.counts.len()).map(|result| needed().any(|(place, _)| place.0 == result)).collect();
        let mut results = self.whole_results(recorder, node, &wanted)?;
        let part = |(&(result, part), array): (&(usize, usize), &ArrayType)| {
            results[result] = recorder.dense(&results[result])?.reshape(&array.shape);
            Ok(if self.counts[result] == 1 { results[result].clone() } else { results[result].part(part as u64) })
        };
        needed().map(part).collect()
    }
}

impl<F: Factorisation> ByParts<F> {
    fn whole_results(&self, recorder: &mut Recorder, node: &Lowering, wanted: &[bool]) -> Result<Vec<Tensor>> {
        let (batch, mut operands) = (common_batch(&Vec::from_iter(node.operands)), Vec::new());
        for parts in node.operands.chunks(1 + usize::from(self.is_complex)) {
            let whole =
                if let [real, imaginary] = parts { recorder.joined(real, imaginary)? } else { parts[0].clone() };
            let (_, rows, cols) = whole.matrices();
            operands.push(one_batch_axis(recorder, &whole.broadcast(&[&batch[..], &[rows, cols]].concat()))?);
        }
        self.method.record(recorder, &operands, Request { wanted, attempt: node.attempt })
    }
}

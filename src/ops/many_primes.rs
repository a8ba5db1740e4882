//! The device's part of [`exact`](crate::exact): systems of large integers, reduced and eliminated mod many primes.

use std::sync::Arc;

use crate::Result;
use crate::algorithms::forced::Role;
use crate::dtype::DType;
use crate::graph::{ArrayType, Graph, Lowering, Op, Operation, Value};
use crate::kernels::{copy, eliminate_mod_primes, prime_residues};
use crate::record::{Recorder, Tensor};

/// The operands are the primes, the runs of [A | B], [batch, n, n + k, 2], and its limbs, as the kernels take them. The results are
/// the determinants, [primes, batch], and the solutions, [primes, batch, n, k].
pub(crate) fn add_many_primes(graph: &mut Graph, operands: [Value; 3]) -> Result<[Value; 2]> {
    let (count, shape) = (graph.extents(operands[0])?[0], graph.extents(operands[1])?);
    let shapes = [vec![count, shape[0]], vec![count, shape[0], shape[1], shape[2] - shape[1]]];
    let results = shapes.map(|shape| ArrayType { dtype: DType::WORDS, shape });
    let mut add = |wanted| graph.add_with_results(Op::Array(Arc::new(ManyPrimes)), &operands, results.to_vec(), wanted);
    Ok([add(0)?, add(1)?])
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ManyPrimes;

impl Operation for ManyPrimes {
    fn name(&self) -> &'static str {
        "elimination mod many primes"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [primes, runs, limbs] = node.operands();
        let [batch, rows, cols] = [0, 1, 2].map(|axis| runs.shape[axis]);
        let results = node.results.iter().map(|result| recorder.alloc(result.dtype, &result.shape));
        let (results, entries) = (results.collect::<Result<Vec<_>>>()?, batch * rows * cols);
        // If the budget has no room for all primes at once, groups of them take turns in the same memory.
        let adapter = &recorder.target.adapter;
        let group = ((adapter.max_memory / 4).min(adapter.max_buffer) / (4 * entries)).max(1);
        for first in (0..primes.shape[0]).step_by(group as usize) {
            let range = first..primes.shape[0].min(first + group);
            let (primes, count) = (primes.slice(0, range.clone()), range.end - first);
            let matrices = recorder.alloc(DType::WORDS, &[count, batch, rows, cols])?;
            prime_residues(
                recorder,
                &primes,
                [&runs.reshape(&[entries, 2]), limbs],
                &matrices.reshape(&[count, entries]),
            )?;
            let determinants = eliminate_mod_primes(recorder, &primes, &matrices)?;
            copy(recorder, &determinants, &results[0].slice(0, range.clone()))?;
            copy(recorder, &matrices.slice(3, rows..cols), &results[1].slice(0, range))?;
        }
        Ok(results.into_iter().zip(node.wanted).filter(|(_, wanted)| **wanted).map(|(result, _)| result).collect())
    }
}

//! Tests whether parts of a formula are exact in floats, by computing them mod a prime as well.

use kronwave::ndarray::ArrayD;
use kronwave::{Formula, FormulaPart, Modular, Plan, Result, Ring};

use super::{Names, Written};
use crate::compute::advice::limit;
use crate::compute::job::Job;
use crate::number::Number;
use crate::shards::Checksum;

/// The largest prime below 2³². Rounding changes an integer by small multiples of powers of two, not of this.
const PRIME: u64 = 4_294_967_291;

impl<R: Ring<Elem: Number>> Job<'_, R> {
    /// Whether the parts come out within the float's exact range, and congruent to their values mod a prime.
    pub(super) fn agrees_with_residues(
        &self,
        written: &Written,
        formula: &Formula,
        parts: &[&FormulaPart],
    ) -> Result<bool> {
        let ring = Modular::new(PRIME)?;
        let reduce = |entry: R::Elem| ring.reduce(entry.into() as i128);
        let residues: Vec<ArrayD<u32>> = self.operands.iter().map(|operand| operand.array.mapv(reduce)).collect();
        let mut modular = self.gpu.plan(ring);
        let inputs = written.names.iter().zip(&residues);
        let names = inputs.map(|(&name, array)| Ok((name, modular.input(array)?))).collect::<Result<Names>>()?;
        let exact = checksums(modular, &names, formula, parts, |residue| residue)?;

        let ((plan, names), mut in_range) = (self.with_inputs(written)?, true);
        let rounded = checksums(plan, &names, formula, parts, |entry| {
            in_range &= entry.into().abs() < limit::<R::Elem>();
            reduce(entry)
        })?;
        Ok(in_range && rounded == exact)
    }
}

/// Runs the parts, and gives a checksum of the residues of each.
fn checksums<R: Ring>(
    mut plan: Plan<R>,
    names: &Names,
    formula: &Formula,
    parts: &[&FormulaPart],
    mut residue: impl FnMut(R::Elem) -> u32,
) -> Result<Vec<String>> {
    let values = parts.iter().map(|part| formula.eval(part, &mut plan, names)).collect::<Result<Vec<_>>>()?;
    let mut checksums: Vec<Checksum> = values.iter().map(|_| Checksum::default()).collect();
    plan.prepare(&values)?.run_streaming(|index, entries| {
        checksums[index].add(&entries.iter().map(|&entry| residue(entry)).collect::<Vec<_>>());
        Ok(())
    })?;
    Ok(checksums.iter().map(Checksum::hex).collect())
}

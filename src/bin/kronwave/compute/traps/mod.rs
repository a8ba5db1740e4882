//! Warnings about a formula or a power that runs as written, but may not give what its author expects.

mod broadcast;
mod growth;
mod residues;

use kronwave::{Formula, Plan, Result, Ring, Value};

use super::Operation;
use super::advice::{limit, warn_beyond};
use super::job::Job;
use crate::number::{Kind, Number};

/// A command as a formula, with a name for each operand.
struct Written<'a> {
    text: String,
    names: Vec<&'a str>,
}

impl<'a> Written<'a> {
    fn of(operation: &'a Operation) -> Option<Self> {
        match operation {
            Operation::Eval { formula, inputs, .. } => {
                Some(Self { text: formula.clone(), names: inputs.iter().map(|input| input.name.as_str()).collect() })
            }
            Operation::Power { e, .. } => Some(Self { text: format!("matrix_power(A, {e})"), names: vec!["A"] }),
            _ => None,
        }
    }
}

/// Names, each with its value in a plan.
type Names<'a> = Vec<(&'a str, Value)>;

impl<R: Ring<Elem: Number>> Job<'_, R> {
    /// Warns about a column of text that meets a vector. It runs nothing.
    pub(super) fn warn_of_broadcasts(&self) -> Result<()> {
        let Some(written) = Written::of(self.operation) else { return Ok(()) };
        if self.operands.iter().any(broadcast::is_text_column) {
            let (mut plan, names) = self.with_inputs(&written)?;
            let parts = Formula::parse(&written.text)?.parts(&mut plan, &names)?;
            broadcast::warn(&parts, &written.names.iter().copied().zip(&self.operands).collect());
        }
        Ok(())
    }

    /// Warns if integers were rounded on the way to a result that does not show it.
    ///
    /// A bound on their size clears most formulas at no cost. It is far too high for a power whose terms cancel, so
    /// a part that it does not clear is computed again, in floats and mod a prime, and the two are compared.
    pub(super) fn warn_of_rounded_steps(&self) -> Result<()> {
        let Some(written) = Written::of(self.operation).filter(|_| R::Elem::KIND != Kind::Residue) else {
            return Ok(());
        };
        let (formula, (mut plan, names)) = (Formula::parse(&written.text)?, self.with_inputs(&written)?);
        let parts = formula.parts(&mut plan, &names)?;
        let inputs = written.names.iter().copied().zip(&self.operands).collect();
        let suspects = growth::suspects(&parts, &inputs, limit::<R::Elem>());
        if suspects.is_empty() {
            return Ok(());
        }
        log::info!("checking mod a prime whether integers were rounded");
        match self.agrees_with_residues(&written, &formula, &suspects) {
            Ok(true) => {}
            Ok(false) => warn_beyond::<R::Elem>("on the way to this result, integers reach values"),
            // Some functions do not exist mod m, and the parts may not fit in memory.
            Err(_) => warn_beyond::<R::Elem>("on the way to this result, integers may reach values"),
        }
        Ok(())
    }

    fn with_inputs<'n>(&self, written: &Written<'n>) -> Result<(Plan<'_, R>, Names<'n>)> {
        let mut plan = self.gpu.plan(self.ring);
        let inputs = written.names.iter().zip(&self.operands);
        let names = inputs.map(|(&name, operand)| Ok((name, plan.input(&operand.array)?))).collect::<Result<_>>()?;
        Ok((plan, names))
    }
}

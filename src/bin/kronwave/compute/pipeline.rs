//! Turns a command into the library's operations.

use std::ops::Range;

use kronwave::{Integer, Plan, Result, Ring, Value};

use super::Operation;
use super::job::Job;

impl<R: Ring> Job<'_, R> {
    /// The whole result as one plan, whose shapes are checked.
    pub(super) fn plan(&self) -> Result<(Plan<'_, R>, Vec<Value>)> {
        let mut plan = self.gpu.plan(self.ring);
        let mut x = Vec::new();
        for operand in &self.operands {
            let input = plan.input(&operand.array)?;
            plan.label(input, &operand.name)?;
            x.push(input);
        }
        let result = match self.operation {
            Operation::KronSum { apply: Some(_), .. } => plan.kron_sum_apply(x[0], x[1], self.terms(), x[2]),
            Operation::KronSum { .. } => plan.kron_sum_rows(x[0], x[1], self.terms(), self.rows()),
            Operation::Kron { .. } => plan.kron(x[0], x[1]),
            Operation::Matmul { .. } => plan.matmul(x[0], x[1]),
            Operation::Power { e, .. } => plan.power(x[0], e),
            Operation::Iterate { steps, skip, .. } => plan.iterate(x[0], x[1], *steps, skip),
            Operation::Inverse { .. } => plan.inverse(x[0]),
            Operation::Solve { .. } => plan.solve(x[0], x[1]),
            Operation::Det { log: false, .. } => plan.det(x[0]),
            Operation::Det { log: true, .. } => plan.log_det(x[0]),
            Operation::Rank { .. } => plan.rank(x[0]),
            Operation::Rref { .. } => plan.rref(x[0]),
            Operation::Nullspace { .. } => {
                let results = vec![plan.nullspace(x[0])?, plan.rank(x[0])?];
                return Ok((plan, results));
            }
            Operation::Stein { .. } => plan.stein(x[0], x[1], x[2]),
            Operation::Lyapunov { .. } => plan.lyapunov(x[0], x[1]),
            Operation::Eval { formula, inputs, .. } => {
                let names: Vec<(&str, Value)> = inputs.iter().map(|input| input.name.as_str()).zip(x).collect();
                plan.eval(formula, &names)
            }
        }?;
        Ok((plan, vec![result]))
    }

    /// The number of terms of a Kronecker sum.
    pub(super) fn terms(&self) -> Integer {
        match self.operation {
            Operation::KronSum { terms: Some(terms), .. } => terms.clone(),
            _ => self.order(0).into(),
        }
    }

    /// The rows of a Kronecker sum that were asked for.
    pub(super) fn rows(&self) -> Range<usize> {
        let total = self.order(0).saturating_mul(self.order(1));
        match self.operation {
            Operation::KronSum { rows: Some(rows), .. } => rows.clone(),
            Operation::KronSum { shard: Some(shard), .. } => shard.rows(total),
            _ => 0..total,
        }
    }

    fn order(&self, operand: usize) -> usize {
        self.operands[operand].array.shape().last().copied().unwrap_or(1)
    }
}

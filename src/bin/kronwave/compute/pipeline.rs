//! Turns a command into the library's operations.

use std::ops::Range;

use kronwave::{Gpu, Integer, Plan, Result, Ring, Value};

use super::Operation;
use super::inputs::Operand;

impl Operation {
    /// The whole result as one plan, whose shapes are checked. Its first call is the command's own operation.
    pub(super) fn plan<'a, R: Ring>(
        &self,
        gpu: &Gpu,
        ring: R,
        operands: &'a [Operand<R::Elem>],
    ) -> Result<(Plan<'a, R>, Vec<Value>)> {
        let mut plan = gpu.plan(ring);
        let mut x = Vec::new();
        for operand in operands {
            let input = plan.input(&operand.array)?;
            plan.label(input, &operand.name)?;
            x.push(input);
        }
        let result = match self {
            Self::KronSum { apply: Some(_), .. } => plan.kron_sum_apply(x[0], x[1], self.terms(operands), x[2]),
            Self::KronSum { .. } => plan.kron_sum_rows(x[0], x[1], self.terms(operands), self.rows(operands)),
            Self::Kron { .. } => plan.kron(x[0], x[1]),
            Self::Matmul { .. } => plan.matmul(x[0], x[1]),
            Self::Power { e, .. } => plan.power(x[0], e),
            Self::Iterate { steps, skip, .. } => plan.iterate(x[0], x[1], *steps, skip),
            Self::Inverse { .. } => plan.inverse(x[0]),
            Self::Solve { .. } => plan.solve(x[0], x[1]),
            Self::Det { log: false, .. } => plan.det(x[0]),
            Self::Det { log: true, .. } => plan.log_det(x[0]),
            Self::Rank { .. } => plan.rank(x[0]),
            Self::Rref { .. } => plan.rref(x[0]),
            Self::Nullspace { .. } => {
                let results = vec![plan.nullspace(x[0])?, plan.rank(x[0])?];
                return Ok((plan, results));
            }
            Self::Stein { .. } => plan.stein(x[0], x[1], x[2]),
            Self::Lyapunov { .. } => plan.lyapunov(x[0], x[1]),
            Self::Eval { script, .. } => return script.results(&mut plan, &x).map(|results| (plan, results)),
        }?;
        Ok((plan, vec![result]))
    }

    /// The number of terms of a Kronecker sum.
    pub(super) fn terms<E>(&self, operands: &[Operand<E>]) -> Integer {
        match self {
            Self::KronSum { terms: Some(terms), .. } => terms.clone(),
            _ => order(&operands[0]).into(),
        }
    }

    /// The rows of a Kronecker sum that were asked for.
    pub(super) fn rows<E>(&self, operands: &[Operand<E>]) -> Range<usize> {
        let total = order(&operands[0]).saturating_mul(order(&operands[1]));
        match self {
            Self::KronSum { rows: Some(rows), .. } => rows.clone(),
            Self::KronSum { shard: Some(shard), .. } => shard.rows(total),
            _ => 0..total,
        }
    }
}

fn order<E>(operand: &Operand<E>) -> usize {
    operand.array.shape().last().copied().unwrap_or(1)
}

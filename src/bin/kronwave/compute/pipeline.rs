//! Turns a command into the library's operations.

use std::ops::Range;

use kronwave::untyped::Graph;
use kronwave::{Argument, DType, Error, Integer, Result, Value};

use super::Operation;
use super::inputs::Operand;

impl Operation {
    /// The whole result as one graph, whose shapes are checked. Its first call is the command's own operation.
    pub(super) fn graph(&self, number_type: DType, operands: &[Operand]) -> Result<(Graph, Vec<Value>)> {
        let (mut graph, mut arrays) = (Graph::new(number_type)?, Vec::new());
        for operand in operands {
            let dtype = number_type.complex().filter(|_| operand.is_complex()).unwrap_or(number_type);
            let input = graph.placeholder(dtype, &operand.shape)?;
            graph.label(input, &operand.name)?;
            arrays.push(input);
        }
        let mut arguments: Vec<Argument> = arrays.iter().map(|&array| array.into()).collect();
        let size = |size: usize| Argument::from(Integer::from(size));
        let functions: &[&str] = match self {
            Self::KronSum { apply: Some(_), .. } => {
                arguments.insert(2, self.terms(operands).into());
                &["kron_sum_apply"]
            }
            Self::KronSum { .. } => {
                let rows = self.rows(operands);
                arguments.extend([self.terms(operands).into(), size(rows.start), size(rows.end)]);
                &["kron_sum_rows"]
            }
            Self::Kron { .. } => &["kron"],
            Self::Matmul { .. } => &["matmul"],
            Self::Power { e, .. } => {
                arguments.push(e.clone().into());
                &["matrix_power"]
            }
            Self::Iterate { steps, skip, .. } => {
                arguments.extend([size(*steps), skip.clone().into()]);
                &["iterate"]
            }
            Self::Inverse { .. } => &["inv"],
            Self::Solve { any: false, .. } => &["solve"],
            Self::Solve { any: true, .. } => &["solve_any"],
            Self::Pivots { .. } => &["pivots"],
            Self::Det { log: false, .. } => &["det"],
            Self::Det { log: true, .. } => &["slogdet"],
            Self::Rank { .. } => &["rank"],
            Self::Rref { .. } => &["rref"],
            Self::Nullspace { .. } => &["nullspace", "rank"],
            Self::Stein { .. } => &["stein"],
            Self::Lyapunov { .. } => &["lyapunov"],
            Self::Eval { script, .. } => return script.results(&mut graph, &arrays).map(|results| (graph, results)),
        };
        // A matrix that is not square is most likely meant for the other kind of solve.
        if let (Self::Solve { any: false, .. }, [.., rows, cols]) = (self, &operands[0].shape[..])
            && rows != cols
            && number_type.is_finite_field()
        {
            let name = &operands[0].name;
            return Err(Error::Shape(format!(
                "solve needs a square matrix, not {name} ({rows}×{cols}); --any takes one of any shape"
            )));
        }
        let results = functions.iter().map(|function| graph.call(function, &arguments, &[])).collect::<Result<_>>()?;
        Ok((graph, results))
    }

    /// The number of terms of a Kronecker sum.
    pub(super) fn terms(&self, operands: &[Operand]) -> Integer {
        match self {
            Self::KronSum { terms: Some(terms), .. } => terms.clone(),
            _ => order(&operands[0]).into(),
        }
    }

    /// The rows of a Kronecker sum that were asked for.
    pub(super) fn rows(&self, operands: &[Operand]) -> Range<usize> {
        let total = order(&operands[0]).saturating_mul(order(&operands[1]));
        match self {
            Self::KronSum { rows: Some(rows), .. } => rows.clone(),
            Self::KronSum { shard: Some(shard), .. } => shard.rows(total),
            _ => 0..total,
        }
    }
}

fn order(operand: &Operand) -> usize {
    operand.shape.last().copied().unwrap_or(1)
}

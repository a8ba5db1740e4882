//! What a case is in words, and the least work that it takes.

use super::case::{Case, Numbers};
use super::workload::Workload;

/// The work of the textbook method.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// The operands and the result, each moved once.
    pub bytes: f64,
    /// A multiply-add counts as two. None where that is no measure of the work.
    pub operations: Option<f64>,
}

impl Case {
    pub fn title(&self) -> String {
        let work = match self.workload {
            Workload::KronSum { order, terms } => format!("Kronecker sum of {order}x{order}, {terms} terms"),
            Workload::Iterate { steps, order } => format!("key stream of {order}x{order}, {steps} steps"),
            Workload::Matmul { batch, rows, cols, depth } => format!("{batch} of {rows}x{depth} times {depth}x{cols}"),
            Workload::Inverse { batch: 1, order } => format!("inverse of {order}x{order}"),
            Workload::Inverse { batch, order } => format!("{batch} inverses of {order}x{order}"),
            Workload::RecipAdd { order } => format!("1/A + 1/B of {order}x{order}"),
            Workload::Lyapunov { order } => format!("Lyapunov equation of {order}x{order}"),
            Workload::Kalman { filters, steps } => format!("{filters} Kalman filters, {steps} steps"),
            Workload::Sinkhorn { order } => format!("Sinkhorn's iteration of {order}x{order}"),
        };
        match self.numbers {
            Numbers::F32 => work,
            Numbers::F64 => format!("{work}, f64"),
            Numbers::Mod(modulus) => format!("{work}, mod {modulus}"),
        }
    }

    pub fn cost(&self) -> Cost {
        let times = |factors: &[usize]| factors.iter().map(|&factor| factor as f64).product::<f64>();
        // Each entry of the result is a sum of `depth` products.
        let (entries, depth) = match self.workload {
            Workload::KronSum { order, terms } => (times(&[order; 4]), Some(terms)),
            Workload::Iterate { steps, order } => (times(&[steps, order]), Some(order)),
            Workload::Matmul { batch, rows, cols, depth } => (times(&[batch, rows, cols]), Some(depth)),
            Workload::Inverse { batch, order } => (times(&[batch, order, order]), Some(order)),
            Workload::RecipAdd { order } | Workload::Lyapunov { order } => (times(&[order; 2]), None),
            Workload::Kalman { filters: length, .. } | Workload::Sinkhorn { order: length } => (length as f64, None),
        };
        let operands: f64 = self.workload.operands().iter().map(|(_, shape)| times(shape)).sum();
        Cost {
            bytes: (operands + entries) * if self.numbers == Numbers::F64 { 8.0 } else { 4.0 },
            operations: depth.map(|depth| 2.0 * entries * depth as f64),
        }
    }
}

//! A lowered plan, described for its author.

use std::fmt;

use super::shapes::shape_text;
use super::{Graph, Output};
use crate::error::Bytes;
use crate::program::Program;

/// What a plan would do, from [`Plan::explain`](crate::Plan::explain). It displays as a table.
/// Its wording and its kernels are for a reader, and may change between releases.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The inputs and the operations, in order. A fused formula is one stage.
    pub stages: Vec<Stage>,
    /// All dispatches.
    pub dispatches: u64,
    /// The device memory, in bytes.
    pub device_bytes: u64,
}

/// One line of an [`Explanation`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stage {
    /// The operation, and its label if it has one.
    pub operation: String,
    /// The shape of its result.
    pub shape: Vec<usize>,
    /// Its kernels, each with its number of dispatches.
    pub kernels: Vec<(&'static str, u64)>,
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for stage in &self.stages {
            let shape = shape_text(&stage.shape.iter().map(|&extent| extent as u64).collect::<Vec<_>>());
            let kernels: Vec<String> =
                stage.kernels.iter().map(|(kernel, count)| format!("{kernel} ×{count}")).collect();
            writeln!(f, "{}", format!("{:<24} {shape:<20} {}", stage.operation, kernels.join(", ")).trim_end())?;
        }
        write!(f, "{} dispatches, {} of device memory", self.dispatches, Bytes(self.device_bytes.into()))
    }
}

/// `ends` has the first wanted result of each stored node, with the number of steps once it is done.
pub(super) fn explain(graph: &Graph, program: &Program, ends: &[(Output, usize)], device_bytes: u64) -> Explanation {
    let mut start = 0;
    let mut stage = |operation: String, shape: &[u64], end: usize| {
        let mut kernels: Vec<(&str, u64)> = Vec::new();
        for step in &program.steps[std::mem::replace(&mut start, end)..end] {
            match kernels.iter_mut().find(|(kernel, _)| *kernel == step.variant.kernel) {
                Some((_, count)) => *count += 1,
                None => kernels.push((step.variant.kernel, 1)),
            }
        }
        Stage { operation, shape: shape.iter().map(|&extent| extent as usize).collect(), kernels }
    };
    let mut stages = Vec::new();
    for &(output, end) in ends {
        let name = graph.nodes[output.node].op.name();
        let operation = graph.labels.get(&output).map_or(name.into(), |label| format!("{name} {label}"));
        stages.push(stage(operation, &graph.type_of(output).shape, end));
    }
    stages.push(stage("end of the run".into(), &[], program.steps.len()));
    Explanation { stages, dispatches: program.steps.len() as u64, device_bytes }
}

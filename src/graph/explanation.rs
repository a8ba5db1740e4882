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
    /// All dispatches, if no loop stops early.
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
    /// Its kernels, each with its number of dispatches. In a loop these are of one round.
    pub kernels: Vec<(&'static str, u64)>,
    /// How many loops it is in.
    pub depth: usize,
    /// For the start of a loop: its rounds, whether it is resident or replayed, and why.
    pub note: Option<String>,
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for stage in &self.stages {
            let shape = shape_text(&stage.shape.iter().map(|&extent| extent as u64).collect::<Vec<_>>());
            let kernels: Vec<String> =
                stage.kernels.iter().map(|(kernel, count)| format!("{kernel} ×{count}")).collect();
            let (name, kernels) = (format!("{}{}", "  ".repeat(stage.depth), stage.operation), kernels.join(", "));
            match &stage.note {
                Some(note) => writeln!(f, "{name} of {note}\n{:46}{kernels}", "")?,
                None => writeln!(f, "{}", format!("{name:<24} {shape:<20} {kernels}").trim_end())?,
            }
        }
        write!(f, "{} dispatches, {} of device memory", self.dispatches, Bytes(self.device_bytes.into()))
    }
}

/// The stages of a lowering so far, each with the number of steps once it is done.
#[derive(Default)]
pub(super) struct Outline {
    stages: Vec<(Stage, usize)>,
    depth: usize,
}

impl Outline {
    fn add(&mut self, operation: String, shape: Vec<usize>, note: Option<String>, end: usize) {
        self.stages.push((Stage { operation, shape, kernels: Vec::new(), depth: self.depth, note }, end));
    }

    pub fn add_value(&mut self, graph: &Graph, output: Output, end: usize) {
        let name = graph.nodes[output.node].op.name();
        let operation = graph.labels.get(&output).map_or(name.into(), |label| format!("{name} {label}"));
        self.add(operation, graph.type_of(output).host_shape(), None, end);
    }

    pub fn add_loop(&mut self, note: String, end: usize) {
        self.add("loop".into(), Vec::new(), Some(note), end);
        self.depth += 1;
    }

    /// Says that the step at this position has taken the place of all that were there and after it.
    pub fn note_fusion(&mut self, step: usize) {
        self.stages.iter_mut().rev().take_while(|(_, end)| *end > step).for_each(|(_, end)| *end = step);
    }

    pub fn end_loop(&mut self, end: usize) {
        self.depth -= 1;
        self.add("end of the loop".into(), Vec::new(), None, end);
    }

    pub fn explained(mut self, program: &Program, device_bytes: u64) -> Explanation {
        self.add("end of the run".into(), Vec::new(), None, program.steps.len());
        let mut start = 0;
        for (Stage { kernels, .. }, end) in &mut self.stages {
            for step in &program.steps[std::mem::replace(&mut start, *end)..*end] {
                match kernels.iter_mut().find(|(kernel, _)| *kernel == step.variant.kernel) {
                    Some((_, count)) => *count += 1,
                    None => kernels.push((step.variant.kernel, 1)),
                }
            }
        }
        let stages = self.stages.into_iter().map(|(stage, _)| stage).collect();
        Explanation { stages, dispatches: program.flow().dispatches, device_bytes }
    }
}

//! A complex variable of a loop is two real ones.

use super::{Last, State, Tracer, Variable};
use crate::Result;
use crate::graph::{Graph, Value};

impl Tracer {
    /// Makes each variable complex that is so in one of the caller's states.
    pub(super) fn add_imaginary_parts(&mut self, graph: &mut Graph, state: &State) -> Result<()> {
        for (position, value) in state.iter().enumerate() {
            let (Some(value), (first, None)) = (*value, self.given[position]) else { continue };
            if !graph.dtype(value)?.is_complex() {
                continue;
            }
            let (parts, name) = (first.map(|first| graph.parts(first)).transpose()?, &self.variables[position].name);
            let part = |index: usize| -> Result<Variable> {
                let first = parts.map(|parts| parts[index]);
                let entering = first.map(|first| graph.array_type(first)).transpose()?;
                Ok(Variable { name: name.clone(), first, entering, widenings: 0 })
            };
            let [real, imaginary] = [part(0)?, part(1)?];
            (self.variables[position], self.given[position].1) = (real, Some(self.variables.len()));
            self.variables.push(imaginary);
        }
        Ok(())
    }

    /// One of the caller's states, with a value for each of the tracer's variables.
    pub(super) fn split_state(&self, graph: &mut Graph, state: &State) -> Result<State> {
        let mut split = state.clone();
        split.resize(self.variables.len(), None);
        for (position, &(_, imaginary)) in self.given.iter().enumerate() {
            if let Some((value, imaginary)) = state[position].zip(imaginary) {
                [split[position], split[imaginary]] = graph.parts(value)?.map(Some);
            }
        }
        Ok(split)
    }

    /// The reverse of [`split_state`](Self::split_state).
    pub(super) fn joined_state(&self, graph: &mut Graph, split: &State) -> Result<State> {
        let split: Vec<Last> = split.iter().map(|value| value.ok_or_else(String::new)).collect();
        Ok(self.joined(graph, &split)?.into_iter().map(Last::ok).collect())
    }

    pub(super) fn joined(&self, graph: &mut Graph, split: &[Last]) -> Result<Vec<Last>> {
        let mut join = |real: &Last, imaginary: Option<&Last>| -> Result<std::result::Result<Value, String>> {
            Ok(match (real, imaginary) {
                (Ok(real), Some(Ok(imaginary))) => Ok(graph.complex([*real, *imaginary])?),
                (Ok(_), Some(missing)) => missing.clone(),
                _ => real.clone(),
            })
        };
        split.iter().zip(&self.given).map(|(real, (_, imaginary))| join(real, imaginary.map(|at| &split[at]))).collect()
    }
}

//! Tests whether values of a graph are exact in floats, by computing them mod a prime as well.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hasher};

use ndarray::ArrayD;

use crate::dtype::{DType, HostView, Modular, mapped_view};
use crate::graph::{Argument, Graph, Value};
use crate::plan::Runner;
use crate::untyped::Input;
use crate::{Gpu, Result};

/// The largest prime below 2³². Rounding changes an integer by small multiples of powers of two, not of this.
const PRIME: u64 = 4_294_967_291;

/// Whether the values come out below `limit`, and congruent to what they are mod a prime.
pub(super) fn agree_with_residues(
    gpu: &Gpu,
    graph: &Graph,
    inputs: &[HostView],
    values: &[Value],
    limit: f64,
) -> Result<bool> {
    let ring = Modular::new(PRIME)?;
    let reduce = |entry: f64| ring.reduce(entry as i128);
    let reduced = |input: &HostView| ArrayD::from_shape_vec(input.shape(), input.reals().map(reduce).collect());
    let residues: Vec<ArrayD<u32>> = inputs.iter().flat_map(reduced).collect();
    let residues: Vec<HostView> = residues.iter().map(|array| array.view().into()).collect();
    let (modular, same_values) = in_ring(graph, values, ring)?;
    let exact = checksums(gpu, modular, &residues, &same_values, reduce)?;

    let mut in_range = true;
    let rounded = checksums(gpu, graph.snapshot(), inputs, values, |entry| {
        in_range &= entry.abs() < limit;
        reduce(entry)
    })?;
    Ok(in_range && rounded == exact)
}

/// The calls that these values need, made again mod m, and the values there.
fn in_ring(graph: &Graph, values: &[Value], ring: Modular) -> Result<(Graph, Vec<Value>)> {
    let mut needed: HashSet<Value> = values.iter().copied().collect();
    for call in graph.calls().iter().rev() {
        if needed.contains(&call.result) {
            needed.extend(call.arrays());
        }
    }
    let (mut modular, mut same) = (Graph::of_numbers(DType::Mod(ring)), HashMap::new());
    for &input in graph.placeholders() {
        needed.remove(&input);
        same.insert(input, modular.placeholder(DType::Mod(ring), &graph.shape(input)?)?);
    }
    // Several calls may come to one value, and only the first is sure to have its arguments.
    for call in graph.calls().iter().filter(|call| needed.remove(&call.result)) {
        let translated = |argument: &Argument| translated(argument, &same);
        let value = match &call.arguments[..] {
            [Argument::Literal(literal)] if call.function == "constant" => {
                modular.constant(literal.clone(), DType::Mod(ring))?
            }
            arguments => modular.call(call.function, &arguments.iter().map(translated).collect::<Vec<_>>(), &[])?,
        };
        same.insert(call.result, value);
    }
    Ok((modular, values.iter().map(|value| same[value]).collect()))
}

fn translated(argument: &Argument, same: &HashMap<Value, Value>) -> Argument {
    match argument {
        Argument::Array(value) => same[value].into(),
        Argument::Sequence(items) => items.iter().map(|item| translated(item, same)).collect(),
        other => other.clone(),
    }
}

/// Runs the graph, and gives a checksum of the residues of each value.
fn checksums(
    gpu: &Gpu,
    graph: Graph,
    inputs: &[HostView],
    values: &[Value],
    mut residue: impl FnMut(f64) -> u32,
) -> Result<Vec<u64>> {
    let types = values.iter().map(|&value| graph.dtype(value)).collect::<Result<Vec<_>>>()?;
    let mut runner = Runner::new(gpu, graph, values)?;
    pollster::block_on(runner.bind(&inputs.iter().cloned().map(Input::Host).collect::<Vec<_>>(), &gpu.blocking()))?;
    let mut hashers = vec![DefaultHasher::new(); values.len()];
    runner.stream(&mut |index, bytes| {
        let entries = mapped_view(types[index], bytes)?;
        entries.reals().for_each(|entry| hashers[index].write_u32(residue(entry)));
        Ok(())
    })?;
    Ok(hashers.iter().map(Hasher::finish).collect())
}

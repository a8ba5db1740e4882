//! Finds a way for a loop to be one kernel: which axes are its members, and what it keeps in workgroup memory.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::fusion::entries_of;
use super::loops::Slot;
use super::lower::Pass;
use super::operation::Lowering;
use super::readers::Readers;
use super::{ArrayType, Op, Output};
use crate::kernels::Entries;
use crate::record::{Attempt, Tensor};
use crate::resident::{Fit, Kernel, Obstacle, Team};

/// A loop of fewer rounds does not repay the compile of a kernel.
const LEAST_ROUNDS: u64 = 4;
/// Nor does a longer body, which has a dispatch for each of these nodes when it is replayed.
const MOST_NODES: usize = 160;

impl Pass<'_> {
    pub(super) fn resident_kernel(&self, index: usize, id: usize) -> Fit<Kernel> {
        let (graph, target, nodes) = (self.graph, self.recorder.target, self.nodes_in(Some(id)));
        if target.knobs.resident.max_threads == 0 {
            return Err(Obstacle::TurnedOff);
        } else if graph.loop_at(id).rounds < LEAST_ROUNDS {
            return Err(Obstacle::FewRounds);
        } else if nodes.len() > MOST_NODES {
            return Err(Obstacle::LongBody);
        }
        // Any leading axes of the state may be the members. The more there are, the less each needs.
        let shapes = self.schedule.slots[&index].values().map(|slot| &graph.type_of(slot.next).shape);
        let prefixes = shapes.flat_map(|shape| (0..=shape.len()).map(|rank| &shape[..rank]));
        let mut batches: Vec<&[u64]> = prefixes.filter(|batch| batch.last() != Some(&1)).collect();
        batches.sort_by_key(|&batch| (Reverse(batch.iter().product::<u64>()), batch));
        batches.dedup();

        let mut obstacles = Vec::new();
        for batch in batches {
            for updates_storage in [true, false] {
                match Kernel::fitted(target, batch, nodes.len() as u64, &|team| {
                    self.fill_team(team, index, id, updates_storage)
                }) {
                    Ok(kernel) => return Ok(kernel),
                    Err(obstacle) => obstacles.push(obstacle),
                }
            }
        }
        Err(obstacles.into_iter().min().unwrap_or(Obstacle::Coupled))
    }

    /// Gives a team the state and the body. With `updates_storage`, arrays that a round changes only at an index stay in
    /// storage.
    fn fill_team(&self, team: &mut Team, index: usize, id: usize, updates_storage: bool) -> Fit<()> {
        let (graph, schedule, nodes, slots) =
            (self.graph, self.schedule, self.nodes_in(Some(id)), &self.schedule.slots[&index]);
        let reads = nodes.iter().chain([&index]).flat_map(|&node| schedule.reads(graph, node));
        let (mut tensors, mut readers) = (HashMap::new(), Readers::of(reads));
        let mut state = Vec::new();
        for Slot { entering, next } in slots.values() {
            let ArrayType { dtype, shape } = graph.type_of(*next);
            let is_kept = updates_storage
                && matches!(&graph.nodes[next.node].op, Op::Array(operation) if operation.writes_at_index());
            let slot = team.slot(*dtype, shape, entering.map(|(_, first)| &self.tensors[&first]), is_kept)?;
            tensors.extend(entering.map(|(node, _)| (Output { node, result: 0 }, slot.clone())));
            state.push(slot);
        }
        let operand = |team: &mut Team, tensors: &HashMap<Output, Tensor>, read: &Output| match tensors.get(read) {
            Some(tensor) => Ok(tensor.clone()),
            None => team.captured(self.tensors.get(read).ok_or(Obstacle::InnerLoop)?),
        };

        for &at in nodes {
            let (node, output, read) = (&graph.nodes[at], Output { node: at, result: 0 }, schedule.reads(graph, at));
            let operands = &read.iter().map(|read| operand(team, &tensors, read)).collect::<Fit<Vec<_>>>()?;
            let ArrayType { dtype, ref shape } = node.results[0];
            let tensor = match &node.op {
                Op::Counter(_) => team.counter()?,
                Op::Carried { .. } => tensors[&output].clone(),
                Op::Input(_) | Op::Loop(_) => return Err(Obstacle::InnerLoop),
                Op::Constant(_) | Op::Elementwise(_) | Op::Cast => {
                    let ((formula, value), result) =
                        (schedule.groups[&at].formula(graph, operands, at), team.array(dtype, shape)?);
                    team.map(&formula, value, &result).map(|()| result)?
                }
                Op::Reduce(reducer, axes) => {
                    let (formula, value) = schedule.groups[&at].formula(graph, operands, at);
                    team.reduce(
                        *reducer,
                        &Entries { formula: &formula, value, shape: entries_of(graph, node), new_nan: 0 },
                        axes,
                    )?
                }
                Op::Array(operation) => {
                    let owns_first = read
                        .first()
                        .and_then(|first| tensors.get(first))
                        .is_some_and(|first| team.is_alone(first) && readers.is_last(first));
                    let (results, attempt) = (&node.results, &Attempt::default());
                    operation.resident(
                        team,
                        &Lowering { operands, may_be_spoiled: &[], results, wanted: &[true], attempt, owns_first },
                    )?
                }
            };
            let tensor = if tensor.shape == *shape { tensor } else { team.dense(&tensor)?.reshape(shape) };
            readers.enter(output, &tensor);
            read.iter().filter_map(|read| tensors.get(read)).for_each(|tensor| readers.count_read(tensor));
            tensors.insert(output, tensor);
        }
        let next = slots.values().map(|slot| operand(team, &tensors, &slot.next)).collect::<Fit<Vec<_>>>()?;
        team.commit(next, &state, graph.loop_at(id).stops)
    }
}

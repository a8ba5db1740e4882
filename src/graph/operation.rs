//! What an operation on whole arrays tells the graph about itself.

use std::any::Any;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use super::ArrayType;
use crate::Result;
use crate::algorithms::forced::Role;
use crate::record::{Attempt, Recorder, Tensor};
use crate::resident::{Fit, Obstacle, Team};

/// An operation that is not elementwise, with its integer arguments as its fields. Its file in `ops/` also has the
/// function that checks its shapes and adds it to a graph.
pub(crate) trait Operation: Debug + Send + Sync + DynEq {
    /// A noun for its result, in messages and explanations.
    fn name(&self) -> &'static str;

    /// For each operand, what a NaN in it spoils of the results. An operation that works entry by entry, or never on
    /// floats, has none.
    fn roles(&self) -> &'static [Role];

    /// Records its steps and leaves its checks. It returns a tensor for each wanted result, which has that result's
    /// type and entries, though perhaps not its shape.
    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>>;

    /// A result that is not finite for each member that has none. Its checks are dropped.
    fn trial(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Tensor> {
        Ok(self.record(recorder, node)?.swap_remove(0))
    }

    /// Adds its steps to a loop that is one kernel, and returns its result as [`record`](Self::record) does.
    fn resident(&self, _team: &mut Team, _node: &Lowering) -> Fit<Tensor> {
        Err(Obstacle::Operation(self.name()))
    }

    /// How many leading axes of the operand at a position are also those of the result, with no entry along them
    /// affecting another. For most operations these are the batch of matrices.
    fn independent_axes(&self, operands: &[&[u64]], position: usize) -> usize {
        batch_axes(operands, position)
    }

    /// What a member that has stopped is given for the operand at a position, if its own might fail a check.
    fn stand_in(&self, position: usize) -> Option<StandIn> {
        let is_inverted = self.roles().get(position) == Some(&Role::Inverted);
        (self.non_finite() == NonFinite::Refused).then_some(if is_inverted { StandIn::Identity } else { StandIn::Zero })
    }

    /// If it is no matrix operation, how many things it checks one by one. It lists those that fail in an attempt by members.
    fn checked_entries(&self, _operands: &[&[u64]]) -> u64 {
        0
    }

    /// Whether a matrix operation takes operands with any strides.
    fn takes_views(&self) -> bool {
        false
    }

    /// Whether it changes its first operand only at an index that is known when it runs.
    fn writes_at_index(&self) -> bool {
        false
    }

    /// What it does with NaN and infinities.
    fn non_finite(&self) -> NonFinite {
        NonFinite::Refused
    }

    /// Whether an operand that is not finite always gives a result that is not, so that its own watch finds that too.
    fn spreads_non_finite(&self) -> bool {
        false
    }

    /// Whether `Options::force` makes it give NaN for a matrix that it refuses.
    fn can_be_forced(&self) -> bool {
        false
    }

    /// What is said to overflow if one of its steps stores a value that is not finite.
    fn overflowing(&self) -> &'static str {
        self.name()
    }
}

/// The batch axes of an operand, unless another has more, so that they do not lead in the result.
pub(crate) fn batch_axes(operands: &[&[u64]], position: usize) -> usize {
    let rank = operands[position].len();
    if operands.iter().all(|other| other.len() <= rank) { rank.saturating_sub(2) } else { 0 }
}

/// An operand that fails no check.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum StandIn {
    Zero,
    One,
    Identity,
}

/// What an operation does with entries that are not finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NonFinite {
    /// It is a matrix operation. Its operands must be finite, and it is watched for overflows.
    Refused,
    /// It shows all entries of its operands another way, so its result is finite if and only if they are.
    Shown,
    /// It copies some entries, so its result is finite if its operands are.
    Moved,
    /// It computes with them as NumPy does.
    Passed,
}

/// A node that is being recorded.
pub(crate) struct Lowering<'a> {
    pub operands: &'a [Tensor],
    /// For each operand, whether it may hold the NaN of a forced operation.
    pub may_be_spoiled: &'a [bool],
    pub results: &'a [ArrayType],
    /// For each result, whether anything reads it.
    pub wanted: &'a [bool],
    pub attempt: &'a Attempt,
    /// Whether nothing needs the first operand after this node, so that it can be overwritten.
    pub owns_first: bool,
}

impl Lowering<'_> {
    pub fn operands<const N: usize>(&self) -> [&Tensor; N] {
        std::array::from_fn(|position| &self.operands[position])
    }
}

/// Equality and hashing through a trait object, by which a graph finds a repeated operation.
pub(crate) trait DynEq: Any {
    fn dyn_eq(&self, other: &dyn Any) -> bool;
    fn dyn_hash(&self, state: &mut dyn Hasher);
}

impl<T: Any + Eq + Hash> DynEq for T {
    fn dyn_eq(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn dyn_hash(&self, mut state: &mut dyn Hasher) {
        (self.type_id(), self).hash(&mut state);
    }
}

impl PartialEq for dyn Operation {
    fn eq(&self, other: &Self) -> bool {
        self.dyn_eq(other)
    }
}

impl Eq for dyn Operation {}

impl Hash for dyn Operation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.dyn_hash(state);
    }
}

//! What an operation on whole arrays tells the graph about itself.

use std::any::Any;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use super::ArrayType;
use crate::Result;
use crate::algorithms::forced::Role;
use crate::record::{Attempt, Recorder, Tensor};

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

    /// Whether it only shows its operand another way.
    fn is_view(&self) -> bool {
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

/// A node that is being recorded.
pub(crate) struct Lowering<'a> {
    pub operands: &'a [Tensor],
    /// For each operand, whether it may hold the NaN of a forced operation.
    pub may_be_spoiled: &'a [bool],
    pub results: &'a [ArrayType],
    /// For each result, whether anything reads it.
    pub wanted: &'a [bool],
    pub attempt: &'a Attempt,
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

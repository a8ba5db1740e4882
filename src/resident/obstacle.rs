//! Why a loop is replayed.

use std::fmt;

use crate::error::Bytes;

pub(crate) type Fit<T> = Result<T, Obstacle>;

/// Of several, the first in this order tells the user most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Obstacle {
    TurnedOff,
    Doubted,
    FewRounds,
    LongBody,
    InnerLoop,
    /// By the noun for its result.
    Operation(&'static str),
    MixedTypes,
    Empty,
    /// The largest order that a kernel eliminates.
    LargeOrder(u64),
    CompositeModulus,
    MuchWork,
    Binding,
    /// The bytes that a member needs, and those that there are.
    Memory(u64, u64),
    Coupled,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TurnedOff => write!(f, "the tuning turns resident loops off"),
            Self::Doubted => write!(f, "its kernel met something that needs a verdict"),
            Self::FewRounds => write!(f, "so few rounds do not repay the compile of a kernel"),
            Self::LongBody => write!(f, "its body is too long for one kernel"),
            Self::InnerLoop => write!(f, "it has another loop in it"),
            Self::Operation(name) => write!(f, "the {name} in it cannot be resident"),
            Self::MixedTypes => write!(f, "it computes in two number types"),
            Self::Empty => write!(f, "it has an array with no entries"),
            Self::LargeOrder(most) => write!(f, "it eliminates a matrix of an order above {most}"),
            Self::CompositeModulus => write!(f, "it eliminates mod a product of different primes"),
            Self::MuchWork => write!(f, "a round has too much work for one workgroup"),
            Self::Binding => write!(f, "its arrays together do not fit one binding"),
            Self::Memory(needed, available) => write!(
                f,
                "a member needs {} of workgroup memory, and there is {}",
                Bytes(needed.into()),
                Bytes(available.into())
            ),
            Self::Coupled => write!(f, "its members depend on each other"),
        }
    }
}

//! A whole loop as one kernel, `resident.wgsl`.
//!
//! A workgroup owns a few members of the batch from the first round to the last. The body is a list of steps, each a
//! fragment of `shaders/resident/`, and the threads share out a step's entries over all their members. Values lie in
//! workgroup memory. Large operands and kept outputs stay in storage, packed into one buffer of numbers and one of words.
//!
//! The kernel gives no verdict but that all went well. If anything might deserve a warning or an error, it sets one
//! status word, and the loop runs again replayed, where each operation has its own checks and fallbacks.

mod access;
mod elimination;
mod factors;
mod kernel;
mod levels;
mod obstacle;
mod state;
mod steps;
mod team;

pub(crate) use elimination::MOST_RESIDENT_ORDER;
pub(crate) use kernel::Kernel;
pub(crate) use obstacle::{Fit, Obstacle};
pub(crate) use team::Team;

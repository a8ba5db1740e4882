//! Checks of results on the host, by other methods than the device's.
//!
//! Each check takes operands that the library accepted and the result that it gave, and returns a [`Finding`]. In
//! floats the error of a member of a batch is its largest difference from the true result, over its own largest entry.
//! Mod m it is the share of the compared numbers that differ: exactly 0 for a right result. Most checks compare images
//! of random vectors.

mod check;
mod determinants;
mod elimination;
mod equations;
mod finding;
mod formula;
mod gap;
mod host;
mod iterate;
mod kron_sum;
mod linalg;
mod probing;
mod products;
mod reference;
mod residual;
mod stack;
#[cfg(test)]
mod tests;
mod verdict;
mod wide;

pub use check::Check;
pub use determinants::{det, log_det};
pub use elimination::{nullspace, rank, rref, solve_any};
pub use equations::{inverse, lyapunov, lyapunov_residual, solve, stein};
pub use finding::Finding;
use finding::TWO_DIGITS;
pub use formula::whole_formula;
pub use host::Host;
pub use iterate::IterateCheck;
pub use kron_sum::{KronSumCheck, kron_sum_apply};
pub use products::{kron, matmul, power};
pub use verdict::judge;
pub use wide::{fractions_mod_a_prime, wide_call};

/// An operand or a result: any owned array or view of dynamic rank coerces to a reference to it.
type Array<R> = kronwave::ndarray::ArrayRef<<R as kronwave::Ring>::Elem, kronwave::ndarray::IxDyn>;

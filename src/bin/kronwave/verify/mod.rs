//! Checks of results on the host, by other methods than the device's.
//!
//! Each check takes operands that the library accepted and the result that it gave, and returns a
//! relative error. In floats that is the largest difference over the largest entry, computed in f64,
//! and infinite if a NaN is met. Mod m it is the share of the compared numbers that differ: exactly 0
//! for a right result. Most compare images of random vectors, which takes O(n²).

mod elimination;
mod equations;
mod formula;
mod gap;
mod host;
mod products;
mod stack;
mod streams;

pub use elimination::{det, log_det, nullspace, rank, rref};
pub use equations::{inverse, lyapunov, solve, stein};
pub use formula::formula;
pub use host::Host;
pub use products::{kron, kron_sum_apply, matmul, power};
pub use streams::{IterateCheck, KronSumCheck};

/// An operand or a result: any owned array or view of dynamic rank coerces to a reference to it.
type Array<R> = kronwave::ndarray::ArrayRef<<R as kronwave::Ring>::Elem, kronwave::ndarray::IxDyn>;

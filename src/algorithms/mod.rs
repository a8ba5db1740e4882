//! Numerical methods that several operations share. Each turns tensors, whose shapes are checked, into steps.

pub(crate) mod batches;
pub(crate) mod bits;
pub(crate) mod block_lu;
pub(crate) mod careful;
pub(crate) mod doubling;
pub(crate) mod elimination;
pub(crate) mod estimate;
pub(crate) mod exact_rank;
pub(crate) mod extended;
pub(crate) mod factor;
pub(crate) mod factorisations;
pub(crate) mod failing;
pub(crate) mod forced;
pub(crate) mod gauss_jordan;
pub(crate) mod krylov;
pub(crate) mod products;
pub(crate) mod refinement;
pub(crate) mod refusals;
pub(crate) mod spanning;

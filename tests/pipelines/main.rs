//! Formulas, matrix equations and a caller's own device, against host oracles on whatever adapter is present.

mod builder;
mod complex;
mod complex_support;
#[cfg(feature = "wgpu-31")]
mod embedding;
mod equations;
mod factorisation_verdicts;
mod factorisations;
#[cfg(feature = "wgpu-31")]
mod failures;
mod forced;
mod formulas;
mod functions;
mod indexing;
mod loops;
mod members;
mod mistakes;
#[cfg(feature = "wgpu-31")]
mod own_device;
mod random_scripts;
mod reductions;
mod scopes;
mod support;
mod types;
mod untyped;

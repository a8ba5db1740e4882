//! Formulas, matrix equations and a caller's own device, against host oracles on whatever adapter is present.

#[cfg(feature = "wgpu-31")]
mod embedding;
mod equations;
#[cfg(feature = "wgpu-31")]
mod failures;
mod forced;
mod formulas;
mod functions;
mod mistakes;
#[cfg(feature = "wgpu-31")]
mod own_device;
mod scopes;
mod support;
mod types;
mod untyped;

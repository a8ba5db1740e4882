//! Formulas, matrix equations and a caller's own device, against host oracles on whatever adapter is present.

mod equations;
mod formulas;
mod functions;
mod mistakes;
mod support;

//! The library against host oracles, on whatever adapter is present.

mod every_kernel;
mod exact;
mod families;
mod inverses;
mod kronecker;
mod lifecycle;
mod limits;
mod matrix_units;
mod oracle;
mod products;
mod recurrences;
mod singularity;
mod structured_elimination;
mod structured_recurrences;
mod support;
mod wide;

//! The library against host oracles, on whatever adapter is present.

mod bits;
mod every_kernel;
mod exact;
mod exact_oracle;
mod families;
mod fractions;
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
mod wide_rings;

//! Dense matrix pipelines on any GPU, in one submission.

#![warn(missing_docs)]

mod error;
mod integer;
mod ring;

pub use error::{Error, ErrorKind, Result, Singular};
pub use integer::Integer;
pub use ndarray;
pub use ring::{Element, F32, F64, Float, Modular, Ring};

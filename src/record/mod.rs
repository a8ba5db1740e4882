//! What operations and kernels record into: the recorder, tensor views, index spaces, formulas and checks. Nothing here
//! needs a device.

mod check;
mod formula;
mod launch;
mod log_magnitude;
mod pieces;
mod recorder;
mod small_step;
mod tensor;

pub(crate) use check::{Attempt, ByMember, Check, Method, Remarks, Review, Ruling, Suspects};
pub(crate) use formula::{Formula, Term};
pub(crate) use launch::{Launch, Parameters, TRAFFIC, params, ring_words, sum_words, weight};
pub(crate) use log_magnitude::LogMagnitude;
pub(crate) use pieces::{Bound, Piece, Space};
pub(crate) use recorder::Recorder;
pub(crate) use small_step::{SmallStep, Vector};
pub(crate) use tensor::{Tensor, broadcast, buffer_sizes, collapse, dense_strides, segment_length};

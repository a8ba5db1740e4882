//! `doubt.wgsl`: from estimates of errors to a verdict's doubts.

use super::verdict::Verdict;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, LogMagnitude, Recorder, Space, TRAFFIC, Tensor, params};

params!(Params { batch, errors, bound, verdict, refused, first_bit });

/// A verdict that doubts each matrix whose log magnitude in `errors`, a dense [batch, 1], is above that of `bound`.
pub(crate) fn doubt_above(recorder: &mut Recorder, errors: &Tensor, bound: f64) -> Result<Verdict> {
    doubt(recorder, errors, LogMagnitude::of(bound).0)
}

/// A verdict that doubts each member whose word is not 0.
pub(crate) fn doubt_where_set(recorder: &mut Recorder, words: &Tensor) -> Result<Verdict> {
    let dense = recorder.dense(words)?;
    doubt(recorder, &dense.reshape(&[words.len(), 1]), 0)
}

fn doubt(recorder: &mut Recorder, errors: &Tensor, bound: u32) -> Result<Verdict> {
    let judged = Verdict::new(recorder, errors.shape[0])?;
    for piece in Space::new(&errors.shape[..1], &[errors], TRAFFIC).pieces(recorder.target)? {
        let (verdict, refused, first_bit) = judged.words(piece.start[0]);
        let (batch, errors) = (piece.extent[0], piece.operands[0].offset);
        let params = Params { batch, errors, bound, verdict, refused, first_bit };
        let launch = Launch::new("doubt", DType::F32).bind(&piece.operands, 0);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(256), piece.work)?;
    }
    Ok(judged)
}

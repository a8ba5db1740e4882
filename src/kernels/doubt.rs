//! `doubt.wgsl`: from estimates of errors to a verdict's doubts.

use super::verdict::Verdict;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, LogMagnitude, Recorder, Review, Ruling, Space, TRAFFIC, Tensor, params};

params!(Params { batch, errors, bound, refusal, verdict, refused, first_bit });

/// A verdict that doubts each matrix whose log magnitude in `errors`, a dense [batch, 1], is above that of `bound`.
pub(crate) fn doubt_above(recorder: &mut Recorder, errors: &Tensor, bound: f64) -> Result<Verdict> {
    doubt(recorder, errors, [LogMagnitude::of(bound).0, u32::MAX])
}

/// The same, and above the second of the `bounds` it refuses the matrix too.
pub(crate) fn doubt_or_refuse(recorder: &mut Recorder, errors: &Tensor, bounds: [f64; 2]) -> Result<Verdict> {
    doubt(recorder, errors, bounds.map(|bound| LogMagnitude::of(bound).0))
}

/// A verdict that doubts each member whose word is not 0.
pub(crate) fn doubt_where_set(recorder: &mut Recorder, words: &Tensor) -> Result<Verdict> {
    let dense = recorder.dense(words)?;
    doubt(recorder, &dense.reshape(&[words.len(), 1]), [0, u32::MAX])
}

/// Leaves a check that gives `rule` the members whose word is not 0, if there are any, and the size of their batch.
pub(crate) fn check_where_set(
    recorder: &mut Recorder,
    words: &Tensor,
    rule: impl Fn(&mut Review, Vec<usize>, usize) -> Ruling + Send + Sync + 'static,
) -> Result<()> {
    let (batch, verdict) = (words.len(), doubt_where_set(recorder, words)?);
    recorder.check(move |review: &mut Review| {
        let members: Vec<usize> = verdict.doubted(review.status, batch).collect();
        Ok(if members.is_empty() { Ruling::Accept } else { rule(review, members, batch as usize) })
    });
    Ok(())
}

fn doubt(recorder: &mut Recorder, errors: &Tensor, [bound, refusal]: [u32; 2]) -> Result<Verdict> {
    let judged = Verdict::new(recorder, errors.shape[0])?;
    for piece in Space::new(&errors.shape[..1], &[errors], TRAFFIC).pieces(recorder.target)? {
        let (verdict, refused, first_bit) = judged.words(piece.start[0]);
        let (batch, errors) = (piece.extent[0], piece.operands[0].offset);
        let params = Params { batch, errors, bound, refusal, verdict, refused, first_bit };
        let launch = Launch::new("doubt", DType::F32).bind(&piece.operands, 0);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(256), piece.work)?;
    }
    Ok(judged)
}

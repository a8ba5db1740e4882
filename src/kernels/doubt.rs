//! `doubt.wgsl`: from estimates of errors to a verdict's doubts.

use super::launch::{Launch, TRAFFIC};
use super::pieces::Space;
use super::{Recorder, Tensor, Verdict, level_of, params};
use crate::Result;
use crate::ring::Arith;

params!(Params { batch, errors, bound, verdict, refused, first_bit });

/// A verdict that doubts each matrix whose level in `errors`, a dense [batch, 1], is above that of `bound`.
pub(crate) fn doubt_above(recorder: &mut Recorder, errors: &Tensor, bound: f64) -> Result<Verdict> {
    let judged = Verdict::new(recorder, errors.shape[0])?;
    for piece in Space::new(&errors.shape[..1], &[errors], TRAFFIC).pieces(recorder)? {
        let (verdict, refused, first_bit) = judged.words(piece.start[0]);
        let (batch, errors) = (piece.extent[0], piece.operands[0].offset);
        let params = Params { batch, errors, bound: level_of(bound), verdict, refused, first_bit };
        let launch = Launch::new("doubt", Arith::F32).bind(&piece.operands, 0);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(256), piece.work)?;
    }
    Ok(judged)
}

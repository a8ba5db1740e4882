//! `iota.wgsl`: indices in equal steps.

use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Params { count, out, first, increment });

/// A vector of `count` indices from `first` on. All of them must be in the range of `i32`.
pub(crate) fn iota(recorder: &mut Recorder, count: u64, first: i64, increment: i64) -> Result<Tensor> {
    let result = recorder.alloc(DType::I32, &[count])?;
    for piece in Space::new(&[count], &[&result], TRAFFIC).pieces(recorder.target)? {
        let first = (first + piece.start[0] as i64 * increment) as u32;
        let params =
            Params { count: piece.extent[0], out: piece.operands[0].offset, first, increment: increment as u32 };
        let launch = Launch::new("iota", DType::WORDS).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(256), piece.work)?;
    }
    Ok(result)
}

//! `take.wgsl`: entries at indices that are on the device.

use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Params {
    whole: [u32; 4],
    picked: [u32; 4],
    outer,
    count,
    inner,
    indices,
    length,
    window_start,
    window_length,
    out_of_range,
});

/// Fills `picked`, [outer, count, inner], from `whole`, [outer, length, inner], at a dense vector of `indices`. One that
/// is out of range sets the status word `out_of_range`. The length is at least 1 and below 2³¹.
pub(crate) fn take(
    recorder: &mut Recorder,
    whole: &Tensor,
    indices: &Tensor,
    picked: &Tensor,
    out_of_range: u32,
) -> Result<()> {
    record(recorder, [whole, indices, picked], out_of_range, false)
}

/// As [`take`], but writes `picked` into `whole`. The indices must differ from each other.
pub(crate) fn put(
    recorder: &mut Recorder,
    whole: &Tensor,
    indices: &Tensor,
    picked: &Tensor,
    out_of_range: u32,
) -> Result<()> {
    record(recorder, [whole, indices, picked], out_of_range, true)
}

fn record(
    recorder: &mut Recorder,
    [whole, indices, picked]: [&Tensor; 3],
    out_of_range: u32,
    puts: bool,
) -> Result<()> {
    // Entries are only moved, so all types of one word share a shader.
    let dtype = if whole.dtype.bytes() == 4 { DType::WORDS } else { whole.dtype };
    let indices = indices.repeat(0, picked.shape[0]).repeat(2, picked.shape[2]);
    // The picked entries are cut by their work and their bindings, and each piece again by the bindings of the whole.
    for part in Space::new(&picked.shape, &[&indices, picked], TRAFFIC).pieces(recorder.target)? {
        let along = |tensor: &Tensor, axis: usize| {
            tensor.slice(axis, part.start[axis]..part.start[axis] + u64::from(part.extent[axis]))
        };
        let own = |tensor: &Tensor| along(&along(&along(tensor, 0), 1), 2).swap(1, 2).repeat(1, whole.shape[1]);
        let (whole, indices, picked) = (along(&along(whole, 0), 2), own(&indices), own(picked));
        for mut piece in Space::new(&whole.shape, &[&indices, &whole, &picked], 0).pieces(recorder.target)? {
            let [at, from, to] = [0, 1, 2].map(|index| &piece.operands[index]);
            let params = Params {
                whole: [from.offset, from.strides[0], from.strides[1], from.strides[2]],
                picked: [to.offset, to.strides[0], picked.strides[3] as u32, to.strides[2]],
                outer: piece.extent[0],
                count: part.extent[1],
                inner: piece.extent[2],
                indices: at.offset,
                length: whole.shape[1] as u32,
                window_start: piece.start[1] as u32,
                window_length: piece.extent[1],
                out_of_range,
            };
            if puts {
                piece.operands.swap(1, 2);
            }
            let entries = u64::from(params.outer) * u64::from(params.count) * u64::from(params.inner);
            let launch = Launch::new("take", dtype).define("puts", puts).bind(&piece.operands, 1);
            recorder.dispatch(launch, &params, entries.div_ceil(256), entries * TRAFFIC)?;
        }
    }
    Ok(())
}

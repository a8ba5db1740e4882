//! `join.wgsl`: arrays side by side along their last axis.

use super::arrays::copy;
use crate::Result;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, collapse, params};

params!(Params {
    extent: [u32; 4],
    first: [u32; 4],
    second: [u32; 4],
    result: [u32; 4],
    first_offset,
    second_offset,
    result_offset,
    split
});

const ENTRIES_OF_A_WORKGROUP: u64 = 1024;
/// In a longer row, few sectors of memory hold entries of both arrays.
const MOST_ROW_BYTES: u64 = 512;

/// Fills a dense `result` with `first` and then `second` along its last axis. All their other axes are the same.
pub(crate) fn join(recorder: &mut Recorder, [first, second]: [&Tensor; 2], result: &Tensor) -> Result<()> {
    let (last, dtype) = (result.rank() - 1, result.dtype);
    let (split, length) = (first.shape[last], result.shape[last]);
    let mut tensors = [first, second, result].map(Tensor::clone);
    let rank = collapse(&mut tensors, last);
    let suits = rank <= 3
        && result.len() >= recorder.target.many_entries()
        && length * dtype.bytes() <= MOST_ROW_BYTES
        && dtype.is_number()
        && [first, second].iter().all(|part| {
            let row_bytes = part.shape[last] * part.strides[last].max(1) * dtype.bytes();
            part.dtype == dtype && part.buffers.len() == 1 && (1..=4 * MOST_ROW_BYTES).contains(&row_bytes)
        });
    if !suits {
        copy(recorder, first, &result.slice(last, 0..split))?;
        return copy(recorder, second, &result.slice(last, split..length));
    }

    let tensors = tensors.map(|tensor| (rank..3).fold(tensor, |tensor, _| tensor.repeat(0, 1)));
    let space = Space::new(&tensors[2].shape[..3], &tensors.each_ref(), length * TRAFFIC);
    for piece in space.pieces(recorder.target)? {
        let with_last = |outer: &[u32], last: u64| [outer[0], outer[1], outer[2], last as u32];
        let [first, second, result] =
            [0, 1, 2].map(|part| with_last(&piece.operands[part].strides, tensors[part].strides[3]));
        let [first_offset, second_offset, result_offset] = [0, 1, 2].map(|index| piece.operands[index].offset);
        let extent = with_last(&piece.extent, length);
        let params =
            Params { extent, first, second, result, first_offset, second_offset, result_offset, split: split as u32 };
        let groups = (piece.volume() * length).div_ceil(ENTRIES_OF_A_WORKGROUP);
        recorder.dispatch(Launch::new("join", dtype).bind(&piece.operands, 1), &params, groups, piece.work)?;
    }
    Ok(())
}

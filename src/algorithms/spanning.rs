//! Thins the lines of a very long matrix to a few that span them all, at a cost linear in their number.
//!
//! Elimination costs the square of the lines. So they are cut into groups, all groups are eliminated as one
//! batch, and only the lines with a pivot are kept, round after round. A line that is independent of all
//! earlier ones is so in its group too, and thus stays.

use super::elimination::row_reduce;
use crate::Result;
use crate::kernels::{Eliminated, Form, arrange, copy};
use crate::record::{Recorder, Tensor};

/// Whether thinning costs less than eliminating all `lines`, [batch, count, length].
pub(crate) fn is_long(lines: &Tensor) -> bool {
    lines.shape[1] > 8 * lines.shape[2].max(32)
}

/// Some of `lines`, in their order and with zero lines between them and repeats after them, that have the same first
/// basis mod a prime.
pub(crate) fn spanning(recorder: &mut Recorder, lines: &Tensor) -> Result<Tensor> {
    let (dtype, batch, length) = (lines.dtype, lines.shape[0], lines.shape[2]);
    let (group, pitch) = (4 * length.max(2), length.next_multiple_of(4));
    let mut lines = lines.clone();
    while is_long(&lines) {
        let (count, groups) = (lines.shape[1], lines.shape[1].div_ceil(group));
        let grouped = recorder.zeros(dtype, &[batch * groups, group, pitch])?;
        let slots = grouped.reshape(&[batch, groups * group, pitch]).slice(2, 0..length);
        copy(recorder, &lines, &slots.slice(1, 0..count))?;
        // Repeats of the first lines fill the last group. With zeros, its rank would keep the whole batch going.
        copy(recorder, &lines.slice(1, 0..groups * group - count), &slots.slice(1, count..groups * group))?;
        let state = row_reduce(recorder, &grouped.slice(2, 0..length))?.state;
        let kept = recorder.zeros(dtype, &[batch * groups, length, group])?;
        arrange(recorder, &Eliminated { state, lines: grouped }, Form::Basis, &kept)?;
        lines = recorder.dense(&kept.slice(2, 0..length).transposed())?.reshape(&[batch, groups * length, length]);
    }
    Ok(lines)
}

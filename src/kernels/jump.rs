//! `jump.wgsl`: evenly spaced powers of a small matrix, times a few vectors.

use super::extended::EXTENDED_WEIGHT;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, Tensor, params, weight};

params!(Params { order, starts, shift, first, count, run, phase, identity, m, m_batch, v, v_batch, out, out_batch });

/// The powers M^((first + t)·2^shift) for t = 0, 1, ..., computed in `dtype`.
pub(crate) struct Jump<'a> {
    pub dtype: DType,
    /// Whether to use extended numbers over `dtype`.
    pub extended: bool,
    /// [batch, order, order], dense in each matrix, of order at most 16.
    pub m: &'a Tensor,
    pub first: u32,
    pub shift: u32,
}

/// Fills `out`, which is [batch, count, order, starts], with the powers times `v`, or with the powers themselves.
pub(crate) fn jump(recorder: &mut Recorder, powers: &Jump, v: Option<&Tensor>, out: &Tensor) -> Result<()> {
    let (axes, order, starts) = out.matrices();
    let size = order.max(starts).next_power_of_two().max(4);
    let operands = [powers.m, v.unwrap_or(powers.m)].map(|operand| operand.repeat(1, axes[1]));
    let work = 64 * size.pow(3) * weight(powers.dtype) * if powers.extended { EXTENDED_WEIGHT } else { 1 };
    for piece in Space::new(axes, &[&operands[0], &operands[1], out], work).pieces(recorder.target)? {
        let [m, start, result] = [0, 1, 2].map(|index| &piece.operands[index]);
        // Errors show where two runs meet, and `seams` looks for them at the multiples of a power of two.
        let (count, run) = (piece.extent[1], recorder.target.knobs.jump.states_per_workgroup.next_power_of_two());
        let phase = piece.start[1] as u32 % run;
        let params = Params {
            order: order as u32,
            starts: starts as u32,
            shift: powers.shift,
            first: powers.first + piece.start[1] as u32,
            count,
            run,
            phase,
            identity: v.is_none().into(),
            m: m.offset,
            m_batch: m.strides[0],
            v: start.offset,
            v_batch: start.strides[0],
            out: result.offset,
            out_batch: result.strides[0],
        };
        let launch = Launch::new("jump", powers.dtype)
            .depth(size)
            .define("size", size)
            .define("extended", powers.extended)
            .define("source", powers.m.dtype.wgsl())
            .define("result", out.dtype.wgsl())
            .bind(&piece.operands, 1);
        recorder.dispatch(
            launch,
            &params,
            u64::from(piece.extent[0]) * u64::from((count + phase).div_ceil(run)),
            piece.work,
        )?;
    }
    Ok(())
}

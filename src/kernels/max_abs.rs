//! `max_abs.wgsl`: the largest absolute value in each line, as a [`LogMagnitude`].

use crate::Result;
use crate::record::{Launch, LogMagnitude, Recorder, Space, TRAFFIC, Tensor, params};

const THREADS: u32 = 256;

params!(Params {
    batch,
    lines,
    length,
    across,
    lanes,
    run,
    out,
    out_batch,
    x: [u32; 4],
    divisor0: [u32; 4],
    divisor1: [u32; 4],
    out_line,
    factor,
});

/// Raises each word of `out`, which broadcasts to [batch, lines], to the log magnitude of the largest entry in
/// that line of `x`, which is [batch, lines, length]. The entries are first divided by up to two
/// arrays of log magnitudes, which broadcast to `x`.
pub(crate) fn max_abs(recorder: &mut Recorder, x: &Tensor, divisors: &[&Tensor], out: &Tensor) -> Result<()> {
    scaled_max_abs(recorder, x, Scales::Divisors(divisors), 1.0, out)
}

/// Arrays of log magnitudes that broadcast to the entries.
#[derive(Clone, Copy)]
pub(crate) enum Scales<'a> {
    Divisors(&'a [&'a Tensor]),
    Weights(&'a [&'a Tensor]),
}

/// As [`max_abs`], for the entries times `factor`, and divided or multiplied by up to two `scales`.
pub(crate) fn scaled_max_abs(
    recorder: &mut Recorder,
    x: &Tensor,
    scales: Scales,
    factor: f64,
    out: &Tensor,
) -> Result<()> {
    let (Scales::Divisors(divisors) | Scales::Weights(divisors)) = scales;
    let mut tensors = vec![x.clone()];
    tensors.extend(divisors.iter().map(|divisor| divisor.broadcast(&x.shape)));
    tensors.push(out.broadcast(&x.shape[..2]).repeat(2, x.shape[2]));
    for piece in Space::new(&x.shape, &tensors.iter().collect::<Vec<_>>(), TRAFFIC).pieces(recorder.target)? {
        let [batch, lines, length] = [0, 1, 2].map(|axis| piece.extent[axis]);
        let across = piece.operands[0].strides[1] == 1;
        let most_lanes = if across { THREADS / lines.next_power_of_two().min(32) } else { THREADS };
        let lanes = length.div_ceil(4).next_power_of_two().min(most_lanes);
        let run = lanes * 8;
        let out = &piece.operands[divisors.len() + 1];
        let mut views = [[0; 4]; 3];
        for (view, operand) in views.iter_mut().zip(&piece.operands) {
            *view = [operand.offset, operand.strides[0], operand.strides[1], operand.strides[2]];
        }
        let (out, out_batch, out_line) = (out.offset, out.strides[0], out.strides[1]);
        let params = Params {
            batch,
            lines,
            length,
            across: across.into(),
            lanes,
            run,
            out,
            out_batch,
            x: views[0],
            divisor0: views[1],
            divisor1: views[2],
            out_line,
            factor: LogMagnitude::of(factor).0,
        };
        let launch = Launch::new("max_abs", x.dtype)
            .define("divisors", divisors.len())
            .define("weighted", matches!(scales, Scales::Weights(_)))
            .bind(&piece.operands, 1);
        let groups = u64::from((batch * lines).div_ceil(THREADS / lanes)) * u64::from(length.div_ceil(run));
        recorder.dispatch(launch, &params, groups, piece.work)?;
    }
    Ok(())
}

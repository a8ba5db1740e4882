//! `common/epilogue.wgsl`: a formula as the end of the dispatch that makes its operand.
//!
//! A round of a loop over vectors costs little more than its dispatches, so `1 / (K @ v)` and `norm(x) < 1e-6` are one each.
//! The offsets are constants of such a shader, so only a loop of many rounds repays its compile.

use super::elementwise::{Watched, function_defines};
use crate::Result;
use crate::dtype::DType;
use crate::program::Define;
use crate::record::{Formula, Recorder, SmallStep, Space, Tensor, Term, Vector};

/// With the status, the eight bindings that every adapter has.
const MOST_WINDOWS: usize = 7;

/// Lets the last step compute a new dense tensor of this shape too, if the formula reads all that the step writes, and
/// otherwise only scalars and dense tensors of that shape. `watch` is the status word for what is `watched`, or 0.
pub(crate) fn as_epilogue(
    recorder: &mut Recorder,
    (formula, value): (&Formula, Term),
    shape: &[u64],
    (watch, watched): (u32, Watched),
) -> Result<Option<Tensor>> {
    let operands: Vec<Tensor> = formula.operands().iter().map(|operand| operand.broadcast(shape)).collect();
    let Some((offer, step)) = recorder.offered_epilogue() else { return Ok(None) };
    let (mut libraries, own_window) = (offer.libraries.clone(), step.windows.len() - 1);
    let own = step.windows[own_window];
    let (made, others): (Vec<&Tensor>, Vec<&Tensor>) =
        operands.iter().partition(|operand| operand.buffers.contains(&own.buffer));
    let is_scalar =
        |tensor: &Tensor| tensor.shape.iter().zip(&tensor.strides).all(|(&extent, &stride)| extent == 1 || stride == 0);
    let has_ring = |dtype: DType| dtype == offer.ring || !dtype.is_number();
    let suits = formula.ring == offer.ring
        && !made.is_empty()
        && own.offset == 0
        && made.iter().all(|made| made.len() == offer.entries && made.buffers.len() == 1 && recorder.is_alone(made))
        && others.iter().all(|other| has_ring(other.dtype) && (other.is_dense() || is_scalar(other)))
        && step.windows.len() + others.len() < MOST_WINDOWS;
    if !suits {
        return Ok(None);
    }

    // In one piece, or not at all. A buffer that no step uses takes no memory.
    let result = recorder.declare(value.dtype, shape)?;
    let [piece] = &Space::new(shape, &[&others[..], &[&result]].concat(), 0).pieces(recorder.target)?[..] else {
        return Ok(None);
    };
    let mut bound = (own_window + 1..).zip(&piece.operands);
    let mut vector = |tensor: &Tensor| {
        let other = (!tensor.buffers.contains(&own.buffer)).then(|| bound.next()).flatten();
        let (window, offset) = other.map_or((own_window, 0), |(window, bound)| (window, bound.offset));
        Vector { window, dtype: tensor.dtype, offset, stride: (!is_scalar(tensor)).into() }
    };
    let vectors: Vec<Vector> = operands.iter().chain([&result]).map(&mut vector).collect();
    let described = vectors[..operands.len()].iter().map(|&Vector { window, dtype, offset, stride }| {
        let place = [("binding", (window + 2).into()), ("offset", offset.into()), ("stride", stride.into())];
        Define::from_pairs(
            [("type", Define::from(dtype.wgsl()))]
                .into_iter()
                .chain(place.into_iter().filter(|_| window != own_window)),
        )
    });
    let fields = [
        ("operands", Define::from(described.collect::<Vec<_>>())),
        ("binding", (vectors[operands.len()].window + 2).into()),
        ("type", value.dtype.wgsl().into()),
        ("own_type", made[0].dtype.wgsl().into()),
        ("formula", formula.closed_body(value).into()),
    ];
    libraries.extend(formula.libraries());
    let mut defines = function_defines(recorder.target, formula.ring, libraries, true).to_vec();
    defines.push(("epilogue", Define::from_pairs(fields.into_iter().chain(watched.fields(&operands, value, watch)))));
    recorder.extend_last_step(defines, piece.operands.iter().map(|operand| operand.window));
    let small = SmallStep::new(formula, value, result.len(), vectors);
    recorder.describe_small_step(|_| Some(small?.with(watched.fields(&operands, value, watch))), true);
    Ok(Some(result))
}

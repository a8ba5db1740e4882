//! `common/epilogue.wgsl`: a formula as the end of the dispatch that makes its operand.
//!
//! A round of a loop over vectors costs little more than its dispatches, so `1 / (K @ v)` and `norm(x) < 1e-6` are one each.
//! The offsets are constants of such a shader, so only a loop of many rounds repays its compile.

use super::elementwise::{Watched, function_defines};
use crate::Result;
use crate::dtype::DType;
use crate::program::Define;
use crate::record::{Formula, Recorder, Space, Tensor, Term};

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
    let (mut libraries, own, first_binding) =
        (offer.libraries.clone(), step.windows[step.windows.len() - 1], step.windows.len() + 2);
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
    let mut bound = (first_binding..).zip(&piece.operands);
    let described = operands.iter().map(|operand| {
        let mut fields = vec![("type", Define::from(operand.dtype.wgsl()))];
        if let Some((binding, bound)) = (!operand.buffers.contains(&own.buffer)).then(|| bound.next()).flatten() {
            fields.extend([
                ("binding", binding.into()),
                ("offset", bound.offset.into()),
                ("stride", u32::from(!is_scalar(operand)).into()),
            ]);
        }
        Define::from_pairs(fields)
    });
    let fields = [
        ("operands", Define::from(described.collect::<Vec<_>>())),
        ("binding", (first_binding + others.len()).into()),
        ("type", value.dtype.wgsl().into()),
        ("own_type", made[0].dtype.wgsl().into()),
        ("formula", formula.closed_body(value).into()),
        ("watch", watch.into()),
    ];
    libraries.extend(formula.libraries());
    let mut defines = function_defines(recorder.target, formula.ring, libraries, true).to_vec();
    defines.push(("epilogue", Define::from_pairs(fields.into_iter().chain(watched.defines(&operands)))));
    recorder.extend_last_step(defines, piece.operands.iter().map(|operand| operand.window));
    Ok(Some(result))
}

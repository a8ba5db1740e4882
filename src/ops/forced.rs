//! Keeps the NaN of a forced inverse away from the checks of the operations that follow it.
//!
//! Under `Options::force` a singular member of a batch has an inverse of NaN, and spoils what is computed from it.
//! Such members of an operand are replaced by harmless ones, the operation runs with all its checks, and the same
//! members of its result are then overwritten with NaN. So a check that fails is never about them.

use super::broadcast;
use crate::Result;
use crate::kernels::{Formula, Recorder, Tensor, Term, elementwise, peak};
use crate::ring::Arith;

/// What a NaN in an operand spoils, and what takes the place of that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// Its member, which becomes zero.
    Matrix,
    /// Its member, which becomes the identity, since the operation inverts it.
    Inverted,
    /// Its row, which becomes zero. The result has the same rows.
    Rows,
    /// Its column, which becomes zero. The result's last axis has the same columns.
    Columns,
}

/// A batch of matrices that an operation reads.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'a> {
    pub tensor: &'a Tensor,
    pub role: Role,
    /// Whether it derives from an inversion. A NaN in any other operand is left for the checks to find.
    pub derived: bool,
}

/// Whether an inversion in this ring may hand NaN on.
pub(crate) fn is_forced(recorder: &Recorder, arith: Arith) -> bool {
    recorder.target.options.force && arith.is_float()
}

/// Records `operation` on the operands, in their order, with what is spoiled in them replaced. The entries of its
/// result must be in the order of the batch that the operands broadcast to. Without force, nothing is added.
pub(crate) fn around_spoiled(
    recorder: &mut Recorder,
    operands: &[Operand],
    operation: impl FnOnce(&mut Recorder, &[Tensor]) -> Result<Tensor>,
) -> Result<Tensor> {
    let mut peaks = Vec::new();
    for operand in operands {
        let suspect = operand.derived && is_forced(recorder, operand.tensor.arith) && operand.tensor.len() > 0;
        peaks.push(suspect.then(|| peaks_of(recorder, operand)).transpose()?);
    }
    let mut harmless = Vec::new();
    for (position, operand) in operands.iter().enumerate() {
        // A member that another operand spoils is replaced too, unless sound members share it.
        let applies = |other: usize, peaks: &Tensor| {
            let batch = operand.tensor.matrices().0;
            other == position
                || (matches!(operands[other].role, Role::Matrix | Role::Inverted)
                    && broadcast(batch, peaks.matrices().0).as_deref() == Some(batch))
        };
        let found = peaks.iter().enumerate().filter_map(|(other, peaks)| peaks.as_ref().filter(|p| applies(other, p)));
        harmless.push(replaced(recorder, operand, &found.collect::<Vec<_>>())?);
    }
    let result = operation(recorder, &harmless)?;
    let peaks: Vec<&Tensor> = peaks.iter().flatten().collect();
    if peaks.is_empty() || result.len() == 0 {
        return Ok(result);
    }

    // The result is overwritten in place, unless it is the caller's own operand.
    let is_shared = operands.iter().any(|operand| operand.tensor.buffers == result.buffers);
    let result = if is_shared { recorder.converted(&result, result.arith)? } else { recorder.dense(&result)? };
    let members = result.reshape(&as_members(operands, result.len()));
    let nan = if result.arith == Arith::F32 { f32::NAN.to_bits().into() } else { f64::NAN.to_bits() };
    substitute(recorder, &members, &peaks, nan, &members)?;
    Ok(result)
}

/// The level of the largest entry of each part that is spoiled as one: [batch..., rows or 1, cols or 1].
fn peaks_of(recorder: &mut Recorder, operand: &Operand) -> Result<Tensor> {
    let (batch, rows, cols) = operand.tensor.matrices();
    let count = batch.iter().product();
    let matrices = recorder.watching(0, |recorder| recorder.dense(operand.tensor))?.reshape(&[count, rows, cols]);
    let (lines, shape) = match operand.role {
        Role::Matrix | Role::Inverted => (matrices.reshape(&[count, 1, rows * cols]), [1, 1]),
        Role::Rows => (matrices, [rows, 1]),
        Role::Columns => (matrices.transposed(), [1, cols]),
    };
    let peaks = recorder.zeros(Arith::WORDS, &lines.shape[..2])?;
    peak(recorder, &lines, &[], &peaks)?;
    Ok(peaks.reshape(&[batch, &shape].concat()))
}

fn replaced(recorder: &mut Recorder, operand: &Operand, peaks: &[&Tensor]) -> Result<Tensor> {
    let Operand { tensor, role, .. } = *operand;
    if peaks.is_empty() {
        return Ok(tensor.clone());
    }
    let harmless = recorder.alloc(tensor.arith, &tensor.shape)?;
    substitute(recorder, tensor, peaks, 0, &harmless)?;
    if role == Role::Inverted {
        let peaks: Vec<Tensor> = peaks.iter().map(|peaks| peaks.at(peaks.rank() - 1, 0)).collect();
        let one = tensor.arith.bits_of(1);
        substitute(recorder, &tensor.diagonal(), &peaks.iter().collect::<Vec<_>>(), one, &harmless.diagonal())?;
    }
    Ok(harmless)
}

/// Copies `source`, with these bits wherever one of `peaks` is not finite.
fn substitute(recorder: &mut Recorder, source: &Tensor, peaks: &[&Tensor], bits: u64, result: &Tensor) -> Result<()> {
    let mut formula = Formula::default();
    let constant = formula.push(Term::Constant(bits));
    let mut value = formula.push(Term::Operand(0));
    for position in 1..=peaks.len() {
        let peak = formula.push(Term::Word(position));
        value = formula.push(Term::Call("unless_spoiled", vec![value, peak, constant]));
    }
    recorder.watching(0, |recorder| elementwise(recorder, &formula, &[&[source], peaks].concat(), result))
}

/// The shape of a result of `length` entries as a batch of matrices, to which the operands' peaks broadcast.
fn as_members(operands: &[Operand], length: u64) -> Vec<u64> {
    let batch = super::common_batch(&operands.iter().map(|operand| operand.tensor).collect::<Vec<_>>());
    let entries = length / batch.iter().product::<u64>();
    let with_role =
        |role| operands.iter().find(|operand| operand.role == role).map(|operand| operand.tensor.matrices());
    let cols = match (with_role(Role::Columns), with_role(Role::Rows)) {
        (Some((_, _, cols)), _) => cols,
        (None, Some((_, rows, _))) => entries / rows,
        (None, None) => entries,
    };
    [batch, vec![entries / cols, cols]].concat()
}

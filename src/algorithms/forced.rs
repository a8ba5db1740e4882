//! Keeps the NaN of a forced inverse away from the checks of the operations that follow it.
//!
//! Under `Options::force` a singular member of a batch has an inverse of NaN, and spoils what is computed from it.
//! Such members of an operand are replaced by harmless ones, the operation runs with all its checks, and the same
//! members of its result are then overwritten with NaN. So a check that fails is never about them.

use super::batches::common_batch;
use crate::Result;
use crate::dtype::DType;
use crate::kernels::{assign, max_abs};
use crate::record::{Recorder, Tensor, broadcast};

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
pub(crate) fn is_forced(recorder: &Recorder, dtype: DType) -> bool {
    recorder.target.options.force && dtype.rounds()
}

/// Records `operation` on the operands, in their order, with what is spoiled in them replaced. The entries of its
/// results must be in the order of the batch that the operands broadcast to. Without force, nothing is added.
pub(crate) fn around_spoiled(
    recorder: &mut Recorder,
    operands: &[Operand],
    operation: impl FnOnce(&mut Recorder, &[Tensor]) -> Result<Vec<Tensor>>,
) -> Result<Vec<Tensor>> {
    let mut maxima = Vec::new();
    for operand in operands {
        let suspect = operand.derived && is_forced(recorder, operand.tensor.dtype) && operand.tensor.len() > 0;
        maxima.push(suspect.then(|| maxima_of(recorder, operand)).transpose()?);
    }
    let mut harmless = Vec::new();
    for (position, operand) in operands.iter().enumerate() {
        // A member that another operand spoils is replaced too, unless sound members share it.
        let applies = |other: usize, maxima: &Tensor| {
            let batch = operand.tensor.matrices().0;
            other == position
                || (matches!(operands[other].role, Role::Matrix | Role::Inverted)
                    && broadcast(batch, maxima.matrices().0).as_deref() == Some(batch))
        };
        let found =
            maxima.iter().enumerate().filter_map(|(other, maxima)| maxima.as_ref().filter(|p| applies(other, p)));
        harmless.push(replaced(recorder, operand, &found.collect::<Vec<_>>())?);
    }
    let results = operation(recorder, &harmless)?;
    let maxima: Vec<&Tensor> = maxima.iter().flatten().collect();
    results.into_iter().map(|result| spoiled_again(recorder, operands, &maxima, result)).collect()
}

/// The result with NaN in each part that comes from a spoiled part of an operand.
fn spoiled_again(recorder: &mut Recorder, operands: &[Operand], maxima: &[&Tensor], result: Tensor) -> Result<Tensor> {
    if maxima.is_empty() || result.len() == 0 || !result.dtype.rounds() {
        return Ok(result);
    }

    // The result is overwritten in place, unless it is the caller's own operand.
    let is_shared = operands.iter().any(|operand| operand.tensor.buffers == result.buffers);
    let result = if is_shared { recorder.converted(&result, result.dtype)? } else { recorder.dense(&result)? };
    let members = result.reshape(&as_members(operands, result.len()));
    substitute(recorder, &members, maxima, result.dtype.undefined_bits(), &members)?;
    Ok(result)
}

/// The log magnitude of the largest entry of each part that is spoiled as one: [batch..., rows or 1, cols or 1].
pub(crate) fn maxima_of(recorder: &mut Recorder, operand: &Operand) -> Result<Tensor> {
    let (batch, rows, cols) = operand.tensor.matrices();
    let count = batch.iter().product();
    let matrices = recorder.watching(0, |recorder| recorder.dense(operand.tensor))?.reshape(&[count, rows, cols]);
    let (lines, shape) = match operand.role {
        Role::Matrix | Role::Inverted => (matrices.reshape(&[count, 1, rows * cols]), [1, 1]),
        Role::Rows => (matrices, [rows, 1]),
        Role::Columns => (matrices.transposed(), [1, cols]),
    };
    let maxima = recorder.zeros(DType::WORDS, &lines.shape[..2])?;
    max_abs(recorder, &lines, &[], &maxima)?;
    Ok(maxima.reshape(&[batch, &shape].concat()))
}

fn replaced(recorder: &mut Recorder, operand: &Operand, maxima: &[&Tensor]) -> Result<Tensor> {
    let Operand { tensor, role, .. } = *operand;
    if maxima.is_empty() {
        return Ok(tensor.clone());
    }
    let harmless = recorder.alloc(tensor.dtype, &tensor.shape)?;
    substitute(recorder, tensor, maxima, 0, &harmless)?;
    if role == Role::Inverted {
        let maxima: Vec<Tensor> = maxima.iter().map(|maxima| maxima.at(maxima.rank() - 1, 0)).collect();
        let one = tensor.dtype.bits_of(1);
        substitute(recorder, &tensor.diagonal(), &maxima.iter().collect::<Vec<_>>(), one, &harmless.diagonal())?;
    }
    Ok(harmless)
}

/// A copy with NaN in each part whose largest magnitude is not finite.
pub(crate) fn with_nan(recorder: &mut Recorder, source: &Tensor, maxima: &Tensor) -> Result<Tensor> {
    let result = recorder.alloc(source.dtype, &source.shape)?;
    substitute(recorder, source, &[maxima], source.dtype.undefined_bits(), &result).map(|()| result)
}

/// Copies `source`, with these bits wherever one of `maxima` is not finite.
fn substitute(recorder: &mut Recorder, source: &Tensor, maxima: &[&Tensor], bits: u64, result: &Tensor) -> Result<()> {
    recorder.watching(0, |recorder| {
        assign(recorder, result, |f| {
            let substitute = f.constant(bits);
            maxima.iter().fold(f.read(source), |value, maximum| f.unless_spoiled(value, f.load(maximum), substitute))
        })
    })
}

/// The shape of a result of `length` entries as a batch of matrices, to which the operands' largest magnitudes
/// broadcast.
fn as_members(operands: &[Operand], length: u64) -> Vec<u64> {
    let batch = common_batch(&operands.iter().map(|operand| operand.tensor).collect::<Vec<_>>());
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

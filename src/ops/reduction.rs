//! What row reduction mod a prime gives: ranks, echelon forms and null spaces.

use super::elimination::{most_rows, row_reduce};
use super::spanning::{is_long, spanning};
use super::{flattened, identity, matmul};
use crate::Result;
use crate::kernels::{Form, Recorder, Tensor, arrange, copy, fill};

/// A result of row reduction mod a prime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reduction {
    /// [batch]
    Rank,
    /// [batch, rows, cols]
    Echelon,
    /// [batch, cols, cols], with the basis in the first cols − rank columns.
    NullSpace,
}

pub(crate) fn reduce_rows(recorder: &mut Recorder, a: &Tensor, wanted: Reduction) -> Result<Tensor> {
    let matrices = flattened(recorder, a, a.matrices().0)?;
    let [batch, rows, cols] = [0, 1, 2].map(|axis| matrices.shape[axis]);
    if matrices.len() == 0 {
        return match wanted {
            Reduction::Rank => recorder.zeros(a.arith, &[batch]),
            Reduction::Echelon => Ok(a.clone()),
            Reduction::NullSpace => identity(recorder, a.arith, &[batch, cols, cols]),
        };
    }
    let most_rows = most_rows(recorder, a.arith);
    let too_tall = rows > most_rows;
    let matrices = if too_tall { spanning(recorder, &matrices)? } else { matrices };
    match wanted {
        Reduction::Rank => {
            let columns = matrices.transposed();
            let columns = if cols > most_rows { spanning(recorder, &columns)? } else { columns };
            // The work grows with the square of the lines, and the transpose has the same rank.
            let lines = if columns.shape[2] < columns.shape[1] { columns.transposed() } else { columns };
            Ok(row_reduce(recorder, &lines)?.book.ranks().read_as(a.arith))
        }
        Reduction::Echelon if too_tall => {
            let result = recorder.zeros(a.arith, &[batch, rows, cols])?;
            let top = reduced(recorder, &matrices, Form::Echelon)?;
            copy(recorder, &top, &result.slice(1, 0..top.shape[1])).map(|()| result)
        }
        Reduction::Echelon if is_long(&matrices.transposed()) => wide_echelon(recorder, &matrices),
        Reduction::Echelon => reduced(recorder, &matrices, Form::Echelon),
        Reduction::NullSpace => reduced(recorder, &matrices, Form::NullSpace),
    }
}

fn reduced(recorder: &mut Recorder, matrices: &Tensor, form: Form) -> Result<Tensor> {
    let [batch, rows, cols] = [0, 1, 2].map(|axis| matrices.shape[axis]);
    let eliminated = row_reduce(recorder, &matrices.transposed())?;
    let height = if matches!(form, Form::NullSpace) { cols } else { rows };
    let result = recorder.zeros(matrices.arith, &[batch, height, cols])?;
    arrange(recorder, &eliminated, form, &result).map(|()| result)
}

/// If S has A's pivot columns, [S | I] reduces to [T S | T], and A to T A.
fn wide_echelon(recorder: &mut Recorder, matrices: &Tensor) -> Result<Tensor> {
    let spanning = spanning(recorder, &matrices.transposed())?.transposed();
    let [batch, rows, count] = [0, 1, 2].map(|axis| spanning.shape[axis]);
    let augmented = recorder.zeros(matrices.arith, &[batch, rows, count + rows])?;
    copy(recorder, &spanning, &augmented.slice(2, 0..count))?;
    fill(recorder, &augmented.slice(2, count..count + rows).diagonal(), matrices.arith.bits_of(1))?;
    let transform = reduced(recorder, &augmented, Form::Echelon)?.slice(2, count..count + rows);
    matmul(recorder, &transform, matrices)
}

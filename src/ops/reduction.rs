//! What elimination gives besides inverses: determinants, ranks, echelon forms and null spaces.

use super::elimination::{by_prime_powers, eliminate};
use super::{flattened, identity};
use crate::Result;
use crate::kernels::{self, Form, Recorder, Tensor, arrange, fill};

/// The determinants, [batch], or with `logarithm` their signs and logarithms, [batch, 2].
pub(crate) fn determinant(recorder: &mut Recorder, a: &Tensor, logarithm: bool) -> Result<Tensor> {
    let matrices = flattened(recorder, a, a.matrices().0)?;
    by_prime_powers(recorder, a.arith, |recorder, arith| {
        let shape = [matrices.shape[0], 1 + u64::from(logarithm)];
        if matrices.len() == 0 {
            let result = recorder.zeros(arith, &shape)?;
            return fill(recorder, &result.at(1, 0), arith.bits_of(1)).map(|()| result);
        }
        let eliminated = eliminate(recorder, &matrices, arith)?;
        let result = recorder.alloc(arith, &shape)?;
        kernels::determinant(recorder, &eliminated.book, &result).map(|()| result)
    })
}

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
    // The work grows with the square of the columns, and the transpose has the same rank.
    let turned = wanted == Reduction::Rank && rows < cols && cols <= kernels::Book::MAX_ROWS;
    let eliminated = eliminate(recorder, &if turned { matrices } else { matrices.transposed() }, a.arith)?;
    let (form, height) = match wanted {
        Reduction::Rank => return Ok(eliminated.book.ranks().read_as(a.arith)),
        Reduction::Echelon => (Form::Echelon, rows),
        Reduction::NullSpace => (Form::NullSpace, cols),
    };
    let result = recorder.zeros(a.arith, &[batch, height, cols])?;
    arrange(recorder, &eliminated, form, &result).map(|()| result)
}

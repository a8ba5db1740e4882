//! P A = L U with LAPACK's row pivoting. A large matrix is halved by columns until a half is a panel, as in Toledo's recursion. It is
//! held by columns, so that a panel is contiguous.

use super::triangular::solve_in_place;
use super::{block, check_steps, first_half, multiply, panel_width, plain};
use crate::Result;
use crate::dtype::DType;
use crate::kernels::{Mode, Triangle, is_lu_panel, is_small_lu, lu_panel, swap_rows};
use crate::record::{Recorder, Tensor};

/// L and U in one matrix, which need not be dense, and the row that each step exchanged its own for.
pub(crate) fn lu(recorder: &mut Recorder, a: &Tensor) -> Result<[Tensor; 2]> {
    check_steps(a)?;
    let [batch, rows, cols] = [0, 1, 2].map(|axis| a.shape[axis]);
    let (steps, target) = (rows.min(cols), recorder.target);
    let swaps = recorder.alloc(DType::I32, &[batch, steps])?;
    if is_small_lu(target, a.dtype, rows, cols) {
        let packed = recorder.alloc(a.dtype, &a.shape)?;
        return lu_panel(recorder, a, &packed, &swaps, 0).map(|()| [packed, swaps]);
    }
    let width = panel_width(recorder, rows, |width| is_lu_panel(target, a.dtype, rows, width))?;
    let packed = recorder.converted(&a.transposed(), a.dtype)?.transposed();
    let blocks = Blocks { packed: &packed, swaps: &swaps, width };
    blocks.factor(recorder, 0, steps)?;
    if cols > steps {
        blocks.eliminate_from(recorder, 0, steps, cols)?;
    }
    Ok([packed, swaps])
}

struct Blocks<'a> {
    packed: &'a Tensor,
    swaps: &'a Tensor,
    width: u64,
}

impl Blocks<'_> {
    /// Factors the columns from `first` up to `end`, from the diagonal down.
    fn factor(&self, recorder: &mut Recorder, first: u64, end: u64) -> Result<()> {
        let rows = self.packed.shape[1];
        if end - first <= self.width {
            let panel = block(self.packed, first..rows, first..end);
            return lu_panel(recorder, &panel, &panel, &self.swaps.slice(1, first..end), first);
        }
        let middle = first + first_half(end - first);
        self.factor(recorder, first, middle)?;
        self.eliminate_from(recorder, first, middle, end)?;
        self.factor(recorder, middle, end)?;
        self.exchange(recorder, middle, end, &block(self.packed, middle..rows, first..middle))
    }

    /// Applies the steps from `first` up to `middle` to the columns after them, up to `end`.
    fn eliminate_from(&self, recorder: &mut Recorder, first: u64, middle: u64, end: u64) -> Result<()> {
        let (part, rows) = (|rows, cols| block(self.packed, rows, cols), self.packed.shape[1]);
        self.exchange(recorder, first, middle, &part(first..rows, middle..end))?;
        let (lower, upper) = (Triangle::lower(part(first..middle, first..middle)), part(first..middle, middle..end));
        solve_in_place(recorder, &Triangle { has_unit_diagonal: true, ..lower }, &upper)?;
        // The transposed product stores along the columns.
        let [below, rest] = [first..middle, middle..end].map(|cols| part(middle..rows, cols).transposed());
        multiply(recorder, plain(&upper.transposed()), plain(&below), &rest, Mode::Subtract)
    }

    /// Makes the exchanges of some steps in columns that start at the first of their rows.
    fn exchange(&self, recorder: &mut Recorder, first: u64, end: u64, columns: &Tensor) -> Result<()> {
        let source = recorder.converted(&columns.transposed(), columns.dtype)?.transposed();
        swap_rows(recorder, &self.swaps.slice(1, first..end), first, &source, columns)
    }
}

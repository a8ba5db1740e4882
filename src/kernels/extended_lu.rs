//! `lu_pivot.wgsl` and `lu_update.wgsl`: elimination in extended numbers, two dispatches a step.

use super::extended::Extended;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Params {
    batch,
    order,
    width,
    along_row,
    k,
    phase,
    enough,
    errors,
    errors_batch,
    words,
    table,
    a,
    solution,
    weighted
});

/// Where step k looks for its pivot.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pivoting {
    /// In column k, as the entries are. This is LAPACK's choice.
    DownColumn,
    /// In row k, with the columns equilibrated.
    AlongRow,
}

#[derive(Clone, Copy)]
enum Phase {
    Start,
    Forward,
    Backward,
}

/// One elimination of a batch. All tensors are dense but `errors`.
pub(crate) struct Lu<'a> {
    pub pivoting: Pivoting,
    /// [batch]: log magnitudes. A matrix whose log magnitude is at most `enough` is passed over, and its solution is
    /// NaN.
    pub errors: &'a Tensor,
    pub enough: u32,
    /// [batch, n, n], and the log magnitudes of its columns, [batch, n].
    pub a: &'a Tensor,
    pub column_magnitudes: &'a Tensor,
    /// [A | I | B] and a spare column, which is used up.
    pub table: &'a Extended,
    /// Gets [A⁻¹ | A⁻¹B], and the determinant at the top of one more column.
    pub solution: &'a Extended,
    /// [batch, n, n]: gets A⁻¹[i, j]·A[j, i].
    pub weighted: &'a Tensor,
}

impl Lu<'_> {
    /// The orders that a pivot's key has room for.
    pub const MAX_ORDER: u64 = 4096;

    pub fn record(&self, recorder: &mut Recorder) -> Result<()> {
        let [batch, order, _] = self.table.shape();
        let words = recorder.zeros(DType::WORDS, &[batch, 3 * order + 1])?;
        let update = [self.errors, self.column_magnitudes, &words, &self.table.0];
        let pivot = [self.errors, self.a, &words, &self.table.0, &self.solution.0, self.weighted];
        self.dispatch(recorder, "lu_update", &update, Phase::Start, 0)?;
        let forward = (0..order).map(|k| (Phase::Forward, k));
        for (phase, k) in forward.chain((0..order).rev().map(|k| (Phase::Backward, k))) {
            self.dispatch(recorder, "lu_pivot", &pivot, phase, k)?;
            self.dispatch(recorder, "lu_update", &update, phase, k)?;
        }
        Ok(())
    }

    fn dispatch(
        &self,
        recorder: &mut Recorder,
        kernel: &'static str,
        tensors: &[&Tensor],
        phase: Phase,
        k: u64,
    ) -> Result<()> {
        let [batch, order, columns] = self.table.shape();
        let threads = (columns - 1) * if kernel == "lu_update" { order } else { 1 };
        for piece in Space::new(&[batch], tensors, threads * 8 * TRAFFIC).pieces(recorder.target)? {
            let offset = |index: usize| piece.operands.get(index).map_or(0, |operand| operand.offset);
            let params = Params {
                batch: piece.extent[0],
                order: order as u32,
                width: columns as u32 - 1,
                along_row: (self.pivoting == Pivoting::AlongRow).into(),
                k: k as u32,
                phase: phase as u32,
                enough: self.enough,
                errors: offset(0),
                errors_batch: piece.operands[0].strides[0],
                a: offset(1),
                words: offset(2),
                table: offset(3),
                solution: offset(4),
                weighted: offset(5),
            };
            let launch = Launch::new(kernel, self.a.dtype).bind(&piece.operands, tensors.len() - 2);
            recorder.dispatch(launch, &params, (piece.volume() * threads).div_ceil(64), piece.work)?;
        }
        Ok(())
    }
}

//! The state of a blocked elimination, as `common/pivot_state.wgsl` describes it.

use crate::Result;
use crate::dtype::DType;
use crate::record::{Bound, Recorder, Tensor, params};

params!(PivotLayout { rows, cols, at, size, ranks, row_steps, line_magnitudes, cross_magnitudes });

const PARITY: u64 = 1;
const STRONGEST: u64 = 2;
const DOUBT: u64 = 8;
const PIVOT_ROWS: u32 = 9;

/// What elimination learns about each matrix of a batch.
pub(crate) struct PivotState {
    layout: PivotLayout,
    /// [batch, the words of one matrix]
    pub(super) words: Tensor,
    /// [batch, cols]
    pub pivots: Tensor,
}

/// Matrices after elimination.
pub(crate) struct Eliminated {
    pub state: PivotState,
    /// [batch, cols, pitch]: each matrix by columns.
    pub lines: Tensor,
}

impl PivotState {
    /// The rows that a pivot's key has room for.
    pub const MAX_ROWS: u64 = 1 << 18;
    pub const MAX_COLS: u64 = 1 << 22;

    pub fn new(recorder: &mut Recorder, dtype: DType, batch: u64, rows: u64, cols: u64) -> Result<Self> {
        let pivots = recorder.alloc(dtype, &[batch, cols])?;
        let (rows, cols) = (rows as u32, cols as u32);
        let ranks = PIVOT_ROWS + cols;
        let row_steps = ranks + cols + 1;
        let line_magnitudes = row_steps + rows;
        let cross_magnitudes = line_magnitudes + cols;
        let size = if dtype.rounds() { cross_magnitudes + rows } else { line_magnitudes };
        let words = recorder.zeros(DType::WORDS, &[batch, size.into()])?;
        Ok(Self {
            layout: PivotLayout { rows, cols, at: 0, size, ranks, row_steps, line_magnitudes, cross_magnitudes },
            words,
            pivots,
        })
    }

    pub fn rows(&self) -> u64 {
        self.layout.rows.into()
    }

    pub fn cols(&self) -> u64 {
        self.layout.cols.into()
    }

    /// The distance between lines.
    pub fn pitch(&self) -> u64 {
        self.rows().next_multiple_of(4)
    }

    fn section(&self, start: u32, length: u32) -> Tensor {
        self.words.slice(1, start.into()..(start + length).into())
    }

    /// [batch]
    pub fn ranks(&self) -> Tensor {
        self.words.at(1, (self.layout.ranks + self.layout.cols).into())
    }

    /// [batch, cols]: 1 + the pivot row of each column, or 0 if it has none.
    pub fn pivot_rows(&self) -> Tensor {
        self.section(PIVOT_ROWS, self.layout.cols)
    }

    /// [batch]: 1 if the pivot rows are an odd permutation.
    pub fn parity(&self) -> Tensor {
        self.words.at(1, PARITY)
    }

    /// [batch]: the log magnitude of the largest pivot.
    pub fn strongest(&self) -> Tensor {
        self.words.at(1, STRONGEST)
    }

    /// [batch]: every bit is set if the probe left the inverse in doubt.
    pub fn doubts(&self) -> Tensor {
        self.words.at(1, DOUBT)
    }

    /// [batch, cols + 1]: the pivots in the columns before each.
    pub fn running_ranks(&self) -> Tensor {
        self.section(self.layout.ranks, self.layout.cols + 1)
    }

    /// [batch, cols]
    pub fn line_magnitudes(&self) -> Tensor {
        self.section(self.layout.line_magnitudes, self.layout.cols)
    }

    /// [batch, rows]
    pub fn cross_magnitudes(&self) -> Tensor {
        self.section(self.layout.cross_magnitudes, self.layout.rows)
    }

    /// The shaders' `PivotLayout`, for a piece that binds the words as `bound`.
    pub(super) fn layout(&self, bound: &Bound) -> PivotLayout {
        PivotLayout { at: bound.offset, ..self.layout }
    }
}

//! The state of a blocked elimination, as `common/book.wgsl` describes it.

use super::pieces::Bound;
use super::{Recorder, Tensor, params};
use crate::Result;
use crate::ring::Arith;

params!(Page { rows, cols, at, size, ranks, row_steps, line_levels, cross_levels });

const STRONGEST: u64 = 2;
const DOUBT: u64 = 8;
const PIVOT_ROWS: u32 = 9;

/// What elimination learns about each matrix of a batch.
pub(crate) struct Book {
    page: Page,
    /// [batch, page size]
    pub(super) words: Tensor,
    /// [batch, cols]
    pub(super) pivots: Tensor,
}

/// Matrices after elimination.
pub(crate) struct Eliminated {
    pub book: Book,
    /// [batch, cols, pitch]: each matrix by columns.
    pub lines: Tensor,
}

impl Book {
    /// The rows that a pivot's key has room for.
    pub const MAX_ROWS: u64 = 1 << 18;
    pub const MAX_COLS: u64 = 1 << 22;

    pub fn new(recorder: &mut Recorder, arith: Arith, batch: u64, rows: u64, cols: u64) -> Result<Self> {
        let pivots = recorder.alloc(arith, &[batch, cols])?;
        let (rows, cols) = (rows as u32, cols as u32);
        let ranks = PIVOT_ROWS + cols;
        let row_steps = ranks + cols + 1;
        let line_levels = row_steps + rows;
        let cross_levels = line_levels + cols;
        let size = if arith.is_float() { cross_levels + rows } else { line_levels };
        let words = recorder.zeros(Arith::WORDS, &[batch, size.into()])?;
        Ok(Self { page: Page { rows, cols, at: 0, size, ranks, row_steps, line_levels, cross_levels }, words, pivots })
    }

    pub fn rows(&self) -> u64 {
        self.page.rows.into()
    }

    pub fn cols(&self) -> u64 {
        self.page.cols.into()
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
        self.words.at(1, (self.page.ranks + self.page.cols).into())
    }

    /// [batch]: the level of the largest pivot.
    pub fn strongest(&self) -> Tensor {
        self.words.at(1, STRONGEST)
    }

    /// [batch]: every bit is set if the probe left the inverse in doubt.
    pub fn doubts(&self) -> Tensor {
        self.words.at(1, DOUBT)
    }

    /// [batch, cols + 1]: the pivots in the columns before each.
    pub fn running_ranks(&self) -> Tensor {
        self.section(self.page.ranks, self.page.cols + 1)
    }

    /// [batch, cols]
    pub fn line_levels(&self) -> Tensor {
        self.section(self.page.line_levels, self.page.cols)
    }

    /// [batch, rows]
    pub fn cross_levels(&self) -> Tensor {
        self.section(self.page.cross_levels, self.page.rows)
    }

    /// The shaders' `Book`, for a piece that binds the words as `bound`.
    pub(super) fn page(&self, bound: &Bound) -> Page {
        Page { at: bound.offset, ..self.page }
    }
}

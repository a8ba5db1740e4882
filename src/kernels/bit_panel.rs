//! `bit_panel.wgsl` and `bit_update.wgsl`: elimination within a slab of bits.

use std::ops::Range;

use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Params {
    slab,
    reducers,
    state,
    size,
    pivot_rows,
    row_pivots,
    order,
    columns,
    free,
    rows,
    width,
    word,
    first,
    count
});

const THREADS: u64 = 256;
/// The words of the state before its lists.
const HEADER: u32 = 2;

/// What elimination learns about each matrix of bits in a batch, as `common/bit_panel.wgsl` describes it. Each list is
/// [batch, length], and has 1 + an index, or 0 for none.
pub(crate) struct BitPivots {
    layout: Params,
    words: Tensor,
}

impl BitPivots {
    /// The most words in a row of a slab.
    pub const MOST_WIDTH: u64 = 16;

    pub fn new(recorder: &mut Recorder, batch: u64, rows: u64, cols: u64) -> Result<Self> {
        let (rows, cols, pivot_rows) = (rows as u32, cols as u32, HEADER);
        let row_pivots = pivot_rows + cols;
        let (order, columns) = (row_pivots + rows, row_pivots + 2 * rows);
        let free = columns + rows.min(cols);
        let layout =
            Params { size: free + cols, pivot_rows, row_pivots, order, columns, free, rows, ..Params::default() };
        Ok(Self { layout, words: recorder.zeros(DType::WORDS, &[batch, layout.size.into()])? })
    }

    fn list(&self, start: u32, end: u32) -> Tensor {
        self.words.slice(1, start.into()..end.into())
    }

    /// [batch]
    pub fn ranks(&self) -> Tensor {
        self.words.at(1, 0)
    }

    /// For each column, its pivot row.
    pub fn pivot_rows(&self) -> Tensor {
        self.list(self.layout.pivot_rows, self.layout.row_pivots)
    }

    /// For each row, the column of its pivot.
    pub fn row_pivots(&self) -> Tensor {
        self.list(self.layout.row_pivots, self.layout.order)
    }

    /// The rows in the order of the echelon form.
    pub fn order(&self) -> Tensor {
        self.list(self.layout.order, self.layout.columns)
    }

    /// The columns that have a pivot.
    pub fn columns(&self) -> Tensor {
        self.list(self.layout.columns, self.layout.free)
    }

    /// The columns that have none.
    pub fn free_columns(&self) -> Tensor {
        self.list(self.layout.free, self.layout.size)
    }

    /// Eliminates a dense `slab`, which holds these columns of the matrices, and leaves its transform in it.
    pub fn eliminate_slab(&self, recorder: &mut Recorder, slab: &Tensor, columns: Range<u64>) -> Result<()> {
        let [batch, rows, width] = [0, 1, 2].map(|axis| slab.shape[axis]);
        let reducers = recorder.alloc(DType::WORDS, &[batch, 32, width])?;
        let pieces =
            Space::new(&[batch], &[slab, &reducers, &self.words], rows * width * TRAFFIC).pieces(recorder.target)?;
        for (word, first) in columns.clone().step_by(32).enumerate() {
            for piece in &pieces {
                let [slab, reducers, state] = [0, 1, 2].map(|index| piece.operands[index].clone());
                let params = Params {
                    slab: slab.offset,
                    reducers: reducers.offset,
                    state: state.offset,
                    width: width as u32,
                    word: word as u32,
                    first: first as u32,
                    count: (columns.end - first).min(32) as u32,
                    ..self.layout
                };
                let panel = Launch::new("bit_panel", DType::WORDS).bind(&piece.operands, 2);
                recorder.dispatch(panel, &params, piece.volume(), piece.work)?;
                let update = Launch::new("bit_update", DType::WORDS).bind(&[reducers, state, slab], 1);
                recorder.dispatch(update, &params, piece.volume() * rows.div_ceil(THREADS), piece.work)?;
            }
        }
        Ok(())
    }
}

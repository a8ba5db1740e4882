//! A large result on a terminal: its corners and its shape, as NumPy shows them.

use std::fmt;

use super::as_matrix;
use crate::number::{Number, brief};

/// A result of more entries is cut.
pub const THRESHOLD: u64 = 1000;
/// The rows or columns that are shown at each end.
const EDGE: usize = 3;
const DIGITS: usize = 6;
const GAP: &str = "...";

pub struct Corners {
    shape: Vec<usize>,
    /// The rows and the columns that are shown, with none for the gap.
    axes: [Vec<Option<usize>>; 2],
    /// The row-major position of each cell, and its text.
    cells: Vec<(Option<usize>, String)>,
    pushed: usize,
}

impl Corners {
    pub fn new(shape: &[usize]) -> Self {
        let [rows, cols] = as_matrix(shape);
        let axes = [ends(rows), ends(cols)];
        let positions = axes[0].iter().flat_map(|row| axes[1].iter().map(|col| Some((*row)? * cols + (*col)?)));
        let cells = positions.map(|position| (position, GAP.into())).collect();
        Self { shape: shape.to_vec(), axes, cells, pushed: 0 }
    }

    pub fn push<E: Number>(&mut self, entries: &[E]) {
        for (position, text) in &mut self.cells {
            if let Some(&entry) = position.and_then(|position| entries.get(position.checked_sub(self.pushed)?)) {
                *text = brief::<E>(entry.into(), DIGITS);
            }
        }
        self.pushed += entries.len();
    }
}

fn ends(length: usize) -> Vec<Option<usize>> {
    if length <= 2 * EDGE + 1 {
        return (0..length).map(Some).collect();
    }
    (0..EDGE).map(Some).chain([None]).chain((length - EDGE..length).map(Some)).collect()
}

impl fmt::Display for Corners {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cols = self.axes[1].len();
        let width = |col: usize| self.cells[col..].iter().step_by(cols).map(|(_, text)| text.len()).max().unwrap_or(0);
        for row in self.cells.chunks(cols) {
            let cells: Vec<String> =
                row.iter().enumerate().map(|(col, (_, text))| format!("{text:>0$}", width(col))).collect();
            writeln!(f, "{}", cells.join("  "))?;
        }
        let extents: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        writeln!(f, "shape {}; use -o FILE or a pipe for all of it", extents.join("×"))
    }
}

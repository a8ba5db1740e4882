//! A large result or a batch on a terminal: its corners and its shape, as NumPy shows them.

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
    is_cut: bool,
    /// The matrices, the rows and the columns that are shown, with none for the gap.
    axes: [Vec<Option<usize>>; 3],
    /// The row-major position of each cell, and its text.
    cells: Vec<(Option<usize>, String)>,
    pushed: usize,
}

impl Corners {
    pub fn new(shape: &[usize]) -> Self {
        let (batch, matrix) = shape.split_at(shape.len().saturating_sub(2));
        let [rows, cols] = as_matrix(matrix);
        let members = if rows == 0 || cols == 0 || batch.contains(&0) { 0 } else { batch.iter().product() };
        let is_cut = (members * rows * cols) as u64 > THRESHOLD;
        let axes = [members, rows, cols]
            .map(|length| if is_cut || members == 0 { ends(length) } else { (0..length).map(Some).collect() });
        let lines =
            axes[0].iter().flatten().flat_map(|member| axes[1].iter().map(move |row| Some(member * rows + (*row)?)));
        let positions = lines.flat_map(|line| axes[2].iter().map(move |col| Some(line? * cols + (*col)?)));
        let cells = positions.map(|position| (position, GAP.into())).collect();
        Self { shape: shape.to_vec(), is_cut, axes, cells, pushed: 0 }
    }

    /// The index of a matrix in the batch, as a script writes it.
    fn index_of(&self, mut member: usize) -> String {
        let mut index = Vec::new();
        for &extent in self.shape.iter().rev().skip(2) {
            index.insert(0, (member % extent).to_string());
            member /= extent;
        }
        index.join(", ")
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
        let [members, rows, cols] = &self.axes;
        let width =
            |col: usize| self.cells[col..].iter().step_by(cols.len()).map(|(_, text)| text.len()).max().unwrap_or(0);
        let mut lines = self.cells.chunks(cols.len().max(1));
        for member in members {
            match member {
                None => writeln!(f, "{GAP}")?,
                Some(member) if self.shape.len() > 2 => writeln!(f, "[{}]", self.index_of(*member))?,
                Some(_) => {}
            }
            for line in lines.by_ref().take(member.map_or(0, |_| rows.len())) {
                let cells: Vec<String> =
                    line.iter().enumerate().map(|(col, (_, text))| format!("{text:>0$}", width(col))).collect();
                writeln!(f, "{}", cells.join("  "))?;
            }
        }
        let extents: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        writeln!(
            f,
            "shape {}; use -o FILE or a pipe for all {}",
            extents.join("×"),
            if self.is_cut { "of it" } else { "digits" }
        )
    }
}

#[test]
fn a_batch_shows_each_matrix_under_its_index() {
    let shown = |shape: &[usize]| {
        let mut corners = Corners::new(shape);
        corners.push(&Vec::from_iter(0..shape.iter().product::<usize>() as u32));
        corners.to_string()
    };
    assert_eq!(
        shown(&[2, 1, 1, 2]),
        "[0, 0]\n0  1\n[1, 0]\n2  3\nshape 2×1×1×2; use -o FILE or a pipe for all digits\n"
    );
    assert!(shown(&[1001, 1, 1]).contains("[2]\n   2\n...\n[998]\n 998\n"));
    assert!(shown(&[3, 0, 2]).starts_with("shape 3×0×2"));
}

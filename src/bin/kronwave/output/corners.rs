//! A large result or a batch on a terminal: its corners and its shape, as NumPy shows them.

use std::fmt;

use kronwave::DType;
use kronwave::num_complex::Complex64;
use kronwave::untyped::HostView;

use super::as_matrix;
use crate::number::brief;

/// A result of more entries is cut.
pub const THRESHOLD: u64 = 1000;
/// The rows or columns that are shown at each end.
const EDGE: usize = 3;
const DIGITS: usize = 6;
const GAP: &str = "...";

pub struct Corners {
    shape: Vec<usize>,
    dtype: DType,
    is_cut: bool,
    /// The matrices, the rows and the columns that are shown, with none for the gap.
    axes: [Vec<Option<usize>>; 3],
    /// The row-major position of each cell, and its text.
    cells: Vec<(Option<usize>, String)>,
    pushed: usize,
}

impl Corners {
    pub fn new(shape: &[usize], dtype: DType) -> Self {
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
        Self { shape: shape.to_vec(), dtype, is_cut, axes, cells, pushed: 0 }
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

    pub fn push(&mut self, part: &HostView) {
        let length = part.shape()[0];
        for (position, text) in &mut self.cells {
            if let Some(at) = position.and_then(|position| position.checked_sub(self.pushed)).filter(|&at| at < length)
            {
                *text = cell(part, at, self.dtype);
            }
        }
        self.pushed += length;
    }
}

fn cell(part: &HostView, at: usize, dtype: DType) -> String {
    let real = |value: f64| brief(value, dtype, DIGITS);
    let complex = |Complex64 { re, im }| format!("{}{}{}j", real(re), if im < 0.0 { '-' } else { '+' }, real(im.abs()));
    match part {
        HostView::F32(view) => real(view[at].into()),
        HostView::F64(view) => real(view[at]),
        HostView::U32(view) => view[at].to_string(),
        HostView::U64(view) => view[at].to_string(),
        HostView::I32(view) => view[at].to_string(),
        HostView::C64(view) => complex(Complex64::new(view[at].re.into(), view[at].im.into())),
        HostView::C128(view) => complex(view[at]),
        _ => GAP.into(),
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
        let mut corners = Corners::new(shape, DType::Mod(kronwave::Modular::new(2000).unwrap()));
        corners.push(&crate::arrays::part(&Vec::from_iter(0..shape.iter().product::<usize>() as u32)));
        corners.to_string()
    };
    assert_eq!(
        shown(&[2, 1, 1, 2]),
        "[0, 0]\n0  1\n[1, 0]\n2  3\nshape 2×1×1×2; use -o FILE or a pipe for all digits\n"
    );
    assert!(shown(&[1001, 1, 1]).contains("[2]\n   2\n...\n[998]\n 998\n"));
    assert!(shown(&[3, 0, 2]).starts_with("shape 3×0×2"));
}

#[test]
fn a_complex_entry_shows_both_parts() {
    let mut corners = Corners::new(&[1, 1, 2], DType::C128);
    corners.push(&crate::arrays::part(&[Complex64::new(1.0 / 3.0, -2.0), Complex64::new(0.0, f64::NAN)]));
    assert!(corners.to_string().starts_with("[0]\n0.333333-2j  0+nanj\n"));
}

//! Reduces a matrix that arrives in pieces to a grid of cells that a picture can hold.

use kronwave::num_complex::{Complex32, Complex64};
use kronwave::untyped::HostView;
use kronwave::{DType, Error, Result, Scalar};

use super::as_matrix;
use crate::arrays::entries;

/// The most cells along an axis.
const MOST: usize = 1024;
/// The short axis of a long matrix keeps about this many cells, or all that it has.
pub const LEAST: usize = 128;

/// A cell shows one entry of its block, as a mean would fade to nothing on signed or sparse data: the float of the
/// largest magnitude, so that no outlier is lost, or the first nonzero residue, as residues have no magnitude. A complex
/// entry is shown as its magnitude.
pub struct HeatMap {
    pub dtype: DType,
    /// The matrix's rows and columns.
    pub shape: [usize; 2],
    /// The entries of a cell along each axis.
    pub block: [usize; 2],
    /// The cells along each axis.
    pub grid: [usize; 2],
    /// In row-major order.
    pub cells: Vec<f64>,
    pushed: usize,
}

impl HeatMap {
    pub fn new(shape: &[usize], dtype: DType) -> Result<Self> {
        if shape.len() > 2 || shape.contains(&0) {
            return Err(Error::Shape(format!(
                "a heat map shows one matrix, but the shape is {shape:?}; write an .npy file"
            )));
        }
        let shape = as_matrix(shape);
        let common = shape[0].max(shape[1]).div_ceil(MOST);
        let block = shape.map(|extent| common.min(extent / LEAST).max(1));
        let grid = [0, 1].map(|axis| shape[axis].div_ceil(block[axis]));
        Ok(Self { dtype, shape, block, grid, cells: vec![0.0; grid[0] * grid[1]], pushed: 0 })
    }

    pub fn push(&mut self, part: &HostView) -> Result<()> {
        match self.dtype {
            DType::F32 => self.add::<f32>(entries(part)?, f64::from),
            DType::F64 => self.add::<f64>(entries(part)?, f64::from),
            DType::C64 => self.add(entries(part)?, |entry: Complex32| f64::from(entry.re).hypot(entry.im.into())),
            DType::C128 => self.add(entries(part)?, Complex64::norm),
            DType::Mod64(_) => self.add(entries(part)?, |entry: u64| entry as f64),
            DType::I32 => self.add::<i32>(entries(part)?, f64::from),
            _ => self.add::<u32>(entries(part)?, f64::from),
        }
        Ok(())
    }

    fn add<E: Scalar>(&mut self, mut entries: &[E], shown: impl Fn(E) -> f64) {
        let (cols, width, is_residue) = (self.shape[1], self.block[1], self.dtype.is_exact());
        while !entries.is_empty() {
            let (row, col) = (self.pushed / cols, self.pushed % cols);
            let (run, rest) = entries.split_at((width - col % width).min(cols - col).min(entries.len()));
            let cell = &mut self.cells[row / self.block[0] * self.grid[1] + col / width];
            for &entry in run {
                let value = shown(entry);
                let stands_out = if is_residue { *cell == 0.0 } else { value.is_nan() || value.abs() > cell.abs() };
                if stands_out {
                    *cell = value;
                }
            }
            self.pushed += run.len();
            entries = rest;
        }
    }
}

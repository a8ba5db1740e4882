//! Checks against the host's own Gaussian elimination, in O(n³).

use kronwave::Ring;
use kronwave::ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::gap::Gap;
use super::host::GRAIN;
use super::stack::{Batch, Stack};
use super::{Array, Host};

/// A matrix in row echelon form, reached by exchanging rows and adding multiples of one to another.
struct Echelon {
    rows: Vec<Vec<f64>>,
    /// The column of each pivot.
    pivots: Vec<usize>,
    /// Whether the number of exchanges was odd.
    odd: bool,
}

impl Echelon {
    fn new(host: Host, matrix: ArrayView2<f64>) -> Self {
        let rows = matrix.rows().into_iter().map(|row| row.to_vec()).collect();
        let mut echelon = Self { rows, pivots: Vec::new(), odd: false };
        for col in 0..matrix.ncols() {
            let top = echelon.pivots.len();
            echelon.raise_pivot(host, top, col);
            if let Some((pivot, below)) = echelon.rows[top..].split_first_mut().filter(|(row, _)| row[col] != 0.0) {
                let grain = GRAIN.div_ceil(pivot.len() - col);
                below.par_iter_mut().with_min_len(grain).for_each(|row| subtract(host, &mut row[col..], &pivot[col..]));
                echelon.pivots.push(col);
            }
        }
        echelon
    }

    /// Brings to row `top` the column's largest float, or else the greatest common divisor of its
    /// residues. Euclid's algorithm needs no inverse, so any modulus will do.
    fn raise_pivot(&mut self, host: Host, top: usize, col: usize) {
        let Some((pivot, below)) = self.rows[top..].split_first_mut() else { return };
        for row in below {
            while host.modulus.map_or(row[col].abs() > pivot[col].abs(), |_| !divides(pivot[col], row[col])) {
                if host.modulus.is_some() && pivot[col] != 0.0 {
                    subtract(host, &mut row[col..], &pivot[col..]);
                }
                std::mem::swap(pivot, row);
                self.odd = !self.odd;
            }
        }
    }

    fn diagonal(&self) -> impl Iterator<Item = f64> {
        self.rows.iter().enumerate().map(|(index, row)| row[index])
    }

    /// The sign of a float determinant, and the logarithm of its absolute value.
    fn log_det(&self) -> (f64, f64) {
        let start = (if self.odd { -1.0 } else { 1.0 }, 0.0);
        self.diagonal().fold(start, |(sign, log), entry| (sign * entry.signum(), log + entry.abs().ln()))
    }
}

fn divides(divisor: f64, value: f64) -> bool {
    (value as u64).is_multiple_of(divisor as u64)
}

/// Takes from `row` the multiple of `pivot` that clears its first float, or leaves its first residue's remainder.
fn subtract(host: Host, row: &mut [f64], pivot: &[f64]) {
    let quotient = row[0] / pivot[0];
    let factor = host.modulus.map_or(-quotient, |modulus| (modulus as f64 - quotient.floor()) % modulus as f64);
    row.iter_mut().zip(pivot).for_each(|(entry, &pivot)| *entry = host.mul_add(factor, pivot, *entry));
    if host.modulus.is_none() {
        row[0] = 0.0;
    }
}

/// The inverse of a matrix of floats, by elimination and back substitution.
pub fn host_inverse(a: ArrayView2<f64>) -> Array2<f64> {
    let (host, order) = (Host { modulus: None }, a.nrows());
    let entry = |(row, col): (usize, usize)| if col < order { a[[row, col]] } else { f64::from(col == order + row) };
    let mut rows = Echelon::new(host, Array2::from_shape_fn((order, 2 * order), entry).view()).rows;
    for col in (0..order).rev() {
        let (above, rest) = rows.split_at_mut(col);
        let grain = GRAIN.div_ceil(order);
        above.par_iter_mut().with_min_len(grain).for_each(|row| subtract(host, &mut row[col..], &rest[0][col..]));
    }
    Array2::from_shape_fn((order, order), |(row, col)| rows[row][order + col] / rows[row][row])
}

/// Compares the echelon form of each matrix of A with the result's matrix of this shape.
fn against_echelon<R: Ring>(
    ring: R,
    a: &Array<R>,
    result: &Array<R>,
    compare: impl Fn(Host, &Echelon, Array2<f64>, Array2<f64>) -> Gap + Send + Sync,
    (rows, cols): (usize, usize),
) -> f64 {
    let (host, a) = (Host::of(ring), Stack::new(a));
    let batch = Batch::of(&[&a]);
    let result = Stack::shaped(result, &batch.0, rows, cols);
    let compare = |index: usize| {
        let a = a.widened(&batch, index);
        compare(host, &Echelon::new(host, a.view()), a, result.widened(&batch, index))
    };
    Gap::over(batch.count(), compare).error(host)
}

/// The determinant against the product of the host's pivots.
pub fn det<R: Ring>(ring: R, a: &Array<R>, det: &Array<R>) -> f64 {
    let compare = |host: Host, echelon: &Echelon, _, det: Array2<f64>| {
        let wanted = match host.modulus {
            Some(modulus) => {
                let sign = if echelon.odd { modulus as f64 - 1.0 } else { 1.0 };
                echelon.diagonal().fold(sign, |product, entry| host.mul_add(product, entry, 0.0))
            }
            None => {
                let (sign, log) = echelon.log_det();
                sign * log.exp()
            }
        };
        Gap::between(det, [wanted]).normalised(0.0)
    };
    against_echelon(ring, a, det, compare, (1, 1))
}

/// The relative error of the determinant that each sign and logarithm stand for.
pub fn log_det<R: Ring>(ring: R, a: &Array<R>, sign_and_log: &Array<R>) -> f64 {
    let compare = |_, echelon: &Echelon, _, got: Array2<f64>| {
        let ((sign, log), got_sign, got_log) = (echelon.log_det(), got[[0, 0]], got[[0, 1]]);
        let both_singular = log == f64::NEG_INFINITY && got_log == log;
        Gap::between([if both_singular { 1.0 } else { got_sign * sign * (got_log - log).exp() }], [1.0])
    };
    against_echelon(ring, a, sign_and_log, compare, (1, 2))
}

/// The rank against the number of the host's pivots.
pub fn rank<R: Ring>(ring: R, a: &Array<R>, rank: &Array<R>) -> f64 {
    let compare = |_, echelon: &Echelon, _, rank: Array2<f64>| Gap::between(rank, [echelon.pivots.len() as f64]);
    against_echelon(ring, a, rank, compare, (1, 1))
}

/// The reduced form R is the only matrix with A = A[:, pivots]·R[..rank] and zeros below.
pub fn rref<R: Ring>(ring: R, a: &Array<R>, reduced: &Array<R>) -> f64 {
    let compare = |host: Host, echelon: &Echelon, a: Array2<f64>, reduced: Array2<f64>| {
        let (top, below) = reduced.view().split_at(Axis(0), echelon.pivots.len());
        let rebuilt = host.product(a.select(Axis(1), &echelon.pivots).view(), top);
        Gap::between(rebuilt, a).and(Gap::between(below.iter().copied(), std::iter::repeat(0.0)))
    };
    let shape = Stack::new(reduced);
    against_echelon(ring, a, reduced, compare, (shape.rows, shape.cols))
}

/// A must annul the basis, whose first columns are independent and as many as the nullity. Any further
/// columns must be zero.
pub fn nullspace<R: Ring>(ring: R, a: &Array<R>, basis: &Array<R>) -> f64 {
    let compare = |host: Host, echelon: &Echelon, a: Array2<f64>, basis: Array2<f64>| {
        let nullity = a.ncols() - echelon.pivots.len();
        let (own, padding) = basis.view().split_at(Axis(1), nullity.min(basis.ncols()));
        let zeros = host.product(a.view(), own).into_iter().chain(padding.iter().copied());
        let independent = Echelon::new(host, own).pivots.len();
        Gap::between(zeros, std::iter::repeat(0.0)).and(Gap::between([independent as f64], [nullity as f64]))
    };
    let shape = Stack::new(basis);
    against_echelon(ring, a, basis, compare, (shape.rows, shape.cols))
}

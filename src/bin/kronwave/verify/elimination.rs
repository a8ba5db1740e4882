//! Checks mod m against the host's own Gaussian elimination, in O(n³).

use kronwave::Ring;
use kronwave::ndarray::{Array2, ArrayD, ArrayView2, Axis};
use rayon::prelude::*;

use super::gap::Gap;
use super::host::GRAIN;
use super::stack::{Batch, Stack};
use super::{Array, Finding, Host};

/// A matrix of residues in row echelon form, reached by exchanging rows and adding multiples of one to another.
struct Echelon {
    rows: Vec<Vec<f64>>,
    /// The column of each pivot.
    pivots: Vec<usize>,
    /// Whether the number of exchanges was odd.
    odd: bool,
}

impl Echelon {
    fn new(host: Host, matrix: ArrayView2<f64>) -> Self {
        let mut echelon = Self { rows: Vec::new(), pivots: Vec::new(), odd: false };
        if matrix.is_empty() {
            return echelon;
        }
        echelon.rows.extend(matrix.rows().into_iter().map(|row| row.to_vec()));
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

    /// Brings to row `top` the greatest common divisor of the column. Euclid's algorithm needs no inverse, so any
    /// modulus will do.
    fn raise_pivot(&mut self, host: Host, top: usize, col: usize) {
        let Some((pivot, below)) = self.rows[top..].split_first_mut() else { return };
        for row in below {
            while !(row[col] as u64).is_multiple_of(pivot[col] as u64) {
                if pivot[col] != 0.0 {
                    subtract(host, &mut row[col..], &pivot[col..]);
                }
                std::mem::swap(pivot, row);
                self.odd = !self.odd;
            }
        }
    }
}

/// Takes from `row` the multiple of `pivot` that leaves its first residue's remainder.
fn subtract(host: Host, row: &mut [f64], pivot: &[f64]) {
    let factor = host.mul_add(host.minus_one(), (row[0] / pivot[0]).floor(), 0.0);
    row.iter_mut().zip(pivot).for_each(|(entry, &pivot)| *entry = host.mul_add(factor, pivot, *entry));
}

/// The determinant of a square matrix of residues.
pub(super) fn modular_det(host: Host, a: ArrayView2<f64>) -> f64 {
    let echelon = Echelon::new(host, a);
    let sign = if echelon.odd { host.minus_one() } else { 1.0 };
    echelon.rows.iter().enumerate().fold(sign, |product, (index, row)| host.mul_add(product, row[index], 0.0))
}

/// The finding for a member that needs the inverse of A mod m, and whose check gave `error`. Where there is no
/// inverse, the residues mean nothing.
pub(super) fn unless_singular(host: Host, a: impl FnOnce() -> Array2<f64>, error: f64) -> Finding {
    let Some(modulus) = host.modulus.filter(|_| error > 0.0) else { return Finding::of(error) };
    let (mut divisor, mut rest) = (modulus, modular_det(host, a().view()) as u64);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    if divisor == 1 { Finding::of(error) } else { Finding::undefined() }
}

/// Compares the echelon form of each matrix of A with the result's matrix of this shape.
fn against_echelon<R: Ring>(
    ring: R,
    a: &Array<R>,
    result: &Array<R>,
    compare: impl Fn(Host, &Echelon, Array2<f64>, Array2<f64>) -> Gap + Send + Sync,
    (rows, cols): (usize, usize),
) -> Finding {
    // A basis with no columns still claims a rank, so an empty result alone does not end the check.
    if a.is_empty() && result.is_empty() {
        return Finding::default();
    }
    let (host, a) = (Host::of(ring), Stack::new(a));
    let batch = Batch::of(&[&a]);
    let result = Stack::shaped(result, &batch.0, rows, cols);
    Finding::over(batch.count(), |index| {
        let a = a.widened(&batch, index);
        Finding::of(compare(host, &Echelon::new(host, a.view()), a, result.widened(&batch, index)).error(host))
    })
}

/// The rank against the number of the host's pivots.
pub fn rank<R: Ring>(ring: R, a: &Array<R>, rank: &Array<R>) -> Finding {
    let compare = |_, echelon: &Echelon, _, rank: Array2<f64>| Gap::between(rank, [echelon.pivots.len() as f64]);
    against_echelon(ring, a, rank, compare, (1, 1))
}

/// The reduced form R is the only matrix with A = A[:, pivots]·R[..rank] and zeros below.
pub fn rref<R: Ring>(ring: R, a: &Array<R>, reduced: &Array<R>) -> Finding {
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
pub fn nullspace<R: Ring>(ring: R, a: &Array<R>, basis: &Array<R>) -> Finding {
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

/// A X must be B.
pub fn solve_any<R: Ring>(ring: R, a: &Array<R>, b: &Array<R>, x: &Array<R>) -> Finding {
    let (host, a, b) = (Host::of(ring), Stack::new(a), Stack::new(b));
    let batch = Batch::of(&[&a, &b]);
    let x = Stack::shaped(x, &batch.0, a.cols, b.cols);
    Finding::over(if b.rows * b.cols == 0 { 0 } else { batch.count() }, |index| {
        let product = host.product(a.widened(&batch, index).view(), x.widened(&batch, index).view());
        Finding::of(Gap::between(product, b.widened(&batch, index)).error(host))
    })
}

/// The host's own pivot columns, padded with −1, in an array of this shape.
pub(super) fn pivots(host: Host, a: &ArrayD<f64>, shape: &[usize]) -> ArrayD<f64> {
    let (a, mut pivots) = (Stack::new(a), ArrayD::from_elem(shape, -1.0));
    let (batch, length) = (Batch::of(&[&a]), a.rows.min(a.cols).max(1));
    for (index, member) in pivots.as_slice_mut().unwrap_or_default().chunks_mut(length).enumerate() {
        member
            .iter_mut()
            .zip(Echelon::new(host, a.at(&batch, index)).pivots)
            .for_each(|(entry, col)| *entry = col as f64);
    }
    pivots
}

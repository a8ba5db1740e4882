//! Matrices of residues of any modulus, or over a binary field, with an entry in a `u64`.

use kronwave::exact::num_bigint::BigUint;
use kronwave::ndarray::{Array2, ArrayView2, Zip};
use kronwave::{DType, Integer};
use rayon::prelude::*;

use crate::verify::host::GRAIN;

pub(super) type Matrix = Array2<u64>;

#[derive(Clone, Copy)]
pub(super) struct Arithmetic {
    /// The number of elements.
    pub size: u128,
    /// Of a binary field.
    polynomial: Option<u64>,
}

/// A matrix in row echelon form.
pub(super) struct Echelon {
    pub pivots: Vec<usize>,
    /// If the matrix is square.
    pub determinant: u64,
}

impl Arithmetic {
    pub fn of(dtype: DType) -> Self {
        match dtype {
            DType::Field(field) => Self { size: field.order().into(), polynomial: Some(field.polynomial().into()) },
            _ => Self::modular(dtype.modulus().unwrap_or(2)),
        }
    }

    pub fn modular(size: u128) -> Self {
        Self { size, polynomial: None }
    }

    /// a·b + c.
    pub fn mul_add(self, a: u64, b: u64, c: u64) -> u64 {
        let Some(polynomial) = self.polynomial else {
            return ((u128::from(a) * u128::from(b) + u128::from(c)) % self.size) as u64;
        };
        let times_x = |sum: u64| (sum << 1).min((sum << 1) ^ polynomial);
        (0..polynomial.ilog2()).rev().fold(0, |sum, bit| times_x(sum) ^ (a * (b >> bit & 1))) ^ c
    }

    pub fn neg(self, a: u64) -> u64 {
        if self.polynomial.is_some() { a } else { self.mul_add(a, (self.size - 1) as u64, 0) }
    }

    pub fn inverse(self, a: u64) -> Option<u64> {
        if self.polynomial.is_none() {
            return BigUint::from(a).modinv(&self.size.into()).and_then(|inverse| inverse.try_into().ok());
        }
        // Its power 2^k − 2.
        let step = |power, _| self.mul_add(self.mul_add(power, a, 0), self.mul_add(power, a, 0), 0);
        (a != 0).then(|| (1..self.size.ilog2()).fold(1, step))
    }

    /// Random columns that are enough to miss an error only once in 2¹⁵ times.
    pub fn probes(self, length: usize) -> Matrix {
        let least_divisor = (2..1 << 15).find(|&divisor| self.size.is_multiple_of(divisor)).unwrap_or(1 << 15);
        let count = 15u32.div_ceil(if self.polynomial.is_some() { self.size } else { least_divisor }.ilog2());
        Matrix::from_shape_simple_fn((length, count as usize), || fastrand::u128(..self.size) as u64)
    }

    pub fn sum(self, a: ArrayView2<u64>, b: ArrayView2<u64>) -> Matrix {
        Zip::from(a).and(b).map_collect(|&a, &b| self.mul_add(a, 1, b))
    }

    pub fn product(self, a: ArrayView2<u64>, b: ArrayView2<u64>) -> Matrix {
        let (mut product, cols) = (Matrix::zeros((a.nrows(), b.ncols())), b.ncols().max(1));
        let rows = product
            .as_slice_mut()
            .unwrap_or_default()
            .par_chunks_mut(cols)
            .with_min_len(GRAIN.div_ceil(b.len().max(1)));
        rows.enumerate().for_each(|(row, sums)| {
            for (&factor, entries) in a.row(row).iter().zip(b.rows()) {
                sums.iter_mut().zip(entries).for_each(|(sum, &entry)| *sum = self.mul_add(factor, entry, *sum));
            }
        });
        product
    }

    /// A X B.
    pub fn between(self, a: ArrayView2<u64>, x: ArrayView2<u64>, b: ArrayView2<u64>) -> Matrix {
        self.product(self.product(a, x).view(), b)
    }

    /// A to the magnitude of the exponent, times X.
    pub fn advanced(self, a: ArrayView2<u64>, exponent: &Integer, mut x: Matrix) -> Matrix {
        let mut square = a.to_owned();
        for (position, bit) in exponent.bits().enumerate() {
            if position > 0 {
                square = self.product(square.view(), square.view());
            }
            if bit {
                x = self.product(square.view(), x.view());
            }
        }
        x
    }

    /// Σ Aᵏ X Bᵏ over k below `terms`.
    pub fn series(self, [a, x, b]: [ArrayView2<u64>; 3], terms: &Integer) -> Matrix {
        let (mut left, mut right, mut run, mut sum) =
            (a.to_owned(), b.to_owned(), x.to_owned(), Matrix::zeros(x.dim()));
        for bit in terms.bits() {
            if bit {
                sum = self.sum(run.view(), self.between(left.view(), sum.view(), right.view()).view());
            }
            run = self.sum(run.view(), self.between(left.view(), run.view(), right.view()).view());
            [left, right] = [left, right].map(|power| self.product(power.view(), power.view()));
        }
        sum
    }

    /// Where a column has no unit, Euclid's algorithm on its rows brings up the greatest common divisor.
    pub fn echelon(self, matrix: ArrayView2<u64>) -> Echelon {
        let mut rows = Vec::from_iter(matrix.rows().into_iter().map(|row| row.to_vec()));
        let (mut pivots, mut determinant) = (Vec::new(), 1);
        let subtract = |row: &mut [u64], times: u64, other: &[u64]| {
            row.iter_mut().zip(other).for_each(|(entry, &other)| *entry = self.mul_add(self.neg(times), other, *entry));
        };
        for col in 0..matrix.ncols() {
            let free = &mut rows[pivots.len()..];
            let unit = free.iter().enumerate().find_map(|(at, row)| Some((at, self.inverse(row[col])?)));
            if let Some((at, _)) = unit.filter(|&(at, _)| at > 0) {
                free.swap(0, at);
                determinant = self.neg(determinant);
            }
            let Some((pivot, below)) = free.split_first_mut() else { break };
            if let Some((_, inverse)) = unit {
                let below = below.par_iter_mut().with_min_len(GRAIN.div_ceil(pivot.len()));
                below.for_each(|row| {
                    let times = self.mul_add(row[col], inverse, 0);
                    subtract(&mut row[col..], times, &pivot[col..]);
                });
            }
            for row in below {
                while row[col] != 0 {
                    let times = pivot[col] / row[col];
                    subtract(&mut pivot[col..], times, &row[col..]);
                    std::mem::swap(pivot, row);
                    determinant = self.neg(determinant);
                }
            }
            determinant = self.mul_add(determinant, pivot[col], 0);
            pivots.extend((pivot[col] != 0).then_some(col));
        }
        Echelon { pivots, determinant }
    }
}

//! The textbook loops, in f64 or in wide integers, and seeded inputs.

use fastrand::Rng;
use kronwave::ndarray::{Array2, ArrayD, Axis, Ix2, IxDyn, stack};

/// The arithmetic of an oracle.
#[derive(Clone, Copy, Debug)]
pub enum Host {
    /// With the epsilon of the type under test.
    Float(f64),
    Residues(u64),
}

pub fn eye(order: usize) -> ArrayD<f64> {
    Array2::eye(order).into_dyn()
}

pub fn stacked(parts: &[ArrayD<f64>]) -> ArrayD<f64> {
    stack(Axis(0), &parts.iter().map(|part| part.view()).collect::<Vec<_>>()).unwrap()
}

pub fn part(array: &ArrayD<f64>, index: usize) -> ArrayD<f64> {
    array.index_axis(Axis(0), index).to_owned()
}

pub fn relative_error(got: &ArrayD<f64>, want: &ArrayD<f64>) -> f64 {
    assert_eq!(got.shape(), want.shape());
    let size = want.iter().fold(f64::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
    let norm = |array: ArrayD<f64>| array.iter().map(|x| (x / size).powi(2)).sum::<f64>().sqrt();
    norm(got - want) / norm(want.clone()).max(1.0)
}

impl Host {
    /// Floats in (−1, 1) that f32 holds exactly, or any residues.
    pub fn random(self, rng: &mut Rng, shape: &[usize]) -> ArrayD<f64> {
        ArrayD::from_shape_simple_fn(IxDyn(shape), || match self {
            Self::Float(_) => f64::from(2.0 * rng.f32() - 1.0),
            Self::Residues(modulus) => rng.u64(..modulus) as f64,
        })
    }

    /// Rounds to the type under test.
    pub fn rounded(self, array: ArrayD<f64>) -> ArrayD<f64> {
        if matches!(self, Self::Float(epsilon) if epsilon > 1e-10) {
            array.mapv(|x| f64::from(x as f32))
        } else {
            array
        }
    }

    /// An orthogonal matrix, or an invertible one mod m. Either needs pivoting.
    pub fn regular(self, rng: &mut Rng, order: usize) -> ArrayD<f64> {
        let mut a = self.random(rng, &[order, order]);
        if let Self::Float(_) = self {
            let mut a = a.into_dimensionality::<Ix2>().unwrap();
            for row in (0..order).flat_map(|row| [row, row]) {
                for earlier in 0..row {
                    let (overlap, earlier) = (a.row(row).dot(&a.row(earlier)), a.row(earlier).to_owned());
                    a.row_mut(row).scaled_add(-overlap, &earlier);
                }
                let norm = a.row(row).dot(&a.row(row)).sqrt();
                a.row_mut(row).mapv_inplace(|x| x / norm);
            }
            return self.rounded(a.into_dyn());
        }
        let mut b = a.clone();
        for (index, entry) in a.indexed_iter_mut() {
            *entry = if index[0] > index[1] { *entry } else { f64::from(index[0] == index[1]) };
            b[&index] = if index[0] < index[1] { b[&index] } else { f64::from(index[0] == index[1]) };
        }
        let mut rows: Vec<usize> = (0..order).collect();
        rng.shuffle(&mut rows);
        self.matmul(&a, &b).select(Axis(0), &rows).select(Axis(1), &rows.iter().rev().copied().collect::<Vec<_>>())
    }

    pub fn mul_add(self, a: f64, b: f64, c: f64) -> f64 {
        match self {
            Self::Float(_) => a * b + c,
            Self::Residues(modulus) => ((a as u64 * b as u64 + c as u64) % modulus) as f64,
        }
    }

    pub fn matmul(self, a: &ArrayD<f64>, b: &ArrayD<f64>) -> ArrayD<f64> {
        let [a, b] = [a, b].map(|factor| factor.view().into_dimensionality::<Ix2>().unwrap());
        if let Self::Float(_) = self {
            return a.dot(&b).as_standard_layout().into_owned().into_dyn();
        }
        let entry =
            |(row, col)| a.row(row).iter().zip(b.column(col)).fold(0.0, |sum, (&x, &y)| self.mul_add(x, y, sum));
        Array2::from_shape_fn((a.nrows(), b.ncols()), entry).into_dyn()
    }

    pub fn power(self, a: &ArrayD<f64>, exponent: u128) -> ArrayD<f64> {
        match exponent {
            0 => eye(a.shape()[0]),
            _ if exponent % 2 == 1 => self.matmul(&self.power(a, exponent - 1), a),
            _ => self.power(&self.matmul(a, a), exponent / 2),
        }
    }

    pub fn kron_sum(self, a: &ArrayD<f64>, b: &ArrayD<f64>, terms: usize) -> ArrayD<f64> {
        let (n, m) = (a.shape()[0], b.shape()[0]);
        let (mut total, mut x, mut y) = (Array2::zeros((n * m, n * m)), eye(n), eye(m));
        for _ in 0..terms {
            let (left, right) = (x.as_slice().unwrap(), y.as_slice().unwrap());
            for ((row, col), sum) in total.indexed_iter_mut() {
                *sum = self.mul_add(left[row / m * n + col / m], right[row % m * m + col % m], *sum);
            }
            (x, y) = (self.matmul(&x, a), self.matmul(&y, b));
        }
        total.into_dyn()
    }

    /// Equal mod m, or within `roundings` epsilons in the Frobenius norm.
    #[track_caller]
    pub fn assert_close(self, got: &ArrayD<f64>, want: &ArrayD<f64>, roundings: f64) {
        let bound = if let Self::Float(epsilon) = self { roundings * epsilon } else { 0.0 };
        let error = relative_error(got, want);
        assert!(error <= bound, "{self:?} at {:?}: the error is {error:e}, above {bound:e}", want.shape());
    }
}

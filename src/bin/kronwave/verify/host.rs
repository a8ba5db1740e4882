//! The host's arithmetic. Every number is held in an `f64`, which is exact for a residue.

use std::any::Any;

use kronwave::ndarray::{Array2, ArrayView2, Axis, linalg::general_mat_mul};
use kronwave::{Element, Integer, Modular, Ring};
use rayon::prelude::*;

/// The multiply-adds that are worth a task of their own.
pub(super) const GRAIN: usize = 1 << 15;

/// Arithmetic in f64, or exactly mod m.
#[derive(Clone, Copy, Debug)]
pub struct Host {
    /// None for floats.
    pub modulus: Option<u64>,
}

impl Host {
    /// The arithmetic that checks this ring.
    pub fn of(ring: impl Ring) -> Self {
        Self { modulus: (&ring as &dyn Any).downcast_ref().map(Modular::modulus) }
    }

    /// a·b + c.
    pub fn mul_add(self, a: f64, b: f64, c: f64) -> f64 {
        match self.modulus {
            None => a * b + c,
            Some(modulus) => f64::from(((whole(a) * whole(b) + whole(c)) % modulus) as u32),
        }
    }

    /// A number in [−1, 1), or any residue.
    pub fn random(self, rng: &mut fastrand::Rng) -> f64 {
        match self.modulus {
            None => 2.0 * rng.f64() - 1.0,
            Some(modulus) => rng.u64(..modulus) as f64,
        }
    }

    /// Random vectors to test a matrix with. Mod m one of them misses an error once in p times, for the
    /// smallest prime p of m, so there are enough to make that once in 2¹⁵. No float is near zero.
    pub(super) fn probes(self, length: usize) -> Vec<Vec<f64>> {
        const ODDS: u64 = 1 << 15;
        let prime = self.modulus.and_then(|modulus| (2..ODDS).find(|&divisor| modulus.is_multiple_of(divisor)));
        let count = prime.map_or(1, |prime| (ODDS - 1).ilog(prime) + 1);
        let mut rng = fastrand::Rng::new();
        let mut entry = || match self.random(&mut rng) {
            residue if self.modulus.is_some() => residue,
            float => (float + float.signum()) / 2.0,
        };
        (0..count).map(|_| (0..length).map(|_| entry()).collect()).collect()
    }

    /// Σ rowᵢ·xᵢ, or NaN if the row has a residue that is not reduced.
    pub(super) fn dot<E: Element>(self, row: &[E], x: &[f64]) -> f64 {
        let Some(modulus) = self.modulus else {
            // Separate sums let the loop vectorise.
            let ((row_blocks, row_rest), (x_blocks, x_rest)) = (row.as_chunks::<8>(), x.as_chunks::<8>());
            let mut sums = [0.0; 8];
            for (row, x) in row_blocks.iter().zip(x_blocks) {
                for lane in 0..8 {
                    sums[lane] += row[lane].into() * x[lane];
                }
            }
            let rest: f64 = row_rest.iter().zip(x_rest).map(|(&entry, x)| entry.into() * x).sum();
            return sums.iter().sum::<f64>() + rest;
        };
        let (mut sum, mut largest) = (0u128, 0);
        for (&entry, &x) in row.iter().zip(x) {
            let entry = whole(entry.into());
            sum += u128::from(entry * whole(x));
            largest = largest.max(entry);
        }
        if largest < modulus { f64::from((sum % u128::from(modulus)) as u32) } else { f64::NAN }
    }

    /// A·x.
    pub(super) fn apply<E: Element>(self, a: ArrayView2<E>, x: &[f64]) -> Vec<f64> {
        let (standard, (rows, cols)) = (a.as_standard_layout(), a.dim());
        let entries = standard.as_slice().unwrap_or_default();
        let image = |row: usize| self.dot(&entries[row * cols..][..cols], x);
        if a.len() <= GRAIN {
            (0..rows).map(image).collect()
        } else {
            (0..rows).into_par_iter().with_min_len(GRAIN.div_ceil(cols)).map(image).collect()
        }
    }

    /// A·B.
    pub fn product(self, a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
        let mut product = Array2::zeros((a.nrows(), b.ncols()));
        let height = a.nrows().div_ceil(rayon::current_num_threads()).max(16);
        let columns = self.modulus.map(|_| b.t().as_standard_layout().into_owned());
        let bands: Vec<_> =
            product.axis_chunks_iter_mut(Axis(0), height).zip(a.axis_chunks_iter(Axis(0), height)).collect();
        bands.into_par_iter().for_each(|(mut band, a)| match &columns {
            None => general_mat_mul(1.0, &a, &b, 0.0, &mut band),
            Some(columns) => {
                for (mut target, row) in band.rows_mut().into_iter().zip(a.rows()) {
                    target.iter_mut().zip(self.apply(columns.view(), &row.to_vec())).for_each(|(to, sum)| *to = sum);
                }
            }
        });
        product
    }

    /// A^|exponent|·V: by the plain loop while that is the cheaper way, else by squaring.
    pub(super) fn advance(self, a: ArrayView2<f64>, exponent: &Integer, mut v: Array2<f64>) -> Array2<f64> {
        let squaring = (exponent.bits().count() * a.nrows() / v.ncols().max(1)) as u64;
        if let Some(steps) = exponent.to_u64().filter(|&steps| steps <= squaring / 8) {
            return (0..steps).fold(v, |v, _| self.product(a, v.view()));
        }
        let mut square = a.to_owned();
        for (place, bit) in exponent.bits().enumerate() {
            if place > 0 {
                square = self.product(square.view(), square.view());
            }
            if bit {
                v = self.product(square.view(), v.view());
            }
        }
        v
    }

    /// Σ_{k<terms} Aᵏ X (Bᵏ)ᵀ, by Horner's rule over the bits of `terms`.
    pub(super) fn series(self, factors: [Array2<f64>; 2], terms: &Integer, x: ArrayView2<f64>) -> Array2<f64> {
        let plus_image = |mut start: Array2<f64>, [a, b]: &[Array2<f64>; 2], middle: &Array2<f64>| {
            let image = self.product(self.product(a.view(), middle.view()).view(), b.t());
            start.zip_mut_with(&image, |sum, &term| *sum = self.mul_add(1.0, term, *sum));
            start
        };
        let times = |left: &[Array2<f64>; 2], right: &[Array2<f64>; 2]| {
            self.balanced([0, 1].map(|side| self.product(left[side].view(), right[side].view())))
        };
        if terms.bits().next().is_none() {
            return Array2::zeros(x.dim());
        }
        let factors = self.balanced(factors);
        let (mut sum, mut powers) = (x.to_owned(), factors.clone());
        for bit in terms.bits().rev().skip(1) {
            if powers[0].iter().all(|&entry| entry == 0.0) {
                break;
            }
            (sum, powers) = (plus_image(sum.clone(), &powers, &sum), times(&powers, &powers));
            if bit {
                (sum, powers) = (plus_image(x.to_owned(), &factors, &sum), times(&powers, &factors));
            }
        }
        sum
    }

    /// Floats scaled against each other by a power of two, so that neither overflows before A ⊗ B does.
    fn balanced(self, [a, b]: [Array2<f64>; 2]) -> [Array2<f64>; 2] {
        let (peak_a, peak_b) = (peak(&a), peak(&b));
        if peak_a == 0.0 || peak_b == 0.0 {
            [Array2::zeros(a.dim()), Array2::zeros(b.dim())]
        } else if self.modulus.is_none() {
            let scale = ((peak_b.log2() - peak_a.log2()) / 2.0).round().exp2();
            [a * scale, b / scale]
        } else {
            [a, b]
        }
    }
}

/// The largest absolute value.
pub(super) fn peak<'a, E: Element>(entries: impl IntoIterator<Item = &'a E>) -> f64 {
    entries.into_iter().fold(0.0, |peak, &entry| entry.into().abs().max(peak))
}

fn whole(residue: f64) -> u64 {
    u64::from(residue as u32)
}

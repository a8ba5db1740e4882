//! The host's arithmetic. Every number is held in an `f64`, which is exact for a residue.

use kronwave::ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, linalg::general_mat_mul};
use kronwave::{DType, Element, Ring};
use rayon::prelude::*;

/// The multiply-adds that are worth a task of their own.
pub(super) const GRAIN: usize = 1 << 15;

/// Arithmetic in f64, or exactly mod m.
#[derive(Clone, Copy, Debug)]
pub struct Host {
    /// None for floats.
    pub modulus: Option<u64>,
    /// The least normal number of the type that is checked; zero mod m.
    pub(super) least_normal: f64,
    /// The spacing of that type's numbers next to 1; zero mod m.
    pub(super) epsilon: f64,
}

impl Host {
    pub(super) const F64: Self = Self { modulus: None, least_normal: f64::MIN_POSITIVE, epsilon: f64::EPSILON };
    const F32: Self = Self { modulus: None, least_normal: f32::MIN_POSITIVE as f64, epsilon: f32::EPSILON as f64 };

    pub(super) fn modular(modulus: u64) -> Self {
        Self { modulus: Some(modulus), least_normal: 0.0, epsilon: 0.0 }
    }

    /// The arithmetic that checks this ring.
    pub fn of<R: Ring>(ring: R) -> Self {
        let dtype = ring.dtype();
        match dtype {
            DType::F32 => Self::F32,
            DType::F64 => Self::F64,
            DType::Mod(ring) => Self::modular(ring.modulus()),
            _ => unreachable!("every ring is one of those; a wider number system is not a `Ring`"),
        }
    }

    /// a·b + c.
    pub fn mul_add(self, a: f64, b: f64, c: f64) -> f64 {
        match self.modulus {
            None => a * b + c,
            Some(modulus) => f64::from(((whole(a) * whole(b) + whole(c)) % modulus) as u32),
        }
    }

    /// a / b. Mod m that is by Euclid's algorithm, and NaN if b is no unit.
    pub(super) fn quotient_of(self, a: f64, b: f64) -> f64 {
        let Some(modulus) = self.modulus else { return a / b };
        let (mut remainders, mut factors) = ([modulus as i64, b as i64], [0, 1]);
        while remainders[1] != 0 {
            let times = remainders[0] / remainders[1];
            [remainders, factors] = [remainders, factors].map(|[old, new]| [new, old - times * new]);
        }
        if remainders[0] == 1 { self.mul_add(a, factors[0].rem_euclid(modulus as i64) as f64, 0.0) } else { f64::NAN }
    }

    pub(super) fn minus_one(self) -> f64 {
        self.modulus.map_or(-1.0, |modulus| (modulus - 1) as f64)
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
        self.add_product(product.view_mut(), a, b);
        product
    }

    /// Adds A·B to `sum`.
    pub(super) fn add_product(self, mut sum: ArrayViewMut2<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) {
        if sum.is_empty() {
            return;
        }
        // A blocked product does not repay its packing for a few columns.
        let by_dots = self.modulus.is_some() || b.ncols() < 8;
        let columns = by_dots.then(|| b.reversed_axes().as_standard_layout().into_owned());
        let add_band = |(mut band, a): (ArrayViewMut2<f64>, ArrayView2<f64>)| match &columns {
            None => general_mat_mul(1.0, &a, &b, 1.0, &mut band),
            Some(columns) => {
                let (depth, columns) = (a.ncols(), columns.as_slice().unwrap_or_default());
                for (mut sums, row) in band.rows_mut().into_iter().zip(a.rows()) {
                    let row = row.as_standard_layout();
                    let row = row.as_slice().unwrap_or_default();
                    for (sum, column) in sums.iter_mut().zip(columns.chunks(depth.max(1))) {
                        let term = self.dot(row, column);
                        *sum = if term.is_nan() { term } else { self.mul_add(1.0, term, *sum) };
                    }
                }
            }
        };
        if sum.len() * a.ncols() <= GRAIN {
            return add_band((sum.view_mut(), a.view()));
        }
        let height = a.nrows().div_ceil(rayon::current_num_threads()).max(16);
        let bands: Vec<_> =
            sum.axis_chunks_iter_mut(Axis(0), height).zip(a.axis_chunks_iter(Axis(0), height)).collect();
        bands.into_par_iter().for_each(add_band);
    }
}

/// The largest absolute value.
pub(super) fn max_abs<'a, E: Element>(entries: impl IntoIterator<Item = &'a E>) -> f64 {
    entries.into_iter().fold(0.0, |max_abs, &entry| entry.into().abs().max(max_abs))
}

/// x·2^exponent, for any exponent.
pub(super) fn times_power_of_two(x: f64, exponent: i64) -> f64 {
    let exponent = exponent.clamp(-2400, 2400);
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    x * power(exponent / 3) * power(exponent / 3) * power(exponent - exponent / 3 * 2)
}

/// The odd or zero integer m and the exponent e of a finite x = m·2^e.
pub(super) fn integer_parts(x: f64) -> (i64, i64) {
    let (field, fraction) = ((x.abs().to_bits() >> 52) as i64, (x.to_bits() & ((1 << 52) - 1)) as i64);
    let (mantissa, exponent) = if field == 0 { (fraction, -1074) } else { (fraction | 1 << 52, field - 1075) };
    let zeros = mantissa.trailing_zeros() % 64;
    (if x < 0.0 { -(mantissa >> zeros) } else { mantissa >> zeros }, exponent + i64::from(zeros))
}

fn whole(residue: f64) -> u64 {
    u64::from(residue as u32)
}

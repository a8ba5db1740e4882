//! Oracles in big integers: exact elimination, and matrices of fixed-point numbers with a thousand binary places.

use kronwave::ndarray::{Array2, ArrayD, Ix2};
use num_bigint::{BigInt, Sign};

const PLACES: u32 = 1000;

/// The nearest f64, within an ulp, to `above / below`.
fn quotient(above: &BigInt, below: &BigInt) -> f64 {
    let shift = 100 + below.bits() as i64 - above.bits() as i64;
    let scaled = if shift >= 0 { (above << shift) / below } else { above / (below << -shift) };
    let half = -shift as i32 / 2;
    i128::try_from(scaled).unwrap() as f64 * 2f64.powi(half) * 2f64.powi(-shift as i32 - half)
}

/// x·2^`places`, which is exact if that is a whole number.
fn shifted(x: f64, places: u32) -> BigInt {
    let (field, fraction) = ((x.to_bits() >> 52 & 0x7ff) as i64, x.to_bits() & ((1 << 52) - 1));
    let significand = BigInt::from(fraction | u64::from(field > 0) << 52) * if x < 0.0 { -1 } else { 1 };
    let shift = field.max(1) - 1075 + i64::from(places);
    if shift >= 0 { significand << shift } else { significand >> -shift }
}

fn as_matrix(array: &ArrayD<f64>) -> Array2<f64> {
    array.clone().into_dimensionality::<Ix2>().unwrap()
}

#[derive(Clone)]
pub struct Wide(Array2<BigInt>);

impl Wide {
    pub fn of(array: &ArrayD<f64>) -> Self {
        Self(as_matrix(array).mapv(|x| shifted(x, PLACES)))
    }

    pub fn rounded(&self) -> ArrayD<f64> {
        self.0.map(|x| quotient(x, &(BigInt::from(1) << PLACES))).into_dyn()
    }

    pub fn times(&self, right: &Self) -> Self {
        let entry =
            |(row, col)| self.0.row(row).iter().zip(right.0.column(col)).map(|(a, b)| a * b).sum::<BigInt>() >> PLACES;
        Self(Array2::from_shape_fn((self.0.nrows(), right.0.ncols()), entry))
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self(&self.0 + &other.0)
    }

    pub fn transposed(&self) -> Self {
        Self(self.0.t().to_owned())
    }

    pub fn power(&self, exponent: u64) -> Self {
        match exponent {
            1 => self.clone(),
            _ if exponent % 2 == 1 => self.times(&self.power(exponent - 1)),
            _ => self.times(self).power(exponent / 2),
        }
    }
}

/// The determinant and A⁻¹B by Bareiss's fraction-free elimination, or none if A is singular.
pub fn solved_exactly(a: &ArrayD<f64>, b: &ArrayD<f64>) -> Option<(f64, ArrayD<f64>)> {
    let (a, b, order) = (as_matrix(a), as_matrix(b), a.shape()[0]);
    let least = a.iter().chain(&b).filter(|&&x| x != 0.0).map(|&x| shifted(x, 1074).trailing_zeros().unwrap()).min();
    let places = 1074 - least.unwrap_or(1074).min(1074) as u32;
    let row_of = |row: usize| a.row(row).iter().chain(b.row(row)).map(|&x| shifted(x, places)).collect();
    let mut rows: Vec<Vec<BigInt>> = (0..order).map(row_of).collect();
    let (mut last, mut sign) = (BigInt::from(1), 1.0);
    for step in 0..order {
        let found = (step..order).find(|&row| rows[row][step].sign() != Sign::NoSign)?;
        rows.swap(step, found);
        sign *= if found == step { 1.0 } else { -1.0 };
        let lead = rows[step].clone();
        for (_, row) in rows.iter_mut().enumerate().filter(|&(index, _)| index != step) {
            let factor = row[step].clone();
            row.iter_mut().zip(&lead).for_each(|(x, y)| *x = (&*x * &lead[step] - &factor * y) / &last);
        }
        last = lead[step].clone();
    }
    let solution = Array2::from_shape_fn(b.dim(), |(row, col)| quotient(&rows[row][order + col], &last));
    Some((sign * quotient(&last, &(BigInt::from(1) << (places as usize * order))), solution.into_dyn()))
}

/// The largest error over the largest entry.
pub fn max_error(got: &ArrayD<f64>, want: &ArrayD<f64>) -> f64 {
    assert_eq!(got.shape(), want.shape());
    let largest = |array: &ArrayD<f64>| {
        array.iter().fold(0.0, |largest: f64, x| if x.is_nan() { f64::INFINITY } else { largest.max(x.abs()) })
    };
    largest(&(got - want)) / largest(want).max(f64::MIN_POSITIVE)
}

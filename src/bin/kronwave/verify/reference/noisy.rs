//! f64 arithmetic that adds a random error wherever it may have rounded or underflowed. How far its result lies from
//! plain f64's shows what the roundings have cost, as in Vignes's stochastic arithmetic.

use std::cell::Cell;

use kronwave::ndarray::{ArrayView2, ArrayViewMut2, Zip};

use super::Arithmetic;
use crate::verify::Host;

/// The error that stands for an underflow. It is 2⁵² times the true one, because subnormal numbers are slow.
const UNDERFLOW: f64 = f64::MIN_POSITIVE;
/// Two results this close differ by no true underflow that would show in a normal number.
pub(super) const UNDERFLOW_ALLOWANCE: f64 = UNDERFLOW * (1 << 30) as f64;
/// Below this, sums of products of integers are exact.
const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

#[derive(Default)]
pub(super) struct Noisy {
    work: Cell<u64>,
}

impl Noisy {
    /// The multiply-adds so far.
    pub fn work(&self) -> u64 {
        self.work.get()
    }

    fn count(&self, work: usize) {
        self.work.set(self.work.get() + work as u64);
    }
}

/// `sum` with the error of adding `terms` numbers whose absolute values add up to `magnitude`.
fn perturbed(sum: f64, magnitude: f64, terms: usize, may_underflow: bool) -> f64 {
    let rounding = f64::EPSILON * sum.abs() + f64::EPSILON * magnitude / (terms as f64).sqrt();
    let rounding = if magnitude == 0.0 { 0.0 } else { rounding };
    let random = 2.0 * fastrand::f64() - 1.0;
    sum + (random + random.signum()) * (rounding + if may_underflow { UNDERFLOW } else { 0.0 })
}

/// The least absolute value that is not zero.
fn least(entries: ArrayView2<f64>) -> f64 {
    entries.fold(f64::INFINITY, |least, &entry| if entry == 0.0 { least } else { least.min(entry.abs()) })
}

impl Arithmetic for Noisy {
    type Number = f64;

    fn dot(&self, a: &[f64], b: &[f64]) -> f64 {
        self.count(a.len());
        let magnitude: f64 = a.iter().zip(b).map(|(a, b)| (a * b).abs()).sum();
        let may_underflow = magnitude < UNDERFLOW && a.iter().zip(b).any(|(&a, &b)| a != 0.0 && b != 0.0);
        perturbed(Host::F64.dot(a, b), magnitude, a.len(), may_underflow)
    }

    fn add_product(&self, mut sum: ArrayViewMut2<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) {
        self.count(sum.len() * a.ncols());
        let are_integers = a.iter().chain(&b).chain(&sum).all(|entry| entry.fract() == 0.0);
        let may_underflow = least(a) * least(b) < UNDERFLOW;
        let magnitudes = Host::F64.product(a.abs().view(), b.abs().view());
        Host::F64.add_product(sum.view_mut(), a, b);
        Zip::from(sum).and(&magnitudes).for_each(|sum, &magnitude| {
            if !(are_integers && sum.abs() + 2.0 * magnitude < EXACT_INTEGERS) {
                *sum = perturbed(*sum, magnitude, a.ncols(), may_underflow && magnitude < UNDERFLOW);
            }
        });
    }

    /// The rounding of a quotient is left to the product that takes it.
    fn quotient(&self, a: &f64, b: &f64) -> f64 {
        self.count(1);
        perturbed(a / b, 0.0, 1, *a != 0.0 && (a / b).abs() < UNDERFLOW)
    }
}

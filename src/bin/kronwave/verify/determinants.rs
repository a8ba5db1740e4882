//! Checks of determinants, against the product of the host's own pivots.

use std::f64::consts::LN_2;

use kronwave::Ring;
use kronwave::ndarray::{Array2, ArrayView2, array};
use kronwave::num_complex::Complex64;

use super::elimination::modular_det;
use super::gap::Gap;
use super::host::{integer_parts, times_power_of_two};
use super::reference::{AGREEMENT, Arithmetic, Computation, Lu, Real, reference};
use super::stack::{Batch, Stack};
use super::{Array, Finding, Host};

/// The two largest primes below 2³².
const PRIMES: [u64; 2] = [4_294_967_291, 4_294_967_279];

/// The determinant of a matrix of floats, as one row: the parts of a mantissa, and a power of two.
pub(super) struct Determinant {
    /// The matrix, or its real form if it is complex.
    pub form: Array2<f64>,
    pub is_complex: bool,
}

fn parts(det: &Array2<f64>) -> (Complex64, i64) {
    (Complex64::new(det[[0, 0]], det[[0, 1]]), det[[0, 2]] as i64)
}

impl Computation for Determinant {
    fn run(&self, arithmetic: &impl Arithmetic) -> Array2<f64> {
        let form = Real::matrix(self.form.view());
        let (mantissa, exponent) =
            if self.is_complex { Lu::complex_det(arithmetic, form) } else { Lu::new(arithmetic, form).det() };
        array![[mantissa.re, mantissa.im, exponent as f64]]
    }

    fn agree(&self, first: &Array2<f64>, second: &Array2<f64>) -> bool {
        let (first, second) = (parts(first), parts(second));
        let ratio = first.0 / second.0 * times_power_of_two(1.0, first.1 - second.1);
        (ratio - 1.0).norm() <= AGREEMENT || (first.0 == Complex64::ZERO && second.0 == Complex64::ZERO)
    }

    /// In no precision need the pivots of a singular matrix come out as zero.
    fn special_case(&self) -> Option<Array2<f64>> {
        PRIMES.iter().all(|&prime| is_singular_mod(prime, self.form.view())).then(|| Array2::zeros((1, 3)))
    }
}

/// Each error is none if the host cannot work out the determinant.
impl Determinant {
    pub fn error(&self, host: Host, got: Complex64) -> Option<f64> {
        let (mantissa, exponent) = parts(&reference(host, self)?);
        let wanted = [mantissa.re, mantissa.im].map(|part| times_power_of_two(part, exponent));
        Some(Gap::of_entries(host, [got.re, got.im], wanted).error(host))
    }

    /// The relative error of the determinant that a sign and a logarithm stand for.
    pub fn error_of_log(&self, host: Host, got_sign: Complex64, got_log: f64) -> Option<f64> {
        let (mantissa, exponent) = parts(&reference(host, self)?);
        let log = mantissa.norm().ln() + exponent as f64 * LN_2;
        if mantissa == Complex64::ZERO || !got_log.is_finite() {
            return Some(if got_log == log { 0.0 } else { f64::INFINITY });
        }
        // The last place of a large logarithm is worth more than a hundredth of the determinant.
        let excess = ((got_log - log).abs() - host.epsilon * log.abs()).max(0.0);
        Some((got_sign * excess.copysign(got_log - log).exp() - mantissa / mantissa.norm()).norm())
    }
}

/// Every f64 times 2¹⁰⁷⁴ is an integer, so a matrix of them has an exact determinant mod a prime.
fn is_singular_mod(prime: u64, a: ArrayView2<f64>) -> bool {
    let host = Host::modular(prime);
    let powers_of_two: Vec<f64> =
        std::iter::successors(Some(1.0), |&power| Some(host.mul_add(2.0, power, 0.0))).take(1074 + 1025).collect();
    let residue = |entry: f64| {
        let (mantissa, exponent) = integer_parts(entry);
        host.mul_add(mantissa.rem_euclid(prime as i64) as f64, powers_of_two[(exponent + 1074) as usize], 0.0)
    };
    modular_det(host, a.mapv(residue).view()) == 0.0
}

/// Gives `check` each matrix of A, and the `length` numbers that the result has for it.
fn each_matrix<R: Ring>(
    a: &Array<R>,
    result: &Array<R>,
    length: usize,
    check: impl Fn(Array2<f64>, &[f64]) -> Option<f64> + Send + Sync,
) -> Finding {
    let a = Stack::new(a);
    let batch = Batch::of(&[&a]);
    Finding::of_members(&batch, &Stack::shaped(result, &batch.0, 1, length), |index, got| {
        let got: Vec<f64> = got.iter().map(|&entry| entry.into()).collect();
        check(a.widened(&batch, index), &got).map_or(Finding::undecided(), Finding::of)
    })
}

pub fn det<R: Ring>(ring: R, a: &Array<R>, det: &Array<R>) -> Finding {
    let host = Host::of(ring);
    each_matrix::<R>(a, det, 1, |a, got| match host.modulus {
        Some(_) => Some(Gap::between([got[0]], [modular_det(host, a.view())]).error(host)),
        None => Determinant { form: a, is_complex: false }.error(host, got[0].into()),
    })
}

pub fn log_det<R: Ring>(ring: R, a: &Array<R>, sign_and_log: &Array<R>) -> Finding {
    let host = Host::of(ring);
    each_matrix::<R>(a, sign_and_log, 2, |a, got| {
        Determinant { form: a, is_complex: false }.error_of_log(host, got[0].into(), got[1])
    })
}

//! Residuals of matrix equations, on random vectors.

use kronwave::Element;
use kronwave::ndarray::ArrayView2;

use super::Host;
use super::gap::Gap;
use super::host::{max_abs, times_power_of_two};

/// A product of matrices. With no factors it is the identity.
pub(super) type Term<'a, 'b, E> = &'a [ArrayView2<'b, E>];

/// A vector with an exponent of its own, so that no product on the way to a residual leaves f64's range.
struct Scaled {
    entries: Vec<f64>,
    exponent: i64,
}

impl Scaled {
    /// The image of x. Mod m the exponent stays 0.
    fn image<E: Element>(host: Host, term: Term<E>, x: &[f64]) -> Self {
        term.iter().rev().fold(Self { entries: x.to_vec(), exponent: 0 }, |x, &factor| {
            let size = max_abs(&x.entries).log2() + (x.entries.len() as f64).log2() + 2.0;
            let exponent = x.exponent + if host.modulus.is_none() && size.is_finite() { size as i64 } else { 0 };
            Self { entries: host.apply(factor, &x.in_units_of(exponent).collect::<Vec<_>>()), exponent }
        })
    }

    /// The entries over 2^exponent.
    fn in_units_of(&self, exponent: i64) -> impl Iterator<Item = f64> {
        self.entries.iter().map(move |&entry| times_power_of_two(entry, self.exponent - exponent))
    }
}

/// How far the sum of the terms on the left is from the term on the right, whose matrices have `cols` columns. In
/// floats that is relative to the largest product of the largest entries of a term's factors.
pub(super) fn residual<E: Element>(host: Host, left: &[Term<E>], right: Term<E>, cols: usize) -> f64 {
    let log_size = |term: &Term<E>| term.iter().map(|factor| max_abs(factor).log2()).sum::<f64>();
    let size = || left.iter().map(log_size).fold(log_size(&right), f64::max);
    let size = host.modulus.is_none().then(size).filter(|size| size.is_finite()).unwrap_or(0.0);
    let unit = size as i64;
    let compare = |probe: &Vec<f64>| {
        let wanted = Scaled::image(host, right, probe);
        let mut sums = vec![0.0_f64; wanted.entries.len()];
        for term in left {
            for (sum, entry) in sums.iter_mut().zip(Scaled::image(host, term, probe).in_units_of(unit)) {
                *sum = if entry.is_nan() || sum.is_nan() { f64::NAN } else { host.mul_add(1.0, entry, *sum) };
            }
        }
        Gap::between(sums, wanted.in_units_of(unit))
    };
    host.probes(cols).iter().map(compare).sum::<Gap>().with_scale(size.fract().exp2()).error(host)
}

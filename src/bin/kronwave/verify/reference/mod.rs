//! True results, for a check to compare with.
//!
//! The host's f64 is no better than the device's: squaring a matrix that is far from normal, or eliminating an
//! ill-conditioned one, can ruin both results in the same way, or the host's alone. So a [`Computation`] runs twice in
//! f64, once with random errors that are a little larger than its roundings. If the two runs differ, it runs in floats
//! of 256 bits with no limit on the exponent, and then of twice as many bits, until two runs in a row agree.

mod arithmetic;
mod big_float;
mod lu;
mod noisy;
mod powers;

use kronwave::ndarray::Array2;

pub(super) use arithmetic::{Arithmetic, Real};
pub(super) use big_float::BigFloats;
pub(super) use lu::Lu;
use noisy::Noisy;
pub(super) use powers::{advance, series};

use super::Host;
use super::gap::Gap;

/// Two runs agree if they differ by no more than this, relative to the largest entry.
pub(super) const AGREEMENT: f64 = 1e-4;
/// The most multiply-adds of one run in up to 512 bits. They take some seconds.
const MOST_WORK: u64 = 1 << 26;
/// Twice the bits of the largest exponent that a command takes.
const MOST_BITS: u64 = 1 << 15;

/// Something that the host can work out in any arithmetic.
pub(super) trait Computation {
    /// The result, rounded to f64.
    fn run(&self, arithmetic: &impl Arithmetic) -> Array2<f64>;

    fn agree(&self, first: &Array2<f64>, second: &Array2<f64>) -> bool {
        let gap = Gap::between(first.iter().copied(), second.iter().copied());
        gap.error(Host::F64) <= AGREEMENT || gap.difference <= noisy::UNDERFLOW_ALLOWANCE
    }

    /// The result, if there is a short way to it. This is asked once f64 has failed.
    fn special_case(&self) -> Option<Array2<f64>> {
        None
    }
}

/// An arithmetic that is good enough for a computation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Precision {
    Host,
    Big(BigFloats),
}

/// The true result to about four digits or more; none if that would take too long.
pub(super) fn reference(host: Host, computation: &impl Computation) -> Option<Array2<f64>> {
    settle(host, computation).map(|(result, _)| result)
}

/// The arithmetic in which [`reference`] reaches the result.
pub(super) fn precision(host: Host, computation: &impl Computation) -> Option<Precision> {
    match host.modulus {
        Some(_) => Some(Precision::Host),
        None => settle(host, computation).map(|(_, precision)| precision),
    }
}

fn settle(host: Host, computation: &impl Computation) -> Option<(Array2<f64>, Precision)> {
    let (mut previous, noisy) = (computation.run(&host), Noisy::default());
    if host.modulus.is_some() || computation.agree(&computation.run(&noisy), &previous) {
        return Some((previous, Precision::Host));
    } else if let Some(result) = computation.special_case() {
        return Some((result, Precision::Host));
    }
    let mut bits: u64 = 256;
    while bits <= MOST_BITS && noisy.work().saturating_mul(bits.div_ceil(512).pow(2)) <= MOST_WORK {
        let arithmetic = BigFloats { bits };
        let result = computation.run(&arithmetic);
        // Equality covers a result that is truly beyond f64.
        if computation.agree(&previous, &result) || (bits > 256 && previous == result) {
            return Some((result, Precision::Big(arithmetic)));
        }
        (previous, bits) = (result, 2 * bits);
    }
    None
}

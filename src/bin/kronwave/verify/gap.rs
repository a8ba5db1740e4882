//! The distance between what the device gave and what the host expects.

use rayon::prelude::*;

use super::Host;

/// What a comparison has seen so far.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gap {
    difference: f64,
    scale: f64,
    unequal: u64,
    compared: u64,
}

impl Gap {
    pub fn between(got: impl IntoIterator<Item = f64>, wanted: impl IntoIterator<Item = f64>) -> Self {
        let mut gap = Self::default();
        got.into_iter().zip(wanted).for_each(|(got, wanted)| gap.note(got, wanted));
        gap
    }

    /// The comparisons of each index in `0..count` together, made in parallel.
    pub fn over(count: usize, compare: impl Fn(usize) -> Self + Send + Sync) -> Self {
        let compare: &(dyn Fn(usize) -> Self + Send + Sync) = &compare;
        (0..count).into_par_iter().map(compare).reduce(Self::default, Self::and)
    }

    pub fn note(&mut self, got: f64, wanted: f64) {
        let difference = (got - wanted).abs();
        // `max` would drop a NaN.
        self.difference = if difference.is_nan() { f64::INFINITY } else { difference.max(self.difference) };
        self.scale = wanted.abs().max(self.scale);
        self.unequal += u64::from(got != wanted);
        self.compared += 1;
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            difference: self.difference.max(other.difference),
            scale: self.scale.max(other.scale),
            unequal: self.unequal + other.unequal,
            compared: self.compared + other.compared,
        }
    }

    /// Relative to its own largest entry, or to `least` if that is larger. A large matrix of a batch then
    /// cannot hide the error of a small one.
    pub fn normalised(self, least: f64) -> Self {
        let scale = self.scale.max(least);
        let difference = if self.difference.is_normal() { self.difference / scale } else { self.difference };
        Self { difference, scale: 1.0, ..self }
    }

    pub fn error(self, host: Host) -> f64 {
        match host.modulus {
            None => self.normalised(0.0).difference,
            Some(_) => self.unequal as f64 / self.compared.max(1) as f64,
        }
    }
}

impl std::iter::Sum for Gap {
    fn sum<I: Iterator<Item = Self>>(gaps: I) -> Self {
        gaps.fold(Self::default(), Self::and)
    }
}

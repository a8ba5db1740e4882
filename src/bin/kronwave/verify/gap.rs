//! The distance between what the device gave and what the host expects, within one member of a batch.

use super::Host;

/// What a comparison has seen so far.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gap {
    /// The largest difference, which is infinite if a NaN was met.
    pub difference: f64,
    /// What the difference is relative to: the largest magnitude that was expected.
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

    /// [`between`](Self::between) for the entries of a result, which may have underflowed.
    pub fn of_entries(host: Host, got: impl IntoIterator<Item = f64>, wanted: impl IntoIterator<Item = f64>) -> Self {
        let mut gap = Self::default();
        got.into_iter().zip(wanted).for_each(|(got, wanted)| gap.note_entry(host, got, wanted));
        gap
    }

    pub fn note(&mut self, got: f64, wanted: f64) {
        let difference = (got - wanted).abs();
        // `max` would drop a NaN.
        self.difference = if difference.is_nan() { f64::INFINITY } else { difference.max(self.difference) };
        self.scale = wanted.abs().max(self.scale);
        self.unequal += u64::from(got != wanted);
        self.compared += 1;
    }

    /// Where the true entry is below the type's normal range, any entry below that range is right, zero too.
    pub fn note_entry(&mut self, host: Host, got: f64, wanted: f64) {
        let underflows = got.abs() < host.least_normal && wanted.abs() < host.least_normal;
        self.note(if underflows { wanted } else { got }, wanted);
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            difference: self.difference.max(other.difference),
            scale: self.scale.max(other.scale),
            unequal: self.unequal + other.unequal,
            compared: self.compared + other.compared,
        }
    }

    /// The same, relative to at least `least`.
    pub fn with_scale(self, least: f64) -> Self {
        Self { scale: self.scale.max(least), ..self }
    }

    pub fn error(self, host: Host) -> f64 {
        match host.modulus {
            None if self.difference == 0.0 || self.difference.is_infinite() => self.difference,
            None => self.difference / self.scale,
            Some(_) => self.unequal as f64 / self.compared.max(1) as f64,
        }
    }
}

impl std::iter::Sum for Gap {
    fn sum<I: Iterator<Item = Self>>(gaps: I) -> Self {
        gaps.fold(Self::default(), Self::and)
    }
}

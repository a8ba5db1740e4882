//! One try of a parameter's values, and the choice among tries.

use kronwave::{Error, Gpu, Result, Tuning};

use crate::bench::{Case, Effort, Measurement, pose};

/// The share of the time that a variant must save, beyond the spread of its runs, to replace the one in force.
const MARGIN: f64 = 0.02;

pub struct Trial {
    pub values: Vec<u32>,
    pub outcome: Result<Measurement>,
}

impl Trial {
    /// Times and checks a case with one parameter of `tuning` replaced.
    pub fn run(gpu: &Gpu, tuning: &Tuning, name: &str, values: Vec<u32>, case: &Case, effort: Effort) -> Self {
        let mut options = gpu.options().clone();
        options.tuning = tuning.clone().with(name, &values);
        // With fresh operands, what an earlier variant left in a pooled buffer cannot pass for a result.
        let outcome = gpu.reconfigured(&options).and_then(|gpu| pose(&gpu, case)?.measure(&gpu, effort));
        Self { values, outcome }
    }

    pub fn verdict(&self) -> &'static str {
        match &self.outcome {
            Ok(measured) if measured.is_right() => "ok",
            Ok(_) => "WRONG",
            Err(Error::Unsupported(_)) => "unsuited",
            Err(_) => "failed",
        }
    }

    fn if_right(&self) -> Option<&Measurement> {
        self.outcome.as_ref().ok().filter(|measured| measured.is_right())
    }
}

/// The position of the fastest right trial. The first one has the values in force, and wins a near tie.
pub fn winner(trials: &[Trial]) -> Option<usize> {
    let score = |(index, trial): (usize, &Trial)| {
        let Measurement { device_ms, spread_ms, .. } = trial.if_right()?;
        Some((index, if index == 0 { device_ms * (1.0 - MARGIN) } else { device_ms + spread_ms }))
    };
    trials.iter().enumerate().filter_map(score).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trial(device_ms: f64, spread_ms: f64, error: f64) -> Trial {
        let (wall_ms, first_ms, checked, result_bytes, tolerance) = (0.0, 0.0, Default::default(), 0, 1e-4);
        let measured = Measurement { device_ms, spread_ms, wall_ms, first_ms, checked, result_bytes, error, tolerance };
        Trial { values: Vec::new(), outcome: Ok(measured) }
    }

    #[test]
    fn a_wrong_variant_never_wins() {
        let failed = Trial { values: Vec::new(), outcome: Err(Error::Device("lost".into())) };
        let trials = [trial(1.0, 0.0, 0.5), trial(2.0, 0.0, f64::NAN), failed, trial(9.0, 0.0, 0.0)];
        assert_eq!(trials.each_ref().map(Trial::verdict), ["WRONG", "WRONG", "failed", "ok"]);
        assert_eq!((winner(&trials), winner(&trials[..3])), (Some(3), None));
    }

    #[test]
    fn a_gain_within_the_noise_changes_nothing() {
        let trials = [trial(10.0, 0.0, 0.0), trial(9.9, 0.0, 0.0), trial(9.0, 1.0, 0.0), trial(9.5, 0.1, 0.0)];
        assert_eq!((winner(&trials[..3]), winner(&trials)), (Some(0), Some(3)));
    }
}

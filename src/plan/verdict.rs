//! Reads a run's status words: refusals, warnings and fallbacks.

use std::collections::BTreeSet;

use super::equation_verdict::{judge_sensitivity, judge_series, not_converging, unsolvable};
use crate::kernels::{Attempt, Check, Estimate, Verdict, level_value};
use crate::ring::Arith;
use crate::{Cause, Error, Report, Result, Singular, Warning};

/// The relative errors at which no digit is right, and at which fewer than two are.
pub(super) const NO_DIGIT: f64 = 0.25;
pub(super) const FEW_DIGITS: f64 = 0.01;

/// Adds the findings to the report. If a method failed, this returns the next attempt instead: nothing after it
/// counts, and the plan must run again. An attempt that is not `available` is returned only if there is no result
/// without it.
pub(super) fn judge(
    checks: &[Check],
    status: &[u32],
    arith: Arith,
    force: bool,
    available: impl Fn(Attempt) -> bool,
    report: &mut Report,
) -> Result<Option<Attempt>> {
    let is_set = |word: &u32| status[*word as usize] != 0;
    let (mut warnings, mut overridden, mut residual) = (Vec::new(), Vec::new(), None);
    let mut swamped = false;
    // What force handed over may be the cause of a later overflow. A run in which it is NaN tells.
    let mut without_refused: Option<Attempt> = None;
    for check in checks {
        match check {
            Check::Overflow { word, .. } | Check::NotFinite { word } | Check::DeterminantRange { word }
                if is_set(word) && without_refused.is_some_and(&available) =>
            {
                return Ok(without_refused);
            }
            Check::Fallback { word, next } if is_set(word) => return Ok(Some(*next)),
            Check::Doubt { batch, verdict, next } if verdict.doubted(status, *batch).next().is_some() => {
                if available(*next) {
                    return Ok(Some(*next));
                }
                warnings.push(Warning::Accuracy(format!("a matrix may be singular or nearly so, and {NO_SECOND_RUN}")));
            }
            Check::Estimate(Estimate { word, what, fallback }) => {
                let error = level_value(status[*word as usize]);
                match fallback.filter(|&(tolerance, _)| error > tolerance) {
                    Some((_, next)) if available(next) => return Ok(Some(next)),
                    Some(_) => {
                        warnings.push(Warning::Accuracy(format!("the {what} has lost digits, and {NO_SECOND_RUN}")))
                    }
                    None if error >= FEW_DIGITS => {
                        swamped = true;
                        warnings.push(magnified(what, error));
                    }
                    None => {}
                }
            }
            Check::Diverged { word, batch, direct } if is_set(word) => {
                let failed = status[*word as usize].into();
                return direct.clone().map(Some).map_err(|obstacle| not_converging(failed, *batch, &obstacle, arith));
            }
            Check::Unfinished { word, most, next } if status[*word as usize] > *most => {
                return next.clone().map(Some).map_err(Error::NoSolution);
            }
            Check::Overflow { word, what } if is_set(word) => {
                let or = if swamped { " or its rounding error" } else { "" };
                return Err(Error::Overflow(format!(
                    "the {what}{or} overflows {}: an entry is not finite",
                    arith.name()
                )));
            }
            Check::NotFinite { word } if is_set(word) => {
                return Err(Error::Overflow(format!(
                    "an elementwise formula gives NaN or infinity, which the operation after it cannot take; look for \
                     a division by zero, a logarithm, root or power outside its domain, such an entry in an input, or \
                     an overflow of {}",
                    arith.name()
                )));
            }
            Check::NewNan { word } if is_set(word) => warnings.push(Warning::InvalidOperation),
            Check::DeterminantRange { word } if is_set(word) => return Err(Error::DeterminantRange(arith.name())),
            Check::Inverse { batch, suspects, verdicts, without_refused: next } => {
                let singular = refusals(verdicts, *batch, suspects, status, &mut warnings);
                match singular.matrices.is_empty() {
                    true => {}
                    false if force => {
                        without_refused = without_refused.or(next.filter(|_| singular.cause != Cause::Singular));
                        overridden.push(singular);
                    }
                    false => return Err(Error::Singular(singular)),
                }
            }
            Check::Equation { batch, verdicts, next } => {
                let singular = refusals(verdicts, *batch, &[], status, &mut warnings);
                let exact = verdicts.iter().any(|(verdict, _)| verdict.has_singular(status));
                let inaccurate = !singular.matrices.is_empty() || verdicts[0].0.error(status) > 0.0;
                if let Some(next) = next.filter(|&next| inaccurate && !exact && available(next)) {
                    return Ok(Some(next));
                } else if !singular.matrices.is_empty() {
                    return Err(unsolvable(&singular, arith));
                }
            }
            Check::Determinant { batch, suspects, verdict } => {
                let singular = refusals(&[(*verdict, None)], *batch, suspects, status, &mut warnings);
                warnings.extend((!singular.matrices.is_empty()).then(|| Warning::Accuracy(singular.to_string())));
            }
            Check::Sensitivity { word, next } => {
                let next = next.filter(|&next| available(next));
                if let Some(next) = judge_sensitivity(status[*word as usize], next, arith, &mut warnings)? {
                    return Ok(Some(next));
                }
            }
            Check::Series(series) => {
                if let Some(next) = judge_series(series, status, arith, &available, &mut warnings)? {
                    return Ok(Some(next));
                }
            }
            Check::Unsettled { before, after, floor, next } => {
                let [before, after] = [before, after].map(|&word| level_value(status[word as usize]));
                if after > *floor && before > 3.0 * after && available(*next) {
                    return Ok(Some(*next));
                }
            }
            Check::Residual { word, bound } => {
                let value = level_value(status[*word as usize]);
                residual = Some(value.max(residual.unwrap_or(0.0)));
                warnings.extend((value > *bound).then_some(Warning::LargeResidual(value)));
            }
            _ => {}
        }
    }
    warnings.iter().for_each(|warning| log::warn!("{warning}"));
    overridden.iter().for_each(|singular| log::warn!("{singular}"));
    (report.warnings, report.singular, report.residual) = (warnings, overridden, residual);
    Ok(None)
}

/// The matrices that a node's checks doubt, if they are so few that it pays to take them out of their batch.
pub(super) fn few_suspects(checks: &[Check], status: &[u32], node: usize) -> Vec<u64> {
    const MOST: u64 = 2048;
    let (mut suspects, mut most) = (BTreeSet::new(), 0);
    for check in checks {
        if let Check::Doubt { batch, verdict, next } = check
            && next.node == node
        {
            most = MOST.min(batch / 16) as usize;
            suspects.extend(verdict.doubted(status, *batch).take(most + 1).map(|matrix| matrix as u64));
        }
    }
    if suspects.len() <= most { suspects.into_iter().collect() } else { Vec::new() }
}

const NO_SECOND_RUN: &str =
    "the slower method that would settle it cannot run here: it passes a limit, or the run was recorded";

fn magnified(what: &str, error: f64) -> Warning {
    let left = if error >= NO_DIGIT {
        "no digit may be right".into()
    } else {
        format!("expect a relative error of about {error:.0e}")
    };
    Warning::Accuracy(format!("rounding errors are magnified on the way to the {what}: {left}"))
}

/// The matrices that any of the verdicts refused. Doubts about the others go to `warnings`.
fn refusals(
    verdicts: &[(Verdict, Option<u32>)],
    batch: u64,
    suspects: &[u64],
    status: &[u32],
    warnings: &mut Vec<Warning>,
) -> Singular {
    let (mut matrices, mut factor, mut cause) = (BTreeSet::new(), None, Cause::Unspecified);
    for (verdict, prime) in verdicts {
        let refused: Vec<usize> = match suspects.len() {
            0 => verdict.refused(status, batch).collect(),
            count => verdict.refused(status, count as u64).map(|index| suspects[index] as usize).collect(),
        };
        if !refused.is_empty() {
            factor = prime.map(|prime| u64::from(prime) * factor.unwrap_or(1));
            cause = verdict.cause(status);
        }
        matrices.extend(refused);
        warnings.extend(Some(verdict.error(status)).filter(|&error| error > 0.0).map(Warning::IllConditioned));
    }
    Singular { matrices: matrices.into_iter().collect(), batch: batch as usize, factor, cause }
}

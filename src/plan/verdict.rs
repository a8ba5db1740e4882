//! Reads a run's status words: refusals, warnings and fallbacks.

use std::collections::BTreeSet;

use super::equation_verdict::{judge_sensitivity, judge_series, not_unique};
use crate::kernels::{Check, level_value};
use crate::ring::Arith;
use crate::{Error, Report, Result, Singular, Warning};

/// Adds the findings to the report. If a method failed, this returns its node instead: nothing after it
/// counts, and the plan must run again.
pub(super) fn judge(
    checks: &[Check],
    status: &[u32],
    arith: Arith,
    force: bool,
    report: &mut Report,
) -> Result<Option<usize>> {
    let is_set = |word: &u32| status[*word as usize] != 0;
    let (mut warnings, mut overridden, mut residual) = (Vec::new(), Vec::new(), None);
    for check in checks {
        match check {
            Check::Fallback { word, node } if is_set(word) => return Ok(Some(*node)),
            Check::Overflow { word, what } if is_set(word) => {
                return Err(Error::Overflow(format!("the {what} overflows {}: an entry is not finite", arith.name())));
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
            Check::Inverse { batch, verdicts } | Check::Equation { batch, verdicts } => {
                let (mut matrices, mut factor) = (BTreeSet::new(), None);
                for (verdict, prime) in verdicts {
                    let refused: Vec<usize> = verdict.refused(status, *batch).collect();
                    if !refused.is_empty() {
                        factor = prime.map(|prime| u64::from(prime) * factor.unwrap_or(1));
                    }
                    matrices.extend(refused);
                    warnings
                        .extend(Some(verdict.error(status)).filter(|&error| error > 0.0).map(Warning::IllConditioned));
                }
                let singular = Singular { matrices: matrices.into_iter().collect(), batch: *batch as usize, factor };
                match singular.matrices.is_empty() {
                    true => {}
                    false if matches!(check, Check::Equation { .. }) => return Err(not_unique(&singular, arith)),
                    false if force => overridden.push(singular),
                    false => return Err(Error::Singular(singular)),
                }
            }
            Check::Sensitivity { word } => judge_sensitivity(status[*word as usize], arith, &mut warnings)?,
            Check::Series(series) => {
                if let Some(node) = judge_series(series, status, arith, &mut warnings)? {
                    return Ok(Some(node));
                }
            }
            Check::Unsettled { before, after, floor, node } => {
                let [before, after] = [before, after].map(|&word| level_value(status[word as usize]));
                if after > *floor && before > 3.0 * after {
                    return Ok(Some(*node));
                }
            }
            Check::Residual { word, bound } => {
                let value = level_value(status[*word as usize]);
                residual = Some(value.max(residual.unwrap_or(0.0)));
                warnings.extend((value > *bound).then_some(Warning::LargeResidual(value)));
            }
            Check::Lingering { first }
                if status[*first as usize..][..2].iter().map(|&level| level_value(level)).product::<f64>() > 1e-3 =>
            {
                warnings.push(Warning::Accuracy(format!(
                    "rounding errors grow with the number of terms, and this sum converges so late, if at all, that {} \
                     may keep fewer than two digits",
                    arith.name()
                )));
            }
            Check::Caution(reason) => warnings.push(Warning::Accuracy(reason.clone())),
            _ => {}
        }
    }
    warnings.iter().for_each(|warning| log::warn!("{warning}"));
    overridden.iter().for_each(|singular| log::warn!("{singular}"));
    (report.warnings, report.singular, report.residual) = (warnings, overridden, residual);
    Ok(None)
}

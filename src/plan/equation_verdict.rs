//! Reads the status words of a matrix equation.

use super::verdict::{FEW_DIGITS, NO_DIGIT};
use crate::kernels::{Attempt, Series, level_value};
use crate::ring::Arith;
use crate::{Cause, Error, Result, Singular, Warning};

/// The relative error from which it is worth summing the series in extended numbers: about half the digits.
fn half_the_digits(arith: Arith) -> f64 {
    4.0 * arith.roundoff().sqrt()
}

/// Returns the next attempt if another method should take over.
pub(super) fn judge_series(
    series: &Series,
    status: &[u32],
    arith: Arith,
    available: impl Fn(Attempt) -> bool,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Attempt>> {
    let failed = u64::from(status[series.failed as usize]);
    let [error, residual] = [series.error, series.residual].map(|word| level_value(status[word as usize]));
    let unsolved = failed != 0 || error >= FEW_DIGITS || residual > series.bound;
    let imprecise = failed == 0 && error.is_finite() && error > half_the_digits(arith);
    if let Some(extended) = series.extended.filter(|&next| available(next))
        && (imprecise || (unsolved && series.direct.is_err()))
    {
        return Ok(Some(extended));
    }
    let obstacle = match &series.direct {
        Ok(direct) => return Ok(unsolved.then_some(*direct)),
        Err(obstacle) => obstacle,
    };
    if failed != 0 {
        Err(not_converging(failed, series.pairs, obstacle, arith))
    } else if error.is_infinite() || residual.is_infinite() {
        Err(Error::Overflow(format!("the solution overflows {}: an entry is not finite", arith.name())))
    } else if error >= NO_DIGIT {
        Err(Error::NoSolution(format!("no digit of the series for X is right in {}, and {obstacle}", arith.name())))
    } else {
        warnings.extend((error >= FEW_DIGITS).then_some(Warning::IllConditioned(error)));
        Ok(None)
    }
}

/// `failed` is the distance from a series that failed to the end of its batch.
pub(super) fn not_converging(failed: u64, batch: u64, obstacle: &str, arith: Arith) -> Error {
    let which = if batch > 1 { format!(" at index {}, from 0", batch - failed) } else { "".into() };
    Error::NoSolution(format!(
        "the series for X does not converge{which}: the product of the spectral radii is not below 1, or too near it \
         for {}, or rounding errors swamp the powers; a solution may exist, but {obstacle}",
        arith.name()
    ))
}

/// `level` is that of the factor by which a solution magnifies rounding errors. Returns `next` if it should take over.
pub(super) fn judge_sensitivity(
    level: u32,
    next: Option<Attempt>,
    arith: Arith,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Attempt>> {
    let error = level_value(level) * arith.roundoff();
    if next.is_some() && error > half_the_digits(arith) {
        return Ok(next);
    } else if error >= NO_DIGIT {
        return Err(Error::NoSolution(format!("the equation {}", ill_conditioned(arith))));
    }
    warnings.extend((error >= FEW_DIGITS).then_some(Warning::IllConditioned(error)));
    Ok(None)
}

/// The error for Kronecker systems that were refused.
pub(super) fn unsolvable(singular: &Singular, arith: Arith) -> Error {
    const NAMED: usize = 10;
    let named: Vec<String> = singular.matrices.iter().take(NAMED).map(usize::to_string).collect();
    let more = if singular.matrices.len() > NAMED { ", ..." } else { "" };
    let which = if singular.batch > 1 { format!(" at index {}{more}, from 0", named.join(", ")) } else { "".into() };
    let reason = match (singular.factor, singular.cause) {
        (Some(factor), _) => {
            format!("the determinant of its Kronecker system shares a factor of {factor} with the modulus")
        }
        (None, Cause::Singular) => "an eigenvalue of the left factor times one of the right is 1".into(),
        (None, Cause::Unspecified) => format!("it is singular, or too ill-conditioned for {}", arith.name()),
        (None, Cause::IllConditioned) => {
            return Error::NoSolution(format!("the equation {}{which}", ill_conditioned(arith)));
        }
        (None, Cause::Growth) => {
            return Error::NoSolution(format!(
                "growth in the elimination left no digit of the equation's solution{which}"
            ));
        }
    };
    Error::NoSolution(format!("the equation has no unique solution{which}: {reason}"))
}

fn ill_conditioned(arith: Arith) -> String {
    format!("is so ill-conditioned that it has no unique solution to the precision of {}", arith.name())
}

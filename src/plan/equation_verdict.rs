//! Reads the status words of a matrix equation.

use crate::kernels::{Series, level_value};
use crate::ring::Arith;
use crate::{Error, Result, Singular, Warning};

/// The relative errors at which no digit is right, and at which fewer than two are.
const NO_DIGIT: f64 = 0.25;
const FEW_DIGITS: f64 = 0.01;

/// Returns the series' node if the direct method should take over.
pub(super) fn judge_series(
    series: &Series,
    status: &[u32],
    arith: Arith,
    warnings: &mut Vec<Warning>,
) -> Result<Option<usize>> {
    let failed = u64::from(status[series.failed as usize]);
    let [error, residual] = [series.error, series.residual].map(|word| level_value(status[word as usize]));
    let obstacle = match &series.next {
        Ok(node) => return Ok((failed != 0 || error >= FEW_DIGITS || residual > series.bound).then_some(*node)),
        Err(obstacle) => obstacle,
    };
    if failed != 0 {
        let which = if series.pairs > 1 { format!(" at index {}, from 0", series.pairs - failed) } else { "".into() };
        Err(Error::NoSolution(format!(
            "the series for X does not converge{which}: the product of the spectral radii is not below 1, \
             or too near it for {}; a solution may exist, but {obstacle}",
            arith.name()
        )))
    } else if error.is_infinite() || residual.is_infinite() {
        Err(Error::Overflow(format!("the solution overflows {}: an entry is not finite", arith.name())))
    } else if error >= NO_DIGIT {
        Err(Error::NoSolution(format!("no digit of the series for X is right in {}, and {obstacle}", arith.name())))
    } else {
        warnings.extend((error >= FEW_DIGITS).then_some(Warning::IllConditioned(error)));
        Ok(None)
    }
}

/// `level` is that of the factor by which a solution magnifies rounding errors.
pub(super) fn judge_sensitivity(level: u32, arith: Arith, warnings: &mut Vec<Warning>) -> Result<()> {
    let error = level_value(level) * arith.roundoff();
    if error >= NO_DIGIT {
        return Err(Error::NoSolution(format!(
            "the equation has no unique solution: {}",
            reciprocal_eigenvalues(arith)
        )));
    }
    warnings.extend((error >= FEW_DIGITS).then_some(Warning::IllConditioned(error)));
    Ok(())
}

/// The error for Kronecker systems that are singular.
pub(super) fn not_unique(singular: &Singular, arith: Arith) -> Error {
    const NAMED: usize = 10;
    let named: Vec<String> = singular.matrices.iter().take(NAMED).map(usize::to_string).collect();
    let more = if singular.matrices.len() > NAMED { ", ..." } else { "" };
    let which = if singular.batch > 1 { format!(" at index {}{more}, from 0", named.join(", ")) } else { "".into() };
    let reason = singular.factor.map_or_else(
        || reciprocal_eigenvalues(arith),
        |factor| format!("the determinant of its Kronecker system shares a factor of {factor} with the modulus"),
    );
    Error::NoSolution(format!("the equation has no unique solution{which}: {reason}"))
}

fn reciprocal_eigenvalues(arith: Arith) -> String {
    format!("to the precision of {}, an eigenvalue of the left factor times one of the right is 1", arith.name())
}

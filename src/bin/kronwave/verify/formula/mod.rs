//! The check of a formula, which is read again here and carried out an operation at a time.
//!
//! The host does what is elementwise, and the sums. Each matrix operation runs alone on the device, and has to pass
//! its own check. So neither the library's parser, nor its fusion, nor its reuse of buffers is taken on trust.

mod entries;
mod matrices;
mod reader;

use kronwave::ndarray::ArrayD;
use kronwave::{Error, Gpu, Result, Ring};
use num_bigint::BigInt;

use super::gap::Gap;
use super::{Array, Finding, Host, TWO_DIGITS};
use crate::number::Number;

/// What a part of a formula comes to.
enum Term {
    /// A whole number of the formula's own, which may be an exponent or a size.
    Whole(BigInt),
    /// Any other number of the formula's own. It stays in f64 until it meets an array or a function.
    Real(f64),
    Array(ArrayD<f64>),
}

struct Replay<'a, R: Ring> {
    gpu: &'a Gpu,
    ring: R,
    host: Host,
    names: &'a [(&'a str, &'a ArrayD<R::Elem>)],
    /// The part of the formula that is still to be read.
    rest: &'a str,
    /// Of the matrix operations so far.
    steps: Finding,
    /// Whether the terms of a sum have cancelled so far that the device's roundings leave it fewer than two digits.
    has_cancelled: bool,
}

/// Compares the result with the replay's. The error is that of the worst matrix operation if that is larger.
pub fn formula<R: Ring<Elem: Number>>(
    gpu: &Gpu,
    ring: R,
    formula: &str,
    names: &[(&str, &ArrayD<R::Elem>)],
    result: &Array<R>,
) -> Result<Finding> {
    let host = Host::of(ring);
    let mut replay = Replay { gpu, ring, host, names, rest: formula, steps: Finding::default(), has_cancelled: false };
    let wanted = replay.whole_formula()?;
    if wanted.shape() != result.shape() {
        return Ok(Finding::of(f64::INFINITY));
    }
    let length = member_length(result.shape(), names.iter().map(|(_, input)| input.shape()));
    let (got, wanted) = (result.as_standard_layout(), wanted.as_standard_layout());
    let (got, wanted) = (got.as_slice().unwrap_or_default(), wanted.as_slice().unwrap_or_default());
    let has_cancelled = replay.has_cancelled;
    let finding = Finding::over(got.len().checked_div(length).unwrap_or(0), |member| {
        match compare(host, &got[member * length..][..length], &wanted[member * length..][..length]) {
            finding if has_cancelled && finding.error >= TWO_DIGITS => Finding::cancelled(),
            finding => finding,
        }
    });
    // The members of a step are not those of the result, so a step's error names none.
    let members = if replay.steps.error > finding.error { 1 } else { finding.members };
    Ok(Finding { members, residual: None, ..finding.followed_by(replay.steps) })
}

/// The entries in one member of a result: a matrix, or less where the formula has turned each matrix of an input's
/// batch into a vector or a number.
fn member_length<'a>(result: &[usize], inputs: impl Iterator<Item = &'a [usize]>) -> usize {
    let batch_rank = |shape: &[usize]| shape.len().saturating_sub(2);
    let kept_batches = inputs.filter(|input| result.starts_with(&input[..batch_rank(input)]));
    result[kept_batches.map(batch_rank).fold(batch_rank(result), usize::max)..].iter().product()
}

/// Compares one member. NaN and infinity are right where the host has them too.
fn compare<E: Number>(host: Host, got: &[E], wanted: &[f64]) -> Finding {
    let (mut gap, mut nan_entries) = (Gap::default(), 0);
    for (got, &wanted) in got.iter().map(|&got| got.into()).zip(wanted) {
        if got.is_nan() && wanted.is_nan() {
            nan_entries += 1;
        } else if wanted.is_finite() || got != wanted {
            gap.note_entry(host, got, wanted);
        }
    }
    Finding { nan_entries, ..Finding::of(gap.error(host)) }
}

/// The library accepted the formula, so this is for a part of the language that the check lacks.
fn unknown(what: &str) -> Error {
    Error::Unsupported(format!("the host's check cannot follow '{}'; leave out --verify", what.escape_debug()))
}

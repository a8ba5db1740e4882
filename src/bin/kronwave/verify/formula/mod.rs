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
use super::{Array, Host};
use crate::number::Number;

/// What a part of a formula comes to.
enum Term {
    /// A whole number of the formula's own, which may be an exponent or a size.
    Whole(BigInt),
    Array(ArrayD<f64>),
}

struct Replay<'a, R: Ring> {
    gpu: &'a Gpu,
    ring: R,
    host: Host,
    names: &'a [(&'a str, &'a ArrayD<R::Elem>)],
    /// The part of the formula that is still to be read.
    rest: &'a str,
    /// The largest error of the matrix operations so far.
    worst: f64,
}

/// The error of the result against the replay's, or that of the worst matrix operation if it is larger.
pub fn formula<R: Ring<Elem: Number>>(
    gpu: &Gpu,
    ring: R,
    formula: &str,
    names: &[(&str, &ArrayD<R::Elem>)],
    result: &Array<R>,
) -> Result<f64> {
    let host = Host::of(ring);
    let mut replay = Replay { gpu, ring, host, names, rest: formula, worst: 0.0 };
    let wanted = replay.whole_formula()?;
    if wanted.shape() != result.shape() {
        return Ok(f64::INFINITY);
    }
    let mut gap = Gap::default();
    for (&got, &wanted) in result.iter().zip(&wanted) {
        let (got, wanted) = (got.into(), R::Elem::nearest(wanted).into());
        // NaN and infinity are right where the host has them too.
        if wanted.is_finite() || !(got == wanted || got.is_nan() && wanted.is_nan()) {
            gap.note(got, if wanted.is_finite() { wanted } else { f64::NAN });
        }
    }
    Ok(gap.error(host).max(replay.worst))
}

/// The library accepted the formula, so this is for a part of the language that the check lacks.
fn unknown(what: &str) -> Error {
    Error::Unsupported(format!("the host's check cannot follow '{}'; leave out --verify", what.escape_debug()))
}

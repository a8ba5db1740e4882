//! Measurements as the rows of a table, printed as they come.

use super::problem::Measurement;

/// The titles over [`figures`].
pub const TITLES: &str = " device ms    wall ms   first ms  submissions  dispatches    error  check";

pub fn figures(measured: &Measurement) -> String {
    let [device, wall, first] = [measured.device_ms, measured.wall_ms, measured.first_ms].map(rounded);
    let (submissions, dispatches) = (measured.checked.submissions, measured.checked.dispatches);
    let (error, verdict) = (error_text(measured.error), if measured.is_right() { "ok" } else { "WRONG" });
    format!("{device:>10} {wall:>10} {first:>10} {submissions:>12} {dispatches:>11} {error:>8}  {verdict}")
}

pub fn error_text(error: f64) -> String {
    if error == 0.0 { "0".into() } else { format!("{error:.1e}") }
}

/// A figure with three significant digits, or with all that are before the point.
pub fn rounded(figure: f64) -> String {
    let decimals = (2.0 - figure.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{figure:.decimals$}")
}

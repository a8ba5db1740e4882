//! Compares the result of a formula with the host's.

use kronwave::num_complex::Complex64;

use super::parts::Parts;
use crate::verify::gap::Gap;
use crate::verify::{Finding, Host, TWO_DIGITS};

/// The finding for each member of `length` entries.
pub(super) fn compare(host: Host, [got, wanted]: [&Parts; 2], length: usize, has_cancelled: bool) -> Finding {
    if wanted.real.shape() != got.real.shape() {
        return Finding::of(f64::INFINITY);
    }
    let [got, wanted] = [got, wanted]
        .map(|parts| (parts.real.as_standard_layout(), parts.imaginary.as_ref().map(|part| part.as_standard_layout())));
    let is_complex = got.1.is_some() || wanted.1.is_some();
    Finding::over(got.0.len().checked_div(length).unwrap_or(0), |member| {
        let [got, wanted] = [&got, &wanted].map(|(real, imaginary)| {
            let (real, imaginary) =
                (real.as_slice().unwrap_or_default(), imaginary.as_ref().and_then(|part| part.as_slice()));
            (member * length..(member + 1) * length)
                .map(move |at| Complex64::new(real[at], imaginary.map_or(0.0, |part| part[at])))
        });
        match compare_member(host, got.zip(wanted), is_complex) {
            finding if has_cancelled && finding.error >= TWO_DIGITS => Finding::cancelled(),
            finding => finding,
        }
    })
}

/// NaN and infinity are right where the host has them too. Which parts of a complex number those are depends on the
/// formula by which it was reached, so any two that are not finite agree.
fn compare_member(host: Host, pairs: impl Iterator<Item = (Complex64, Complex64)>, is_complex: bool) -> Finding {
    let (mut gap, mut nan_entries) = (Gap::default(), 0);
    for (got, wanted) in pairs {
        if !got.is_finite() && !wanted.is_finite() && (is_complex || got == wanted || (got.is_nan() && wanted.is_nan()))
        {
            nan_entries += usize::from(got.is_nan());
        } else {
            gap.note_entry(host, got.re, wanted.re);
            if is_complex {
                gap.note_entry(host, got.im, wanted.im);
            }
        }
    }
    Finding { nan_entries, ..Finding::of(gap.error(host)) }
}

/// The entries in one member of a result: a matrix, or less where the formula has turned each matrix of an input's
/// batch into a vector or a number.
pub(super) fn member_length<'a>(result: &[usize], inputs: impl Iterator<Item = &'a [usize]>) -> usize {
    let batch_rank = |shape: &[usize]| shape.len().saturating_sub(2);
    let kept_batches = inputs.filter(|input| result.starts_with(&input[..batch_rank(input)]));
    result[kept_batches.map(batch_rank).fold(batch_rank(result), usize::max)..].iter().product()
}

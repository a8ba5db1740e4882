//! Judges what a check found, and puts it into words.

use kronwave::DType;

use super::{Finding, TWO_DIGITS};
use crate::failure::Failure;
use crate::messages::say;
use crate::number::{Kind, Number};

/// At this relative error no digit is right.
const NO_DIGIT: f64 = 0.5;

/// Each verdict holds what was found.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// Every member is exact, or has at least two right digits.
    Verified(String),
    /// Nothing shows that the device failed, but some member has fewer digits, or cannot be judged.
    Unconfirmed(String),
    /// A residue differs, or some member has no right digit.
    Wrong(String),
}

impl Verdict {
    /// Says what was found, and fails if the result is wrong, unless it is forced.
    pub fn announce(self, dtype: DType, force: bool) -> Result<(), Failure> {
        match self {
            Self::Verified(found) => say(format_args!("verified: {found}")),
            Self::Unconfirmed(found) => log::warn!("the host's check does not confirm the result: {found}"),
            Self::Wrong(found) if force => log::warn!("the host's check failed: {found}"),
            Self::Wrong(found) => {
                let unless = if dtype.digits().is_some() {
                    "unless the problem is too ill-conditioned for the type, "
                } else {
                    ""
                };
                return Err(Failure::Unverified(format!("{found}; {unless}try --portable or another adapter")));
            }
        }
        Ok(())
    }
}

/// `force` tells whether the result may have members with no value.
pub fn judge<E: Number>(finding: Finding, is_formula: bool, force: bool) -> Verdict {
    let Finding { error, worst, members, .. } = finding;
    let is_exact = E::KIND == Kind::Residue;
    let method = if is_formula { ", checked step by step" } else { "" };
    let residual = finding.residual.map(|residual| format!("relative residual {residual:.1e}"));

    if error >= TWO_DIGITS || (is_exact && error > 0.0) {
        let place = if members > 1 { format!(" at index {worst} of the batch, from 0") } else { String::new() };
        let beside = residual.map_or(String::new(), |residual| format!(", beside a {residual}"));
        let found = format!("relative error {error:.1e}{place}{beside}{method}");
        return match is_exact {
            true => Verdict::Wrong(format!("{:.2}% of the numbers compared differ{place}{method}", error * 100.0)),
            false if error >= NO_DIGIT => Verdict::Wrong(found),
            false => Verdict::Unconfirmed(format!("fewer than two digits are right: {found}")),
        };
    }

    let found = match &residual {
        _ if is_exact => "exact".into(),
        Some(residual) => format!("{residual}, and at least {} right digits", digits::<E>(error)),
        None => format!("relative error {error:.1e}"),
    };
    let mut doubts = doubts(finding, is_exact, is_formula);
    if doubts.is_empty() {
        return Verdict::Verified(format!("{found}{method}"));
    }
    if is_formula || finding.undefined + finding.undecided + finding.cancelled < members {
        doubts.push(format!("for the rest: {found}{method}"));
    } else {
        doubts.extend(residual);
    }
    let doubts = doubts.join("; ");
    if finding.undefined > 0 && !force { Verdict::Wrong(doubts) } else { Verdict::Unconfirmed(doubts) }
}

/// The decimal digits that this error leaves, and that the type can hold.
fn digits<E: Number>(error: f64) -> u32 {
    -error.max(E::EPSILON).log10() as u32
}

/// Why parts of the result have no error to show.
fn doubts(finding: Finding, is_exact: bool, is_formula: bool) -> Vec<String> {
    let part = |count: usize| match finding.members {
        _ if is_formula => "a step".into(),
        1 => "it".into(),
        members => format!("{count} of its {members} members"),
    };
    let no_value = if is_exact { "there is no inverse for" } else { "there is only NaN in" };
    let counted = [
        (finding.undefined, no_value),
        (finding.undecided, "f64 is too narrow, and wider floats are too slow, for the host to work out"),
        (finding.cancelled, "terms that cancel leave fewer than two digits in"),
    ];
    let mut doubts: Vec<String> = counted
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, doubt)| format!("{doubt} {}", part(*count)))
        .collect();
    if finding.nan_entries > 0 {
        doubts.push(format!("there is NaN in {} of its entries, as on the host", finding.nan_entries));
    }
    doubts
}

//! Advice that depends on the ring: remedies for a refusal, and a warning when integers were rounded.

use kronwave::Error;

use super::Operation;
use super::inputs::Operand;
use crate::number::{Kind, Number};

/// Adds the options that may help to a problem with no answer. The error keeps its class.
pub fn with_remedy<E: Number>(error: Error, operation: &Operation, operands: &[Operand<E>], has_f64: bool) -> Error {
    let wider = (E::KIND == Kind::F32 && has_f64).then_some("--dtype f64");
    let remedy = |last: &str| wider.map_or(last.into(), |wider| format!("try {wider}, or {last}"));
    match error {
        Error::Singular(singular) => {
            let inverts_a =
                matches!(operation, Operation::Inverse { .. } | Operation::Solve { .. } | Operation::Power { .. });
            let file = if inverts_a { format!("{}: ", operands[0].name) } else { String::new() };
            let last = match E::KIND {
                Kind::Residue if singular.batch > singular.matrices.len() => "use --force to write the others",
                Kind::Residue => "choose another matrix or modulus",
                _ => "use --force to write the result anyway",
            };
            Error::NoSolution(format!("{file}{singular}; {}", remedy(last)))
        }
        // It lists its own causes, and a wider type mends only one of them.
        Error::Overflow(what) if what.contains("NaN") => Error::Overflow(what),
        Error::Overflow(what) if are_integers(operands) && keeps_integers(operation) => {
            Error::Overflow(format!("{what}; {}", remedy("use --mod M for exact integers")))
        }
        Error::Overflow(what) => Error::Overflow(format!("{what}; {}", remedy("scale the input"))),
        Error::Unsupported(what) if what.contains("prime modulus") => {
            // A formula and its caret may follow the first line.
            let (line, rest) = what.split_at(what.find('\n').unwrap_or(what.len()));
            Error::Unsupported(format!("{line}; use --mod with a prime, such as \"2**31-1\"{rest}"))
        }
        other => other,
    }
}

fn are_integers<E>(operands: &[Operand<E>]) -> bool {
    operands.iter().all(|operand| operand.integer_bound.is_some())
}

/// Whether integer operands can be expected to give an integer result.
fn keeps_integers(operation: &Operation) -> bool {
    use Operation::*;
    match operation {
        KronSum { .. } | Kron { .. } | Matmul { .. } | Iterate { .. } | Eval { .. } => true,
        Power { e, .. } => !e.is_negative(),
        Det { log, .. } => !log,
        _ => false,
    }
}

/// Watches a float computation on integers for magnitudes past those that the type holds exactly.
pub struct Exactness {
    /// The largest magnitude so far, while everything has been an integer.
    largest: Option<f64>,
    warned: bool,
}

impl Exactness {
    /// Warns at once about an operand that was rounded on its way in.
    pub fn new<E: Number>(operation: &Operation, operands: &[Operand<E>]) -> Self {
        if E::KIND == Kind::Residue || !are_integers(operands) {
            return Self { largest: None, warned: false };
        }
        let bounds = || operands.iter().filter_map(|operand| operand.integer_bound);
        let rounded = operands.iter().zip(bounds()).find(|(operand, bound)| !operand.is_float && *bound > limit::<E>());
        if let Some((operand, _)) = rounded {
            warn_beyond::<E>(&format!("{} has integers", operand.name));
            return Self { largest: None, warned: true };
        }
        // The terms of a product can be rounded and then cancel, which the result does not show.
        let terms = if matches!(operation, Operation::Matmul { .. }) { bounds().product() } else { 0.0 };
        Self { largest: keeps_integers(operation).then_some(terms), warned: false }
    }

    pub fn watch<E: Number>(&mut self, entries: &[E]) {
        self.largest = self.largest.and_then(|largest| {
            let mut sizes = entries.iter().map(|&entry| entry.into().abs()).filter(|size| size.is_finite());
            sizes.try_fold(largest, |largest, size| {
                (size >= limit::<E>() || size as i64 as f64 == size).then_some(largest.max(size))
            })
        });
    }

    /// Warns about a result that is too large, and tells whether there has been a warning.
    pub fn finish<E: Number>(self) -> bool {
        // The first integer past the limit rounds to the limit itself.
        let too_large = self.largest.is_some_and(|largest| largest >= limit::<E>());
        if too_large {
            warn_beyond::<E>("the inputs are integers, and the computation reaches values");
        }
        self.warned || too_large
    }
}

/// Up to here, a float holds every integer.
pub fn limit<E: Number>() -> f64 {
    (1u64 << E::DIGITS) as f64
}

pub fn warn_beyond<E: Number>(subject: &str) {
    let (digits, name) = (E::DIGITS, E::NAME);
    log::warn!("{subject} beyond 2^{digits}, which {name} may round; use --mod M for exact integers");
}

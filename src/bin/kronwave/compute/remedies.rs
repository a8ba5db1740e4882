//! The options that may help with a problem that has no answer, which depend on the type that it ran in.

use kronwave::{Cause, DType, Error, Reason};

use crate::failure::Failure;

/// The remedy for integers that floats would round.
pub const EXACT_INTEGERS: &str = "use --mod M for exact integers";

/// The same for the commands that have this flag.
pub const EXACT_FLAG: &str = "use --exact for all digits, or --mod M for residues";

/// For a modulus that is often taken for a binary field.
fn not_the_field(dtype: DType) -> Option<String> {
    let k = dtype.modulus().filter(|modulus| modulus.is_power_of_two() && (4..=1 << 16).contains(modulus))?.ilog2();
    Some(format!("mod 2**{k} is not the field GF(2**{k}), for which there is --field \"2**{k}\""))
}

/// An error in the making of a graph of this type.
pub fn refused_graph(error: Error, dtype: DType) -> Failure {
    match not_the_field(dtype).filter(|_| error.reason() == Some(Reason::NeedsPrimeModulus)) {
        None => error.into(),
        remedy => Failure::Error { error, file: None, remedy },
    }
}

/// What the remedies depend on.
pub struct Circumstances<'a> {
    /// The type to which `--dtype` would have to be set for the same inputs.
    pub dtype: DType,
    pub has_f64: bool,
    /// Whether the inputs are integers, and the result would be too.
    pub expects_integers: bool,
    pub is_solve: bool,
    /// Whether it is the determinant of integers.
    pub has_exact_form: bool,
    /// The file of the matrix that the command inverts, if there is just one.
    pub inverted: Option<&'a str>,
}

impl Circumstances<'_> {
    pub fn with_remedy(&self, failure: Failure) -> Failure {
        let (error, known) = match failure {
            Failure::Error { error, remedy, .. } => (error, remedy),
            other @ Failure::Unverified(_) => return other,
        };
        let hint = match &error {
            Error::Singular(singular) if singular.cause == Cause::Inconsistent => None,
            Error::Singular(_) if self.is_solve && self.dtype.is_finite_field() => {
                Some("--any gives a solution if the system is consistent".into())
            }
            Error::Singular(_) => not_the_field(self.dtype),
            Error::DeterminantRange(_) if self.has_exact_form => Some("--exact gives all its digits".into()),
            _ => None,
        };
        let (file, remedy) = known.map_or_else(|| self.remedy(&error), |known| (None, Some(known)));
        let remedy = remedy.into_iter().chain(hint).reduce(|first, second| format!("{first}; {second}"));
        Failure::Error { error, file: file.map(str::to_owned), remedy }
    }

    /// The file that is to blame, and what to do.
    fn remedy(&self, error: &Error) -> (Option<&str>, Option<String>) {
        let (file, last) = match error {
            Error::Singular(singular)
                if singular.cause == Cause::Inconsistent && singular.batch == singular.matrices.len() =>
            {
                return (None, None);
            }
            Error::Singular(singular) if singular.cause == Cause::NotPositiveDefinite => {
                let others = singular.batch > singular.matrices.len();
                (
                    None,
                    if others {
                        "use --force to write the others"
                    } else {
                        "use lu or eigh, which need no definiteness"
                    },
                )
            }
            Error::Singular(_) if !self.dtype.is_exact() => (self.inverted, "use --force to write the result anyway"),
            Error::Singular(singular) if singular.batch > singular.matrices.len() => {
                (self.inverted, "use --force to write the others")
            }
            Error::Singular(_) if self.dtype.modulus().is_none() => (self.inverted, "choose another matrix"),
            Error::Singular(_) => (self.inverted, "choose another matrix or modulus"),
            // One with a reason lists its own causes, and a wider type mends only one of them.
            Error::Overflow(_) if error.reason().is_none() => {
                (None, if self.expects_integers { EXACT_INTEGERS } else { "scale the input" })
            }
            _ => return (None, None),
        };
        let remedy = match self.dtype {
            DType::F32 if self.has_f64 => format!("try --dtype f64, or {last}"),
            DType::C64 if self.has_f64 => format!("try --dtype c128, or {last}"),
            _ => last.into(),
        };
        (file, Some(remedy))
    }
}

//! The options that may help with a problem that has no answer, which depend on the type that it ran in.

use kronwave::{Cause, DType, Error};

use crate::failure::Failure;

/// The remedy for integers that floats would round.
pub const EXACT_INTEGERS: &str = "use --mod M for exact integers";

/// What the remedies depend on.
pub struct Circumstances<'a> {
    /// The type to which `--dtype` would have to be set for the same inputs.
    pub dtype: DType,
    pub has_f64: bool,
    /// Whether the inputs are integers, and the result would be too.
    pub expects_integers: bool,
    /// The file of the matrix that the command inverts, if there is just one.
    pub inverted: Option<&'a str>,
}

impl Circumstances<'_> {
    pub fn with_remedy(&self, failure: Failure) -> Failure {
        let Failure::Error { error, remedy: None, .. } = failure else { return failure };
        let (file, last) = match &error {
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
            Error::Singular(_) if self.dtype.modulus().is_none() => {
                (self.inverted, "use --force to write the result anyway")
            }
            Error::Singular(singular) if singular.batch > singular.matrices.len() => {
                (self.inverted, "use --force to write the others")
            }
            Error::Singular(_) => (self.inverted, "choose another matrix or modulus"),
            // One with a reason lists its own causes, and a wider type mends only one of them.
            Error::Overflow(_) if error.reason().is_none() => {
                (None, if self.expects_integers { EXACT_INTEGERS } else { "scale the input" })
            }
            _ => return error.into(),
        };
        let remedy = match self.dtype {
            DType::F32 if self.has_f64 => format!("try --dtype f64, or {last}"),
            DType::C64 if self.has_f64 => format!("try --dtype c128, or {last}"),
            _ => last.into(),
        };
        Failure::Error { error, file: file.map(str::to_owned), remedy: Some(remedy) }
    }
}

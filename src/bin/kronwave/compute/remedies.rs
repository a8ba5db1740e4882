//! The options that may help with a problem that has no answer, which depend on the type that it ran in.

use kronwave::{DType, Error};

use crate::failure::Failure;

/// The remedy for integers that floats would round.
pub const EXACT_INTEGERS: &str = "use --mod M for exact integers";

/// What the remedies depend on.
pub struct Circumstances<'a> {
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
        let can_widen = self.dtype == DType::F32 && self.has_f64;
        let remedy = if can_widen { format!("try --dtype f64, or {last}") } else { last.into() };
        Failure::Error { error, file: file.map(str::to_owned), remedy: Some(remedy) }
    }
}

//! The one error type of the crate.

use std::fmt;
use std::path::PathBuf;

/// The result of every fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed. [`Error::kind`] sorts the variants by whose move it is.
///
/// ```
/// # use kronwave::{Error, ErrorKind, Gpu, ndarray::array};
/// let gpu = Gpu::new()?;
/// let error = gpu.inverse(&array![[1.0f32, 2.0]]).unwrap_err();
/// assert!(matches!(error, Error::Shape(_)));
/// assert_eq!(error.kind(), ErrorKind::Input);
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No adapter was found, or none is the one asked for.
    #[error("{0}")]
    NoAdapter(String),
    /// The driver failed, lost the device or cut a run short.
    #[error("the device failed: {0}")]
    Device(String),
    /// The request is within the budget, but the memory is not free now. The [`Gpu`](crate::Gpu) still works.
    #[error("out of memory{}; free some memory or lower the memory budget", asking_for(*.needed))]
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the allocation that failed, in bytes, or 0 if it was one of the driver's own.
        needed: u128,
    },
    /// The system failed to read or write a file.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// An argument, an entry or a file is wrong or missing.
    #[error("{0}")]
    Input(String),
    /// The operands' shapes do not suit the operation.
    #[error("{0}")]
    Shape(String),
    /// The ring or the adapter does not offer the operation.
    #[error("{0}")]
    Unsupported(String),
    /// The request is past a stated limit.
    #[error("{0}")]
    Limit(String),
    /// The request can never fit in the device memory budget.
    #[error("this needs {} of device memory, and {} is available", Bytes(*.needed), Bytes(*.available))]
    #[non_exhaustive]
    TooLarge {
        /// The bytes that the request needs, at least.
        needed: u128,
        /// The budget, in bytes.
        available: u128,
    },
    /// A matrix has no inverse, no digit of it would be right, or a factorisation fails; its [`Cause`] says which.
    #[error("{0}")]
    Singular(Singular),
    /// A result is outside the range of the float type.
    #[error("{0}")]
    Overflow(String),
    /// A determinant is outside the range of the float type; its logarithm is not.
    #[error("the determinant overflows or underflows {0}")]
    DeterminantRange(&'static str),
    /// An equation has no unique solution, or none that the method can reach.
    #[error("{0}")]
    NoSolution(String),
    /// A wait for the device was given up, as [`Gpu::interruptible`](crate::Gpu::interruptible) allows.
    #[error("the wait for the device was interrupted")]
    Interrupted,
}

fn asking_for(bytes: u128) -> String {
    if bytes == 0 { String::new() } else { format!(" while asking for {}", Bytes(bytes)) }
}

/// The three classes of [`Error`], which are also the command's exit statuses 1, 2 and 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The device or the system failed.
    System,
    /// The call or an input is wrong, or past a stated limit.
    Input,
    /// The problem has no answer: it is singular, diverges or overflows.
    NoAnswer,
}

/// Tells apart errors of one variant that call for different remedies, so that no program has to read a message.
///
/// ```
/// # use kronwave::{F32, Gpu, Reason};
/// let mut plan = Gpu::new()?.plan(F32);
/// let identity = plan.eye(2)?;
/// assert_eq!(plan.rank(identity).unwrap_err().reason(), Some(Reason::NeedsPrimeModulus));
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// An [`Error::Device`] of the kind that a watchdog causes. [`Options::max_work`](crate::Options::max_work) may
    /// help.
    Stopped,
    /// An [`Error::Device`] that is this library's own fault.
    Bug,
    /// An [`Error::Overflow`] in which an elementwise formula handed NaN or infinity to a matrix operation.
    NotFiniteOperand,
    /// An [`Error::Unsupported`] for an operation that exists only mod a prime.
    NeedsPrimeModulus,
    /// An [`Error::Input`] for NaN or an infinity in an input that a matrix operation reads.
    NotFiniteInput,
    /// An [`Error::Input`] for an index that turned out to be out of range as the plan ran.
    IndexRange,
    /// An [`Error::Overflow`] of integers that must not wrap.
    IntegerRange,
}

/// These variants of [`Error`] are public with a message as their only field, so a reason has to travel in that. Each
/// has a fixed phrase, which a message gets by displaying the reason, and which [`Error::reason`] looks for.
impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stopped => "if a display uses this adapter, bound the work in a submission",
            Self::Bug => "which is a bug in kronwave",
            Self::NotFiniteOperand => "an elementwise formula gives NaN or infinity",
            Self::NeedsPrimeModulus => "needs a prime modulus",
            Self::NotFiniteInput => "only elementwise formulas take values that are not finite",
            Self::IndexRange => "an index is out of range for an axis",
            Self::IntegerRange => "does not fit in 32 bits",
        })
    }
}

impl Error {
    /// The finer cause, for those errors that have one.
    pub fn reason(&self) -> Option<Reason> {
        let (message, reasons): (&str, &[Reason]) = match self {
            Self::Device(message) => (message, &[Reason::Stopped, Reason::Bug]),
            Self::Overflow(message) => (message, &[Reason::NotFiniteOperand, Reason::IntegerRange]),
            Self::Input(message) => (message, &[Reason::NotFiniteInput, Reason::IndexRange]),
            Self::Unsupported(message) => (message, &[Reason::NeedsPrimeModulus]),
            _ => return None,
        };
        // Later lines may quote the user's formula.
        let first_line = message.lines().next()?;
        reasons.iter().copied().find(|reason| first_line.contains(&reason.to_string()))
    }

    /// The same error, which names the place where it arose, if that is in a script or a loop.
    pub(crate) fn at(self, place: Option<Place>) -> Self {
        use Error::*;
        let Some(place) = place else { return self };
        let placed = |text: String| format!("{place}: {text}");
        match self {
            Singular(singular) => Singular(self::Singular { place: Some(Box::new(place)), ..singular }),
            Input(text) => Input(placed(text)),
            Overflow(text) => Overflow(placed(text)),
            NoSolution(text) => NoSolution(placed(text)),
            DeterminantRange(_) => Overflow(placed(self.to_string())),
            other => other,
        }
    }

    /// The same error, which names the members that it is about, if those are known.
    pub(crate) fn of_members(self, failed: Option<String>) -> Self {
        let Some(failed) = failed else { return self };
        match self {
            Self::Overflow(text) => Self::Overflow(format!("for {failed}, {text}")),
            Self::Input(text) => Self::Input(format!("for {failed}, {text}")),
            Self::NoSolution(text) => Self::NoSolution(format!("for {failed}, {text}")),
            other => other,
        }
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        use Error::*;
        match self {
            NoAdapter(_) | Device(_) | OutOfMemory { .. } | Io { .. } | Interrupted => ErrorKind::System,
            Input(_) | Shape(_) | Unsupported(_) | Limit(_) | TooLarge { .. } => ErrorKind::Input,
            Singular(_) | Overflow(_) | DeterminantRange(_) | NoSolution(_) => ErrorKind::NoAnswer,
        }
    }
}

/// The matrices that an inversion or a factorisation refused.
///
/// ```
/// # use kronwave::{Error, Gpu, ndarray::array};
/// let batch = array![[[2.0f32]], [[0.0]], [[4.0]]];
/// let Err(Error::Singular(singular)) = Gpu::new()?.inverse(&batch) else { panic!("0 has no inverse") };
/// assert_eq!((singular.matrices, singular.batch), (vec![1], 3));
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Singular {
    /// Their positions in the batch, counted from 0 in row-major order; `[0]` for a single matrix.
    pub matrices: Vec<usize>,
    /// How many matrices the batch has.
    pub batch: usize,
    /// Mod m: the product of the primes of m that divide one of their determinants.
    pub factor: Option<u64>,
    /// Why they were refused.
    pub cause: Cause,
    /// Where they are inverted, if that is in a script or a loop.
    pub place: Option<Box<Place>>,
}

/// Where in a script or a loop a run failed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Place {
    /// The line of the script, counted from 1.
    pub line: Option<usize>,
    /// The first round that failed in each loop around it, from the outermost. Rounds are counted from 0.
    pub rounds: Vec<u32>,
    /// A noun for what was computed. Its wording may change between releases.
    pub operation: &'static str,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}, ")?;
        }
        if !self.rounds.is_empty() {
            let rounds: Vec<String> = self.rounds.iter().map(|round| format!("round {round}")).collect();
            write!(f, "{} (from 0), ", rounds.join(", inner "))?;
        }
        write!(f, "in the {}", self.operation)
    }
}

/// The first few positions of some members of a batch, for a message.
pub(crate) fn listed(members: &[usize]) -> String {
    const NAMED: usize = 10;
    let named: Vec<String> = members.iter().take(NAMED).map(usize::to_string).collect();
    format!("index {}{}, from 0", named.join(", "), if members.len() > NAMED { ", ..." } else { "" })
}

/// Why matrices have no inverse or factor that could be handed over.
///
/// ```
/// # use kronwave::{Cause, Error, Gpu, ndarray::array};
/// let nearly = array![[0.1f32, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]];
/// let Err(Error::Singular(singular)) = Gpu::new()?.inverse(&nearly) else { panic!("no digit would be right") };
/// assert_eq!(singular.cause, Cause::IllConditioned);
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// They are exactly singular.
    Singular,
    /// They have inverses, but a rounding of their entries would change every digit of those.
    IllConditioned,
    /// Their entries grew so much during elimination that no digit was left.
    Growth,
    /// The matrices of a batch have different causes, or the run that tells them apart could not be made.
    Unspecified,
    /// They have no Cholesky factor.
    NotPositiveDefinite,
    /// The rotations for their eigenvalues or singular values did not converge.
    NotConverged,
    /// Their equations have no solution that the method can reach. Only
    /// [`Options::force`](crate::Options::force) reports this cause; without it, that is [`Error::NoSolution`].
    NoSolution,
    /// Their right-hand sides are not combinations of their columns.
    Inconsistent,
}

impl fmt::Display for Singular {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.matrices.len();
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        let [one, many] =
            if self.cause == Cause::Inconsistent { ["system", "systems"] } else { ["matrix", "matrices"] };
        if self.batch == 1 {
            write!(f, "the {one}")?;
        } else {
            write!(f, "{count} of {} {many} ({})", self.batch, listed(&self.matrices))?;
        }
        let is = if count == 1 { "is" } else { "are" };
        match (self.factor, self.cause) {
            (Some(factor), _) if count == 1 => {
                write!(f, " is singular: the determinant shares the factor {factor} with the modulus")
            }
            (Some(factor), _) => {
                write!(f, " are singular: each determinant shares a factor of {factor} with the modulus")
            }
            (None, Cause::Singular) => write!(f, " {is} singular: the determinant is exactly 0"),
            (None, Cause::IllConditioned) => {
                write!(
                    f,
                    " {is} singular to working precision: so ill-conditioned that no digit of the result could be trusted"
                )
            }
            (None, Cause::Growth) => {
                write!(f, " cannot be inverted: growth in the elimination, by rows and by columns alike, left no digit")
            }
            (None, Cause::NotPositiveDefinite) => write!(f, " {is} not positive definite to working precision"),
            (None, Cause::NotConverged) => {
                write!(f, " {is} not diagonal after the last sweep: Jacobi's method did not converge")
            }
            (None, Cause::NoSolution) => {
                write!(f, " {is} left with NaN: the equation has no unique solution that could be found")
            }
            (None, Cause::Inconsistent) => write!(f, " {is} inconsistent: no X has A X = B"),
            (None, Cause::Unspecified) => {
                write!(f, " {is} singular to working precision: no digit of the inverse would be right")
            }
        }
    }
}

/// A size that displays in binary units.
pub(crate) struct Bytes(pub u128);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
        let unit = (self.0.max(1).ilog2() as usize / 10).min(UNITS.len() - 1);
        let value = self.0 as f64 / 1024f64.powi(unit as i32);
        write!(f, "{value:.*} {}", usize::from(unit > 0), UNITS[unit])
    }
}

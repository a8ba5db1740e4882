//! Why a command failed, as one message and an exit status.

use std::fmt;
use std::io::ErrorKind::{BrokenPipe, QuotaExceeded, StorageFull};
use std::process::ExitCode;

use kronwave::{Error, ErrorKind, Reason};

use crate::messages::say;

#[derive(Debug)]
pub enum Failure {
    /// An error of the library's kinds. Its messages name no option, so a remedy that does is added here.
    Error { error: Error, file: Option<String>, remedy: Option<String> },
    /// The host's check found the result wrong. That has the status of a device's failure, but not its words, since
    /// rounding may be the cause.
    Unverified(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error { remedy: remedy(&error).map(str::to_owned), error, file: None }
    }
}

impl Failure {
    pub fn report(&self) -> ExitCode {
        let kind = match self {
            Self::Error { error: Error::Io { source, .. }, .. } if source.kind() == BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Self::Error { error, .. } => error.kind(),
            Self::Unverified(_) => ErrorKind::System,
        };
        say(format_args!("error: {self}"));
        ExitCode::from(match kind {
            ErrorKind::Input => 2,
            ErrorKind::NoAnswer => 3,
            _ => 1,
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unverified(found) => write!(f, "the host's check failed: {found}. --force keeps the result"),
            Self::Error { error, file, remedy } => {
                let file = file.as_ref().map_or(String::new(), |file| format!("{file}: "));
                let remedy = remedy.as_ref().map_or(String::new(), |remedy| format!("; {remedy}"));
                // A formula with a caret, or a compiler's listing, may follow the first line.
                let message = error.to_string();
                let (line, rest) = message.split_at(message.find('\n').unwrap_or(message.len()));
                write!(f, "{file}{line}{remedy}{rest}")
            }
        }
    }
}

fn remedy(error: &Error) -> Option<&'static str> {
    Some(match (error, error.reason()) {
        (_, Some(Reason::Stopped)) => "--max-work 1e11 does that",
        (_, Some(Reason::NeedsPrimeModulus)) => r#"use --mod with a prime, such as "2**31-1""#,
        (Error::Device(_), None) => "try --portable, or another adapter from 'kronwave devices'",
        (Error::OutOfMemory { .. }, _) => "--max-memory sets the budget",
        (Error::TooLarge { .. }, _) => "--max-memory sets the budget, if the device has more",
        (Error::DeterminantRange(_), _) => "'det --log' gives its sign and logarithm, as slogdet does in a formula",
        (Error::Io { source, .. }, _) if matches!(source.kind(), StorageFull | QuotaExceeded) => {
            "free some space or write elsewhere"
        }
        _ => return None,
    })
}

#[test]
fn only_a_run_that_was_stopped_gets_advice_about_watchdogs() {
    let advises_it = |error: Error| remedy(&error).is_some_and(|remedy| remedy.contains("--max-work"));
    assert!(advises_it(Error::Device(format!("the driver cut the run short; {}", Reason::Stopped))));
    assert!(!advises_it(Error::Device("its driver did not compile the shader gemm".into())));
    assert!(!advises_it(Error::Device("it gave wrong results in inverse-64".into())));
    assert!(!advises_it(Error::NoAdapter("no GPU adapter was found".into())));
}

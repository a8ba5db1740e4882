//! Turns an error into one message and an exit status.

use std::io::ErrorKind::{BrokenPipe, QuotaExceeded, StorageFull};
use std::process::ExitCode;

use kronwave::{Error, ErrorKind};

use crate::messages::say;

pub fn report(error: &Error) -> ExitCode {
    if matches!(error, Error::Io { source, .. } if source.kind() == BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    match remedy(error) {
        Some(remedy) => say(format_args!("error: {error}; {remedy}")),
        None => say(format_args!("error: {error}")),
    }
    ExitCode::from(match error.kind() {
        ErrorKind::Input => 2,
        ErrorKind::NoAnswer => 3,
        _ => 1,
    })
}

/// The library's messages name no option, so that is done here.
fn remedy(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::Device(_) => "try --portable or another adapter, or --max-work 1e11 if a display's watchdog stopped it",
        Error::OutOfMemory { .. } => "--max-memory sets the budget",
        Error::TooLarge { .. } => "--max-memory sets the budget, if the device has more",
        Error::DeterminantRange(_) => "'det --log' gives its sign and logarithm, as slogdet does in a formula",
        Error::Io { source, .. } if matches!(source.kind(), StorageFull | QuotaExceeded) => {
            "free some space or write elsewhere"
        }
        _ => return None,
    })
}

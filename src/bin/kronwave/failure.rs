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
        Error::Device(what) if what.contains("bound the work") => "--max-work 1e11 does that",
        Error::Device(what) if what.contains("a bug in kronwave") => return None,
        Error::Device(_) => "try --portable, or another adapter from 'kronwave devices'",
        Error::OutOfMemory { .. } => "--max-memory sets the budget",
        Error::TooLarge { .. } => "--max-memory sets the budget, if the device has more",
        Error::DeterminantRange(_) => "'det --log' gives its sign and logarithm, as slogdet does in a formula",
        Error::Io { source, .. } if matches!(source.kind(), StorageFull | QuotaExceeded) => {
            "free some space or write elsewhere"
        }
        _ => return None,
    })
}

#[test]
fn only_a_run_that_was_stopped_gets_advice_about_watchdogs() {
    let advises_it = |error: Error| remedy(&error).is_some_and(|remedy| remedy.contains("--max-work"));
    assert!(advises_it(Error::Device("the driver cut the run short; bound the work in a submission".into())));
    assert!(!advises_it(Error::Device("its driver did not compile the shader gemm".into())));
    assert!(!advises_it(Error::Device("it gave wrong results in inverse-64".into())));
    assert!(!advises_it(Error::NoAdapter("no GPU adapter was found".into())));
}

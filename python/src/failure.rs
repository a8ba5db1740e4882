//! Turns the library's errors, and any panic, into the package's exceptions.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use kronwave::{Error, Reason};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::process::unless_exiting;

pyo3::import_exception!(kronwave._errors, DeviceError);
pyo3::import_exception!(kronwave._errors, IntegerOverflowError);
pyo3::import_exception!(kronwave._errors, NonFiniteError);
pyo3::import_exception!(kronwave._errors, OutOfRangeError);
pyo3::import_exception!(kronwave._errors, ShapeError);
pyo3::import_exception!(kronwave._errors, SingularError);

thread_local! {
    /// What a signal's handler raised while this thread waited for the device.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
    static IS_IN_HANDLER: Cell<bool> = const { Cell::new(false) };
}

/// Runs the handlers of any pending signals, and returns whether one has raised an exception or the process is exiting.
pub fn is_interrupted() -> bool {
    let was_in_handler = IS_IN_HANDLER.replace(true);
    let raised = unless_exiting().err().or_else(|| Python::try_attach(|py| py.check_signals().err()).flatten());
    IS_IN_HANDLER.set(was_in_handler);
    raised.map(|raised| RAISED.set(Some(raised))).is_some()
}

/// Whether a signal's handler is running in the middle of this thread's wait.
pub fn is_in_handler() -> bool {
    IS_IN_HANDLER.get()
}

/// Makes calls of the library.
pub fn guarded<T>(calls: impl FnOnce() -> kronwave::Result<T>) -> PyResult<T> {
    let outcome = catch_unwind(AssertUnwindSafe(calls)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        DeviceError::new_err(format!("{}, {}", message.unwrap_or("a call failed"), Reason::Bug))
    })?;
    outcome.map_err(exception)
}

fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match (error.reason(), error) {
        (Some(Reason::NotFiniteInput), _) => NonFiniteError::new_err(message),
        (Some(Reason::IndexRange), _) => OutOfRangeError::new_err(message),
        (Some(Reason::IntegerRange), _) => IntegerOverflowError::new_err(message),
        (_, Error::Singular(singular)) => SingularError::new_err((message, singular.matrices)),
        (_, Error::NoSolution(_)) => SingularError::new_err(message),
        (_, Error::Overflow(_) | Error::DeterminantRange(_)) => NonFiniteError::new_err(message),
        (_, Error::Shape(_)) => ShapeError::new_err(message),
        (_, Error::Input(_) | Error::Limit(_)) => PyValueError::new_err(message),
        (_, Error::Unsupported(_)) => PyTypeError::new_err(message),
        (_, Error::OutOfMemory { .. } | Error::TooLarge { .. }) => PyMemoryError::new_err(message),
        (_, Error::Interrupted) => RAISED.take().unwrap_or_else(|| PyKeyboardInterrupt::new_err(())),
        _ => DeviceError::new_err(message),
    }
}

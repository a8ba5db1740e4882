//! A compiled graph, which threads take turns to run.

use std::time::Duration;

use kronwave::untyped::{Compiled, Input};
use kronwave::{Error, Report, Result, Warning};
use parking_lot::{Mutex, MutexGuard};
use pyo3::prelude::*;

use crate::arrays::{Buffer, Given, to_numpy};
use crate::failure::{is_in_handler, is_interrupted};
use crate::process::{Owned, on_device};

#[pyclass(frozen, weakref, module = "kronwave._native")]
pub struct Program(Owned<Mutex<Compiled>>);

impl From<Compiled> for Program {
    fn from(compiled: Compiled) -> Self {
        Self(Owned::new(Mutex::new(compiled)))
    }
}

/// The submissions, the dispatches, the device's time and memory, and the members that failed.
pub type Figures = (u64, u64, f64, u64, Vec<usize>);
/// The name of a warning's class, its message, its line, and the members that it is about.
type Doubt = (&'static str, String, Option<usize>, Vec<usize>);

#[pymethods]
impl Program {
    fn run<'py>(
        &self,
        py: Python<'py>,
        arrays: Vec<Bound<'py, PyAny>>,
        to_host: bool,
    ) -> PyResult<(Vec<Bound<'py, PyAny>>, Figures, Vec<Doubt>)> {
        let given = arrays.iter().map(Given::of).collect::<PyResult<Vec<_>>>()?;
        let inputs: Vec<Input> = given.iter().map(Given::input).collect();
        let (arrays, report): (PyResult<_>, _) = if to_host {
            let results = on_device(py, || self.turn()?.call_to_host(&inputs))?;
            (results.arrays.into_iter().map(|array| to_numpy(py, array)).collect(), results.report)
        } else {
            let results = on_device(py, || self.turn()?.call(&inputs))?;
            let buffer = |array| Bound::new(py, Buffer::from(array)).map(Bound::into_any);
            (results.arrays.into_iter().map(buffer).collect(), results.report)
        };
        Ok((arrays?, figures(&report), report.warnings.iter().zip(&report.warning_lines).map(doubt).collect()))
    }

    /// It does nothing while another thread runs the program.
    fn unload(&self, py: Python) -> PyResult<()> {
        on_device(py, || {
            self.0.get().try_lock().into_iter().for_each(|mut compiled| compiled.unload());
            Ok(())
        })
    }
}

impl Program {
    fn turn(&self) -> Result<MutexGuard<'_, Compiled>> {
        loop {
            match self.0.get().try_lock_for(Duration::from_millis(20)) {
                Some(compiled) => return Ok(compiled),
                None if is_in_handler() => {
                    return Err(Error::Input("a signal's handler cannot call a function that is running".into()));
                }
                None if is_interrupted() => return Err(Error::Interrupted),
                None => {}
            }
        }
    }
}

pub fn figures(Report { stats, singular, .. }: &Report) -> Figures {
    let mut failed: Vec<usize> = singular.iter().flat_map(|singular| singular.matrices.iter().copied()).collect();
    failed.sort_unstable();
    failed.dedup();
    (stats.submissions, stats.dispatches, stats.device_ms, stats.device_bytes, failed)
}

fn doubt((warning, &line): (&Warning, &Option<usize>)) -> Doubt {
    let (class, members) = match warning {
        Warning::NotStopped { members, .. } => ("ConvergenceWarning", members.clone()),
        Warning::SeriesDiverged { members, .. } => ("LinAlgWarning", members.clone()),
        Warning::InvalidOperation => ("InvalidValueWarning", Vec::new()),
        _ => ("LinAlgWarning", Vec::new()),
    };
    (class, warning.to_string(), line, members)
}

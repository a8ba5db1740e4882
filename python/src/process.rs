//! Keeps the driver from those that must not use it: a forked child, to which its threads and locks did not come along,
//! and daemon threads once the process is exiting.

use std::sync::OnceLock;
use std::thread::{self, ThreadId};

use parking_lot::RwLock;
use pyo3::exceptions::PySystemExit;
use pyo3::prelude::*;

use crate::failure::{DeviceError, guarded};

/// The process that first used the driver.
static OWNER: OnceLock<u32> = OnceLock::new();
/// The thread that ends the process.
static EXITING: OnceLock<ThreadId> = OnceLock::new();
/// Each call of the driver holds it for reading.
static CALLS: RwLock<()> = RwLock::new(());

const FORKED: &str = "this process was forked after kronwave had opened a device, which a child cannot use; start workers \
                      with multiprocessing.get_context('spawn'), or fork before the first call";

fn is_owner() -> bool {
    *OWNER.get_or_init(std::process::id) == std::process::id()
}

/// Lets a forked child end before the C library runs the handlers for its exit. One of those is NVIDIA's driver's, which then hangs or
/// crashes. Python has flushed its files and run its own handlers by that time.
#[pyfunction]
pub fn after_fork() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if OWNER.get().is_some() {
        use std::ffi::{c_int, c_void};
        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        }
        extern "C" fn end(status: c_int, _: *mut c_void) {
            // SAFETY: a null pointer stands for all streams, and `_exit` has no precondition.
            unsafe {
                libc::fflush(std::ptr::null_mut());
                libc::_exit(status)
            }
        }
        // SAFETY: this is glibc's signature, and Python never unloads the module that holds the handler.
        unsafe { on_exit(end, std::ptr::null_mut()) };
    }
}

/// Ends a thread quietly if another is ending the process.
pub fn unless_exiting() -> PyResult<()> {
    let is_dismissed = EXITING.get().is_some_and(|&exiting| exiting != thread::current().id());
    if is_dismissed { Err(PySystemExit::new_err(())) } else { Ok(()) }
}

/// Makes calls that use the driver. Other Python threads run meanwhile.
pub fn on_device<T: Send>(py: Python, calls: impl FnOnce() -> kronwave::Result<T> + Send) -> PyResult<T> {
    if !is_owner() {
        return Err(DeviceError::new_err(FORKED));
    }
    py.detach(|| {
        let _in_flight = CALLS.read_recursive();
        unless_exiting().and_then(|()| guarded(calls))
    })
}

/// Leaves the driver to this thread, and waits until the calls of others have given up.
pub fn dismiss_other_threads(py: Python) {
    EXITING.get_or_init(|| thread::current().id());
    py.detach(|| drop(CALLS.write()));
}

/// Something of the driver's, which a forked child leaks, since dropping it there could hang.
pub struct Owned<T>(Option<T>);

impl<T> Owned<T> {
    pub fn new(inner: T) -> Self {
        Self(Some(inner))
    }

    pub fn get(&self) -> &T {
        self.0.as_ref().expect("it is taken only when it is dropped")
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if !is_owner() {
            std::mem::forget(self.0.take());
        }
    }
}

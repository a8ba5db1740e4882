//! The module `kronwave._native`, which hands the library's untyped face to Python. `kronwave/_native.pyi` has its
//! signatures. NumPy's conventions and the tracing are in the Python package.

mod arrays;
mod device;
mod exact;
mod failure;
mod graph;
mod process;
mod program;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::arrays::{Buffer, field_polynomial};
    #[pymodule_export]
    use crate::device::{Device, adapters};
    #[pymodule_export]
    use crate::graph::{Graph, Value};
    #[pymodule_export]
    use crate::process::after_fork;
    #[pymodule_export]
    use crate::program::Program;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

//! An open device with its options, and the list of adapters.

use kronwave::untyped::{BitArray, HostView};
use kronwave::{Adapter, DType, Gpu, Options};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Borrowed, Buffer, TypeCode};
use crate::exact::{Exact, Operand, compute};
use crate::failure::is_interrupted;
use crate::graph::{Graph, Value};
use crate::process::{Owned, dismiss_other_threads, on_device};
use crate::program::Program;

/// The fields of `kronwave.Adapter`, as a dict.
#[derive(IntoPyObject)]
pub struct Description {
    name: String,
    backend: String,
    number: Option<usize>,
    driver: String,
    software: bool,
    f64: bool,
    matrix_units: bool,
    max_memory: u64,
}

impl From<&Adapter> for Description {
    fn from(adapter: &Adapter) -> Self {
        let Adapter { name, backend, index: number, driver, software, f64, max_memory, .. } = adapter.clone();
        Self { name, backend, number, driver, software, f64, matrix_units: adapter.has_matrix_units(), max_memory }
    }
}

#[pyfunction]
pub fn adapters(py: Python) -> PyResult<Vec<Description>> {
    on_device(py, || Ok(Gpu::adapters().iter().map(Description::from).collect()))
}

#[derive(FromPyObject)]
enum Size {
    Bytes(u64),
    Text(String),
}

impl Size {
    fn bytes(self) -> PyResult<u64> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::Text(text) => parse_size::parse_size(text)
                .map_err(|_| PyValueError::new_err("write a size such as 2**26, '64MiB', '1.5GiB' or '2GB'")),
        }
    }
}

#[pyclass(frozen, module = "kronwave._native")]
pub struct Device {
    gpu: Owned<Gpu>,
    /// Whether it lacks features that its adapter has.
    was_opened_portable: bool,
}

#[pymethods]
impl Device {
    /// It shares the device of `earlier` if that has the same adapter and all the features that are asked for.
    #[new]
    fn new(
        py: Python,
        earlier: Option<&Self>,
        adapter: Option<String>,
        portable: bool,
        fast: bool,
        max_memory: Option<Size>,
        max_work: Option<u64>,
    ) -> PyResult<Self> {
        let mut options = Options::default();
        (options.adapter, options.portable, options.fast) = (adapter, portable, fast);
        (options.max_memory, options.max_work) = (max_memory.map(Size::bytes).transpose()?, max_work);
        let earlier = earlier.filter(|earlier| portable || !earlier.was_opened_portable);
        on_device(py, || {
            let shared =
                |earlier: &Self| Ok(Self { gpu: Owned::new(earlier.gpu.get().reconfigured(&options)?), ..*earlier });
            if let Some(earlier) = earlier.filter(|earlier| earlier.gpu.get().options().adapter == options.adapter) {
                return shared(earlier);
            }
            // One adapter has several names.
            let gpu = Gpu::with_options(&options)?.interruptible(is_interrupted);
            match earlier.filter(|earlier| earlier.gpu.get().adapter().index == gpu.adapter().index) {
                Some(earlier) => shared(earlier),
                None => Ok(Self { gpu: Owned::new(gpu), was_opened_portable: portable }),
            }
        })
    }

    fn adapter(&self) -> Description {
        self.gpu.get().adapter().into()
    }

    fn upload(&self, py: Python, dtype: TypeCode, array: &Bound<PyAny>) -> PyResult<Buffer> {
        let (dtype, array) = (dtype.dtype()?, Borrowed::of(array)?);
        let view = array.view();
        on_device(py, || self.gpu.get().upload(dtype, &view)).map(Buffer::from)
    }

    fn upload_bits(&self, py: Python, bytes: PyReadonlyArray1<u8>, shape: Vec<usize>) -> PyResult<Buffer> {
        let bytes = bytes.as_slice()?;
        let upload =
            || self.gpu.get().upload(DType::modular(2)?, &HostView::Bits(&BitArray::from_packbits(bytes, &shape)?));
        on_device(py, upload).map(Buffer::from)
    }

    /// `function` is `det`, `inv` or `solve`.
    fn exactly<'py>(&self, py: Python<'py>, function: &str, operands: Vec<Operand<'py>>) -> PyResult<Exact<'py>> {
        compute(py, self.gpu.get(), function, &operands)
    }

    fn compile(&self, py: Python, graph: &Graph, results: Vec<Value>, force: bool) -> PyResult<Program> {
        on_device(py, || self.forcing(force)?.compile(&graph.lock(), &Value::unwrapped(&results))).map(Program::from)
    }

    fn explain(&self, py: Python, graph: &Graph, results: Vec<Value>, force: bool) -> PyResult<String> {
        on_device(py, || Ok(self.forcing(force)?.explain(&graph.lock(), &Value::unwrapped(&results))?.to_string()))
    }

    fn release_memory(&self, py: Python) -> PyResult<()> {
        on_device(py, || {
            self.gpu.get().release_memory();
            Ok(())
        })
    }

    fn before_exit(&self, py: Python) -> PyResult<()> {
        dismiss_other_threads(py);
        on_device(py, || match self.gpu.get().wait_until_idle() {
            Err(kronwave::Error::Interrupted) => Err(kronwave::Error::Interrupted),
            // A device that has failed has said so already.
            _ => Ok(()),
        })
    }
}

impl Device {
    fn forcing(&self, force: bool) -> kronwave::Result<Gpu> {
        let gpu = self.gpu.get();
        if !force {
            return Ok(gpu.clone());
        }
        let mut options = gpu.options().clone();
        options.force = true;
        gpu.reconfigured(&options)
    }
}

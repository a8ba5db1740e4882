//! Element types and arrays, on their way between Python and the library.

use kronwave::num_complex::{Complex32, Complex64};
use kronwave::untyped::{Array, HostArray, HostView, Input};
use kronwave::{BinaryField, DType};
use numpy::{PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::failure::guarded;
use crate::process::{Owned, on_device};

const MAX_AXES: usize = 32;

/// An element type, as NumPy's name for it, a modulus, or the order and the polynomial of a binary field.
#[derive(FromPyObject, IntoPyObject)]
pub enum TypeCode {
    Name(String),
    Modulus(u128),
    Field((u64, u64)),
}

impl TypeCode {
    pub fn of(dtype: DType) -> Self {
        match dtype {
            DType::Field(field) => Self::Field((field.order().into(), field.polynomial().into())),
            _ => dtype.modulus().map_or_else(|| Self::Name(dtype.numpy_name().into()), Self::Modulus),
        }
    }

    pub fn dtype(&self) -> PyResult<DType> {
        match self {
            Self::Modulus(modulus) => guarded(|| DType::modular(*modulus)),
            Self::Field((order, polynomial)) => {
                guarded(|| BinaryField::with_polynomial(*order, *polynomial).map(DType::Field))
            }
            Self::Name(name) => [DType::F32, DType::F64, DType::C64, DType::C128, DType::I32, DType::Bool]
                .into_iter()
                .find(|dtype| dtype.numpy_name() == name)
                .ok_or_else(|| PyTypeError::new_err(format!("the device has no {name}"))),
        }
    }
}

/// The polynomial of a field of this order, which is checked if it is given.
#[pyfunction]
pub fn field_polynomial(order: u64, given: Option<u64>) -> PyResult<u32> {
    let field = || given.map_or_else(|| BinaryField::new(order), |given| BinaryField::with_polynomial(order, given));
    guarded(field).map(|field| field.polynomial())
}

/// An array on the device, which nothing ever changes.
#[pyclass(frozen, module = "kronwave._native")]
pub struct Buffer(Owned<Array>);

impl From<Array> for Buffer {
    fn from(array: Array) -> Self {
        Self(Owned::new(array))
    }
}

#[pymethods]
impl Buffer {
    fn read<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_numpy(py, on_device(py, || self.0.get().read())?)
    }

    fn packbits<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u8>>> {
        Ok(PyArray1::from_vec(py, on_device(py, || Ok(self.0.get().read_bits()?.packbits()))?))
    }
}

/// The base of a NumPy array that was downloaded. Its memory may take a later download.
#[pyclass(frozen, module = "kronwave._native")]
struct Memory(Option<HostArray>);

impl Drop for Memory {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(HostArray::recycle);
    }
}

/// Declares the conversions, which have a case for each type of entry on the host.
macro_rules! host_types {
    ($($variant:ident($entry:ty)),*) => {
        /// A NumPy array that is being read.
        pub enum Borrowed<'py> {
            $($variant(PyReadonlyArrayDyn<'py, $entry>),)*
        }

        impl<'py> Borrowed<'py> {
            pub fn of(array: &Bound<'py, PyAny>) -> PyResult<Self> {
                let untyped = array.cast::<PyUntypedArray>()?;
                if untyped.ndim() > MAX_AXES || !untyped.is_aligned() {
                    return Err(PyValueError::new_err(format!("an array is aligned, and has at most {MAX_AXES} axes")));
                }
                $(if let Ok(array) = array.cast::<PyArrayDyn<$entry>>() {
                    return Ok(Self::$variant(array.try_readonly()?));
                })*
                Err(PyTypeError::new_err(format!("the device has no {}", untyped.dtype())))
            }

            pub fn view(&self) -> HostView<'_> {
                match self {
                    $(Self::$variant(array) => HostView::$variant(array.as_array()),)*
                }
            }
        }

        /// The same memory as a NumPy array.
        pub fn to_numpy(py: Python, array: HostArray) -> PyResult<Bound<PyAny>> {
            let owner = Bound::new(py, Memory(Some(array)))?;
            match &owner.get().0 {
                $(Some(HostArray::$variant(array)) => {
                    // SAFETY: the new array keeps `owner` alive, which neither moves nor touches the entries until it is dropped.
                    Ok(unsafe { PyArrayDyn::borrow_from_array(array, owner.clone().into_any()) }.into_any())
                })*
                _ => Err(PyTypeError::new_err("this type has no form in NumPy")),
            }
        }
    };
}

host_types!(F32(f32), F64(f64), C64(Complex32), C128(Complex64), U32(u32), U64(u64), I32(i32), Bool(bool));

/// An argument of a program.
pub enum Given<'py> {
    Device(Array),
    Host(Borrowed<'py>),
}

impl<'py> Given<'py> {
    pub fn of(array: &Bound<'py, PyAny>) -> PyResult<Self> {
        match array.cast::<Buffer>() {
            Ok(buffer) => Ok(Self::Device(buffer.get().0.get().clone())),
            Err(_) => Borrowed::of(array).map(Self::Host),
        }
    }

    pub fn input(&self) -> Input<'_> {
        match self {
            Self::Device(array) => Input::Device(array.clone()),
            Self::Host(array) => Input::Host(array.view()),
        }
    }
}

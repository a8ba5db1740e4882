//! Integers and fractions of any size, on their way between Python and the library.

use kronwave::Gpu;
use kronwave::exact::num_bigint::BigInt;
use kronwave::exact::{self, Fraction, Fractions};
use kronwave::ndarray::ArrayD;
use numpy::PyReadonlyArrayDyn;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::process::on_device;
use crate::program::{Figures, figures};

/// A numerator and a denominator, each as its bytes in two's complement, from the lowest.
type Parts<'py> = [Bound<'py, PyBytes>; 2];

#[derive(FromPyObject)]
pub enum Operand<'py> {
    Integers(PyReadonlyArrayDyn<'py, i64>),
    /// A shape, and the entries in row-major order.
    Fractions((Vec<usize>, Vec<Parts<'py>>)),
}

/// A shape, the entries in row-major order, and the figures of the run.
pub type Exact<'py> = (Vec<usize>, Vec<Parts<'py>>, Figures);

impl Operand<'_> {
    fn fractions(&self) -> PyResult<ArrayD<Fraction>> {
        let integer = |bytes: &Bound<PyBytes>| BigInt::from_signed_bytes_le(bytes.as_bytes());
        match self {
            Self::Integers(array) => Ok(exact::fractions(&array.as_array())),
            Self::Fractions((shape, entries)) => {
                let entries = entries.iter().map(|[above, below]| Fraction::new_raw(integer(above), integer(below)));
                ArrayD::from_shape_vec(&shape[..], entries.collect())
                    .map_err(|error| PyValueError::new_err(error.to_string()))
            }
        }
    }
}

pub fn compute<'py>(py: Python<'py>, gpu: &Gpu, function: &str, operands: &[Operand]) -> PyResult<Exact<'py>> {
    let operands = operands.iter().map(Operand::fractions).collect::<PyResult<Vec<_>>>()?;
    let Fractions { array, report, .. } = on_device(py, || match (function, &operands[..]) {
        ("det", [a]) => exact::det(gpu, a),
        ("inv", [a]) => exact::inverse(gpu, a),
        ("solve", [a, b]) => exact::solve(gpu, a, b),
        _ => Err(kronwave::Error::Input(format!("there is no exact {function} of {} operands", operands.len()))),
    })?;
    let parts =
        |entry: &Fraction| [entry.numer(), entry.denom()].map(|part| PyBytes::new(py, &part.to_signed_bytes_le()));
    Ok((array.shape().to_vec(), array.iter().map(parts).collect(), figures(&report)))
}

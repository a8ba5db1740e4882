//! An array on the host as its real and imaginary parts.

use std::collections::HashMap;

use kronwave::Value;
use kronwave::ndarray::{ArrayD, IxDyn};
use kronwave::num_complex::Complex64;
use kronwave::untyped::HostView;

/// The values that have been worked out, and are still needed.
pub(super) type Known = HashMap<Value, Parts>;

pub(super) struct Parts {
    pub real: ArrayD<f64>,
    /// None unless the array's type is complex.
    pub imaginary: Option<ArrayD<f64>>,
}

impl From<ArrayD<f64>> for Parts {
    fn from(real: ArrayD<f64>) -> Self {
        Self { real, imaginary: None }
    }
}

impl From<&HostView<'_>> for Parts {
    fn from(view: &HostView) -> Self {
        let is_complex = matches!(view, HostView::C64(_) | HostView::C128(_));
        let part = |first: usize| {
            let entries = view.reals().skip(first).step_by(1 + usize::from(is_complex));
            shaped(view.shape(), entries)
        };
        Self { real: part(0), imaginary: is_complex.then(|| part(1)) }
    }
}

impl Parts {
    pub fn complex(real: ArrayD<f64>, imaginary: ArrayD<f64>) -> Self {
        Self { real, imaginary: Some(imaginary) }
    }

    /// Its entries in row-major order.
    pub fn entries(&self) -> impl Iterator<Item = Complex64> {
        let imaginary = self.imaginary.iter().flatten().chain(std::iter::repeat(&0.0));
        self.real.iter().zip(imaginary).map(|(&re, &im)| Complex64::new(re, im))
    }

    pub fn joined(&self) -> ArrayD<Complex64> {
        shaped(self.real.shape(), self.entries())
    }
}

/// The array that has these entries in row-major order.
pub(super) fn shaped<T>(shape: &[usize], entries: impl Iterator<Item = T>) -> ArrayD<T> {
    ArrayD::from_shape_vec(IxDyn(shape), entries.collect()).expect("they are the entries of an array of this shape")
}

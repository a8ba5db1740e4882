//! Complex numbers in single and double precision.

use ndarray::ArrayViewD;
use num_complex::{Complex, Complex32, Complex64};

use super::{DType, F32, F64, HostType, HostView, Literal, NumberSystem, Primitive, Scalar, Sealed};

/// Complex numbers whose parts are `f32`, on every adapter.
///
/// ```
/// use kronwave::num_complex::c32;
/// use kronwave::{C64, Gpu, ndarray::array};
///
/// let a = array![[c32(0.0, 2.0)]];
/// let mut plan = Gpu::new()?.plan(C64);
/// let a = plan.input(&a)?;
/// let inverse = plan.inverse(a)?;
/// assert_eq!(plan.run([inverse])?[0][[0, 0]], c32(0.0, -0.5));
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct C64;

/// Complex numbers whose parts are `f64`, on adapters that have those ([`Adapter::f64`](crate::Adapter::f64)).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct C128;

macro_rules! complex_system {
    ($system:ident, $entry:ty, $real:ident) => {
        impl NumberSystem for $system {
            type Scalar = $entry;

            fn dtype(&self) -> DType {
                DType::$system
            }
        }

        impl Sealed<$entry> for $system {
            fn of_integer(&self, value: i128) -> Result<$entry, &'static str> {
                $real.of_integer(value).map(Complex::from)
            }

            fn of_float(&self, value: f64) -> Result<$entry, &'static str> {
                $real.of_float(value).map(Complex::from)
            }

            fn of_text(&self, text: &str) -> Result<$entry, &'static str> {
                $real.of_text(text).map(Complex::from)
            }
        }

        impl Scalar for $entry {}

        impl Primitive for $entry {
            const HOST_TYPE: HostType = HostType::$system;

            fn untyped(view: ArrayViewD<'_, Self>) -> HostView<'_> {
                HostView::$system(view)
            }

            fn literal(self) -> Literal {
                Literal::Complex(Complex::new(self.re.into(), self.im.into()))
            }
        }
    };
}

complex_system!(C64, Complex32, F32);
complex_system!(C128, Complex64, F64);

//! Single and double precision.

use super::{DType, Element, NumberSystem, Ring, Sealed};

/// Single-precision floats, on every adapter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct F32;

/// Double-precision floats, on adapters that have them ([`Adapter::f64`](crate::Adapter::f64)).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct F64;

/// `f32` or `f64`: an element type that implies its ring.
pub trait Float: Element {
    /// [`F32`] or [`F64`].
    type Ring: Ring<Elem = Self> + Default;
}

macro_rules! float_ring {
    ($ring:ident, $elem:ty) => {
        impl Ring for $ring {
            type Elem = $elem;
        }

        impl Float for $elem {
            type Ring = $ring;
        }

        impl NumberSystem for $ring {
            type Scalar = $elem;

            fn dtype(&self) -> DType {
                DType::$ring
            }
        }

        impl Sealed<$elem> for $ring {
            fn of_integer(&self, value: i128) -> Result<$elem, &'static str> {
                Ok(value as $elem)
            }

            fn of_float(&self, value: f64) -> Result<$elem, &'static str> {
                let rounded = value as $elem;
                if rounded.is_infinite() && value.is_finite() {
                    return Err(concat!("is too large for ", stringify!($elem)));
                }
                Ok(rounded)
            }

            fn of_text(&self, text: &str) -> Result<$elem, &'static str> {
                let value: $elem = text.parse().map_err(|_| "is not a number")?;
                if value.is_infinite() && text.bytes().any(|byte| byte.is_ascii_digit()) {
                    return Err(concat!("is too large for ", stringify!($elem)));
                }
                Ok(value)
            }
        }
    };
}
float_ring!(F32, f32);
float_ring!(F64, f64);

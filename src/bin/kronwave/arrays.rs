//! Passes between arrays whose type is data and code that is written for one number system.

use std::any::Any;

use kronwave::ndarray::{ArrayD, ArrayView1};
use kronwave::untyped::{HostArray, HostView};
use kronwave::{DType, Error, Result, Scalar};

/// Evaluates `$body`, which is a `Result`, with `$system` bound to the number system of a `DType`.
macro_rules! with_system {
    ($dtype:expr, |$system:ident| $body:expr) => {
        $crate::arrays::with_system!($dtype, $system, $body, F32 F64 C64 C128)
    };
    ($dtype:expr, $system:ident, $body:expr, $($float:ident)*) => {
        match $dtype {
            $(kronwave::DType::$float => {
                let $system = kronwave::$float;
                $body
            })*
            kronwave::DType::Mod($system) => $body,
            kronwave::DType::Mod64($system) => $body,
            kronwave::DType::Field($system) => $body,
            other => Err($crate::arrays::unsupported(other).into()),
        }
    };
}
pub(crate) use with_system;

pub fn unsupported(dtype: DType) -> Error {
    Error::Unsupported(format!("the command does not compute in {dtype}"))
}

/// The array with its type, which must be `E`.
pub fn typed<E: Scalar>(array: &HostArray) -> Result<&ArrayD<E>> {
    let array: &dyn Any = match array {
        HostArray::F32(array) => array,
        HostArray::F64(array) => array,
        HostArray::U32(array) => array,
        HostArray::U64(array) => array,
        HostArray::C64(array) => array,
        HostArray::C128(array) => array,
        other => other,
    };
    array.downcast_ref().ok_or_else(not_as_planned)
}

/// Some entries of a result.
pub fn part<E: Scalar>(entries: &[E]) -> HostView<'_> {
    ArrayView1::from(entries).into_dyn().into()
}

/// The entries of a view in standard layout, whose type must be `E`.
pub fn entries<'a, E: Scalar>(view: &HostView<'a>) -> Result<&'a [E]> {
    let has_this_type = std::mem::discriminant(view) == std::mem::discriminant(&part::<E>(&[]));
    if has_this_type { bytes(view).map(bytemuck::cast_slice) } else { Err(not_as_planned()) }
}

/// The bytes of a view in standard layout.
pub fn bytes<'a>(view: &HostView<'a>) -> Result<&'a [u8]> {
    match view {
        HostView::F32(view) => view.to_slice().map(bytemuck::cast_slice),
        HostView::F64(view) => view.to_slice().map(bytemuck::cast_slice),
        HostView::U32(view) => view.to_slice().map(bytemuck::cast_slice),
        HostView::U64(view) => view.to_slice().map(bytemuck::cast_slice),
        HostView::I32(view) => view.to_slice().map(bytemuck::cast_slice),
        HostView::C64(view) => view.to_slice().map(bytemuck::cast_slice),
        HostView::C128(view) => view.to_slice().map(bytemuck::cast_slice),
        _ => None,
    }
    .ok_or_else(not_as_planned)
}

fn not_as_planned() -> Error {
    Error::Unsupported("an array has another type or layout than the command planned for".into())
}

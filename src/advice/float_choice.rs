//! Chooses the type of float for a job.

use num_complex::Complex32;

use crate::dtype::{HostArray, HostView};
use crate::{Adapter, DType, Error, Result};

/// The type of float for a job: the one that the user asked for, or else the narrowest that loses nothing of the
/// inputs.
///
/// ```
/// use kronwave::DType;
/// use kronwave::advice::FloatChoice;
///
/// assert_eq!(FloatChoice::new(None, [true, true]).wanted(), DType::F32);
/// assert_eq!(FloatChoice::new(None, [true, false]).wanted(), DType::F64);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatChoice {
    wanted: DType,
    was_asked: bool,
}

impl FloatChoice {
    /// `are_single` tells for each input whether it holds floats of at most single precision. With no input, and with
    /// integers or text, the choice is `f64`.
    pub fn new(asked: Option<DType>, are_single: impl IntoIterator<Item = bool>) -> Self {
        let all_single = are_single.into_iter().reduce(|all, is_single| all && is_single) == Some(true);
        Self { wanted: asked.unwrap_or(if all_single { DType::F32 } else { DType::F64 }), was_asked: asked.is_some() }
    }

    /// The type on an adapter that has them all. Inputs can be read in it before the adapter is known.
    pub fn wanted(self) -> DType {
        self.wanted
    }

    /// The type on this adapter. If it is not the [`wanted`](Self::wanted) one it is `f32`, the inputs must be
    /// [`narrowed`], and the user should be told. There is none if the user asked for a type that the adapter lacks.
    pub fn on(self, adapter: &Adapter) -> Option<DType> {
        if adapter.offers(self.wanted) { Some(self.wanted) } else { (!self.was_asked).then_some(DType::F32) }
    }
}

/// An input in single precision. Any other than one in double precision stays as it is. `name` is the input's in messages.
///
/// # Errors
/// [`Error::Input`] if a finite entry would become infinite.
pub fn narrowed(name: &str, array: HostArray) -> Result<HostArray> {
    match array {
        HostArray::F64(array) => {
            check_range(name, array.iter().copied(), DType::F32)?;
            Ok(HostArray::F32(array.mapv(|entry| entry as f32)))
        }
        HostArray::C128(array) => {
            check_range(name, HostView::C128(array.view()).reals(), DType::C64)?;
            Ok(HostArray::C64(array.mapv(|entry| Complex32::new(entry.re as f32, entry.im as f32))))
        }
        HostArray::F32(_)
        | HostArray::C64(_)
        | HostArray::U32(_)
        | HostArray::U64(_)
        | HostArray::Bits(_)
        | HostArray::I32(_)
        | HostArray::Bool(_) => Ok(array),
    }
}

fn check_range(name: &str, mut values: impl Iterator<Item = f64>, dtype: DType) -> Result<()> {
    match values.find(|&value| value.is_finite() && (value as f32).is_infinite()) {
        Some(value) => Err(Error::Input(format!("{name}: {value:e} is too large for {dtype}; scale the data"))),
        None => Ok(()),
    }
}

//! Turns the bytes that come from the device into host arrays.

use ndarray::{ArrayD, ArrayView1, ArrayViewD};
use num_complex::{Complex32, Complex64};

use super::spare::take_spare;
use super::{DType, HostArray, HostType, HostView};
use crate::{Error, Result};

/// A host array that is being filled with the device's bytes.
pub(crate) enum Download {
    F32(ArrayD<f32>),
    F64(ArrayD<f64>),
    U32(ArrayD<u32>),
    U64(ArrayD<u64>),
    I32(ArrayD<i32>),
    /// A truth value is a word on the device.
    Bool(ArrayD<u32>),
    C64(ArrayD<Complex32>),
    C128(ArrayD<Complex64>),
}

impl Download {
    pub fn new(dtype: DType, shape: &[usize]) -> Result<Self> {
        match take_spare(dtype, shape) {
            Some(HostArray::F32(array)) => Ok(Self::F32(array)),
            Some(HostArray::F64(array)) => Ok(Self::F64(array)),
            Some(HostArray::C64(array)) => Ok(Self::C64(array)),
            Some(HostArray::C128(array)) => Ok(Self::C128(array)),
            Some(HostArray::U32(array)) => Ok(Self::U32(array)),
            Some(HostArray::U64(array)) => Ok(Self::U64(array)),
            Some(HostArray::I32(array)) => Ok(Self::I32(array)),
            Some(HostArray::Bool(_) | HostArray::Bits(_)) | None => Self::zeroed(dtype, shape),
        }
    }

    fn zeroed(dtype: DType, shape: &[usize]) -> Result<Self> {
        match dtype.host() {
            HostType::F32 => zeroed(shape).map(Self::F32),
            HostType::F64 => zeroed(shape).map(Self::F64),
            HostType::C64 => zeroed(shape).map(Self::C64),
            HostType::C128 => zeroed(shape).map(Self::C128),
            HostType::U32 => zeroed(shape).map(Self::U32),
            HostType::U64 => zeroed(shape).map(Self::U64),
            HostType::I32 => zeroed(shape).map(Self::I32),
            HostType::Bool => zeroed(shape).map(Self::Bool),
        }
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        match self {
            Self::F32(array) => bytes_of(array),
            Self::F64(array) => bytes_of(array),
            Self::C64(array) => bytes_of(array),
            Self::C128(array) => bytes_of(array),
            Self::U32(array) | Self::Bool(array) => bytes_of(array),
            Self::U64(array) => bytes_of(array),
            Self::I32(array) => bytes_of(array),
        }
    }

    pub fn finish(self) -> HostArray {
        match self {
            Self::F32(array) => HostArray::F32(array),
            Self::F64(array) => HostArray::F64(array),
            Self::C64(array) => HostArray::C64(array),
            Self::C128(array) => HostArray::C128(array),
            Self::U32(array) => HostArray::U32(array),
            Self::U64(array) => HostArray::U64(array),
            Self::I32(array) => HostArray::I32(array),
            Self::Bool(words) => HostArray::Bool(words.mapv(|word| word != 0)),
        }
    }
}

/// The bytes of an array in standard layout.
pub(crate) fn bytes_of<E: bytemuck::Pod>(array: &mut ArrayD<E>) -> &mut [u8] {
    bytemuck::cast_slice_mut(array.as_slice_mut().unwrap_or_default())
}

/// A zeroed host array, or an error if the host has no room for it.
pub(crate) fn zeroed<E: bytemuck::Zeroable>(shape: &[usize]) -> Result<ArrayD<E>> {
    let length: usize = shape.iter().product();
    let no_room = || Error::OutOfMemory { needed: length as u128 * size_of::<E>() as u128 };
    let entries = bytemuck::allocation::try_zeroed_vec(length).map_err(|()| no_room())?;
    ArrayD::from_shape_vec(shape, entries).map_err(|_| no_room())
}

/// The entries in a part of a result.
pub(crate) fn mapped_entries<E: bytemuck::Pod>(bytes: &[u8]) -> Result<&[E]> {
    bytemuck::try_cast_slice(bytes).map_err(|_| Error::Device("it mapped a buffer at an unaligned address".into()))
}

/// A part of a result as a vector, in which a truth value is a word.
pub(crate) fn mapped_view(dtype: DType, bytes: &[u8]) -> Result<HostView<'_>> {
    fn view_of<E: bytemuck::Pod>(bytes: &[u8]) -> Result<ArrayViewD<'_, E>> {
        Ok(ArrayView1::from(mapped_entries(bytes)?).into_dyn())
    }
    match dtype.host() {
        HostType::F32 => view_of(bytes).map(HostView::F32),
        HostType::F64 => view_of(bytes).map(HostView::F64),
        HostType::C64 => view_of(bytes).map(HostView::C64),
        HostType::C128 => view_of(bytes).map(HostView::C128),
        HostType::U32 | HostType::Bool => view_of(bytes).map(HostView::U32),
        HostType::U64 => view_of(bytes).map(HostView::U64),
        HostType::I32 => view_of(bytes).map(HostView::I32),
    }
}

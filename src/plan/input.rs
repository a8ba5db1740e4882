//! What is asked of the entries of a host array on its way to the device.

use std::borrow::Cow;

use bytemuck::Pod;
use ndarray::ArrayViewD;
use num_complex::Complex;
use rayon::prelude::*;

use crate::dtype::{DType, HostView, Scalar};
use crate::{Error, Reason, Result};

/// The entries that one thread looks through.
const PART: usize = 1 << 18;

/// The bytes of an array's entries, borrowed if they are as the device needs them already.
pub(super) type Entries<'a> = Box<dyn AsRef<[u8]> + Send + 'a>;

struct AsBytes<'a, E: Pod>(Cow<'a, [E]>);

impl<E: Pod> AsRef<[u8]> for AsBytes<'_, E> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

/// The entries as the device needs them: in row-major order, reduced, and finite if `strict`. `name` is the array's in
/// messages.
pub(super) fn device_entries<'a>(dtype: DType, array: &HostView<'a>, strict: bool, name: &str) -> Result<Entries<'a>> {
    if array.host_type() != dtype.host() {
        let (given, wanted) = (array.host_type().numpy_name(), dtype.numpy_name());
        return Err(Error::Input(format!("{name} is an array of {given}, and {dtype} needs one of {wanted}")));
    }
    match array {
        HostView::F32(view) => floats(view, strict, name, f32::is_finite),
        HostView::F64(view) => floats(view, strict, name, f64::is_finite),
        HostView::C64(view) => floats(view, strict, name, Complex::is_finite),
        HostView::C128(view) => floats(view, strict, name, Complex::is_finite),
        HostView::U32(view) => {
            let mut entries = in_order(view);
            if let Some(ring) = dtype.modulus()
                && !all(&entries, |entry| u64::from(entry) < ring.modulus())
            {
                entries.to_mut().iter_mut().for_each(|entry| *entry = ring.reduce(*entry));
            }
            Ok(Box::new(AsBytes(entries)))
        }
        HostView::I32(view) => Ok(Box::new(AsBytes(in_order(view)))),
        HostView::Bool(view) => Ok(Box::new(AsBytes(view.iter().map(|&truth| u32::from(truth)).collect()))),
    }
}

fn in_order<'a, E: Copy>(view: &ArrayViewD<'a, E>) -> Cow<'a, [E]> {
    view.to_slice().map_or_else(|| Cow::Owned(view.iter().copied().collect()), Cow::Borrowed)
}

fn all<E: Copy + Sync>(entries: &[E], is_good: impl Fn(E) -> bool + Sync) -> bool {
    // With no early exit, this loop vectorises.
    let all_good = |part: &[E]| part.iter().fold(true, |good, &entry| good & is_good(entry));
    if entries.len() <= PART { all_good(entries) } else { entries.par_chunks(PART).all(all_good) }
}

fn floats<'a, E: Scalar>(
    view: &ArrayViewD<'a, E>,
    strict: bool,
    name: &str,
    is_finite: impl Fn(E) -> bool + Copy + Sync,
) -> Result<Entries<'a>> {
    let (entries, shape) = (in_order(view), view.shape());
    if !strict || all(&entries, is_finite) {
        return Ok(Box::new(AsBytes(entries)));
    }
    let flat = entries.iter().take_while(|&&entry| is_finite(entry)).count();
    let index: Vec<usize> =
        (0..shape.len()).map(|axis| flat / shape[axis + 1..].iter().product::<usize>() % shape[axis]).collect();
    let place = match index[..] {
        [row, col] => format!("row {}, column {}", row + 1, col + 1),
        _ => format!("index {index:?}, counted from 0"),
    };
    let entry = entries[flat];
    Err(Error::Input(format!("{name} has {entry} at {place}; {}", Reason::NotFiniteInput)))
}

//! What is asked of the entries of a host array on its way to the device.

use std::borrow::Cow;
use std::fmt::Display;

use bytemuck::Pod;
use ndarray::ArrayViewD;
use num_complex::Complex;
use rayon::prelude::*;

use crate::dtype::{BitArray, DType, HostView, Scalar};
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

/// The entries as the device needs them: in row-major order, reduced or packed, and finite if `strict`. `name` is the array's in
/// messages.
pub(super) fn device_entries<'a>(dtype: DType, array: &HostView<'a>, strict: bool, name: &str) -> Result<Entries<'a>> {
    if array.host_type() != dtype.host() {
        let (given, wanted) = (array.host_type().numpy_name(), dtype.numpy_name());
        return Err(Error::Input(format!("{name} is an array of {given}, and {dtype} needs one of {wanted}")));
    }
    let shape: Vec<u64> = array.shape().iter().map(|&extent| extent as u64).collect();
    let is_packed = dtype.packed_shape(&shape).is_some();
    match array {
        HostView::Bits(_) if dtype != DType::BITS => {
            Err(Error::Input(format!("{name} is an array of bits, not of {dtype}")))
        }
        HostView::U32(view) if is_packed => Ok(Box::new(AsBytes(BitArray::pack(view)?.words.into()))),
        HostView::Bits(bits) if is_packed => Ok(Box::new(AsBytes(Cow::Borrowed(&bits.words[..])))),
        HostView::F32(view) => floats(view, strict, name, f32::is_finite),
        HostView::F64(view) => floats(view, strict, name, f64::is_finite),
        HostView::C64(view) => floats(view, strict, name, Complex::is_finite),
        HostView::C128(view) => floats(view, strict, name, Complex::is_finite),
        HostView::U32(view) => match dtype {
            DType::Field(field) => {
                let reason = format!("the elements of {field} are below {}", field.order());
                accepted(view, name, |entry| entry < field.order(), reason)
            }
            _ => Ok(residues(view, dtype, |residue| residue as u32)),
        },
        HostView::U64(view) => Ok(residues(view, dtype, |residue| residue)),
        HostView::Bits(bits) => Ok(Box::new(AsBytes(bits.entries().collect()))),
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
    match strict {
        true => accepted(view, name, is_finite, Reason::NotFiniteInput),
        false => Ok(Box::new(AsBytes(in_order(view)))),
    }
}

fn residues<'a, E: Scalar + Into<u64>>(view: &ArrayViewD<'a, E>, dtype: DType, narrowed: fn(u64) -> E) -> Entries<'a> {
    let mut entries = in_order(view);
    if let Some(modulus) = dtype.modulus().and_then(|modulus| u64::try_from(modulus).ok())
        && !all(&entries, |entry| entry.into() < modulus)
    {
        entries.to_mut().iter_mut().for_each(|entry| *entry = narrowed((*entry).into() % modulus));
    }
    Box::new(AsBytes(entries))
}

/// The entries, or an error that says where the first bad one is, and gives the `reason`.
fn accepted<'a, E: Scalar>(
    view: &ArrayViewD<'a, E>,
    name: &str,
    is_good: impl Fn(E) -> bool + Copy + Sync,
    reason: impl Display,
) -> Result<Entries<'a>> {
    let (entries, shape) = (in_order(view), view.shape());
    if all(&entries, is_good) {
        return Ok(Box::new(AsBytes(entries)));
    }
    let flat = entries.iter().take_while(|&&entry| is_good(entry)).count();
    let index: Vec<usize> =
        (0..shape.len()).map(|axis| flat / shape[axis + 1..].iter().product::<usize>() % shape[axis]).collect();
    let place = match index[..] {
        [row, col] => format!("row {}, column {}", row + 1, col + 1),
        _ => format!("index {index:?}, counted from 0"),
    };
    let entry = entries[flat];
    Err(Error::Input(format!("{name} has {entry} at {place}; {reason}")))
}

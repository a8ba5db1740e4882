//! A plan's inputs, and what is asked of their entries.

use std::borrow::Cow;

use ndarray::ArrayViewD;
use rayon::prelude::*;

use super::DeviceArray;
use crate::ring::{Arith, Ring};
use crate::{Error, Result};

/// The entries that one thread looks through.
const PART: usize = 1 << 18;

pub(super) enum Input<'a, R: Ring> {
    Host(ArrayViewD<'a, R::Elem>),
    Device(DeviceArray<R>),
}

/// The entries as the device needs them: in row-major order, reduced, and finite if `strict`.
pub(super) fn entries<'a, R: Ring>(
    ring: R,
    array: &ArrayViewD<'a, R::Elem>,
    strict: bool,
    name: &str,
) -> Result<Cow<'a, [R::Elem]>> {
    let mut entries = array.to_slice().map_or_else(|| Cow::Owned(array.iter().copied().collect()), Cow::Borrowed);
    let bound = match ring.arith() {
        Arith::Mod(ring) => ring.modulus() as f64,
        _ if strict => f64::INFINITY,
        _ => return Ok(entries),
    };
    let is_good = |entry: &R::Elem| (*entry).into().abs() < bound;
    // With no early exit, this loop vectorises.
    let all_good = |part: &[R::Elem]| part.iter().fold(true, |good, entry| good & is_good(entry));
    if if entries.len() <= PART { all_good(&entries) } else { entries.par_chunks(PART).all(all_good) } {
        return Ok(entries);
    }
    if let Some(flat) = entries.iter().position(|entry| !is_good(entry)).filter(|_| ring.arith().is_float()) {
        let index: Vec<usize> = (0..array.ndim())
            .map(|axis| flat / array.shape()[axis + 1..].iter().product::<usize>() % array.shape()[axis])
            .collect();
        let place = match index[..] {
            [row, col] => format!("row {}, column {}", row + 1, col + 1),
            _ => format!("index {index:?}, counted from 0"),
        };
        return Err(Error::Input(format!(
            "{name} has {} at {place}; only elementwise formulas take values that are not finite",
            entries[flat]
        )));
    }
    entries.to_mut().iter_mut().for_each(|entry| *entry = ring.of_integer((*entry).into() as i128));
    Ok(entries)
}

/// A zeroed host array, or an error if the host has no room for it.
pub(super) fn host_array<E: crate::Element>(shape: &[usize]) -> Result<ndarray::ArrayD<E>> {
    let length: usize = shape.iter().product();
    let no_room = || Error::OutOfMemory { needed: length as u128 * size_of::<E>() as u128 };
    let entries = bytemuck::allocation::try_zeroed_vec(length).map_err(|()| no_room())?;
    ndarray::ArrayD::from_shape_vec(shape, entries).map_err(|_| no_room())
}

//! The host's time for a case: the same type, all cores, and ndarray's blocked product.

use std::time::Instant;

use kronwave::ndarray::linalg::general_mat_mul;
use kronwave::ndarray::{Array2, ArrayD, ArrayView2, ArrayViewMut2, Axis, NdFloat, s};
use kronwave::{F32, F64, Result, Ring};
use rayon::prelude::*;

use crate::bench::{Case, Numbers, Workload, zeros};
use crate::number::Number;
use crate::verify::Host;

/// The pivots between two products of the host's elimination.
const PANEL: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Baseline {
    pub time_ms: f64,
    pub error: f64,
}

/// None for residues, and for the workloads that the host has no code for.
pub fn measure(case: &Case) -> Result<Option<Baseline>> {
    match case.numbers {
        Numbers::F32 => in_ring(F32, case.workload),
        Numbers::F64 => in_ring(F64, case.workload),
        Numbers::Mod(_) => Ok(None),
    }
}

fn in_ring<E: Number + NdFloat>(ring: impl Ring<Elem = E>, workload: Workload) -> Result<Option<Baseline>> {
    let shape = match workload {
        Workload::RecipAdd { order } => vec![order, order],
        Workload::Matmul { batch, rows, cols, .. } => vec![batch, rows, cols],
        Workload::Inverse { batch, order } => vec![batch, order, order],
        Workload::Iterate { steps, order } => vec![steps, order],
        _ => return Ok(None),
    };
    let (operands, mut result) = (workload.draw(Host::of(ring))?, zeros(&shape)?);
    // The first run pays for the result's pages.
    let times = [(); 2].map(|()| {
        let start = Instant::now();
        compute(workload, &operands, &mut result);
        start.elapsed().as_secs_f64() * 1e3
    });
    Ok(Some(Baseline { time_ms: times[0].min(times[1]), error: workload.error(ring, &operands, &result) }))
}

/// Every array is in standard layout and has the workload's shape. If not, the result's error shows it.
fn compute<E: NdFloat>(workload: Workload, operands: &[ArrayD<E>], result: &mut ArrayD<E>) -> Option<()> {
    let (a, b, result) = (operands.first()?.as_slice()?, operands.last()?.as_slice()?, result.as_slice_mut()?);
    match workload {
        Workload::RecipAdd { .. } => {
            result.par_iter_mut().zip(a).zip(b).for_each(|((c, a), b)| *c = a.recip() + b.recip())
        }
        Workload::Matmul { batch, rows, cols, depth } => {
            let a = ArrayView2::from_shape((batch * rows, depth), a).ok()?;
            let b = ArrayView2::from_shape((depth, cols), b).ok()?;
            product(a, b, E::zero(), ArrayViewMut2::from_shape((batch * rows, cols), result).ok()?);
        }
        Workload::Inverse { order, .. } => {
            result.par_chunks_mut(order * order).zip(a.par_chunks(order * order)).try_for_each(|(matrix, a)| {
                matrix.copy_from_slice(a);
                invert(ArrayViewMut2::from_shape((order, order), matrix).ok()?)
            })?;
        }
        Workload::Iterate { order, .. } => {
            let mut state = b;
            for next in result.chunks_mut(order) {
                for (entry, row) in next.iter_mut().zip(a.chunks(order)) {
                    *entry = row.iter().zip(state).fold(E::zero(), |sum, (&m, &v)| sum + m * v);
                }
                state = next;
            }
        }
        _ => return None,
    }
    Some(())
}

/// C = A·B + kept·C, with a band of rows for each core.
fn product<E: NdFloat>(a: ArrayView2<E>, b: ArrayView2<E>, kept: E, mut c: ArrayViewMut2<E>) {
    let height = a.nrows().div_ceil(rayon::current_num_threads());
    let bands: Vec<_> = c.axis_chunks_iter_mut(Axis(0), height).zip(a.axis_chunks_iter(Axis(0), height)).collect();
    bands.into_par_iter().for_each(|(mut c, a)| general_mat_mul(E::one(), &a, &b, kept, &mut c));
}

/// Blocked Gauss-Jordan elimination in place, with partial pivoting.
fn invert<E: NdFloat>(mut a: ArrayViewMut2<E>) -> Option<()> {
    let (order, mut exchanges) = (a.nrows(), Vec::new());
    for first in (0..order).step_by(PANEL) {
        let end = order.min(first + PANEL);
        let mut panel: Array2<E> = a.slice(s![.., first..end]).as_standard_layout().into_owned();
        for step in first..end {
            let size = |row: usize| panel[[row, step - first]].abs();
            let pivot = (step..order).reduce(|best, row| if size(row) > size(best) { row } else { best })?;
            (0..order).for_each(|col| a.swap([step, col], [pivot, col]));
            (0..end - first).for_each(|col| panel.swap([step, col], [pivot, col]));
            exchanges.push(pivot);
            eliminate(panel.as_slice_mut()?, end - first, step, step - first);
        }
        if order > PANEL {
            let leads = a.slice(s![first..end, ..]).to_owned();
            a.slice_mut(s![first..end, ..]).fill(E::zero());
            product(panel.view(), leads.view(), E::one(), a.view_mut());
        }
        a.slice_mut(s![.., first..end]).assign(&panel);
    }
    for mut row in a.rows_mut() {
        exchanges.iter().enumerate().rev().for_each(|(step, &pivot)| row.swap(step, pivot));
    }
    Some(())
}

/// Clears a column of a panel with the pivot in `row`, and leaves the transform in its place.
fn eliminate<E: NdFloat>(panel: &mut [E], width: usize, row: usize, col: usize) {
    let (above, rest) = panel.split_at_mut(row * width);
    let (pivot_row, below) = rest.split_at_mut(width);
    let scale = std::mem::replace(&mut pivot_row[col], E::one()).recip();
    pivot_row.iter_mut().for_each(|entry| *entry *= scale);
    for other in above.chunks_mut(width).chain(below.chunks_mut(width)) {
        let factor = std::mem::replace(&mut other[col], E::zero());
        other.iter_mut().zip(&*pivot_row).for_each(|(entry, &pivot)| *entry -= factor * pivot);
    }
}

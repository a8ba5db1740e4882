//! A = Q R by Householder reflections.
//!
//! The reflections of a panel together are I − V T Vᴴ, where T⁻¹ is the upper triangle of Vᴴ V with 1/τ on its diagonal. So three
//! products and a substitution apply them. A tall matrix is cut into blocks of rows, which are factored as one batch, and their
//! triangles are stacked and factored in turn.

use super::triangular::solve_in_place;
use super::{block, check_steps, conjugated, copy_triangle, multiply, panel_width, plain};
use crate::Result;
use crate::algorithms::batches::one_batch_axis;
use crate::algorithms::products::identity;
use crate::kernels::{Beside, Mode, Triangle, copy, householder, is_qr_panel, is_small_qr, qr_block_height};
use crate::record::{Recorder, Tensor};

/// R, [batch, min(m, n), n], and `width` columns of Q if that is not 0. It is at least min(m, n).
pub(crate) fn qr(recorder: &mut Recorder, a: &Tensor, width: u64) -> Result<(Tensor, Option<Tensor>)> {
    check_steps(a)?;
    let [batch, rows, cols] = [0, 1, 2].map(|axis| a.shape[axis]);
    if is_small_qr(recorder.target, a.dtype, rows, cols.max(width)) {
        let r = recorder.alloc(a.dtype, &[batch, rows.min(cols), cols])?;
        let q = (width > 0).then(|| recorder.alloc(a.dtype, &[batch, rows, width])).transpose()?;
        return householder(recorder, a, &r, q.as_ref().map_or(Beside::Nothing, Beside::Q)).map(|()| (r, q));
    }
    // Blocks that fit in a workgroup are best, if they at least halve the rows.
    let small = qr_block_height(recorder.target, a.dtype, rows, cols);
    match small.or((rows >= 16 * cols).then_some(8 * cols)).filter(|_| width <= cols) {
        Some(height) => by_tree(recorder, a, height, width > 0),
        None => by_panels(recorder, a, width),
    }
}

fn by_tree(recorder: &mut Recorder, a: &Tensor, height: u64, with_q: bool) -> Result<(Tensor, Option<Tensor>)> {
    let [batch, rows, cols] = [0, 1, 2].map(|axis| a.shape[axis]);
    let (count, width) = (rows / height, if with_q { cols } else { 0 });
    let (whole, stacked) = (count * height, count * cols);
    let blocks = one_batch_axis(recorder, &a.slice(1, 0..whole).split(1, count, height))?;
    let (triangles, own_q) = qr(recorder, &blocks, width)?;

    // The rows that are left over join the triangles.
    let mut stack = triangles.reshape(&[batch, stacked, cols]);
    if whole < rows {
        let triangles = std::mem::replace(&mut stack, recorder.alloc(a.dtype, &[batch, stacked + rows - whole, cols])?);
        copy(recorder, &triangles, &stack.slice(1, 0..stacked))?;
        copy(recorder, &a.slice(1, whole..rows), &stack.slice(1, stacked..stack.shape[1]))?;
    }
    let (r, later_q) = qr(recorder, &stack, width)?;
    let Some((own_q, later_q)) = own_q.zip(later_q) else { return Ok((r, None)) };

    let q = recorder.alloc(a.dtype, &a.shape)?;
    let (left, right) = (own_q.split(0, batch, count), later_q.slice(1, 0..stacked).split(1, count, cols));
    multiply(recorder, plain(&left), plain(&right), &q.slice(1, 0..whole).split(1, count, height), Mode::Assign)?;
    copy(recorder, &later_q.slice(1, stacked..later_q.shape[1]), &q.slice(1, whole..rows))?;
    Ok((r, Some(q)))
}

fn by_panels(recorder: &mut Recorder, a: &Tensor, width: u64) -> Result<(Tensor, Option<Tensor>)> {
    let [batch, rows, cols] = [0, 1, 2].map(|axis| a.shape[axis]);
    let (steps, target) = (rows.min(cols), recorder.target);
    let (work, mut all) = (recorder.converted(a, a.dtype)?, Vec::new());
    let mut first = 0;
    while first < steps {
        // A panel in registers is so much faster that it may be a quarter as wide.
        let (height, least) = (rows - first, u64::from(target.knobs.factor.panel) / 4);
        let panel =
            panel_width(recorder, height, |panel| panel >= least && is_small_qr(target, a.dtype, height, panel))
                .or_else(|_| panel_width(recorder, height, |panel| is_qr_panel(target, a.dtype, height, panel)))?;
        let end = steps.min(first + panel);
        let reflections = Reflections::of(recorder, &block(&work, first..rows, first..end))?;
        reflections.apply(recorder, &block(&work, first..rows, end..cols), true)?;
        all.push((std::mem::replace(&mut first, end), reflections));
    }
    let r = recorder.alloc(a.dtype, &[batch, steps, cols])?;
    copy_triangle(recorder, &work.slice(1, 0..steps), &r, true)?;
    if width == 0 {
        return Ok((r, None));
    }
    let q = identity(recorder, a.dtype, &[batch, rows, width])?;
    for (first, reflections) in all.into_iter().rev() {
        reflections.apply(recorder, &block(&q, first..rows, first..width), false)?;
    }
    Ok((r, Some(q)))
}

/// Those of a panel.
struct Reflections {
    /// Vᵀ
    vectors: Tensor,
    /// T⁻¹
    triangle: Tensor,
}

impl Reflections {
    /// The panel's triangle takes the place of its first rows.
    fn of(recorder: &mut Recorder, panel: &Tensor) -> Result<Self> {
        let ([batch, rows, cols], dtype) = ([0, 1, 2].map(|axis| panel.shape[axis]), panel.dtype);
        // Neighbouring threads take neighbouring columns in registers, and neighbouring rows in storage.
        let vectors = match is_small_qr(recorder.target, dtype, rows, cols) {
            true => recorder.alloc(dtype, &panel.shape)?.transposed(),
            false => recorder.alloc(dtype, &[batch, cols, rows])?,
        };
        let scalars = recorder.alloc(dtype, &[batch, cols])?;
        householder(recorder, panel, &panel.slice(1, 0..cols), Beside::Reflectors(&vectors.transposed(), &scalars))?;
        let triangle = recorder.alloc(dtype, &[batch, cols, cols])?;
        multiply(recorder, conjugated(&vectors), plain(&vectors.transposed()), &triangle, Mode::Assign)?;
        copy(recorder, &scalars, &triangle.diagonal())?;
        Ok(Self { vectors, triangle })
    }

    /// Multiplies columns by their product, or by the adjoint of that.
    fn apply(&self, recorder: &mut Recorder, columns: &Tensor, is_adjoint: bool) -> Result<()> {
        if columns.len() == 0 {
            return Ok(());
        }
        let weights = recorder.alloc(columns.dtype, &[columns.shape[0], self.vectors.shape[1], columns.shape[2]])?;
        multiply(recorder, conjugated(&self.vectors), plain(columns), &weights, Mode::Assign)?;
        let triangle = match is_adjoint {
            true => Triangle { is_conjugated: true, ..Triangle::lower(self.triangle.transposed()) },
            false => Triangle { is_upper: true, ..Triangle::lower(self.triangle.clone()) },
        };
        solve_in_place(recorder, &triangle, &weights)?;
        multiply(recorder, plain(&self.vectors.transposed()), plain(&weights), columns, Mode::Subtract)
    }
}

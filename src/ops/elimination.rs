//! Blocked Gauss-Jordan elimination with partial pivoting, for any ring and any shape.
//!
//! The columns are cut into slabs, and a slab into panels. One workgroup eliminates a panel and leaves
//! its transform in its place; a second dispatch applies that to the slab. A finished slab holds its
//! own transform, and one product applies it to the rest. Rows never move, and the host reads nothing.

use crate::error::Bytes;
use crate::kernels::{Book, Eliminated, Formula, Mode, Panels, Recorder, Tensor, Term};
use crate::kernels::{copy, elementwise, extract_leads, peak, product};
use crate::program::ALIGNMENT;
use crate::ring::Arith;
use crate::{Error, Result};

/// Eliminates, in `arith`, the matrices whose columns are the rows of `columns`, [batch, cols, rows].
/// Floats are equilibrated first; residues may be of a multiple of `arith`'s modulus.
pub(super) fn eliminate(recorder: &mut Recorder, columns: &Tensor, arith: Arith) -> Result<Eliminated> {
    let [batch, cols, rows] = [0, 1, 2].map(|axis| columns.shape[axis]);
    let adapter = &recorder.target.adapter;
    let line_bytes = rows.next_multiple_of(4) * arith.bytes();
    let lines_in_binding = (adapter.max_binding - ALIGNMENT) / line_bytes;
    if rows > Book::MAX_ROWS || cols > Book::MAX_COLS {
        let limit = format!("{} rows and {} columns", Book::MAX_ROWS, Book::MAX_COLS);
        return Err(Error::Limit(format!("elimination takes at most {limit}, and this matrix is {rows}×{cols}")));
    } else if line_bytes * cols > adapter.max_buffer || lines_in_binding < 4 {
        let (needed, limit) = (Bytes((line_bytes * cols).into()), Bytes(adapter.max_buffer.into()));
        return Err(Error::Limit(format!(
            "elimination needs the matrix, {needed}, in one buffer; the adapter's limit is {limit}"
        )));
    }
    let [whole, width] = recorder.target.knobs.slab.map(u64::from);
    let slab_width = if cols <= whole.min(lines_in_binding) { cols } else { width.min(1 << lines_in_binding.ilog2()) };

    let book = Book::new(recorder, arith, batch, rows, cols)?;
    let lines = recorder.alloc(arith, &[batch, cols, book.pitch()])?;
    // The padding of a line may hold anything, and growth is for the verdict to judge.
    let lines = recorder.watching(0, |recorder| {
        load(recorder, columns, &book, &lines.slice(2, 0..rows))?;
        let panels = Panels::new(recorder, arith, &book, slab_width.next_power_of_two());
        for first in (0..cols).step_by(slab_width as usize) {
            let end = cols.min(first + slab_width);
            let slab = lines.slice(1, first..end);
            let transform = eliminate_slab(recorder, &panels, &slab, first)?;
            if slab_width == cols {
                return Ok(transform);
            }
            if transform != slab {
                copy(recorder, &transform, &slab)?;
            }
            for others in [0..first, end..cols] {
                let others = lines.slice(1, others);
                let leads = recorder.alloc(arith, &[batch, others.shape[1], end - first])?;
                extract_leads(recorder, &book, &others, &leads, first)?;
                recorder.exactly(|recorder| product(recorder, &leads, &transform, &others, Mode::Add))?;
            }
        }
        Ok(lines)
    })?;
    Ok(Eliminated { book, lines })
}

fn load(recorder: &mut Recorder, columns: &Tensor, book: &Book, lines: &Tensor) -> Result<()> {
    if !lines.arith.is_float() {
        return elementwise(recorder, &Formula::call("reduce_word", &[Term::Word(0)]), &[columns], lines);
    }
    let (line_levels, cross_levels) = (book.line_levels(), book.cross_levels());
    peak(recorder, columns, &[], &line_levels)?;
    peak(recorder, &columns.transposed(), &[&line_levels.repeat(1, 1)], &cross_levels)?;
    let formula = Formula::call("equilibrated", &[Term::Operand(0), Term::Word(1), Term::Word(2)]);
    elementwise(recorder, &formula, &[columns, &line_levels.repeat(2, 1), &cross_levels.repeat(1, 1)], lines)
}

/// Returns the slab's transform, which is in `slab` itself or in a second buffer.
fn eliminate_slab(recorder: &mut Recorder, panels: &Panels, slab: &Tensor, first: u64) -> Result<Tensor> {
    let count = slab.shape[1];
    if count <= panels.width {
        return panels.factor(recorder, slab, first).map(|()| slab.clone());
    }
    let (mut current, mut spare) = (slab.clone(), recorder.alloc(slab.arith, &slab.shape)?);
    for panel in (0..count).step_by(panels.width as usize) {
        panels.factor(recorder, &current.slice(1, panel..count.min(panel + panels.width)), first + panel)?;
        panels.update(recorder, &current, &spare, panel, first + panel)?;
        std::mem::swap(&mut current, &mut spare);
    }
    Ok(current)
}

/// A result mod m from its values mod each prime power of m, by the Chinese remainder theorem.
/// Floats and prime powers are their own only part.
pub(super) fn by_prime_powers(
    recorder: &mut Recorder,
    arith: Arith,
    mut compute: impl FnMut(&mut Recorder, Arith) -> Result<Tensor>,
) -> Result<Tensor> {
    let Arith::Mod(ring) = arith else { return compute(recorder, arith) };
    let parts = ring.prime_powers();
    let mut total = compute(recorder, Arith::Mod(parts[0]))?;
    let mut weight = ring.idempotent(parts[0]);
    for &part in &parts[1..] {
        let value = compute(recorder, Arith::Mod(part))?;
        let mut formula = Formula::call("mul", &[Term::Operand(0), Term::Constant(weight.into())]);
        let arguments =
            vec![formula.push(Term::Operand(1)), formula.push(Term::Constant(ring.idempotent(part).into())), 2];
        formula.push(Term::Call("mul_add", arguments));
        let sum = recorder.alloc(arith, &value.shape)?;
        elementwise(recorder, &formula, &[&total, &value], &sum)?;
        (total, weight) = (sum, 1);
    }
    Ok(total)
}

//! Sums, traces and norms. A sum is a product with ones, which shares a long one out by itself.

use super::matmul;
use crate::Result;
use crate::kernels::{Formula, Recorder, Tensor, Term, elementwise, fill, peak};
use crate::ring::Arith;

pub(crate) fn sum(recorder: &mut Recorder, x: &Tensor) -> Result<Tensor> {
    let entries = recorder.dense(x)?.reshape(&[x.len()]);
    sum_lines(recorder, &entries)
}

pub(crate) fn trace(recorder: &mut Recorder, a: &Tensor) -> Result<Tensor> {
    let (batch, rows, cols) = a.matrices();
    let order = rows.min(cols);
    sum_lines(recorder, &a.slice(batch.len(), 0..order).slice(batch.len() + 1, 0..order).diagonal())
}

/// The 2-norm of all entries. They are first scaled by the power of two that brings the largest near 1.
pub(crate) fn norm(recorder: &mut Recorder, x: &Tensor) -> Result<Tensor> {
    let entries = recorder.dense(x)?.reshape(&[1, 1, x.len()]);
    let level = recorder.zeros(Arith::WORDS, &[])?;
    peak(recorder, &entries, &[], &level)?;
    let mut square = Formula::call("normalized", &[Term::Operand(0), Term::Word(1)]);
    square.push(Term::Call("mul", vec![2, 2]));
    let squares = recorder.alloc(x.arith, &entries.shape)?;
    elementwise(recorder, &square, &[&entries, &level], &squares)?;
    let total = sum(recorder, &squares)?;
    let norm = recorder.alloc(x.arith, &total.shape)?;
    let mut root = Formula::call("square_root", &[Term::Operand(0)]);
    let arguments = vec![1, root.push(Term::Word(1))];
    root.push(Term::Call("denormalized", arguments));
    elementwise(recorder, &root, &[&total, &level], &norm)?;
    Ok(norm)
}

/// The sums along the last axis, as matrices of one entry.
fn sum_lines(recorder: &mut Recorder, lines: &Tensor) -> Result<Tensor> {
    let last = lines.rank() - 1;
    let one = recorder.alloc(lines.arith, &[1, 1])?;
    fill(recorder, &one, lines.arith.bits_of(1))?;
    recorder.exactly(|recorder| matmul(recorder, &lines.repeat(last, 1), &one.broadcast(&[lines.shape[last], 1])))
}

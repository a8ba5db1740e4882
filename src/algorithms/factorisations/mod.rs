//! Factorisations of batches of real or complex matrices, [batch, m, n]. Small ones are one dispatch, and large ones are blocked
//! on the product kernel.

pub(crate) mod cholesky;
pub(crate) mod jacobi;
pub(crate) mod lu;
pub(crate) mod qr;
pub(crate) mod triangular;

use std::ops::Range;

use super::forced::is_forced;
use super::products::indices;
use super::refusals::Refusals;
use crate::kernels::{Mode, Verdict, assign, fill, product, spoil_refused, upper_product};
use crate::record::{Method, Recorder, Tensor};
use crate::{Error, Result};

/// The most rows or columns that are eliminated. A thread of some kernels has a loop over them.
const MOST_STEPS: u64 = 1 << 15;

fn check_steps(a: &Tensor) -> Result<()> {
    let (_, rows, cols) = a.matrices();
    match rows.min(cols) > MOST_STEPS {
        true => Err(Error::Limit(format!(
            "a factorisation takes an order of at most {MOST_STEPS}, and this matrix is {rows}×{cols}"
        ))),
        false => Ok(()),
    }
}

/// The widest panel for which `suits` holds, in powers of two from that of the tuning down.
fn panel_width(recorder: &Recorder, rows: u64, suits: impl Fn(u64) -> bool) -> Result<u64> {
    let widths = std::iter::successors(Some(recorder.target.knobs.factor.panel.into()), |&width| {
        (width > 1).then_some(width / 2)
    });
    widths.into_iter().find(|&width| suits(width)).ok_or_else(|| {
        Error::Limit(format!("on this adapter, {rows} rows are too many for the panel of a factorisation"))
    })
}

fn block(matrices: &Tensor, rows: Range<u64>, cols: Range<u64>) -> Tensor {
    matrices.slice(1, rows).slice(2, cols)
}

/// Where a range is cut in two. The first part is a power of two, which keeps tiles full and blocks aligned.
fn first_half(length: u64) -> u64 {
    length.next_power_of_two() / 2
}

/// A factor of a product, or its complex conjugate.
#[derive(Clone, Copy)]
struct Factor<'a> {
    tensor: &'a Tensor,
    is_conjugated: bool,
}

fn plain(tensor: &Tensor) -> Factor<'_> {
    Factor { tensor, is_conjugated: false }
}

fn conjugated(tensor: &Tensor) -> Factor<'_> {
    Factor { tensor, is_conjugated: true }
}

/// A product at full precision.
fn multiply(recorder: &mut Recorder, a: Factor, b: Factor, c: &Tensor, mode: Mode) -> Result<()> {
    by_parts(recorder, [a, b], c, mode, product)
}

/// C −= A·B, at least on the diagonal and above it.
fn subtract_upper(recorder: &mut Recorder, a: Factor, b: Factor, c: &Tensor) -> Result<()> {
    by_parts(recorder, [a, b], c, Mode::Subtract, upper_product)
}

type Product = fn(&mut Recorder, &Tensor, &Tensor, &Tensor, Mode) -> Result<()>;

/// A complex product is four real ones on views of the parts.
fn by_parts(recorder: &mut Recorder, [a, b]: [Factor; 2], c: &Tensor, mode: Mode, product: Product) -> Result<()> {
    recorder.exactly(|recorder| {
        if !c.dtype.is_complex() {
            return product(recorder, a.tensor, b.tensor, c, mode);
        }
        for (result, left, right) in [(0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0)] {
            let negations = [
                left + right == 2,
                left == 1 && a.is_conjugated,
                right == 1 && b.is_conjugated,
                mode == Mode::Subtract,
            ];
            let is_negative = negations.into_iter().fold(false, |sign, negates| sign != negates);
            if left == 0 && mode == Mode::Assign {
                fill(recorder, &c.part(result), 0)?;
            }
            let mode = if is_negative { Mode::Subtract } else { Mode::Add };
            product(recorder, &a.tensor.part(left), &b.tensor.part(right), &c.part(result), mode)?;
        }
        Ok(())
    })
}

/// Copies the lower triangles, or the upper ones, with zeros beside them.
fn copy_triangle(recorder: &mut Recorder, source: &Tensor, result: &Tensor, is_upper: bool) -> Result<()> {
    let [rows, cols] = indices(recorder, result)?;
    let [low, high] = if is_upper { [cols, rows] } else { [rows, cols] };
    source.parts().iter().zip(result.parts()).try_for_each(|(source, result)| {
        assign(recorder, &result, |f| f.if_less(f.load(&low), f.load(&high), f.constant(0), f.read(source)))
    })
}

/// Leaves the check that fails the run over a refused matrix. If that is forced, its dense results become NaN.
fn enforce(recorder: &mut Recorder, verdict: Verdict, results: &[&Tensor]) -> Result<()> {
    if is_forced(recorder, results[0].dtype) {
        results.iter().try_for_each(|result| spoil_refused(recorder, verdict, result))?;
    }
    let refusals = Refusals { batch: results[0].shape[0], suspects: Vec::new(), verdicts: vec![(verdict, None)] };
    refusals.fail_unless_forced(recorder, Method::First);
    Ok(())
}

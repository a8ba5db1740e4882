//! Solutions of A X = B from an inverse or from factors, by iterative refinement.
//!
//! A small residual is not an accurate solution: an error of a rounding in each term of A x moves x by the inverse
//! times that. So the largest terms are followed through A and through the inverse, which estimates the error of x.

use super::batches::{as_lines, common_batch};
use super::estimate::report_residual;
use super::products::matmul;
use crate::Result;
use crate::dtype::DType;
use crate::kernels::{Mode, Scales, assign, copy, max_abs, product, scaled_max_abs};
use crate::record::{Recorder, Tensor};

/// The estimate of a solution's relative error from which careful elimination takes over.
pub(crate) const DOUBTFUL: f64 = 0.004;

/// The relative residual above which a solution for these matrices earns a warning.
pub(crate) fn large_residual(a: &Tensor) -> f64 {
    (64.0 + 8.0 * a.shape[1] as f64) * a.dtype.roundoff()
}

/// Each matrix of A with all the right-hand sides that broadcast to it, side by side.
pub(crate) struct Systems {
    /// [batch, n, n] and [batch, n, cols], both dense.
    pub a: Tensor,
    pub b: Tensor,
    /// The shape of the result, and its axes in the order in which `b` has them.
    shape: Vec<u64>,
    axes: Vec<usize>,
}

impl Systems {
    pub fn of(recorder: &mut Recorder, a: &Tensor, b: &Tensor) -> Result<Self> {
        let ((own, order, _), batch) = (a.matrices(), common_batch(&[a, b]));
        let shape = [&batch[..], &[order, b.matrices().2]].concat();
        let is_own = |axis: &usize| (axis + own.len()).checked_sub(batch.len()).is_some_and(|axis| own[axis] > 1);
        let (owned, shared): (Vec<usize>, Vec<usize>) = (0..batch.len()).partition(is_own);
        let axes = [owned, vec![batch.len()], shared, vec![batch.len() + 1]].concat();
        let (count, b) = (own.iter().product(), recorder.dense(&b.broadcast(&shape).permuted(&axes))?);
        let a = recorder.dense(a)?.reshape(&[count, order, order]);
        Ok(Self { a, b: b.reshape(&[count, order, b.len() / (count * order)]), shape, axes })
    }

    /// Solutions in the shape of `b`, in that of the result.
    pub fn unfolded(&self, recorder: &mut Recorder, x: &Tensor) -> Result<Tensor> {
        if x.reshape(&self.shape).permuted(&self.axes).is_dense() {
            return Ok(x.reshape(&self.shape));
        }
        let result = recorder.alloc(x.dtype, &self.shape)?;
        let target = result.permuted(&self.axes);
        recorder.watching(0, |recorder| copy(recorder, &x.reshape(&target.shape), &target)).map(|()| result)
    }
}

/// What solves for the matrices of a batch: their inverses, or their factors.
pub(crate) trait Inverse {
    /// A⁻¹ B, dense.
    fn times(&self, recorder: &mut Recorder, b: &Tensor) -> Result<Tensor>;

    /// Adds A⁻¹ B to X.
    fn add_times(&self, recorder: &mut Recorder, b: &Tensor, x: &Tensor) -> Result<()> {
        let term = self.times(recorder, b)?;
        assign(recorder, x, |f| f.add(f.read(x), f.read(&term)))
    }

    /// Raises `out` to the log magnitude of about the most that errors in B move an entry of A⁻¹ B. `noise`, [batch, n], has
    /// their log magnitudes.
    fn magnify(&self, recorder: &mut Recorder, noise: &Tensor, out: &Tensor) -> Result<()>;
}

impl Inverse for Tensor {
    fn times(&self, recorder: &mut Recorder, b: &Tensor) -> Result<Tensor> {
        matmul(recorder, self, b)
    }

    fn add_times(&self, recorder: &mut Recorder, b: &Tensor, x: &Tensor) -> Result<()> {
        product(recorder, self, b, x, Mode::Add)
    }

    /// The terms of a sum add up to about the root of their number times the largest.
    fn magnify(&self, recorder: &mut Recorder, noise: &Tensor, out: &Tensor) -> Result<()> {
        scaled_max_abs(recorder, self, Scales::Weights(&[&noise.repeat(1, 1)]), (self.shape[1] as f64).sqrt(), out)
    }
}

/// Solutions of dense systems with one batch axis, and what their errors are judged by.
pub(crate) struct Solution {
    pub x: Tensor,
    a: Tensor,
    /// The residuals before and after the last step of refinement.
    pub previous: Tensor,
    residual: Tensor,
    /// The log magnitudes of max|A| for each matrix, [batch, 1, 1], and of max|x| for each column, [batch, cols].
    a_magnitudes: Tensor,
    x_magnitudes: Tensor,
}

impl Solution {
    pub fn refined(recorder: &mut Recorder, a: &Tensor, inverse: &dyn Inverse, b: &Tensor, steps: u32) -> Result<Self> {
        let (x, mut previous) = (inverse.times(recorder, b)?, None);
        for _ in 0..steps {
            let residual = previous.insert(residual(recorder, a, &x, b)?);
            inverse.add_times(recorder, residual, &x)?;
        }
        Self::measured(recorder, a, x, b, previous)
    }

    /// `previous` is the residual before the last step of refinement, if there was one.
    pub fn measured(
        recorder: &mut Recorder,
        a: &Tensor,
        x: Tensor,
        b: &Tensor,
        previous: Option<Tensor>,
    ) -> Result<Self> {
        let [batch, _, cols] = [0, 1, 2].map(|axis| x.shape[axis]);
        let magnitudes = recorder.zeros(DType::WORDS, &[batch, 1 + cols])?;
        let (a_magnitudes, x_magnitudes) = (magnitudes.slice(1, 0..1), magnitudes.slice(1, 1..1 + cols));
        max_abs(recorder, &as_lines(a), &[], &a_magnitudes)?;
        max_abs(recorder, &x.transposed(), &[], &x_magnitudes)?;
        let residual = residual(recorder, a, &x, b)?;
        let previous = previous.unwrap_or_else(|| residual.clone());
        Ok(Self { x, a: a.clone(), previous, residual, a_magnitudes: a_magnitudes.repeat(2, 1), x_magnitudes })
    }

    /// Leaves the check that reports the relative residual, and returns its status word.
    pub fn check_residual(&self, recorder: &mut Recorder) -> Result<u32> {
        let word = self.relative(recorder, &self.residual)?;
        report_residual(recorder, word, large_residual(&self.a));
        Ok(word)
    }

    /// A status word with the largest max|b − A x| / (max|A|·max|x|) of any column.
    pub fn relative(&self, recorder: &mut Recorder, residual: &Tensor) -> Result<u32> {
        let (word, divisors) = (recorder.status(1)?, [&self.a_magnitudes, &self.x_magnitudes.repeat(2, 1)]);
        max_abs(recorder, &residual.transposed(), &divisors, &recorder.status_tensor(word)).map(|()| word)
    }

    /// Raises `out`, which broadcasts to [batch, 1], to the log magnitude of the largest relative error of a column.
    pub fn estimate_error(&self, recorder: &mut Recorder, inverse: &dyn Inverse, out: &Tensor) -> Result<()> {
        let (batch, order) = (self.x.shape[0], self.x.shape[1]);
        let rows = recorder.zeros(DType::WORDS, &[batch, 2, order])?;
        let [entries, noise] = [0, 1].map(|part| rows.at(1, part));
        let columns = self.x_magnitudes.repeat(1, 1);
        max_abs(recorder, &self.x, &[&columns], &entries)?;
        scaled_max_abs(recorder, &self.a, Scales::Weights(&[&entries.repeat(1, 1)]), self.a.dtype.roundoff(), &noise)?;
        max_abs(recorder, &self.residual, &[&columns], &noise)?;
        inverse.magnify(recorder, &noise, out)
    }
}

fn residual(recorder: &mut Recorder, a: &Tensor, x: &Tensor, b: &Tensor) -> Result<Tensor> {
    let residual = recorder.converted(b, x.dtype)?;
    product(recorder, a, x, &residual, Mode::Subtract)?;
    Ok(residual)
}

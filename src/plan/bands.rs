//! Results larger than the memory budget, a band of rows at a time.

use std::fmt;
use std::ops::Range;

use ndarray::{ArrayD, ArrayViewD, AsArray, Dimension};

use super::Plan;
use super::prepared::Prepared;
use crate::dtype::NumberSystem;
use crate::graph::Value;
use crate::{Error, Gpu, Integer, Report, Result};

/// Adds to a plan the band of these rows, given its two inputs.
type Build<'a, R> = dyn Fn(&mut Plan<'a, R>, [Value; 2], Range<usize>) -> Result<Value> + Send + Sync + 'a;

/// A result in bands of its first axis, each as large as the memory budget allows and each one
/// submission. Iterate over it for the bands as arrays, or [`stream`](Self::stream) it with bounded
/// host memory. If a band finds too little memory free, it and those after it are made half as high. A batch
/// is never cut, so it must fit as one band.
///
/// ```
/// use kronwave::ndarray::array;
/// use kronwave::{Gpu, Modular};
///
/// let (m, v) = (array![[0, 1], [1, 1]], array![0, 1]);
/// let keys = Gpu::new()?.iterate_bands(Modular::new(1000)?, &m, &v, 20, 0)?;
/// let mut last = 0;
/// keys.stream(|part| Ok(last = part[part.len() - 2]))?;
/// assert_eq!(last, 765);
/// # Ok::<(), kronwave::Error>(())
/// ```
pub struct Bands<'a, R: NumberSystem> {
    gpu: Gpu,
    ring: R,
    inputs: [ArrayViewD<'a, R::Scalar>; 2],
    labels: [String; 2],
    build: Box<Build<'a, R>>,
    shape: Vec<usize>,
    rows: Range<usize>,
    height: usize,
    batched: bool,
    started: bool,
    report: Report,
}

impl Gpu {
    /// The `rows` of [`Plan::kron_sum`], or all of them, in bands.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let (a, b) = (array![[1, 1], [0, 1]], array![[2]]);
    /// let mut bands = Gpu::new()?.kron_sum_bands(Modular::new(100)?, &a, &b, 3, None)?;
    /// assert_eq!(bands.shape(), [2, 2]);
    /// assert_eq!(bands.next().transpose()?, Some(array![[7, 10], [0, 7]].into_dyn()));
    /// assert_eq!(bands.report().stats.submissions, 1);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Plan::kron_sum_rows`], and [`Error::TooLarge`] if not even one row fits the budget.
    pub fn kron_sum_bands<'a, R: NumberSystem, D: Dimension, E: Dimension>(
        &self,
        ring: R,
        a: impl AsArray<'a, R::Scalar, D>,
        b: impl AsArray<'a, R::Scalar, E>,
        terms: impl Into<Integer>,
        rows: Option<Range<usize>>,
    ) -> Result<Bands<'a, R>> {
        let (inputs, terms) = ([a.into().into_dyn(), b.into().into_dyn()], terms.into());
        let rows = rows.unwrap_or(0..inputs.iter().map(|input| input.shape().last().unwrap_or(&1)).product());
        let batched = inputs.iter().any(|input| input.ndim() > 2);
        Bands::new(
            self,
            ring,
            inputs,
            rows,
            batched,
            Box::new(move |plan, [a, b], rows| plan.kron_sum_rows(a, b, &terms, rows)),
        )
    }

    /// [`Plan::iterate`] in bands.
    ///
    /// # Errors
    /// Those of [`Plan::iterate`], and [`Error::TooLarge`] if not even one state fits the budget.
    pub fn iterate_bands<'a, R: NumberSystem, D: Dimension, E: Dimension>(
        &self,
        ring: R,
        m: impl AsArray<'a, R::Scalar, D>,
        v: impl AsArray<'a, R::Scalar, E>,
        steps: usize,
        skip: impl Into<Integer>,
    ) -> Result<Bands<'a, R>> {
        let (inputs, skip) = ([m.into().into_dyn(), v.into().into_dyn()], skip.into());
        let batched = inputs.iter().any(|input| input.ndim() > 2);
        let build = move |plan: &mut Plan<'a, R>, [m, v]: [Value; 2], rows: Range<usize>| {
            plan.iterate(m, v, rows.len(), Integer(&skip.0 + rows.start))
        };
        Bands::new(self, ring, inputs, 0..steps, batched, Box::new(build))
    }
}

impl<'a, R: NumberSystem> Bands<'a, R> {
    fn new(
        gpu: &Gpu,
        ring: R,
        inputs: [ArrayViewD<'a, R::Scalar>; 2],
        rows: Range<usize>,
        batched: bool,
        build: Box<Build<'a, R>>,
    ) -> Result<Self> {
        let labels = ["the first operand".into(), "the second operand".into()];
        let (height, shape, report) = (rows.len(), Vec::new(), Report::default());
        let mut bands = Self {
            gpu: gpu.clone(),
            ring,
            inputs,
            labels,
            build,
            shape,
            rows,
            height,
            batched,
            started: false,
            report,
        };
        let (plan, whole) = bands.plan(bands.rows.clone())?;
        bands.shape = plan.shape(whole)?;
        // Later bands need a little more than the first, as they start further on.
        loop {
            let Range { start, end } = bands.rows;
            let fits = |rows: Range<usize>| bands.plan(rows).and_then(|(plan, band)| plan.explain(&[band]));
            match fits(start..start + bands.height).and_then(|_| fits(end - bands.height..end)) {
                Err(Error::TooLarge { needed, available }) if bands.height > 1 && !batched => {
                    // A fallback in floats needs some room beside the band.
                    let filled = if ring.dtype().rounds() { 0.75 } else { 0.9 };
                    let share = (available as f64 / needed as f64 * filled).min(0.75);
                    bands.height = ((bands.height as f64 * share) as usize).max(1);
                }
                other => return other.map(|_| bands),
            }
        }
    }

    /// Names the two operands in error messages.
    #[must_use]
    pub fn labelled(mut self, first: &str, second: &str) -> Self {
        self.labels = [first.into(), second.into()];
        self
    }

    /// The shape of all bands together.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The statistics and warnings of the bands made so far.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Makes the remaining bands, and hands their entries to `sink` in row-major order, in parts of at
    /// most 16 MiB.
    ///
    /// # Errors
    /// Those of [`Plan::run`], and the first error of `sink`. Earlier bands have been handed over by then.
    pub fn stream(mut self, mut sink: impl FnMut(&[R::Scalar]) -> Result<()>) -> Result<Report> {
        while self.has_next() {
            let mut has_handed_over = false;
            let outcome = self.prepare_next().and_then(|mut band| {
                band.run_streaming(|_, part| {
                    has_handed_over = true;
                    sink(part)
                })
            });
            match outcome {
                Ok(report) => self.advance(report),
                // Making the band again would repeat its first parts.
                Err(error) if has_handed_over => return Err(error),
                Err(error) => self.halve_after(error)?,
            }
        }
        Ok(self.report)
    }

    fn plan(&self, rows: Range<usize>) -> Result<(Plan<'a, R>, Value)> {
        let mut plan = self.gpu.plan(self.ring);
        let inputs = [plan.input(self.inputs[0].clone())?, plan.input(self.inputs[1].clone())?];
        inputs.iter().zip(&self.labels).try_for_each(|(&input, label)| plan.label(input, label))?;
        let band = (self.build)(&mut plan, inputs, rows)?;
        Ok((plan, band))
    }

    /// An empty result is still one band, so that its inputs are checked.
    fn has_next(&self) -> bool {
        !self.started || !self.rows.is_empty()
    }

    fn next_rows(&self) -> Range<usize> {
        self.rows.start..self.rows.start + self.height.min(self.rows.len())
    }

    fn prepare_next(&self) -> Result<Prepared<R>> {
        self.plan(self.next_rows()).and_then(|(plan, band)| plan.prepare(&[band]))
    }

    /// Moves past the band that gave this report.
    fn advance(&mut self, report: Report) {
        (self.started, self.rows.start) = (true, self.next_rows().end);
        self.report.absorb(report);
    }

    /// Halves the bands if that may mend the error, and else returns it.
    fn halve_after(&mut self, error: Error) -> Result<()> {
        let height = self.next_rows().len();
        if !matches!(error, Error::OutOfMemory { .. }) || self.batched || height < 2 {
            return Err(error);
        }
        self.height = height.div_ceil(2);
        log::info!("there is no free memory for a band of {height} rows, so bands now have {}", self.height);
        Ok(())
    }
}

impl<R: NumberSystem> Iterator for Bands<'_, R> {
    type Item = Result<ArrayD<R::Scalar>>;

    /// The next band. There is none after an error.
    fn next(&mut self) -> Option<Self::Item> {
        while self.has_next() {
            match self.prepare_next().and_then(|mut band| band.run()) {
                Ok(mut outcome) => {
                    self.advance(outcome.report);
                    return Some(Ok(outcome.arrays.swap_remove(0)));
                }
                Err(error) => {
                    if let Err(error) = self.halve_after(error) {
                        (self.started, self.rows.start) = (true, self.rows.end);
                        return Some(Err(error));
                    }
                }
            }
        }
        None
    }
}

impl<R: NumberSystem> fmt::Debug for Bands<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bands").field("ring", &self.ring).field("shape", &self.shape).finish_non_exhaustive()
    }
}

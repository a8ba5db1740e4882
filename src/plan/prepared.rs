//! A plan that is compiled and allocated, and can run any number of times.

use std::fmt;

use ndarray::{ArrayD, AsArray, Dimension};

use super::Plan;
use super::device_array::DeviceArray;
use super::runner::Runner;
use crate::dtype::{NumberSystem, bytes_of, mapped_entries, zeroed};
use crate::gpu::Wait;
use crate::graph::Value;
use crate::{Error, Report, Result};

/// The results of [`Prepared::run`], on the host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome<E> {
    /// In standard layout, in the order that [`Plan::prepare`] was given.
    pub arrays: Vec<ArrayD<E>>,
    /// The statistics and findings.
    pub report: Report,
}

/// A [`Plan`] on the device. A rerun compiles nothing and makes no bind group or storage buffer, unless its inputs need
/// a second method.
///
/// ```
/// use kronwave::ndarray::array;
/// use kronwave::{F32, Gpu};
///
/// let first = array![[2.0]];
/// let mut plan = Gpu::new()?.plan(F32);
/// let a = plan.input(&first)?;
/// let inverse = plan.inverse(a)?;
/// let mut prepared = plan.prepare(&[inverse])?;
/// assert_eq!(prepared.run()?.arrays[0][[0, 0]], 0.5);
///
/// prepared.set_input(a, &array![[8.0]])?;
/// let outcome = prepared.run()?;
/// assert_eq!((outcome.arrays[0][[0, 0]], outcome.report.stats.submissions), (0.125, 1));
/// # Ok::<(), kronwave::Error>(())
/// ```
pub struct Prepared<R: NumberSystem> {
    ring: R,
    /// As the caller named them. The runner has truth values and indices converted to numbers.
    results: Vec<Value>,
    pub(super) runner: Runner,
}

impl<R: NumberSystem> Prepared<R> {
    pub(super) async fn new(mut plan: Plan<'_, R>, results: &[Value], wait: &Wait) -> Result<Self> {
        let numbers = results
            .iter()
            .map(|&result| plan.graph.as_number(result, plan.ring.dtype()))
            .collect::<Result<Vec<_>>>()?;
        let mut runner = Runner::unpacked(&plan.gpu, plan.graph, &numbers)?;
        runner.bind(&plan.inputs, wait).await?;
        Ok(Self { ring: plan.ring, results: results.to_vec(), runner })
    }

    /// Replaces a host input for the runs that follow. The array is copied before this returns.
    ///
    /// # Errors
    /// - [`Error::Shape`] if its shape is not the first one's; [`Error::Input`] if `input` is no host input of
    ///   this plan, or as for [`Plan::prepare`]. The input then keeps its value.
    /// - [`Error::OutOfMemory`] or [`Error::Device`] if the device fails. Runs then fail until it is set again.
    pub fn set_input<'a, D: Dimension>(&mut self, input: Value, array: impl AsArray<'a, R::Scalar, D>) -> Result<()> {
        self.runner.replace_input(input, array.into().into_dyn().into())
    }

    /// Runs the plan and copies the results to new host arrays.
    ///
    /// # Errors
    /// - [`Error::Singular`], [`Error::Overflow`], [`Error::DeterminantRange`] or [`Error::NoSolution`] if
    ///   the problem has no answer. The plan can still run with other inputs.
    /// - [`Error::OutOfMemory`] or [`Error::Device`] if the host or the device fails. Inputs that were
    ///   to go with a submission that failed must be set again.
    /// - [`Error::Input`] if an input is the result of a plan whose last run failed.
    pub fn run(&mut self) -> Result<Outcome<R::Scalar>> {
        pollster::block_on(self.run_to_host(&self.runner.gpu.blocking()))
    }

    /// [`run`](Self::run) for any executor. The future is pending while the device works.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub async fn run_async(&mut self) -> Result<Outcome<R::Scalar>> {
        self.run_to_host(&Wait::Elsewhere).await
    }

    pub(super) async fn run_to_host(&mut self, wait: &Wait) -> Result<Outcome<R::Scalar>> {
        let arrays = self.runner.result_types().map(|result| zeroed(&result.host_shape()));
        let mut arrays: Vec<_> = arrays.collect::<Result<_>>()?;
        let report = self.runner.run_into(arrays.iter_mut().map(bytes_of).collect(), wait).await?;
        Ok(Outcome { arrays, report })
    }

    /// Runs the plan and copies each result, in row-major order, into the caller's own memory.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu};
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let identity = plan.eye(2)?;
    /// let mut entries = [f32::NAN; 4];
    /// plan.prepare(&[identity])?.run_into(&mut [&mut entries])?;
    /// assert_eq!(entries, [1.0, 0.0, 0.0, 1.0]);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`run`](Self::run), and [`Error::Shape`] unless there is a slice of the right length for each.
    pub fn run_into(&mut self, results: &mut [&mut [R::Scalar]]) -> Result<Report> {
        let wanted: Vec<usize> =
            self.runner.result_types().map(|result| result.host_shape().iter().product()).collect();
        let given: Vec<usize> = results.iter().map(|slice| slice.len()).collect();
        if given != wanted {
            return Err(Error::Shape(format!("the results have the lengths {wanted:?}, and the slices {given:?}")));
        }
        let bytes = results.iter_mut().map(|slice| bytemuck::cast_slice_mut(slice)).collect();
        pollster::block_on(self.runner.run_into(bytes, &self.runner.gpu.blocking()))
    }

    /// Runs the plan and hands the results to `sink` in parts of at most 16 MiB, in row-major order, each
    /// with its result's index. Host memory stays bounded, and nothing is handed over from a failed run.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu, io::{Format, Writer}};
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let identity = plan.eye(2)?;
    /// let mut text = Vec::new();
    /// let mut writer = Writer::new(&mut text, Format::Csv, &[2, 2])?;
    /// plan.prepare(&[identity])?.run_streaming(|_, part| writer.push(part))?;
    /// writer.finish()?;
    /// assert_eq!(text, b"1.0,0.0\n0.0,1.0\n");
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`run`](Self::run), and the first error of `sink`.
    pub fn run_streaming(&mut self, mut sink: impl FnMut(usize, &[R::Scalar]) -> Result<()>) -> Result<Report> {
        self.runner.stream(&mut |index, part| sink(index, mapped_entries(part)?))
    }

    /// Runs the plan and leaves the results on the device, for [`result`](Self::result).
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn run_on_device(&mut self) -> Result<Report> {
        pollster::block_on(self.runner.run_on_device(&self.runner.gpu.blocking()))
    }

    /// One of the results, where it lies on the device.
    ///
    /// # Errors
    /// [`Error::Input`] if the value is not one of the results, or the last run did not succeed. A run
    /// that was only recorded counts, until its verdict says otherwise.
    pub fn result(&self, value: Value) -> Result<DeviceArray<R>> {
        self.runner.graph.output(value)?;
        let index = self.results.iter().position(|&result| result == value);
        let index =
            index.ok_or_else(|| Error::Input("the plan was not prepared with this value as a result".into()))?;
        if !self.runner.last_run.succeeded() {
            return Err(Error::Input("the plan has no results until a run succeeds".into()));
        }
        Ok(DeviceArray { ring: self.ring, array: self.runner.result(index) })
    }
}

impl<R: NumberSystem> fmt::Debug for Prepared<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared")
            .field("ring", &self.ring)
            .field("results", &self.runner.results.len())
            .finish_non_exhaustive()
    }
}

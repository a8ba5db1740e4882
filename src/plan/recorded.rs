//! A run that is recorded into the caller's own encoder.

use std::fmt;

use super::last_run::LastRun;
use super::prepared::Prepared;
use super::runner::Runner;
use crate::dtype::NumberSystem;
use crate::gpu::{PendingStatus, Wait};
use crate::graph::{Attempts, Checks, Judgement};
use crate::{Error, Gpu, Report, Result};

/// The verdict to come on a run from [`Prepared::record`]. Needs the feature `wgpu-31`.
#[must_use = "the results may be garbage unless `finish` succeeds"]
pub struct Recorded {
    gpu: Gpu,
    checks: Checks,
    pending: PendingStatus,
    report: Report,
    last_run: LastRun,
    /// The number that `last_run` gave this run.
    run: u64,
}

impl<R: NumberSystem> Prepared<R> {
    /// Records one run into an encoder of the device that [`Gpu::from_wgpu`] was given, for the caller to
    /// submit. Later commands in the encoder can use the buffers of [`result`](Self::result). Needs the
    /// feature `wgpu-31`.
    ///
    /// New inputs from the host go ahead on the queue at once, as with `Queue::write_buffer`. There is no
    /// fallback to a second method, and [`Options::max_work`](crate::Options::max_work)
    /// splits nothing.
    ///
    /// ```
    /// use kronwave::wgpu::{self, util::DeviceExt};
    /// use kronwave::{DeviceArray, F32, Gpu, Options};
    ///
    /// let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    /// let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    /// let contents = bytemuck::cast_slice(&[0.0f32, 2.0, 4.0, 0.0]);
    /// let usage = wgpu::BufferUsages::STORAGE;
    /// let buffer = device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
    ///
    /// let gpu = Gpu::from_wgpu(&adapter, &device, &queue, &Options::default())?;
    /// let mut plan = gpu.plan(F32);
    /// let a = plan.input_device(&DeviceArray::from_wgpu(&gpu, F32, &buffer, &[2, 2])?)?;
    /// let inverse = plan.inverse(a)?;
    /// let mut prepared = plan.prepare(&[inverse])?;
    ///
    /// let mut encoder = device.create_command_encoder(&Default::default());
    /// let recorded = prepared.record(&mut encoder)?;
    /// let inverse = prepared.result(inverse)?;
    /// assert!(inverse.wgpu_buffer()?.usage().contains(usage));
    /// queue.submit([encoder.finish()]);
    /// recorded.finish()?;
    /// assert_eq!(inverse.read()?[[0, 1]], 0.25);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// - [`Error::OutOfMemory`] or [`Error::Device`] if the device fails. wgpu reports a fault of the
    ///   encoder itself to the caller, when they finish it.
    /// - [`Error::Input`] if an input is the result of a plan whose last run failed.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<Recorded> {
        self.runner.record(encoder)
    }
}

impl Runner {
    fn record(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<Recorded> {
        self.last_run.begin();
        self.check_inputs()?;
        let mut report = Report { stats: std::mem::take(&mut self.stats), ..Report::default() };
        let first = self.take_first()?;
        let first = self.first.insert(first);
        report.stats.device_bytes = first.device_bytes;
        let pending =
            self.gpu.device().record_into(&first.executable, &mut self.uploads, encoder, &mut report.stats)?;
        Ok(Recorded {
            gpu: self.gpu.clone(),
            checks: first.checks.clone(),
            pending,
            report,
            last_run: self.last_run.clone(),
            run: self.last_run.accept(),
        })
    }
}

impl Recorded {
    /// Waits for all that the queue was given, and judges the run. Call it after the encoder is submitted,
    /// however much later. The report counts no submission and no device time. If it fails and the plan has not
    /// run since, the plan's results can no longer be read.
    ///
    /// # Errors
    /// - Those of [`Prepared::run`] if the problem has no answer.
    /// - [`Error::NoSolution`] too where [`Prepared::run`] would go on to a second method.
    /// - [`Error::Device`] if the encoder was not submitted, or the device failed.
    pub fn finish(self) -> Result<Report> {
        let wait = self.gpu.blocking();
        pollster::block_on(self.judged(&wait))
    }

    /// [`finish`](Self::finish) for any executor. The future is pending while the device works.
    ///
    /// # Errors
    /// As for [`finish`](Self::finish).
    pub async fn finish_async(self) -> Result<Report> {
        self.judged(&Wait::Elsewhere).await
    }

    async fn judged(self, wait: &Wait) -> Result<Report> {
        let (last_run, run) = (self.last_run.clone(), self.run);
        self.verdict(wait).await.inspect_err(|_| last_run.reject(run))
    }

    async fn verdict(mut self, wait: &Wait) -> Result<Report> {
        let status = self.gpu.device().await_status(self.pending, wait).await?;
        match self.checks.judge(&status, self.gpu.options().force, &Attempts::new(), &|_| false)? {
            Judgement::Accepted(remarks) => {
                self.report.take_remarks(remarks);
                Ok(self.report)
            }
            Judgement::Retry(_) => Err(Error::NoSolution(
                "these inputs need a second method, and a recorded plan has no fallback; use Prepared::run".into(),
            )),
        }
    }
}

impl fmt::Debug for Recorded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorded").finish_non_exhaustive()
    }
}

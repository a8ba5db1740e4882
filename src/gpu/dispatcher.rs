//! Records a whole program into one encoder and one pass, submits it once and waits once.

use std::ops::Range;
use std::time::Instant;

use wgpu::MapMode;

use super::clock::{Clock, ticks_between};
#[cfg(test)]
use super::fault::{Fault, strikes};
use super::queue::Submission;
use super::readback::Readback;
use super::span::Chunk;
use super::transfer::INLINE;
use super::uploads::record_uploads;
use super::{Device, Executable, Span, Uploads, Wait, stopped};
use crate::report::elapsed_ms;
use crate::{KernelStats, Result, Stats};

/// The results that came back with a run, in staging buffers; none if they are too large for that.
#[derive(Default)]
pub(crate) struct Fetched(Vec<Vec<(wgpu::Buffer, u64)>>);

impl Device {
    /// Runs a program after the pending uploads, and returns its status words.
    pub async fn run(
        &self,
        program: &mut Executable,
        uploads: &mut Uploads,
        wanted: &[Span],
        wait: &Wait,
        stats: &mut Stats,
    ) -> Result<(Vec<u32>, Fetched)> {
        let wanted = if wanted.iter().map(|span| span.bytes).sum::<u64>() <= INLINE { wanted } else { &[] };
        let stage = |chunk: Chunk| Ok((self.staging_buffer(chunk.bytes, MapMode::Read)?, chunk));
        let staged: Vec<Vec<_>> =
            wanted.iter().map(|span| span.chunks().map(stage).collect()).collect::<Result<_>>()?;

        let (mut words, mut results, mut wall_ms, mut first) = (Vec::new(), Vec::new(), 0.0, 0);
        for end in program.submissions.clone() {
            let readback = match program.readback.take() {
                Some(readback) => readback,
                None => Readback::new(self, program)?,
            };
            let (after_abandoned_run, copies) = (uploads.are_unconfirmed(), uploads.take());
            let is_last = end == program.steps.len();
            let submission = self.submit(Submission::Dispatches, stats, |encoder| {
                #[cfg(test)]
                if strikes(Fault::LostCommands) {
                    return (Vec::new(), readback.map_after(encoder), Instant::now());
                }
                let sent = record_uploads(copies, encoder);
                readback.copy_completions_before(encoder, program);
                program.record(encoder, first..end, program.clock.as_ref());
                if is_last {
                    let mut fetch = |(staging, chunk): &(wgpu::Buffer, Chunk)| {
                        (Self::fetch(chunk, staging.clone(), encoder), chunk.bytes)
                    };
                    results = staged.iter().map(|span| span.iter().map(&mut fetch).collect::<Vec<_>>()).collect();
                    readback.copy_ticks(encoder, program);
                }
                // The status goes last, so that a fresh completion step vouches for the copies too.
                readback.copy_status(encoder, program);
                (sent, readback.map_after(encoder), Instant::now())
            });
            let (sent, mapping, submitted) = submission.inspect_err(|_| uploads.settle(false))?;
            self.finish(wait).await?;
            wall_ms += elapsed_ms(submitted);
            mapping.mapped().await?;
            let contents = readback.read(self)?;
            program.readback = Some(readback);

            // A readback that nothing was copied into still shows the last submission that was read.
            let is_whole = contents.completions() == 1 && contents.completions_after() != program.completed;
            // A run whose future was dropped was never checked. If it left no completion step, its uploads may be
            // missing.
            let inputs_arrived = is_whole && !(after_abandoned_run && contents.completions_before == program.completed);
            if is_whole {
                program.completed = contents.completions_after();
            }
            uploads.settle(inputs_arrived);
            if !inputs_arrived {
                return Err(stopped("the driver cut the run short"));
            }
            for mapping in sent {
                self.staging.give_back(mapping.mapped().await?, MapMode::Write);
            }
            if is_last {
                program.count(&contents.ticks, f64::from(self.queue.get_timestamp_period()) / 1e6, wall_ms, stats);
            }
            (words, first) = (contents.status, end);
        }

        let mut fetched = Fetched::default();
        for span in results {
            let mut chunks = Vec::new();
            for (mapping, bytes) in span {
                chunks.push((mapping.mapped().await?, bytes));
            }
            fetched.0.push(chunks);
        }
        Ok((words, fetched))
    }

    /// Hands each wanted result to `sink`, in order and in parts, with its index.
    pub async fn deliver(
        &self,
        wanted: &[Span],
        fetched: Fetched,
        wait: &Wait,
        stats: &mut Stats,
        mut sink: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let start = Instant::now();
        let mut fetched = fetched.0.into_iter();
        for (index, span) in wanted.iter().enumerate() {
            let mut sink = |bytes: &[u8]| sink(index, bytes);
            match fetched.next() {
                Some(chunks) => {
                    chunks.into_iter().try_for_each(|(staging, bytes)| self.drain(staging, bytes, &mut sink))?
                }
                None => self.download(span, wait, stats, sink).await?,
            }
        }
        stats.download_ms += elapsed_ms(start);
        Ok(())
    }
}

impl Executable {
    /// Records some of the steps as one pass. Before the first, the status is cleared.
    pub(super) fn record(&self, encoder: &mut wgpu::CommandEncoder, steps: Range<usize>, clock: Option<&Clock>) {
        if steps.start == 0 {
            encoder.clear_buffer(&self.status, 4, None);
        }
        #[cfg(test)]
        let steps = if strikes(Fault::LostDispatches) { steps.start..steps.start } else { steps };
        let timestamp_writes =
            clock.and_then(|clock| clock.pass_marks(steps.start == 0, steps.end == self.steps.len()));
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for step in &self.steps[steps] {
            pass.set_pipeline(&step.pipeline.pipeline);
            pass.set_bind_group(0, &step.bindings, &[]);
            if step.pipeline.immediates {
                pass.set_immediates(0, bytemuck::cast_slice(&step.params));
            }
            pass.dispatch_workgroups(step.grid[0], step.grid[1], step.grid[2]);
            if let (Some(clock), Some(mark)) = (clock, step.mark) {
                clock.mark(&mut pass, mark);
            }
        }
    }

    fn count(&self, ticks: &[u64], tick_ms: f64, wall_ms: f64, stats: &mut Stats) {
        let between = |from: usize, to: usize| Some(ticks_between(ticks, from, to)? as f64 * tick_ms);
        stats.dispatches += self.steps.len() as u64;
        stats.device_ms += between(0, 1).unwrap_or(wall_ms);
        let mut previous = 0;
        for run in self.steps.split_inclusive(|step| step.mark.is_some()).filter(|_| self.profile) {
            let mark = run[run.len() - 1].mark.unwrap_or(1) as usize;
            stats.count_kernel(KernelStats {
                kernel: run[0].kernel,
                dispatches: run.len() as u64,
                device_ms: between(previous, mark),
            });
            previous = mark;
        }
    }
}

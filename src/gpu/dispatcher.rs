//! Records a whole program into one encoder and one pass, submits it once and waits once. Only a long loop or
//! a bound on work makes it do so for several stretches in turn.

use std::time::Instant;

use wgpu::MapMode;

use super::clock::{Clock, ticks_between};
use super::queue::Submission;
use super::readback::Readback;
use super::span::Chunk;
use super::transfer::INLINE;
use super::uploads::record_uploads;
use super::{Device, Executable, Span, Uploads, Wait, stopped};
use crate::program::Cursor;
use crate::report::elapsed_ms;
use crate::{KernelStats, Result, Stats};

#[cfg(test)]
use super::fault::{Fault, strikes};

/// The results that came back with a run, in staging buffers; none if they are too large for that.
#[derive(Default)]
pub(crate) struct Fetched(Vec<Vec<(wgpu::Buffer, u64)>>);

impl Device {
    /// Runs a program after the pending uploads, and returns its status words. It gives up a long loop, and fetches
    /// nothing, once the status so far `has_failed`.
    pub async fn run(
        &self,
        program: &mut Executable,
        uploads: &mut Uploads,
        wanted: &[Span],
        has_failed: &(dyn Fn(&[u32]) -> bool + Sync),
        wait: &Wait,
        stats: &mut Stats,
    ) -> Result<(Vec<u32>, Fetched)> {
        let wanted = if wanted.iter().map(|span| span.bytes).sum::<u64>() <= INLINE { wanted } else { &[] };
        let stage = |chunk: Chunk| Ok((self.staging_buffer(chunk.bytes, MapMode::Read)?, chunk));
        let staged: Vec<Vec<_>> =
            wanted.iter().map(|span| span.chunks().map(stage).collect()).collect::<Result<_>>()?;

        let (mut cursor, mut counts) = (Cursor::new(&program.flow, program.most_work), vec![0; program.steps.len()]);
        let (mut results, mut wall_ms, mut is_first) = (Vec::new(), 0.0, true);
        let mut ahead: Option<wgpu::CommandBuffer> = None;
        let words = loop {
            let readback = match program.readback.take() {
                Some(readback) => readback,
                None => Readback::new(self, program)?,
            };
            let (after_abandoned_run, copies) = (uploads.are_unconfirmed(), uploads.take());
            let (steps, is_last) = (cursor.next_stretch(), cursor.is_at_end());
            steps.iter().chain([&(counts.len() - 1)]).for_each(|&step| counts[step] += 1);
            let is_encoded = ahead.is_some();
            let submission = self.submit(Submission::Dispatches(ahead.take()), stats, |encoder| {
                #[cfg(test)]
                if strikes(Fault::LostCommands) {
                    return (Vec::new(), readback.map_after(encoder), Instant::now());
                }
                let sent = record_uploads(copies, encoder);
                if !is_encoded {
                    readback.copy_completions_before(encoder, program);
                    program.record(encoder, &steps, is_first, is_last, program.clock.as_ref());
                }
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
            // While the device works, the stretch that comes next is encoded, in case no loop stops.
            let mut further = cursor.clone();
            let steps = further.next_stretch();
            if !further.is_at_end() {
                let encoded = self.encode(|encoder| {
                    readback.copy_completions_before(encoder, program);
                    program.record(encoder, &steps, false, false, program.clock.as_ref());
                });
                ahead = Some(encoded.inspect_err(|_| uploads.settle(false))?);
            }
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
            if is_last || (cursor.is_in_loop() && has_failed(&contents.status)) {
                let ticks = if is_last { &contents.ticks[..] } else { &[] };
                program.count(&counts, ticks, f64::from(self.queue.get_timestamp_period()) / 1e6, wall_ms, stats);
                break contents.status;
            }
            if cursor.leave_stopped_loops(&contents.status) {
                ahead = None;
            }
            is_first = false;
        };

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
    /// Records one stretch and the completion step as one pass. Before the first, the status is cleared.
    pub(super) fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        steps: &[usize],
        is_first: bool,
        is_last: bool,
        clock: Option<&Clock>,
    ) {
        if is_first {
            encoder.clear_buffer(&self.status, 4, None);
        }
        let timestamp_writes = clock.and_then(|clock| clock.pass_marks(is_first, is_last));
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        #[cfg(test)]
        if strikes(Fault::LostDispatches) {
            return;
        }
        let completion = self.steps.len() - 1;
        for &index in steps.iter().chain([&completion]) {
            let step = &self.steps[index];
            pass.set_pipeline(&step.pipeline.pipeline);
            pass.set_bind_group(0, &step.bindings, &[]);
            if step.pipeline.immediates {
                pass.set_immediates(0, bytemuck::cast_slice(&step.params));
            }
            pass.dispatch_workgroups(step.grid[0], step.grid[1], step.grid[2]);
            if let (Some(clock), Some(mark)) = (clock, step.mark.filter(|_| is_last || index != completion)) {
                clock.mark(&mut pass, mark);
            }
        }
    }

    /// `counts` says how often each step was dispatched.
    fn count(&self, counts: &[u64], ticks: &[u64], tick_ms: f64, wall_ms: f64, stats: &mut Stats) {
        let between = |from: usize, to: usize| Some(ticks_between(ticks, from, to)? as f64 * tick_ms);
        stats.dispatches += counts.iter().sum::<u64>();
        stats.device_ms += between(0, 1).unwrap_or(wall_ms);
        let mut previous = Some(0);
        for (step, &dispatches) in self.steps.iter().zip(counts).filter(|_| self.profile) {
            let device_ms = match step.mark.map(|mark| mark as usize) {
                _ if step.is_repeated => {
                    previous = None;
                    None
                }
                Some(mark) => previous.replace(mark).and_then(|from| between(from, mark)),
                // The next mark covers it.
                None => Some(0.0),
            };
            stats.count_kernel(KernelStats { kernel: step.kernel, dispatches, device_ms });
        }
    }
}

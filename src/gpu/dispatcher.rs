//! Records all dispatches of a program into one encoder and one pass, submits them once and waits once. Only a long loop or
//! a bound on work makes it do so for several stretches in turn. Commands that were encoded ahead get their transfers from
//! encoders before and after them, in the same submission.

use std::sync::Arc;
use std::time::Instant;

use wgpu::MapMode;

use super::clock::{Clock, ticks_between};
use super::readback::{Contents, Readback};
use super::recent::Run;
use super::span::Chunk;
use super::staging::Mapping;
use super::transfer::INLINE;
use super::uploads::{Staged, record_uploads};
use super::{Device, Executable, Span, Uploads, Wait, stopped};
use crate::program::Cursor;
use crate::report::elapsed_ms;
use crate::{KernelStats, Result, Stats};

#[cfg(test)]
use super::fault::{Fault, is_pending, strikes};

/// The results that came back with a run, in staging buffers; none if they are too large for that.
#[derive(Default)]
pub(crate) struct Fetched(Vec<Vec<(wgpu::Buffer, u64)>>);

/// The most dispatches of a run that is encoded ahead. More would keep much of the host's memory.
const MOST_AHEAD: usize = 1 << 14;
/// The transfers of such a run need encoders of their own, which fewer dispatches than these do not repay.
const LEAST_AHEAD_WITH_TRANSFERS: usize = 32;

/// The steps of one submission.
struct Stretch {
    steps: Vec<usize>,
    is_first: bool,
    is_last: bool,
}

/// The commands of a stretch, ahead of their submission.
pub(super) struct Encoded {
    commands: wgpu::CommandBuffer,
    /// The buffer of the [`Readback`] that they write.
    readback: wgpu::Buffer,
    /// None if the copies that end the submission are still to be encoded.
    mapping: Option<Mapping>,
}

/// The buffers that are mapped once a submission is done.
struct Awaited {
    uploads: Vec<Mapping>,
    /// The chunks of each result, with their bytes.
    results: Vec<Vec<(Mapping, u64)>>,
    readback: Mapping,
}

impl Stretch {
    fn next(cursor: &mut Cursor, is_first: bool) -> Self {
        Self { steps: cursor.next_stretch(), is_first, is_last: cursor.is_at_end() }
    }

    fn record(&self, encoder: &mut wgpu::CommandEncoder, program: &Executable, readback: &Readback) {
        readback.copy_completions_before(encoder, program);
        program.record(encoder, &self.steps, self.is_first, self.is_last, program.clock.as_ref());
    }

    /// The status goes last, so that a fresh completion step vouches for the copies too.
    fn record_end(&self, encoder: &mut wgpu::CommandEncoder, program: &Executable, readback: &Readback) -> Mapping {
        if self.is_last {
            readback.copy_ticks(encoder, program);
        }
        readback.copy_status(encoder, program, &program.details);
        readback.map_after(encoder)
    }
}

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
        let (mut wall_ms, mut is_first, buffers) = (0.0, true, program.outer_buffers());
        let earlier = self.pool.recent.take(&buffers);
        let (is_repeated, mut ahead) = (earlier.is_some(), earlier.and_then(|run| run.successor));
        #[cfg(test)]
        let is_repeated = is_repeated && !is_pending();
        let (words, results) = loop {
            let readback = match program.readback.take() {
                Some(readback) => readback,
                None => Readback::new(self, program)?,
            };
            let (after_abandoned_run, copies) = (uploads.are_unconfirmed(), uploads.take());
            let (stretch, has_transfers) =
                (Stretch::next(&mut cursor, is_first), !(copies.is_empty() && staged.is_empty()));
            stretch.steps.iter().chain([&(counts.len() - 1)]).for_each(|&step| counts[step] += 1);
            let (is_last, parts) = (stretch.is_last, (&*program, &readback));
            let transfers = (copies, if is_last { &staged[..] } else { &[] });
            let encoded = ahead.take().filter(|_| is_repeated || !is_first);
            let submission = self.submit_stretch(parts, &stretch, encoded, transfers, stats);
            let (awaited, submitted) = submission.inspect_err(|_| uploads.settle(false))?;

            // While the device works, the next stretch is encoded in case no loop stops, or else the next run.
            let least = if has_transfers { LEAST_AHEAD_WITH_TRANSFERS } else { 0 };
            let is_worth_it = (least..=MOST_AHEAD).contains(&stretch.steps.len());
            let next = match is_last {
                true => (is_first && is_repeated && is_worth_it).then_some(stretch),
                false => Some(Stretch::next(&mut cursor.clone(), false)),
            };
            let encoded = next.map(|next| self.encode_ahead(parts, &next, next.is_last && !staged.is_empty()));
            ahead = encoded.transpose().inspect_err(|_| uploads.settle(false))?;

            self.finish(wait).await?;
            wall_ms += elapsed_ms(submitted);
            awaited.readback.mapped().await?;
            let mut contents = readback.read(self, &program.details)?;
            if contents.needs_details(&program.details) {
                contents = self.whole_status(program, &readback, wait, stats).await?;
            }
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
            for mapping in awaited.uploads {
                self.staging.give_back(mapping.mapped().await?, MapMode::Write);
            }
            if is_last || (cursor.is_in_loop() && has_failed(&contents.status)) {
                let ticks = if is_last { &contents.ticks[..] } else { &[] };
                program.count(&counts, ticks, f64::from(self.queue.get_timestamp_period()) / 1e6, wall_ms, stats);
                let (groups, successor) = (Arc::clone(&program.groups), ahead.filter(|_| is_last));
                self.pool.recent.keep(Run { buffers, groups, successor });
                break (contents.status, awaited.results);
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

    /// Fetches the status again, with the details that a run leaves on the device.
    async fn whole_status(
        &self,
        program: &Executable,
        readback: &Readback,
        wait: &Wait,
        stats: &mut Stats,
    ) -> Result<Contents> {
        let mapping = self.transfer(stats, |encoder| {
            readback.copy_details(encoder, program);
            readback.map_after(encoder)
        })?;
        self.finish(wait).await?;
        mapping.mapped().await?;
        Some(readback.read(self, &[])?)
            .filter(Contents::has_fresh_details)
            .ok_or_else(|| stopped("the driver dropped a transfer"))
    }

    /// A stretch that `fetches` results is left open for those copies, whose staging buffers are not known yet.
    fn encode_ahead(
        &self,
        (program, readback): (&Executable, &Readback),
        stretch: &Stretch,
        fetches: bool,
    ) -> Result<Encoded> {
        let (commands, mapping) = self.encode(|encoder| {
            stretch.record(encoder, program, readback);
            (!fetches).then(|| stretch.record_end(encoder, program, readback))
        })?;
        Ok(Encoded { commands, readback: readback.buffer.clone(), mapping })
    }

    /// Submits a stretch after its `uploads`, and then fetches the chunks of each result. It tells when it submitted.
    fn submit_stretch(
        &self,
        (program, readback): (&Executable, &Readback),
        stretch: &Stretch,
        encoded: Option<Encoded>,
        (uploads, fetches): (Vec<Staged>, &[Vec<Staged>]),
        stats: &mut Stats,
    ) -> Result<(Awaited, Instant)> {
        #[cfg(test)]
        if strikes(Fault::LostCommands) {
            let (commands, readback) = self.encode(|encoder| readback.map_after(encoder))?;
            let awaited = Awaited { uploads: Vec::new(), results: Vec::new(), readback };
            return self.submit(vec![commands], &mut stats.submissions).map(|()| (awaited, Instant::now()));
        }
        let end = |encoder: &mut wgpu::CommandEncoder, uploads: Vec<Mapping>| {
            let mut fetch = |(staging, chunk): &Staged| (Self::fetch(chunk, staging.clone(), encoder), chunk.bytes);
            let results = fetches.iter().map(|span| span.iter().map(&mut fetch).collect()).collect();
            Awaited { uploads, results, readback: stretch.record_end(encoder, program, readback) }
        };
        let suits = |encoded: &Encoded| {
            encoded.readback == readback.buffer && (encoded.mapping.is_none() || fetches.is_empty())
        };
        let (commands, awaited) = match encoded.filter(suits) {
            Some(Encoded { commands, mapping, .. }) => {
                let before = (!uploads.is_empty()).then(|| self.encode(|encoder| record_uploads(uploads, encoder)));
                let (before, uploads) =
                    before.transpose()?.map_or((None, Vec::new()), |(before, sent)| (Some(before), sent));
                let (after, awaited) = match mapping {
                    Some(readback) => (None, Awaited { uploads, results: Vec::new(), readback }),
                    None => {
                        self.encode(|encoder| end(encoder, uploads)).map(|(after, awaited)| (Some(after), awaited))?
                    }
                };
                ([before, Some(commands), after].into_iter().flatten().collect(), awaited)
            }
            None => {
                let (commands, awaited) = self.encode(|encoder| {
                    let uploads = record_uploads(uploads, encoder);
                    stretch.record(encoder, program, readback);
                    end(encoder, uploads)
                })?;
                (vec![commands], awaited)
            }
        };
        let submitted = Instant::now();
        self.submit(commands, &mut stats.submissions).map(|()| (awaited, submitted))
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
            pass.set_bind_group(0, &self.groups[index], &[]);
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

//! Moves arrays between host and device. Up to 64 MiB ride in the pipeline's own submission; more
//! streams through copy-only ones, with the host filling one staging buffer while the bus drains another.

use std::time::Instant;

use rayon::prelude::*;
use wgpu::MapMode;

use super::span::Chunk;
use super::staging::Mapping;
use super::uploads::record_uploads;
use super::{Device, Span, Uploads, Wait, failure};
use crate::report::elapsed_ms;
use crate::{Result, Stats};

/// The most bytes in each direction that go with the dispatches.
pub(super) const INLINE: u64 = 64 << 20;

/// One thread cannot fill the bus, so copies are shared out in parts of this size.
const PART: usize = 1 << 20;

/// `target.copy_from_slice(source)`, by several threads if it is long.
pub(crate) fn copy_in_parallel(target: &mut [u8], source: &[u8]) {
    if source.len() <= PART {
        return target.copy_from_slice(source);
    }
    target.par_chunks_mut(PART).zip(source.par_chunks(PART)).for_each(|(to, from)| to.copy_from_slice(from));
}

impl Device {
    /// Sends `data` to the span of an input, now if it is large, and else with the run that takes `uploads`.
    pub async fn upload(
        &self,
        input: usize,
        data: &[u8],
        span: &Span,
        uploads: &mut Uploads,
        wait: &Wait,
        stats: &mut Stats,
    ) -> Result<()> {
        let start = Instant::now();
        uploads.begin(input);
        let streamed = uploads.pending_bytes() + span.bytes > INLINE;
        let (mut pending, mut in_flight) = (Vec::new(), Vec::new());
        let mut rest = data;
        for chunk in span.chunks() {
            let part;
            (part, rest) = rest.split_at(chunk.bytes as usize);
            let staged = (self.stage(part)?, chunk);
            if streamed {
                self.reclaim(std::mem::take(&mut in_flight), wait).await?;
                in_flight = self.transfer(stats, |encoder| record_uploads(vec![staged], encoder))?;
            } else {
                pending.push(staged);
            }
        }
        self.reclaim(in_flight, wait).await?;
        uploads.end(input, pending);
        stats.upload_ms += elapsed_ms(start);
        Ok(())
    }

    /// Sends `data` to a span, and waits until it is there.
    pub async fn upload_now(&self, data: &[u8], span: &Span, wait: &Wait) -> Result<()> {
        let (mut uploads, mut stats) = (Uploads::default(), Stats::default());
        self.upload(0, data, span, &mut uploads, wait, &mut stats).await?;
        self.reclaim(self.send(&mut uploads, &mut stats)?, wait).await
    }

    /// Sends the pending uploads now, without waiting for them.
    pub(super) fn send(&self, uploads: &mut Uploads, stats: &mut Stats) -> Result<Vec<Mapping>> {
        let staged = uploads.take();
        if staged.is_empty() {
            return Ok(Vec::new());
        }
        let sent = self.transfer(stats, |encoder| record_uploads(staged, encoder));
        uploads.settle(sent.is_ok());
        sent
    }

    fn stage(&self, data: &[u8]) -> Result<wgpu::Buffer> {
        let staging = self.staging_buffer(data.len() as u64, MapMode::Write)?;
        let mut view = staging.get_mapped_range_mut(..).map_err(failure)?;
        let mut rest = view.slice(..data.len());
        if data.len() <= PART {
            rest.copy_from_slice(data);
        } else {
            let parts: Vec<_> =
                data.chunks(PART).filter_map(|part| Some((rest.split_off(..part.len())?, part))).collect();
            parts.into_par_iter().for_each(|(mut to, from)| to.copy_from_slice(from));
        }
        drop(view);
        self.guarded(0, || staging.unmap())?;
        Ok(staging)
    }

    /// Waits for uploads, and keeps their staging buffers.
    pub(super) async fn reclaim(&self, mappings: Vec<Mapping>, wait: &Wait) -> Result<()> {
        if !mappings.is_empty() {
            self.finish(wait).await?;
        }
        for mapping in mappings {
            self.staging.give_back(mapping.mapped().await?, MapMode::Write);
        }
        Ok(())
    }

    /// Records the copy of a chunk into a staging buffer, and the mapping of that.
    pub(super) fn fetch(chunk: &Chunk, staging: wgpu::Buffer, encoder: &mut wgpu::CommandEncoder) -> Mapping {
        encoder.copy_buffer_to_buffer(&chunk.buffer, chunk.offset, &staging, 0, chunk.bytes);
        Mapping::after(encoder, staging, MapMode::Read)
    }

    /// Hands the first bytes of a mapped staging buffer to `sink`, and keeps the buffer.
    pub(super) fn drain(
        &self,
        staging: wgpu::Buffer,
        bytes: u64,
        sink: &mut impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        sink(&staging.get_mapped_range(..).map_err(failure)?[..bytes as usize])?;
        self.guarded(0, || staging.unmap())?;
        self.staging.give_back(staging, MapMode::Read);
        Ok(())
    }

    /// Streams an array to `sink`, in order.
    pub async fn download(
        &self,
        span: &Span,
        wait: &Wait,
        stats: &mut Stats,
        mut sink: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut arrived: Option<(wgpu::Buffer, u64)> = None;
        for chunk in span.chunks() {
            let staging = self.staging_buffer(chunk.bytes, MapMode::Read)?;
            let mapping = self.transfer(stats, |encoder| Self::fetch(&chunk, staging, encoder))?;
            arrived.take().map_or(Ok(()), |(staging, bytes)| self.drain(staging, bytes, &mut sink))?;
            self.finish(wait).await?;
            arrived = Some((mapping.mapped().await?, chunk.bytes));
        }
        arrived.map_or(Ok(()), |(staging, bytes)| self.drain(staging, bytes, &mut sink))
    }
}

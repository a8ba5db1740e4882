//! Follows each input of a plan from its staging buffers until it is known to be on the device.

use std::collections::BTreeSet;

use wgpu::MapMode;

use super::span::Chunk;
use super::staging::Mapping;

/// A staging buffer that is filled, and where its contents go.
pub(super) type Staged = (wgpu::Buffer, Chunk);

/// The inputs that are not known to be on the device. The plan gives each input a number.
#[derive(Default)]
pub(crate) struct Uploads {
    /// Those that wait for the next run.
    pending: Vec<(usize, Staged)>,
    /// Those that went with a submission whose outcome is not known yet.
    unconfirmed: BTreeSet<usize>,
    /// Those whose buffers may hold old or partial data.
    lost: BTreeSet<usize>,
}

impl Uploads {
    /// The inputs that must be uploaded again before a run.
    pub fn lost(&self) -> impl Iterator<Item = usize> {
        self.lost.iter().copied()
    }

    /// Forgets an input's earlier value, and whether that arrived.
    pub fn forget(&mut self, input: usize) {
        self.pending.retain(|&(other, _)| other != input);
        self.unconfirmed.remove(&input);
        self.lost.remove(&input);
    }

    /// The input counts as lost until [`end`](Self::end), whatever stops the upload.
    pub(super) fn begin(&mut self, input: usize) {
        self.forget(input);
        self.lost.insert(input);
    }

    /// `staged` has the parts of the input that are still to be sent.
    pub(super) fn end(&mut self, input: usize, staged: Vec<Staged>) {
        self.pending.extend(staged.into_iter().map(|part| (input, part)));
        self.lost.remove(&input);
    }

    pub(super) fn pending_bytes(&self) -> u64 {
        self.pending.iter().map(|(_, (_, chunk))| chunk.bytes).sum()
    }

    /// The pending parts, for a submission whose outcome goes to [`settle`](Self::settle).
    pub(super) fn take(&mut self) -> Vec<Staged> {
        self.unconfirmed.extend(self.pending.iter().map(|&(input, _)| input));
        self.pending.drain(..).map(|(_, part)| part).collect()
    }

    pub(super) fn are_unconfirmed(&self) -> bool {
        !self.unconfirmed.is_empty()
    }

    pub(super) fn settle(&mut self, arrived: bool) {
        let unconfirmed = std::mem::take(&mut self.unconfirmed);
        if !arrived {
            self.lost.extend(unconfirmed);
        }
    }
}

/// Records the copies, and the mappings that make the staging buffers ready for reuse.
pub(super) fn record_uploads(staged: Vec<Staged>, encoder: &mut wgpu::CommandEncoder) -> Vec<Mapping> {
    let record = |(staging, chunk): Staged| {
        encoder.copy_buffer_to_buffer(&staging, 0, &chunk.buffer, chunk.offset, chunk.bytes);
        Mapping::after(encoder, staging, MapMode::Write)
    };
    staged.into_iter().map(record).collect()
}

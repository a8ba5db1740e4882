//! Where an array lies on the device.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Block;
use super::staging::CHUNK;

/// An array on the device: the first bytes of each of some buffers.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub blocks: Vec<Arc<Block>>,
    /// The bytes in each buffer but the last.
    pub segment: u64,
    pub bytes: u64,
}

/// A range of a device buffer that fits one staging buffer.
#[derive(Clone)]
pub(super) struct Chunk {
    pub buffer: wgpu::Buffer,
    pub offset: u64,
    pub bytes: u64,
}

impl Span {
    /// Whether the caller may hold one of its buffers.
    pub fn is_lent(&self) -> bool {
        self.blocks.iter().any(|block| block.lent.load(Ordering::Relaxed))
    }

    pub(super) fn chunks(&self) -> impl Iterator<Item = Chunk> + Send {
        (0..).zip(&self.blocks).flat_map(|(index, block): (u64, _)| {
            let end = self.segment.min(self.bytes - index * self.segment);
            (0..end).step_by(CHUNK as usize).map(move |offset| Chunk {
                buffer: block.buffer.clone(),
                offset,
                bytes: CHUNK.min(end - offset),
            })
        })
    }
}

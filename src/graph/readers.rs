//! Tells when an array on the device is read for the last time, so that it can be overwritten.

use std::collections::HashMap;

use super::Output;
use crate::record::Tensor;

/// Counts the reads that are still to come of each array on the device, through any view of it.
pub(super) struct Readers {
    of_value: HashMap<Output, usize>,
    /// By the array's first buffer.
    remaining: HashMap<usize, usize>,
}

impl Readers {
    pub fn of(reads: impl Iterator<Item = Output>) -> Self {
        let mut of_value = HashMap::new();
        reads.for_each(|read| *of_value.entry(read).or_default() += 1);
        Self { of_value, remaining: HashMap::new() }
    }

    pub fn enter(&mut self, value: Output, tensor: &Tensor) {
        *self.remaining.entry(tensor.buffers.start).or_default() += self.of_value.get(&value).unwrap_or(&0);
    }

    pub fn count_read(&mut self, tensor: &Tensor) {
        self.remaining.entry(tensor.buffers.start).and_modify(|remaining| *remaining -= 1);
    }

    pub fn is_last(&self, tensor: &Tensor) -> bool {
        self.remaining[&tensor.buffers.start] == 1
    }
}

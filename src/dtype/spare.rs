//! Large host arrays that were given back, to take later results. The first write to a page of a new array costs a fault,
//! and those together take about as long as the download.

use std::sync::Mutex;

use super::{DType, HostArray};

/// The latest is the last. Nobody waits for the lock, so a forked child cannot hang on it.
static SPARE: Mutex<Vec<HostArray>> = Mutex::new(Vec::new());

const MOST_ARRAYS: usize = 2;
/// An allocator keeps the pages of a smaller array by itself, and a larger one is too much to hold.
const ENTRIES: std::ops::RangeInclusive<usize> = 1 << 20..=1 << 26;

impl HostArray {
    /// Drops the array, but may keep its memory for a later download of the same shape and type, which is then faster. The
    /// process keeps at most two, of at most 2²⁶ entries each, until [`Gpu::release_memory`](crate::Gpu::release_memory).
    pub fn recycle(self) {
        let is_worth_it = ENTRIES.contains(&self.view().shape().iter().product()) && !matches!(self, Self::Bool(_));
        if is_worth_it
            && self.is_standard_layout()
            && let Ok(mut spare) = SPARE.try_lock()
        {
            let oldest = spare.len().saturating_sub(MOST_ARRAYS - 1);
            spare.drain(..oldest);
            spare.push(self);
        }
    }
}

/// One of this shape and type, with any entries.
pub(super) fn take_spare(dtype: DType, shape: &[usize]) -> Option<HostArray> {
    let mut spare = SPARE.try_lock().ok()?;
    let suits = |array: &HostArray| array.view().host_type() == dtype.host() && array.view().shape() == shape;
    spare.iter().rposition(suits).map(|position| spare.remove(position))
}

pub(crate) fn free_spare_arrays() {
    SPARE.try_lock().into_iter().for_each(|mut spare| spare.clear());
}

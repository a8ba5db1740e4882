//! Whether the buffers of a plan's results hold a run that succeeded.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Shared by a prepared plan, its results on the device and its recordings. It holds the number of the last run
/// if that succeeded, and else 0.
#[derive(Clone, Debug, Default)]
pub(crate) struct LastRun(Arc<AtomicU64>);

impl LastRun {
    pub fn succeeded(&self) -> bool {
        self.0.load(Ordering::SeqCst) != 0
    }

    /// Whether anything but the plan holds this, and so may hold the results.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// A run counts as failed until it is accepted, whatever stops it.
    pub fn begin(&self) {
        self.0.store(0, Ordering::SeqCst);
    }

    /// Returns the number that the run is given.
    pub fn accept(&self) -> u64 {
        static RUNS: AtomicU64 = AtomicU64::new(1);
        let run = RUNS.fetch_add(1, Ordering::Relaxed);
        self.0.store(run, Ordering::SeqCst);
        run
    }

    /// Rejects a run that was accepted before its verdict came, unless a later one has replaced its results.
    #[cfg(feature = "wgpu-31")]
    pub fn reject(&self, run: u64) {
        let _ = self.0.compare_exchange(run, 0, Ordering::SeqCst, Ordering::SeqCst);
    }
}

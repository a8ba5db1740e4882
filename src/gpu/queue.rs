//! Submits commands, and waits for them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_intrusive::channel::shared::oneshot_channel;
use wgpu::PollError;
use wgpu::wgt::PollType;

#[cfg(test)]
use super::fault::{Fault, strikes};
use super::{Device, LOST, failure, stopped};
use crate::{Error, Result, Stats};

/// A blocking call polls for this long before it sleeps, since waking costs tenths of a millisecond.
const SPIN: Duration = Duration::from_millis(20);
/// How long a wait that can be interrupted sleeps before it asks whether it is.
const NAP: Duration = Duration::from_millis(20);

/// Who waits for the device.
#[derive(Clone)]
pub(crate) enum Wait {
    /// The calling thread, which saves a hand-over for callers that block anyway.
    Here,
    /// The calling thread, until this returns true.
    Interruptible(Arc<dyn Fn() -> bool + Send + Sync>),
    /// A thread of its own, so that the future stays pending meanwhile.
    Elsewhere,
}

pub(super) enum Submission {
    Dispatches,
    Transfer,
}

impl Device {
    /// The only `submit`.
    pub(super) fn submit<T>(
        &self,
        kind: Submission,
        stats: &mut Stats,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> T,
    ) -> Result<T> {
        let (recorded, index) = self.guarded(0, || {
            let mut encoder = self.encoder();
            let recorded = record(&mut encoder);
            #[cfg(test)]
            if strikes(Fault::Refused) {
                return (recorded, None);
            }
            (recorded, self.queue.submit([encoder.finish()]))
        })?;
        index.ok_or_else(|| failure("it refused a submission"))?;
        match kind {
            Submission::Dispatches => stats.submissions += 1,
            Submission::Transfer => stats.transfer_submissions += 1,
        }
        Ok(recorded)
    }

    /// Waits until all that was submitted is done.
    pub(super) async fn finish(&self, wait: &Wait) -> Result<()> {
        // wgpu's own `poll` panics on a lost device, where the core's returns an error.
        let core = self.device.as_core().ok_or_else(|| failure("it is not a native device"))?;
        let poll = move |how| match core.poll(how) {
            Err(_) if !core.is_valid() => Err(stopped(LOST)),
            Err(cause) if !matches!(cause.to_poll_error(), Some(PollError::Timeout)) => Err(failure(cause)),
            Ok(_) | Err(_) => Ok(()),
        };
        if matches!(wait, Wait::Elsewhere) {
            let (sender, done) = oneshot_channel();
            std::thread::Builder::new()
                .spawn(move || drop(sender.send(poll(PollType::wait_indefinitely()))))
                .map_err(failure)?;
            return done.receive().await.unwrap_or_else(|| Err(failure("the thread that waited for it ended")));
        }

        let (start, work) = (Instant::now(), Arc::new(()));
        let pending = Arc::clone(&work);
        self.queue.on_submitted_work_done(move || drop(pending));
        loop {
            match wait {
                // A software adapter needs this core for the work itself.
                _ if !self.adapter.software && start.elapsed() < SPIN => poll(PollType::Poll)?,
                Wait::Interruptible(is_interrupted) if is_interrupted() => return Err(Error::Interrupted),
                Wait::Interruptible(_) => poll(PollType::Wait { submission_index: None, timeout: Some(NAP) })?,
                Wait::Here | Wait::Elsewhere => return poll(PollType::wait_indefinitely()),
            }
            if Arc::strong_count(&work) == 1 {
                return Ok(());
            }
            std::hint::spin_loop();
        }
    }
}

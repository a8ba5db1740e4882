//! Submits commands, and waits for them.

use std::sync::{Arc, Mutex};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use futures_intrusive::channel::shared::oneshot_channel;
use wgpu::PollError;
use wgpu::wgt::PollType;

#[cfg(test)]
use super::fault::{Fault, strikes};
use super::{Device, LOST, failure, lock, stopped};
use crate::{Error, Result, Stats};

/// A blocking call polls for this long before it sleeps, since waking costs tenths of a millisecond.
const SPIN: Duration = Duration::from_millis(20);
/// How often a wait that can be interrupted asks whether it is.
const NAP: Duration = Duration::from_millis(20);

/// Who waits for the device.
#[derive(Clone)]
pub(crate) enum Wait {
    /// The calling thread, which saves a hand-over for callers that block anyway.
    Here,
    /// The calling thread, until it is interrupted.
    Interruptible(Arc<Interruption>),
    /// A thread of its own, so that the future stays pending meanwhile.
    Elsewhere,
}

/// Asks a caller whether to give up. Its clocks span waits, since a long call may consist of many short ones.
pub(crate) struct Interruption {
    ask: Box<dyn Fn() -> bool + Send + Sync>,
    /// The threads that were lately told to go on, and when. The answer may depend on the thread, as Python's does.
    answered: Mutex<Vec<(ThreadId, Instant)>>,
}

impl Interruption {
    pub fn new(ask: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { ask: Box::new(ask), answered: Mutex::default() }
    }

    fn is_wanted(&self) -> bool {
        let (own, mut answered) = (std::thread::current().id(), lock(&self.answered));
        answered.retain(|(_, time)| time.elapsed() < NAP);
        if answered.iter().any(|&(thread, _)| thread == own) {
            return false;
        }
        drop(answered);
        let is_wanted = (self.ask)();
        if !is_wanted {
            lock(&self.answered).push((own, Instant::now()));
        }
        is_wanted
    }
}

impl Device {
    pub(super) fn encode<T>(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> T,
    ) -> Result<(wgpu::CommandBuffer, T)> {
        self.guarded(0, || {
            let mut encoder = self.encoder();
            let recorded = record(&mut encoder);
            (encoder.finish(), recorded)
        })
    }

    /// The only `submit`. It adds 1 to `count`.
    pub(super) fn submit(&self, commands: Vec<wgpu::CommandBuffer>, count: &mut u64) -> Result<()> {
        let index = self.guarded(0, || {
            #[cfg(test)]
            if strikes(Fault::Refused) {
                return None;
            }
            self.queue.submit(commands)
        })?;
        index.ok_or_else(|| failure("it refused a submission"))?;
        *count += 1;
        Ok(())
    }

    /// Submits copies alone.
    pub(super) fn transfer<T>(
        &self,
        stats: &mut Stats,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> T,
    ) -> Result<T> {
        let (commands, recorded) = self.encode(record)?;
        self.submit(vec![commands], &mut stats.transfer_submissions).map(|()| recorded)
    }

    /// Waits until all that was submitted is done.
    pub async fn finish(&self, wait: &Wait) -> Result<()> {
        // wgpu's own `poll` panics on a lost device, where the core's returns an error.
        let core = self.device.as_core().ok_or_else(|| failure("it is not a native device"))?;
        let poll = move |how| match core.poll(how) {
            Err(_) if !core.is_valid() => Err(stopped(LOST)),
            Err(cause) if !matches!(cause.to_poll_error(), Some(PollError::Timeout)) => Err(failure(cause)),
            outcome => Ok(outcome.is_ok()),
        };
        // On OpenGL even an indefinite wait times out, after about two seconds.
        let sleep = |poll: &dyn Fn(PollType<u64>) -> Result<bool>| {
            while !poll(PollType::wait_indefinitely())? {}
            Ok(())
        };
        if matches!(wait, Wait::Elsewhere) {
            let (sender, done) = oneshot_channel();
            std::thread::Builder::new().spawn(move || drop(sender.send(sleep(&poll)))).map_err(failure)?;
            return done.receive().await.unwrap_or_else(|| Err(failure("the thread that waited for it ended")));
        }

        let (start, work) = (Instant::now(), Arc::new(()));
        let pending = Arc::clone(&work);
        self.queue.on_submitted_work_done(move || drop(pending));
        loop {
            match wait {
                Wait::Interruptible(interruption) if interruption.is_wanted() => return Err(Error::Interrupted),
                // A software adapter needs this core for the work itself.
                _ if !self.adapter.software && start.elapsed() < SPIN => poll(PollType::Poll)?,
                Wait::Interruptible(_) => poll(PollType::Wait { submission_index: None, timeout: Some(NAP) })?,
                Wait::Here | Wait::Elsewhere => return sleep(&poll),
            };
            if Arc::strong_count(&work) == 1 {
                return Ok(());
            }
            std::hint::spin_loop();
        }
    }
}

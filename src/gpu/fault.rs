//! Failures of the device on demand, for the tests. A fault strikes once, on the thread that injected it.

use std::cell::Cell;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    /// There is no memory for a staging buffer.
    NoStaging,
    /// The queue refuses a submission.
    Refused,
    /// The driver drops a submission's dispatches, makes its copies, and reports success.
    LostDispatches,
    /// The driver drops all commands of a submission, and reports success.
    LostCommands,
    /// All timestamps of a run read as zero.
    ZeroTicks,
}

thread_local! {
    /// The fault to come, and how many chances it lets pass first.
    static NEXT: Cell<Option<(Fault, u32)>> = const { Cell::new(None) };
    /// There is no memory for a storage buffer of more bytes than this, for as long as it is set.
    pub(super) static FREE_MEMORY: Cell<u64> = const { Cell::new(u64::MAX) };
}

pub(super) fn inject(fault: Fault, spared: u32) {
    NEXT.set(Some((fault, spared)));
}

pub(super) fn strikes(fault: Fault) -> bool {
    let Some((_, spared)) = NEXT.get().filter(|&(next, _)| next == fault) else { return false };
    NEXT.set(spared.checked_sub(1).map(|spared| (fault, spared)));
    spared == 0
}

/// A fault strikes while commands are encoded, so none may be encoded for a later run while one is pending.
pub(super) fn is_pending() -> bool {
    NEXT.get().is_some()
}

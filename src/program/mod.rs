//! A pipeline as plain data: what the kernels record and the dispatcher runs. Nothing here needs a device.

mod cursor;
mod index_checks;
mod memory;
mod shader;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use cursor::{Cursor, Flow, LONGEST_UNCUT};
pub(crate) use memory::Placement;
#[cfg(test)]
pub(crate) use shader::SOURCES;
pub(crate) use shader::{Define, Fields, Variant, sources_hash};

use crate::Error;

/// Bindings start at multiples of this many bytes, which every adapter accepts.
pub(crate) const ALIGNMENT: u64 = 256;

/// The buffer of status words. Word 0 counts finished submissions; the rest are 0 when a run starts.
pub(crate) const STATUS: usize = 0;

/// The most steps in a program, and the most dispatches in a submission.
pub(crate) const MAX_STEPS: usize = 1 << 19;

pub(crate) fn too_many_steps() -> Error {
    Error::Limit(format!("the plan needs more than {MAX_STEPS} dispatches, which is the limit"))
}

/// Every dispatch of a pipeline, in order, with the buffers that they use.
#[derive(Debug, Default)]
pub(crate) struct Program {
    pub buffers: Vec<Buffer>,
    pub steps: Vec<Step>,
    /// An inner one comes before the one around it.
    pub repeats: Vec<Repeat>,
    /// In ascending order.
    pub details: Vec<Details>,
}

/// Many status words that are not fetched while the few of their `summary`, just before them, are all zero.
#[derive(Clone, Debug)]
pub(crate) struct Details {
    pub summary: Range<usize>,
    pub end: usize,
}

impl Program {
    pub fn flow(&self) -> Flow {
        Flow::new(&self.steps.iter().map(|step| step.work).collect::<Vec<_>>(), &self.repeats)
    }
}

/// Steps that are encoded once for each round of a loop.
#[derive(Clone, Debug)]
pub(crate) struct Repeat {
    pub steps: Range<usize>,
    pub rounds: u64,
    /// The status word that is set once the loop has stopped, or 0 if it cannot stop.
    pub gate: u32,
    /// How many further dispatches a round is as long as, if its steps do many rounds of a resident loop.
    pub extra_length: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    /// A multiple of [`ALIGNMENT`].
    pub bytes: u64,
    /// Whether it outlives the run, as an input, a result or the status. Others share memory by lifetime.
    pub kept: bool,
}

/// One dispatch.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub variant: Arc<Variant>,
    /// The shader's `Params`.
    pub params: Vec<u32>,
    /// The bindings from 2 up.
    pub windows: Vec<Window>,
    pub grid: [u32; 3],
    /// About as many f32 multiply-adds as would take this long.
    pub work: u64,
}

/// The part of a buffer that one binding shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Window {
    pub buffer: usize,
    pub offset: u64,
    pub bytes: u64,
}

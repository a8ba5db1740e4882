//! One lowering of a plan on the device. All lowerings of a plan share its inputs and its results.

use std::collections::HashMap;

use super::last_run::LastRun;
use super::lower::Lowered;
use crate::gpu::{Executable, Span};
use crate::kernels::Check;
use crate::program::STATUS;
use crate::{Gpu, Result};

/// An input on the device.
pub(super) struct Slot {
    pub span: Span,
    pub origin: Origin,
}

pub(super) enum Origin {
    /// The host, whose entries must be finite if `strict`.
    Host { strict: bool },
    /// Another plan's results, or with none the caller's own buffer.
    Device(Option<LastRun>),
}

pub(super) struct Loaded {
    pub executable: Executable,
    pub checks: Vec<Check>,
    /// All that the plan holds while this runs.
    pub device_bytes: u64,
    /// The part of it that dropping this frees.
    pub own_bytes: u64,
}

impl Loaded {
    /// `other_bytes` is what another lowering of the plan holds meanwhile.
    pub fn new(
        gpu: &Gpu,
        lowered: Lowered,
        inputs: &HashMap<usize, Slot>,
        results: &[Span],
        other_bytes: u64,
    ) -> Result<Self> {
        let Lowered { program, placement, checks, .. } = lowered;
        let inputs = lowered.inputs.iter().map(|(node, tensor, _)| (tensor, &inputs[node].span));
        let kept = inputs
            .chain(lowered.results.iter().zip(results))
            .flat_map(|(tensor, span)| tensor.buffers.clone().zip(span.blocks.clone()));
        let device_bytes = placement.total_bytes + other_bytes;
        let own_bytes = placement.slots.iter().sum::<u64>() + program.buffers[STATUS].bytes;
        let executable = gpu.device().load(program, &placement, kept.collect(), device_bytes, gpu.target())?;
        Ok(Self { executable, checks, device_bytes, own_bytes })
    }
}

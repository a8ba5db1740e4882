//! One lowering of a graph on the device. All lowerings of a graph share its inputs and its results.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::last_run::LastRun;
use crate::gpu::{Block, Executable, Span};
use crate::graph::{Checks, Lowered, LoweredInput};
use crate::program::STATUS;
use crate::record::Tensor;
use crate::{Gpu, Result};

/// The buffers that the placeholders and the results are in.
#[derive(Default)]
pub(super) struct Bindings {
    /// By the positions of the placeholders that are needed.
    pub inputs: BTreeMap<usize, Bound>,
    pub results: Vec<Span>,
}

pub(super) struct Bound {
    pub span: Span,
    pub origin: Origin,
}

pub(super) enum Origin {
    /// The host, so the buffers are the plan's own.
    Host,
    /// Another plan's results, or with none an upload or the caller's own buffer.
    Device(Option<LastRun>),
}

/// The tensors of a lowering that outlive its runs.
#[derive(Clone)]
pub(super) struct Interface {
    pub inputs: Vec<LoweredInput>,
    pub results: Vec<Tensor>,
}

impl Interface {
    /// Each of their buffers, with its block.
    fn blocks<'a>(&'a self, bindings: &'a Bindings) -> impl Iterator<Item = (usize, Arc<Block>)> + 'a {
        let inputs = self.inputs.iter().map(|input| (&input.tensor, &bindings.inputs[&input.position].span));
        let tensors = inputs.chain(self.results.iter().zip(&bindings.results));
        tensors.flat_map(|(tensor, span)| tensor.buffers.clone().zip(span.blocks.iter().cloned()))
    }
}

pub(super) struct Loaded {
    pub executable: Executable,
    pub checks: Checks,
    interface: Interface,
    /// All that the plan holds while this runs.
    pub device_bytes: u64,
    /// The part of it that dropping this frees.
    pub own_bytes: u64,
}

impl Loaded {
    /// `other_bytes` is what another lowering of the graph holds meanwhile.
    pub fn new(gpu: &Gpu, lowered: Lowered, bindings: &Bindings, other_bytes: u64) -> Result<Self> {
        let Lowered { program, placement, checks, inputs, results, .. } = lowered;
        let interface = Interface { inputs, results };
        let device_bytes = placement.total_bytes + other_bytes;
        let own_bytes = placement.slots.iter().sum::<u64>() + program.buffers[STATUS].bytes;
        let kept = interface.blocks(bindings).collect();
        let executable = gpu.device().load(program, &placement, kept, device_bytes, gpu.target())?;
        Ok(Self { executable, checks, interface, device_bytes, own_bytes })
    }

    /// The same, on the buffers that the bindings have now.
    pub fn rebound(mut self, gpu: &Gpu, bindings: &Bindings) -> Result<Self> {
        gpu.device().rebind(&mut self.executable, self.interface.blocks(bindings)).map(|()| self)
    }
}

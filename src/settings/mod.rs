//! What an adapter offers and what the caller asks of it, as plain data.

mod adapter;
mod choice;
mod knobs;
mod options;
mod saved;
mod tuning;

pub use adapter::Adapter;
pub(crate) use adapter::Units;
pub(crate) use choice::{Choice, preference};
pub(crate) use knobs::{Knobs, MatrixUnits, Tile};
pub use options::Options;
pub(crate) use saved::{load_tuning, save_tuning};
pub use tuning::Tuning;

use crate::{DType, Error, Result};

/// Everything that planning needs to know. It holds no device, so plans can be made without one.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    /// The adapter, narrowed by the options.
    pub adapter: Adapter,
    pub options: Options,
    pub knobs: Knobs,
}

impl Target {
    pub fn new(adapter: &Adapter, options: &Options) -> Result<Self> {
        let adapter = adapter.narrowed(options)?;
        let preset = Knobs::preset(&adapter);
        let saved = load_tuning(&adapter).and_then(|saved| preset.with(&saved, &adapter).ok());
        let knobs = saved.unwrap_or(preset).with(&options.tuning, &adapter)?;
        Ok(Self { adapter, options: options.clone(), knobs })
    }

    /// Fails if the adapter cannot compute in the type.
    pub fn check_offers(&self, dtype: DType) -> Result<()> {
        if self.adapter.offers(dtype) {
            return Ok(());
        }
        let single = if dtype.is_complex() { DType::C64 } else { DType::F32 };
        let who = if self.options.portable { "portable mode" } else { &self.adapter.name };
        Err(Error::Unsupported(format!("{who} has no {dtype}; use {single}, or another adapter")))
    }

    /// Whether a second run can follow a first method. One that the caller has recorded into an encoder has none.
    pub fn can_run_again(&self) -> bool {
        !self.adapter.is_borrowed
    }

    /// The most work that a fallback may take where it is far slower than the first method: some seconds.
    pub fn fallback_work(&self) -> f64 {
        2f64.powi(if self.adapter.discrete { 44 } else { 38 })
    }

    /// From so many entries on, a variant of a shader that suits the strides of its operands repays its compile.
    pub fn many_entries(&self) -> u64 {
        (u64::from(self.knobs.product.tiles_to_fill_device) << 12).min(1 << 18)
    }

    /// The most iterations of all loops of a thread together. Lavapipe ends them at 65,535, and elsewhere this keeps a
    /// dispatch to some milliseconds.
    pub fn thread_iterations(&self) -> u64 {
        if self.adapter.software { 30_000 } else { 1 << 18 }
    }

    /// The most work in one dispatch: well under a second on a slow adapter of this class.
    pub fn dispatch_work(&self) -> u64 {
        let most = if self.adapter.discrete { 1 << 37 } else { 1 << 33 };
        self.options.max_work.map_or(most, |asked| asked.clamp(1 << 16, most))
    }
}

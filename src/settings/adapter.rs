//! An adapter's features and limits.

use super::Options;
use crate::{DType, Error, Result};

/// A GPU or a software driver, with the features and limits that kronwave uses.
///
/// ```
/// # use kronwave::Gpu;
/// for adapter in Gpu::adapters() {
///     println!("{} through {}, f64: {}", adapter.name, adapter.backend, adapter.f64);
/// }
/// assert!(Gpu::new()?.adapter().workgroup_threads >= 256);
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Adapter {
    /// Its name, such as `NVIDIA H100 80GB HBM3`.
    pub name: String,
    /// `vulkan`, `metal`, `dx12` or `gl`.
    pub backend: String,
    /// Its position in [`Gpu::adapters`](crate::Gpu::adapters). A device that the caller opened has none.
    pub index: Option<usize>,
    /// Its PCI address, such as `0000:3b:00.0`, if the driver tells it.
    pub pci_address: Option<String>,
    /// The driver and its version.
    pub driver: String,
    /// Whether it runs on the CPU.
    pub software: bool,
    /// Whether it is a card with its own memory.
    pub discrete: bool,
    /// Whether it has double precision.
    pub f64: bool,
    /// Whether it has 64-bit integers, which speed up large moduli.
    pub int64: bool,
    /// The device memory budget, in bytes.
    pub max_memory: u64,
    /// The largest buffer, in bytes. Larger arrays span several.
    pub max_buffer: u64,
    /// The most bytes of a buffer that one dispatch can see.
    pub max_binding: u64,
    /// The most workgroups along one dimension of a dispatch.
    pub max_workgroups: u32,
    /// The most threads in a workgroup.
    pub workgroup_threads: u32,
    /// The most memory of a workgroup, in bytes.
    pub workgroup_memory: u32,
    pub(crate) immediate_bytes: u32,
    /// Whether shaders go through FXC, the older and far slower of Direct3D's two compilers. The other is DXC.
    pub(crate) fxc: bool,
    /// Whether the caller opened the device, and so may record runs, which have no fallback.
    pub(crate) is_borrowed: bool,
    pub(crate) units: Option<Units>,
}

/// Matrix units that multiply square f16 blocks into an f32 sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Units {
    /// The order of a block.
    pub order: u32,
    /// The width of a subgroup.
    pub lanes: u32,
}

impl Adapter {
    /// Whether it can compute in a type.
    pub fn offers(&self, dtype: DType) -> bool {
        match dtype {
            DType::F64 | DType::C128 => self.f64,
            DType::F32 | DType::C64 | DType::Mod(_) | DType::Mod64(_) | DType::Field(_) | DType::Bool | DType::I32 => {
                true
            }
        }
    }

    /// Whether it has matrix units that kronwave can use.
    pub fn has_matrix_units(&self) -> bool {
        self.units.is_some()
    }

    /// Whether `fma` is known to round once, which WGSL does not promise.
    pub(crate) fn fuses_multiply_adds(&self) -> bool {
        self.backend == "vulkan" && self.driver.starts_with("NVIDIA")
    }

    /// This adapter within the limits that the options set.
    pub(super) fn narrowed(&self, options: &Options) -> Result<Self> {
        let mut adapter = self.clone();
        if options.portable {
            (adapter.f64, adapter.int64, adapter.units) = (false, false, None);
            adapter.max_buffer = adapter.max_buffer.min(256 << 20);
            adapter.max_binding = adapter.max_binding.min(128 << 20);
            adapter.workgroup_threads = adapter.workgroup_threads.min(256);
            adapter.workgroup_memory = adapter.workgroup_memory.min(16 << 10);
            adapter.immediate_bytes = 0;
        }
        let lowered = |name: &str, own: u64, asked: Option<u64>, least: u64| match asked {
            Some(asked) if asked < least => {
                Err(Error::Input(format!("{name} must be at least {least}, but is {asked}")))
            }
            _ => Ok(own.min(asked.unwrap_or(own))),
        };
        adapter.max_buffer = lowered("max_buffer", adapter.max_buffer, options.max_buffer, 4096)? & !255;
        adapter.max_binding = lowered("max_binding", adapter.max_binding, options.max_binding, 4096)? & !255;
        adapter.max_binding = adapter.max_binding.min(adapter.max_buffer);
        let workgroups = options.max_workgroups.map(u64::from);
        adapter.max_workgroups = lowered("max_workgroups", adapter.max_workgroups.into(), workgroups, 4)? as u32;
        adapter.max_memory = options.max_memory.unwrap_or(adapter.max_memory);
        Ok(adapter)
    }
}

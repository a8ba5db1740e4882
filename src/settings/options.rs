//! The caller's choices for a [`Gpu`](crate::Gpu).

use super::Tuning;

/// How to open and use an adapter. Start from the default and set fields.
///
/// ```
/// let mut options = kronwave::Options::default();
/// options.portable = true;
/// options.max_memory = Some(64 << 20);
/// let gpu = kronwave::Gpu::with_options(&options)?;
/// assert!(!gpu.adapter().f64);
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Which adapter to open, in any letter case: part of its name, its [index](crate::Adapter::index), its
    /// [PCI address](crate::Adapter::pci_address), a back end such as `vulkan`, or a back end and one of the others,
    /// as in `dx12:nvidia`. A number from 10 up that is no adapter's index is part of a name. The default is
    /// `WGPU_ADAPTER_NAME`, or else the first of [`Gpu::adapters`](crate::Gpu::adapters).
    pub adapter: Option<String>,
    /// Keep to WebGPU's default limits and use no optional feature.
    pub portable: bool,
    /// Let large f32 products use the matrix units, with a normwise error bound.
    pub fast: bool,
    /// Hand over results that would be refused as singular, and list them in
    /// [`Report::singular`](crate::Report::singular). Where there is no inverse, floats are NaN and residues mean
    /// nothing. What is computed from such a NaN is NaN too, and an overflow anywhere else is still an error. In a batch
    /// of equations, those that have no solution are treated in the same way.
    pub force: bool,
    /// Time each kernel, in [`Stats::kernels`](crate::Stats::kernels). This slows short dispatches a little.
    pub profile: bool,
    /// The device memory budget of a plan, in bytes. The default is 90% of the memory that is free when the
    /// device is opened, and at least 256 MiB. OpenGL does not tell that, so there it is the size of the largest
    /// buffer, and at least 2 GiB.
    pub max_memory: Option<u64>,
    /// The most work in one submission, counted in f32 multiply-adds. A longer pipeline is split, and
    /// a display gets its turn between the parts.
    pub max_work: Option<u64>,
    /// A lower limit than the adapter's on a buffer's bytes, from 4096.
    pub max_buffer: Option<u64>,
    /// A lower limit than the adapter's on a binding's bytes, from 4096.
    pub max_binding: Option<u64>,
    /// A lower limit than the adapter's on the workgroups along a dimension, from 4.
    pub max_workgroups: Option<u32>,
    /// For kronwave's own tests, and no part of its API: fill each buffer with NaN bits before its first use, so
    /// that a read of unwritten memory shows.
    #[doc(hidden)]
    pub poison: bool,
    /// For kronwave's own tests, and no part of its API: check every index in every shader, and fail a run in which
    /// one is out of range.
    #[doc(hidden)]
    pub check_indices: bool,
    /// Kernel parameters that replace the preset and the saved ones.
    pub tuning: Tuning,
}

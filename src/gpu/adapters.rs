//! Finds adapters, describes them and opens one.

use std::sync::LazyLock;

use futures_intrusive::sync::Mutex;
use wgpu::{CooperativeScalarType, DeviceType, Features};

use super::{Device, failure};
use crate::settings::{Adapter, Options, Units};
use crate::{Error, Result};

/// Some drivers crash when two threads create instances or devices at once.
static OPENING: LazyLock<Mutex<()>> = LazyLock::new(|| Mutex::new((), true));

const UNIT_FEATURES: Features = Features::EXPERIMENTAL_COOPERATIVE_MATRIX
    .union(Features::SHADER_F16)
    .union(Features::SHADER_INT64)
    .union(Features::SUBGROUP)
    .union(Features::SUBGROUP_BARRIER);

const OTHER_FEATURES: Features = Features::SHADER_F64
    .union(Features::IMMEDIATES)
    .union(Features::TIMESTAMP_QUERY)
    .union(Features::TIMESTAMP_QUERY_INSIDE_PASSES);

/// The adapters on these back ends, or on those in `WGPU_BACKEND`, the fastest class first.
async fn candidates(backends: wgpu::Backends) -> Vec<wgpu::Adapter> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    (descriptor.backends, descriptor.flags) = (backends, wgpu::InstanceFlags::empty());
    let instance = wgpu::Instance::new(descriptor.with_env());
    let mut found = instance.enumerate_adapters(wgpu::Backends::all()).await;
    found.retain(|adapter| adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS));
    let classes = [DeviceType::DiscreteGpu, DeviceType::IntegratedGpu, DeviceType::VirtualGpu, DeviceType::Other];
    found.sort_by_key(|adapter| classes.iter().take_while(|&&class| class != adapter.get_info().device_type).count());
    found
}

/// Every adapter that can run compute shaders.
pub(crate) async fn adapters() -> Vec<Adapter> {
    let _alone = OPENING.lock().await;
    candidates(wgpu::Backends::all()).await.iter().map(describe_adapter).collect()
}

impl Device {
    pub async fn open(options: &Options) -> Result<Self> {
        let _alone = OPENING.lock().await;
        let name = options.adapter.clone().or_else(|| std::env::var("WGPU_ADAPTER_NAME").ok()).unwrap_or_default();
        let is_named = |adapter: &&wgpu::Adapter| adapter.get_info().name.to_lowercase().contains(&name.to_lowercase());
        // OpenGL is slow to start, so it is asked only when nothing else will do.
        let mut found = candidates(wgpu::Backends::PRIMARY).await;
        if !found.iter().any(|adapter| is_named(&adapter)) {
            found = candidates(wgpu::Backends::all()).await;
        }
        let chosen = found.iter().find(is_named).ok_or_else(|| not_found(&name, &found))?;

        let (features, limits) = if options.portable {
            (Features::empty(), wgpu::Limits::defaults().or_worse_values_from(&chosen.limits()))
        } else {
            (chosen.features() & (UNIT_FEATURES | OTHER_FEATURES), chosen.limits())
        };
        let descriptor = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: limits,
            // SAFETY: the one experimental feature is cooperative matrices, which are used only in the
            // shape and types that the adapter lists, on buffers padded to whole blocks.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            ..Default::default()
        };
        let (device, queue) = chosen.request_device(&descriptor).await.map_err(failure)?;
        device.on_uncaptured_error(std::sync::Arc::new(|error| log::error!("{error}")));
        Ok(Self::new(describe(chosen, device.features(), &device.limits()), device, queue))
    }
}

fn not_found(name: &str, found: &[wgpu::Adapter]) -> Error {
    let names: Vec<String> = found.iter().map(|adapter| adapter.get_info().name).collect();
    Error::NoAdapter(if names.is_empty() {
        "no GPU adapter was found; install your card's driver or, on Linux, Mesa's software one \
         (mesa-vulkan-drivers), and check WGPU_BACKEND"
            .into()
    } else {
        format!("no adapter is named {name:?}; choose one of: {}", names.join(", "))
    })
}

fn describe_adapter(adapter: &wgpu::Adapter) -> Adapter {
    describe(adapter, adapter.features(), &adapter.limits())
}

/// An adapter as a device with these features and limits sees it.
pub(super) fn describe(adapter: &wgpu::Adapter, features: Features, limits: &wgpu::Limits) -> Adapter {
    let info = adapter.get_info();
    let orders = adapter.cooperative_matrix_properties().into_iter().filter(|shape| {
        (shape.ab_type, shape.cr_type) == (CooperativeScalarType::F16, CooperativeScalarType::F32)
            && [[8; 3], [16; 3]].contains(&[shape.m_size, shape.n_size, shape.k_size])
    });
    // The kernel shares a block among a known number of lanes, so the width must not vary.
    // It also loads blocks from arrays of vectors, which only SPIR-V can say.
    let usable = features.contains(UNIT_FEATURES)
        && info.subgroup_min_size == info.subgroup_max_size
        && info.backend == wgpu::Backend::Vulkan;
    let order = orders.map(|shape| shape.m_size).max().filter(|_| usable);
    Adapter {
        backend: info.backend.to_str().into(),
        driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
        software: info.device_type == DeviceType::Cpu,
        discrete: info.device_type == DeviceType::DiscreteGpu,
        // WGSL shows the bits of an f64 only as a u64.
        f64: features.contains(Features::SHADER_F64 | Features::SHADER_INT64),
        int64: features.contains(Features::SHADER_INT64),
        max_memory: memory(adapter)
            .map_or(adapter.limits().max_buffer_size.clamp(2 << 30, 64 << 30), |bytes| bytes / 10 * 9),
        max_buffer: limits.max_buffer_size.min(1 << 34),
        // Kernels index a binding with 32 bits, and may add a tile to an index.
        max_binding: limits.max_storage_buffer_binding_size.min(1 << 31),
        max_workgroups: limits.max_compute_workgroups_per_dimension,
        workgroup_threads: limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x),
        workgroup_memory: limits.max_compute_workgroup_storage_size,
        // OpenGL emulates immediates with one call for each member.
        immediate_bytes: if features.contains(Features::IMMEDIATES) && info.backend != wgpu::Backend::Gl {
            limits.max_immediate_size
        } else {
            0
        },
        // wgpu does not name its compiler, but these features need shader model 6, which only DXC has.
        fxc: info.backend == wgpu::Backend::Dx12
            && !adapter.features().intersects(Features::SUBGROUP | Features::SHADER_INT64),
        units: order.map(|order| Units { order, lanes: info.subgroup_max_size }),
        name: info.name,
    }
}

/// The size of the adapter's largest heap of its own memory, which only Vulkan tells.
#[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
fn memory(adapter: &wgpu::Adapter) -> Option<u64> {
    const DEVICE_LOCAL: u32 = 1;
    // SAFETY: wgpu has no call for this. The handles are only read, while `adapter` keeps them alive.
    let properties = unsafe {
        let raw = adapter.as_hal::<wgpu::hal::api::Vulkan>()?;
        raw.shared_instance().raw_instance().get_physical_device_memory_properties(raw.raw_physical_device())
    };
    properties
        .memory_heaps_as_slice()
        .iter()
        .filter(|heap| heap.flags.as_raw() & DEVICE_LOCAL != 0)
        .map(|heap| heap.size)
        .max()
}

#[cfg(not(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd")))]
fn memory(_: &wgpu::Adapter) -> Option<u64> {
    None
}

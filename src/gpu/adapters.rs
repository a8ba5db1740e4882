//! Describes adapters and opens one.

use std::sync::LazyLock;

use futures_intrusive::sync::Mutex;
use wgpu::{Backends, CooperativeScalarType, DeviceType, Features};

use super::survey::Survey;
use super::{Device, failure, memory};
use crate::Result;
use crate::settings::{Adapter, Choice, Options, Units};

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

/// Every adapter that can run our shaders.
pub(crate) async fn adapters() -> Vec<Adapter> {
    let _alone = OPENING.lock().await;
    let mut survey = Survey::default();
    survey.add(Backends::all()).await;
    survey.unusable.iter().for_each(|line| log::info!("{line}"));
    survey.adapters
}

impl Device {
    pub async fn open(options: &Options) -> Result<Self> {
        let _alone = OPENING.lock().await;
        let asked = options.adapter.clone().or_else(|| std::env::var("WGPU_ADAPTER_NAME").ok()).unwrap_or_default();
        let (choice, mut survey) = (Choice::new(&asked), Survey::default());
        survey.add(Backends::PRIMARY).await;
        // OpenGL is slow to start, so it is asked only when no hardware on another back end will do.
        if choice.first_in(&survey.adapters).is_none_or(|index| survey.adapters[index].software) {
            survey.add(Backends::GL).await;
        }
        let index = choice.first_in(&survey.adapters).ok_or_else(|| survey.not_found(&asked))?;
        let (chosen, listed) = (&survey.handles[index], &survey.adapters[index]);
        if listed.software && asked.is_empty() {
            survey.unusable.iter().for_each(|line| log::warn!("{line}"));
        }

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
        let (device, queue) = chosen
            .request_device(&descriptor)
            .await
            .map_err(|cause| failure(format!("{} did not open: {cause}", listed.name)))?;
        device.on_uncaptured_error(std::sync::Arc::new(|error| log::error!("{error}")));
        let described = describe(chosen, device.features(), &device.limits());
        let adapter = Adapter { index: listed.index, pci_address: listed.pci_address.clone(), ..described };
        Ok(Self::new(adapter, device, queue))
    }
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
        index: None,
        pci_address: Some(info.device_pci_bus_id).filter(|address| !address.is_empty()),
        driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
        software: info.device_type == DeviceType::Cpu,
        discrete: info.device_type == DeviceType::DiscreteGpu,
        // WGSL shows the bits of an f64 only as a u64.
        f64: features.contains(Features::SHADER_F64 | Features::SHADER_INT64),
        int64: features.contains(Features::SHADER_INT64),
        max_memory: memory::budget(adapter),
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
        is_borrowed: false,
        // wgpu does not name its compiler, but these features need shader model 6, which only DXC has.
        fxc: info.backend == wgpu::Backend::Dx12
            && !adapter.features().intersects(Features::SUBGROUP | Features::SHADER_INT64),
        units: order.map(|order| Units { order, lanes: info.subgroup_max_size }),
        name: info.name,
    }
}

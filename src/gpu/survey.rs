//! Finds the machine's adapters, and puts them in order.

use wgpu::Backends;

use super::adapters::describe;
use crate::Error;
use crate::settings::{Adapter, preference};

/// The adapters on the back ends that were started so far.
#[derive(Default)]
pub(super) struct Survey {
    /// The most wanted first.
    pub adapters: Vec<Adapter>,
    /// wgpu's handle for each.
    pub handles: Vec<wgpu::Adapter>,
    /// For each adapter that cannot run our shaders, its name and the reason.
    pub unusable: Vec<String>,
}

impl Survey {
    /// Starts these back ends, as far as `WGPU_BACKEND` allows them, and adds their adapters.
    pub async fn add(&mut self, backends: Backends) {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        let mut descriptor = descriptor.with_env();
        descriptor.backends &= backends;
        let mut found: Vec<_> = self.adapters.drain(..).zip(self.handles.drain(..)).collect();
        for handle in wgpu::Instance::new(descriptor).enumerate_adapters(backends).await {
            match obstacle(&handle) {
                Some(reason) => self.unusable.push(format!("{} cannot be used: {reason}", handle.get_info().name)),
                None => found.push((describe(&handle, handle.features(), &handle.limits()), handle)),
            }
        }
        let is_integrated = |handle: &wgpu::Adapter| handle.get_info().device_type == wgpu::DeviceType::IntegratedGpu;
        found.sort_by_key(|(adapter, handle)| (preference(adapter), !is_integrated(handle)));
        (self.adapters, self.handles) = found.into_iter().unzip();

        // On Direct3D, wgpu gives all cards of one model the address of the first, which then identifies none.
        let places: Vec<_> = self.adapters.iter().map(|one| (one.backend.clone(), one.pci_address.clone())).collect();
        for (index, adapter) in self.adapters.iter_mut().enumerate() {
            adapter.index = Some(index);
            if adapter.backend == "dx12" && places.iter().filter(|&place| *place == places[index]).count() > 1 {
                adapter.pci_address = None;
            }
        }
    }

    /// The error for a choice that no adapter meets.
    pub fn not_found(&self, choice: &str) -> Error {
        let entry = |(index, adapter): (usize, &Adapter)| {
            let address = adapter.pci_address.as_ref().map_or(String::new(), |address| format!(" at {address}"));
            format!("\n  {index}: {} through {}{address}", adapter.name, adapter.backend)
        };
        let listed: String = self.adapters.iter().enumerate().map(entry).collect();
        let unusable: String = self.unusable.iter().map(|line| format!("\n{line}")).collect();
        let restriction = std::env::var("WGPU_BACKEND").map_or(String::new(), |backends| {
            format!("\nWGPU_BACKEND is {backends:?}, so no other back end was asked")
        });
        Error::NoAdapter(if listed.is_empty() {
            format!(
                "no GPU adapter was found; install your card's driver or, on Linux, its Vulkan driver or Mesa's \
                 software one (mesa-vulkan-drivers){unusable}{restriction}"
            )
        } else {
            format!("no adapter matches {choice:?}; choose one of:{listed}{unusable}{restriction}")
        })
    }
}

/// Why an adapter cannot run our shaders, if it cannot.
fn obstacle(adapter: &wgpu::Adapter) -> Option<String> {
    if !adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS) {
        return Some(format!("it has no compute shaders through {}", adapter.get_info().backend));
    }
    // Through EGL, wgpu always asks for OpenGL 3.3. Mesa answers with its newest version, but NVIDIA's driver with
    // 3.3 itself and an extension for compute shaders, which wgpu counts on and its GLSL writer cannot use.
    #[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd", target_os = "netbsd"))]
    // SAFETY: only a number is read from the handle.
    if let Some(raw) = unsafe { adapter.as_hal::<wgpu::hal::api::Gles>() }
        && let naga::back::glsl::Version::Desktop(version @ ..420) = raw.get_glsl_version()
    {
        return Some(format!(
            "its OpenGL driver gives wgpu GLSL {}.{:02}, and compute shaders need 4.20; use its Vulkan driver",
            version / 100,
            version % 100
        ));
    }
    None
}

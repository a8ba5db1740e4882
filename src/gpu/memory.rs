//! How much of an adapter's memory is free. wgpu has no call for that, so each back end's driver is asked.

/// A card that is full for now still gets this budget, so that a small job is tried and not refused as too large.
const LEAST_BUDGET: u64 = 256 << 20;

/// The default device memory budget of a plan, in bytes.
pub(super) fn budget(adapter: &wgpu::Adapter) -> u64 {
    let free = match adapter.get_info().backend {
        #[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
        wgpu::Backend::Vulkan => free_on_vulkan(adapter),
        #[cfg(windows)]
        wgpu::Backend::Dx12 => free_on_direct3d(adapter),
        #[cfg(target_vendor = "apple")]
        wgpu::Backend::Metal => free_on_metal(adapter),
        _ => None,
    };
    free.map_or(adapter.limits().max_buffer_size.clamp(2 << 30, 64 << 30), |free| (free / 10 * 9).max(LEAST_BUDGET))
}

/// What a process may use less what it does use. A driver that keeps no such account allows it 0.
fn unused(allowed: u64, used: u64) -> Option<u64> {
    (allowed > 0).then(|| allowed.saturating_sub(used))
}

/// The free part of the adapter's largest heap of its own memory, or without `VK_EXT_memory_budget` all of it.
#[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
fn free_on_vulkan(adapter: &wgpu::Adapter) -> Option<u64> {
    use ash::vk;

    // SAFETY: the handles are only read, while `adapter` keeps them alive.
    let raw = unsafe { adapter.as_hal::<wgpu::hal::api::Vulkan>() }?;
    let (instance, device) = (raw.shared_instance(), raw.raw_physical_device());
    // SAFETY: the device is this instance's.
    let memory = unsafe { instance.raw_instance().get_physical_device_memory_properties(device) };
    let heaps = memory.memory_heaps_as_slice().iter().enumerate();
    let own = heaps.filter(|(_, heap)| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
    let (index, heap) = own.max_by_key(|(_, heap)| heap.size)?;

    let mut account = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    let capabilities = raw.physical_device_capabilities();
    if capabilities.supports_extension(ash::ext::memory_budget::NAME)
        && instance.instance_api_version().min(capabilities.properties().api_version) >= vk::API_VERSION_1_1
    {
        let mut query = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut account);
        // SAFETY: the call is part of Vulkan 1.1, and the device has the extension that fills in `account`.
        unsafe { instance.raw_instance().get_physical_device_memory_properties2(device, &mut query) };
    }
    Some(unused(account.heap_budget[index], account.heap_usage[index]).unwrap_or(heap.size))
}

/// Windows gives each process a share of the card, which shrinks as other programs take theirs.
#[cfg(windows)]
fn free_on_direct3d(adapter: &wgpu::Adapter) -> Option<u64> {
    // SAFETY: the handle is only read, while `adapter` keeps it alive.
    let raw = unsafe { adapter.as_hal::<wgpu::hal::api::Dx12>() }?;
    // The default segment group is DXGI_MEMORY_SEGMENT_GROUP_LOCAL, the adapter's own memory.
    let account = raw.raw_adapter().query_video_memory_info(Default::default()).ok()?;
    unused(account.Budget, account.CurrentUsage)
}

/// Metal tells how much a process can use without slowing down, but not what other programs hold.
#[cfg(target_vendor = "apple")]
fn free_on_metal(adapter: &wgpu::Adapter) -> Option<u64> {
    use objc2_metal::MTLDevice;

    // SAFETY: the handle is only read, while `adapter` keeps it alive.
    let raw = unsafe { adapter.as_hal::<wgpu::hal::api::Metal>() }?;
    unused(raw.raw_device().recommendedMaxWorkingSetSize(), raw.raw_device().currentAllocatedSize() as u64)
}

#[test]
fn a_full_card_differs_from_a_driver_that_keeps_no_account() {
    assert_eq!([unused(10, 3), unused(10, 12), unused(0, 0)], [Some(7), Some(0), None]);
}

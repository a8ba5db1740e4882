//! A device that the test opens for itself, as an application would.

use kronwave::ndarray::Array2;
use kronwave::wgpu::util::DeviceExt;
use kronwave::wgpu::{self, BufferUsages};
use kronwave::{F32, Gpu, Options, Prepared, Result, Value};

use crate::support::{OPENING, gpu};

pub struct Own {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Own {
    /// With WebGPU's default limits and no feature. An error that reaches no scope panics.
    pub fn new() -> Self {
        Self::open(wgpu::Limits::defaults(), None)
    }

    /// On the adapter of the other tests. Allocations fail past a `percent` of its memory, where it tells that.
    pub fn open(required_limits: wgpu::Limits, percent: Option<u8>) -> Self {
        let wanted = gpu().adapter().clone();
        let _alone = OPENING.lock();
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        (descriptor.backends, descriptor.flags) =
            (wgpu::Backends::from_comma_list(&wanted.backend), wgpu::InstanceFlags::empty());
        descriptor.memory_budget_thresholds.for_resource_creation = percent;
        let adapters = pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(wgpu::Backends::all()));
        let adapter = adapters.into_iter().find(|adapter| adapter.get_info().name == wanted.name).unwrap();
        let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        // Closing a device while another thread opens one is no safer, so it stays open.
        std::mem::forget(device.clone());
        Self { adapter, device, queue }
    }

    pub fn gpu_with(&self, change: impl FnOnce(&mut Options)) -> Result<Gpu> {
        let mut options = gpu().options().clone();
        change(&mut options);
        Gpu::from_wgpu(&self.adapter, &self.device, &self.queue, &options)
    }

    pub fn gpu(&self) -> Gpu {
        self.gpu_with(|_| ()).unwrap()
    }

    pub fn buffer<T: bytemuck::Pod>(&self, entries: &[T], usage: BufferUsages) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(entries);
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Ends an encoder with a copy of a buffer's first floats, submits it and returns them.
    pub fn submit_and_read(&self, mut encoder: wgpu::CommandEncoder, buffer: &wgpu::Buffer, count: usize) -> Vec<f32> {
        let readback = self.buffer(&vec![0f32; count], BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        encoder.copy_buffer_to_buffer(buffer, 0, &readback, 0, readback.size());
        encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., |outcome| outcome.unwrap());
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        bytemuck::pod_collect_to_vec(&readback.get_mapped_range(..).unwrap())
    }
}

/// A formula of one host matrix A, with that input and its result.
pub fn prepared(gpu: &Gpu, formula: &str, a: &Array2<f32>) -> (Prepared<F32>, Value, Value) {
    let mut plan = gpu.plan(F32);
    let a = plan.input(a).unwrap();
    let result = plan.eval(formula, &[("A", a)]).unwrap();
    (plan.prepare(&[result]).unwrap(), a, result)
}

//! A plan inside an application's own command encoder: its buffer goes in, and the result goes on to its
//! next command, with no trip to the host.
//!
//!     cargo run --release --features wgpu-31 --example own_device

use std::error::Error;

use kronwave::wgpu::{self, BufferUsages};
use kronwave::{DeviceArray, F32, Gpu, Options};

/// The bytes of a 2×2 matrix of f32.
const BYTES: u64 = 16;

fn main() -> Result<(), Box<dyn Error>> {
    // What the application has anyway.
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle().with_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let buffer = |usage| {
        let usage = usage | BufferUsages::COPY_DST;
        device.create_buffer(&wgpu::BufferDescriptor { label: None, size: BYTES, usage, mapped_at_creation: false })
    };
    let (dynamics, shown) = (buffer(BufferUsages::STORAGE), buffer(BufferUsages::MAP_READ));

    // Once: the stationary covariance of x ← A x + noise, for whatever A is in the application's buffer.
    let gpu = Gpu::from_wgpu(&adapter, &device, &queue, &Options::default())?;
    let mut plan = gpu.plan(F32);
    let a = plan.input_device(&DeviceArray::from_wgpu(&gpu, F32, &dynamics, &[2, 2])?)?;
    let covariance = plan.eval("lyapunov(A, eye(2))", &[("A", a)])?;
    let mut prepared = plan.prepare(&[covariance])?;

    // Each frame: one encoder and one submission, both the application's. The last system is unstable.
    for decay in [0.5f32, 0.9, 1.5] {
        queue.write_buffer(&dynamics, 0, bytemuck::cast_slice(&[decay, 1.0, 0.0, decay]));
        let mut encoder = device.create_command_encoder(&Default::default());
        let recorded = prepared.record(&mut encoder)?;
        encoder.copy_buffer_to_buffer(prepared.result(covariance)?.wgpu_buffer()?, 0, &shown, 0, BYTES);
        encoder.map_buffer_on_submit(&shown, wgpu::MapMode::Read, .., |_| ());
        queue.submit([encoder.finish()]);

        match recorded.finish() {
            Ok(_) => println!("decay {decay}: {:?}", bytemuck::cast_slice::<u8, f32>(&shown.get_mapped_range(..)?)),
            Err(kronwave::Error::NoSolution(reason)) => println!("decay {decay}: {reason}"),
            Err(error) => return Err(error.into()),
        }
        shown.unmap();
    }
    Ok(())
}

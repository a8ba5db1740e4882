//! Work on a device that the caller opened: their buffers in, ours out, and a program in their encoder.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_intrusive::channel::shared::oneshot_channel;
use wgpu::{BufferUsages, MapMode};

use super::adapters::describe;
use super::readback::Readback;
use super::staging::Mapping;
use super::{Block, Device, Executable, Span, Uploads, Wait, failure};
use crate::error::Bytes;
use crate::program::ALIGNMENT;
use crate::program::too_many_steps;
use crate::{Error, Result, Stats};

/// The status of a run in the caller's encoder.
pub(crate) struct PendingStatus {
    readback: Readback,
    /// The staging buffers of the inputs that were sent ahead.
    sent: Vec<Mapping>,
}

impl Span {
    /// Its one buffer, which from now on is never reused for another array.
    pub fn lend(&self) -> Result<&wgpu::Buffer> {
        let [block] = &self.blocks[..] else {
            let (size, count) = (Bytes(self.bytes.into()), self.blocks.len());
            return Err(Error::Limit(format!("this array of {size} spans {count} buffers; raise max_buffer_size")));
        };
        block.lent.store(true, Ordering::Relaxed);
        Ok(&block.buffer)
    }
}

impl Device {
    /// The device's lost callback and error handler stay the caller's: `guarded` needs neither.
    pub fn adopt(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let (limits, least) = (device.limits(), wgpu::Limits::defaults());
        macro_rules! first_too_low {
            ($($limit:ident),*) => { [$((limits.$limit < least.$limit).then_some(stringify!($limit))),*].into_iter().flatten().next() };
        }
        let too_low = first_too_low!(
            max_storage_buffers_per_shader_stage,
            max_compute_invocations_per_workgroup,
            max_compute_workgroup_size_x,
            max_compute_workgroup_storage_size,
            max_compute_workgroups_per_dimension
        );
        let alignment = limits.min_storage_buffer_offset_alignment.max(limits.min_uniform_buffer_offset_alignment);
        if let Some(limit) = too_low.or((u64::from(alignment) > ALIGNMENT).then_some("offset alignment")) {
            return Err(Error::Unsupported(format!(
                "the device's {limit} is worse than WebGPU's default; open it with the adapter's own limits"
            )));
        } else if (device.adapter_info().name, device.adapter_info().backend)
            != (adapter.get_info().name, adapter.get_info().backend)
        {
            return Err(Error::Input("the device was opened on another adapter than the one given".into()));
        }
        let adapter = crate::Adapter { is_borrowed: true, ..describe(adapter, device.features(), &limits) };
        Ok(Self::new(adapter, device.clone(), queue.clone()))
    }

    /// The first `bytes` of the caller's buffer.
    pub fn borrow_buffer(&self, buffer: &wgpu::Buffer, bytes: u64) -> Result<Span> {
        if !buffer.usage().contains(BufferUsages::STORAGE) {
            return Err(Error::Input("the buffer needs the usage STORAGE".into()));
        } else if buffer.size() < bytes {
            return Err(Error::Shape(format!("the shape needs {bytes} bytes, and the buffer has {}", buffer.size())));
        }
        let block = Block { buffer: buffer.clone(), pool: Arc::clone(&self.pool), lent: true.into() };
        Ok(Span { blocks: vec![Arc::new(block)], segment: bytes, bytes })
    }

    /// Records a whole run. Pending uploads go ahead on the queue, so that none is lost with an encoder
    /// that is never submitted.
    pub fn record_into(
        &self,
        program: &Executable,
        uploads: &mut Uploads,
        encoder: &mut wgpu::CommandEncoder,
        stats: &mut Stats,
    ) -> Result<PendingStatus> {
        let steps = program.flow.whole().ok_or_else(too_many_steps)?;
        // A new buffer is zero, so an encoder that never ran cannot pass for one that did.
        let readback = Readback::new(self, program)?;
        let sent = self.send(uploads, stats)?;
        // The encoder may outlive the plan, and must not then write into another plan's buffers.
        program.blocks.iter().flatten().for_each(|block| block.lent.store(true, Ordering::Relaxed));
        self.guarded(0, || {
            readback.copy_completions_before(encoder, program);
            // Nobody reads the clock of such a run, and the encoder would keep its query sets alive.
            program.record(encoder, &steps, true, true, None);
            readback.copy_status(encoder, program, &[]);
        })?;
        stats.dispatches += program.flow.dispatches;
        Ok(PendingStatus { readback, sent })
    }

    /// Waits for all that was submitted, and returns the run's status words.
    pub async fn await_status(&self, pending: PendingStatus, wait: &Wait) -> Result<Vec<u32>> {
        let PendingStatus { readback, sent } = pending;
        let (sender, done) = oneshot_channel();
        self.guarded(0, || readback.buffer.map_async(MapMode::Read, .., move |outcome| drop(sender.send(outcome))))?;
        self.finish(wait).await?;
        done.receive().await.ok_or_else(|| failure("a transfer was dropped"))?.map_err(failure)?;
        let contents = readback.read(self, &[])?;
        self.reclaim(sent, wait).await?;
        if contents.completions() != 1 {
            return Err(failure("the plan did not run; its encoder was not submitted, or the driver cut it short"));
        }
        Ok(contents.status)
    }
}

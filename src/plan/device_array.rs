//! Results that stay on the device.

use std::fmt;
use std::sync::Arc;

use ndarray::ArrayD;

use super::input::host_array;
use super::last_run::LastRun;
use crate::gpu::{Span, Wait, copy_in_parallel};
use crate::kernels::segment_length;
use crate::ring::Ring;
use crate::{Error, Gpu, Result, Stats};

/// Completes a sentence whose subject is an array.
pub(super) const FROM_A_FAILED_RUN: &str = "is the result of a plan whose last run failed or did not finish";

/// An array on the device, from [`Prepared::result`](super::Prepared::result). It shares the plan's
/// buffer, so it shows that plan's latest run, and it keeps the buffer after the plan is dropped. If that run
/// failed, the array can be neither read nor used until another succeeds.
///
/// ```
/// use kronwave::ndarray::array;
/// use kronwave::{F32, Gpu};
///
/// let (gpu, a) = (Gpu::new()?, array![[2.0, 0.0], [0.0, 4.0]]);
/// let mut plan = gpu.plan(F32);
/// let a = plan.input(&a)?;
/// let inverse = plan.inverse(a)?;
/// let mut prepared = plan.prepare(&[inverse])?;
/// prepared.run_on_device()?;
///
/// let mut next = gpu.plan(F32);
/// let inverse = next.input_device(&prepared.result(inverse)?)?;
/// let square = next.matmul(inverse, inverse)?;
/// assert_eq!(next.run([square])?[0], array![[0.25, 0.0], [0.0, 0.0625]].into_dyn());
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone)]
pub struct DeviceArray<R: Ring> {
    pub(crate) gpu: Gpu,
    pub(crate) ring: R,
    pub(crate) shape: Vec<usize>,
    pub(crate) span: Span,
    /// Whether its words are counts, which may pass the modulus.
    pub(crate) holds_counts: bool,
    /// That of the plan which writes it; none for the caller's own buffer.
    pub(crate) last_run: Option<LastRun>,
}

impl<R: Ring> DeviceArray<R> {
    /// Its shape.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Copies it to the host.
    ///
    /// # Errors
    /// [`Error::Input`] if its plan's last run failed; [`Error::OutOfMemory`] if the host has no room;
    /// [`Error::Device`] if the device fails.
    pub fn read(&self) -> Result<ArrayD<R::Elem>> {
        if self.last_run.as_ref().is_some_and(|run| !run.succeeded()) {
            return Err(Error::Input(format!("this array {FROM_A_FAILED_RUN}")));
        }
        let mut array = host_array(&self.shape)?;
        let mut rest = bytemuck::cast_slice_mut(array.as_slice_mut().unwrap_or_default());
        let sink = |part: &[u8]| {
            fill_next(&mut rest, part);
            Ok(())
        };
        pollster::block_on(self.gpu.device().download(&self.span, Wait::Here, &mut Stats::default(), sink))?;
        Ok(array)
    }

    pub(super) fn check_usable(&self, gpu: &Gpu, ring: R) -> Result<()> {
        let shape: Vec<u64> = self.shape.iter().map(|&extent| extent as u64).collect();
        let segment = segment_length(&shape, ring.arith(), gpu.adapter().max_buffer) * ring.arith().bytes();
        if !Arc::ptr_eq(self.gpu.device(), gpu.device()) {
            Err(Error::Input("this array is on another device".into()))
        } else if self.ring != ring {
            Err(Error::Input("this array has another modulus than the plan".into()))
        } else if segment.min(self.span.bytes) != self.span.segment.min(self.span.bytes) {
            Err(Error::Input("this array was made under another limit on a buffer's size".into()))
        } else {
            Ok(())
        }
    }
}

/// Copies `part` to the start of `rest`, and leaves in `rest` what follows it.
pub(super) fn fill_next(rest: &mut &mut [u8], part: &[u8]) {
    let (target, after) = std::mem::take(rest).split_at_mut(part.len());
    copy_in_parallel(target, part);
    *rest = after;
}

impl<R: Ring> fmt::Debug for DeviceArray<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceArray").field("ring", &self.ring).field("shape", &self.shape).finish_non_exhaustive()
    }
}

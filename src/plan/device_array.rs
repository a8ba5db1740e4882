//! Results that stay on the device.

use std::fmt;

use ndarray::ArrayD;

use super::array::Array;
#[cfg(doc)]
use crate::Error;
use crate::Result;
use crate::dtype::{NumberSystem, bytes_of, zeroed};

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
pub struct DeviceArray<R: NumberSystem> {
    pub(super) ring: R,
    /// A rank keeps the type of indices here, and any other result has the ring's.
    pub(super) array: Array,
}

impl<R: NumberSystem> DeviceArray<R> {
    /// Its shape.
    pub fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    /// Copies it to the host.
    ///
    /// # Errors
    /// [`Error::Input`] if its plan's last run failed; [`Error::OutOfMemory`] if the host has no room;
    /// [`Error::Device`] if the device fails.
    pub fn read(&self) -> Result<ArrayD<R::Scalar>> {
        let mut array = zeroed(self.shape())?;
        self.array.read_into(bytes_of(&mut array)).map(|()| array)
    }
}

impl<R: NumberSystem> fmt::Debug for DeviceArray<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceArray").field("ring", &self.ring).field("shape", &self.shape()).finish_non_exhaustive()
    }
}

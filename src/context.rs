//! The entry point: an open device and the options for using it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::dtype::free_spare_arrays;
use crate::gpu::{Device, Interruption, Wait, adapters};
use crate::settings::{Target, save_tuning};
use crate::{Adapter, Options, Result, Tuning};

/// An open adapter, with its compiled kernels and pooled buffers. Open one and keep it: clones are
/// cheap, share all of that, and can be used from any thread.
///
/// ```
/// use kronwave::ndarray::array;
///
/// let gpu = kronwave::Gpu::new()?;
/// let inverse = gpu.inverse(&array![[0.0f32, 2.0], [4.0, 0.0]])?;
/// assert_eq!(inverse, array![[0.0, 0.25], [0.5, 0.0]].into_dyn());
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone)]
pub struct Gpu {
    device: Arc<Device>,
    target: Arc<Target>,
    /// How its blocking calls wait.
    wait: Wait,
}

impl Gpu {
    /// Opens the best adapter with the default [`Options`].
    ///
    /// # Errors
    /// As for [`with_options`](Self::with_options).
    pub fn new() -> Result<Self> {
        Self::with_options(&Options::default())
    }

    /// Opens an adapter.
    ///
    /// # Errors
    /// [`Error::NoAdapter`](crate::Error::NoAdapter) if none matches, [`Error::Device`](crate::Error::Device)
    /// if it does not open, and those of [`reconfigured`](Self::reconfigured).
    pub fn with_options(options: &Options) -> Result<Self> {
        pollster::block_on(Self::with_options_async(options))
    }

    /// [`with_options`](Self::with_options) for any executor.
    ///
    /// # Errors
    /// As for [`with_options`](Self::with_options).
    pub async fn with_options_async(options: &Options) -> Result<Self> {
        Self::on(Arc::new(Device::open(options).await?), options)
    }

    pub(crate) fn on(device: Arc<Device>, options: &Options) -> Result<Self> {
        Ok(Self { target: Arc::new(Target::new(&device.adapter, options)?), device, wait: Wait::Here })
    }

    /// The same device and caches under other options. [`Options::adapter`] is not looked at, and a
    /// device that was opened as portable stays so.
    ///
    /// ```
    /// # use kronwave::Gpu;
    /// let gpu = Gpu::new()?;
    /// let mut options = gpu.options().clone();
    /// options.max_memory = Some(1 << 20);
    /// assert_eq!(gpu.reconfigured(&options)?.adapter().max_memory, 1 << 20);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Input`](crate::Error::Input) if a limit is too low;
    /// [`Error::Unsupported`](crate::Error::Unsupported) if a tuning parameter does not suit the adapter.
    pub fn reconfigured(&self, options: &Options) -> Result<Self> {
        Ok(Self { wait: self.wait.clone(), ..Self::on(Arc::clone(&self.device), options)? })
    }

    /// The same device and options, but a blocking call of this handle, or of what is made with it, asks
    /// `is_interrupted` about every 20 ms while it waits. If that says yes, the call fails with
    /// [`Error::Interrupted`](crate::Error::Interrupted). The device still finishes what it was given, and the plan can
    /// run again.
    ///
    /// ```
    /// use std::sync::atomic::{AtomicBool, Ordering};
    ///
    /// static STOP: AtomicBool = AtomicBool::new(false);
    /// let gpu = kronwave::Gpu::new()?.interruptible(|| STOP.load(Ordering::Relaxed));
    /// assert_eq!(gpu.det(&kronwave::ndarray::array![[2.0f32]])?[[]], 2.0);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    #[must_use]
    pub fn interruptible(&self, is_interrupted: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { wait: Wait::Interruptible(Arc::new(Interruption::new(is_interrupted))), ..self.clone() }
    }

    /// Every adapter that could be opened on the back ends in `WGPU_BACKEND`, or on all. Discrete cards come first,
    /// then other hardware, then hardware through OpenGL, and software last.
    pub fn adapters() -> Vec<Adapter> {
        pollster::block_on(adapters())
    }

    /// The adapter in use, within the limits that the options set.
    pub fn adapter(&self) -> &Adapter {
        &self.target.adapter
    }

    /// The options in force.
    pub fn options(&self) -> &Options {
        &self.target.options
    }

    /// Every kernel parameter in force: the preset, under the saved ones, under those in the options.
    pub fn tuning(&self) -> Tuning {
        self.target.knobs.to_tuning()
    }

    /// Saves parameters for later runs on this adapter, driver and release, in place of any saved before.
    /// They go in the folder `KRONWAVE_CACHE`, or else in the user's cache folder; this returns the file.
    ///
    /// # Errors
    /// [`Error::Unsupported`](crate::Error::Unsupported) if one does not suit the adapter;
    /// [`Error::Io`](crate::Error::Io) if the file cannot be written; [`Error::Input`](crate::Error::Input) if
    /// the system names no cache folder.
    pub fn save_tuning(&self, tuning: &Tuning) -> Result<PathBuf> {
        self.target.knobs.with(tuning, self.adapter())?;
        save_tuning(self.adapter(), tuning)
    }

    /// Gives the buffers that no plan or array holds back to the driver. Otherwise they are kept for reuse. It also frees
    /// the host arrays that were [recycled](crate::untyped::HostArray::recycle).
    pub fn release_memory(&self) {
        self.device.free_idle_buffers();
        free_spare_arrays();
    }

    /// Waits until the device has finished what interrupted calls gave it. A driver that is still at work when the
    /// process exits may crash.
    ///
    /// # Errors
    /// As for any wait: the device has failed, or the wait is [interrupted](Self::interruptible).
    pub fn wait_until_idle(&self) -> Result<()> {
        pollster::block_on(self.device.finish(&self.wait))
    }

    pub(crate) fn device(&self) -> &Arc<Device> {
        &self.device
    }

    pub(crate) fn blocking(&self) -> Wait {
        self.wait.clone()
    }

    pub(crate) fn target(&self) -> &Target {
        &self.target
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").field("adapter", self.adapter()).finish_non_exhaustive()
    }
}

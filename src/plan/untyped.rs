//! The face for bindings to other languages, in which types are data and inputs come with each call.
//!
//! A [`Graph`] is built from placeholders and calls of functions by name, with no device. [`Gpu::compile`] turns it
//! into a function of arrays, which are on the host or on the device. A call never changes an array that an earlier
//! one returned, so results can be kept and fed back. [`Gpu::interruptible`] lets a wait be given up.
//!
//! ```
//! use kronwave::ndarray::array;
//! use kronwave::untyped::{Graph, HostArray, Input};
//! use kronwave::{DType, Gpu};
//!
//! let mut graph = Graph::new(DType::F32)?;
//! let x = graph.placeholder(DType::F32, &[2])?;
//! let doubled = graph.call("multiply", &[x.into(), 2.0.into()], &[])?;
//!
//! let gpu = Gpu::new()?;
//! let mut double = gpu.compile(&graph, &[doubled])?;
//! let start = gpu.upload(DType::F32, &array![1.0f32, 3.0].into_dyn().view().into())?;
//! let once = double.call(&[Input::Device(start)])?.arrays.remove(0);
//! let twice = double.call(&[Input::Device(once.clone())])?.arrays.remove(0);
//! assert_eq!(once.read()?, HostArray::F32(array![2.0, 6.0].into_dyn()));
//! assert_eq!(twice.read()?, HostArray::F32(array![4.0, 12.0].into_dyn()));
//! # Ok::<(), kronwave::Error>(())
//! ```

use std::fmt;

pub use super::array::{Array, Input};
use super::runner::Runner;
use crate::dtype::Download;
pub use crate::dtype::{BitArray, HostArray, HostView, Literal};
use crate::graph::{Attempts, lower};
pub use crate::graph::{Call, Function, Graph};
pub use crate::ops::loops::OpenLoop;
use crate::{Explanation, Gpu, Report, Result, Value};

/// A [`Graph`] that is ready to be called any number of times.
pub struct Compiled(Runner);

/// What a call of a [`Compiled`] graph gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Results<A> {
    /// In the order that [`Gpu::compile`] was given.
    pub arrays: Vec<A>,
    /// The statistics and findings.
    pub report: Report,
}

impl Gpu {
    /// Plans these results of a graph and compiles their kernels. Memory is allocated by the first call.
    ///
    /// # Errors
    /// As for [`explain`](Self::explain), and [`Error::Device`](crate::Error::Device) if the driver fails.
    pub fn compile(&self, graph: &Graph, results: &[Value]) -> Result<Compiled> {
        let runner = Runner::new(self, graph.snapshot(), results)?;
        runner.precompile().map(|()| Compiled(runner))
    }

    /// The operations, dispatches and memory that these results of a graph take. Nothing is compiled or allocated.
    ///
    /// # Errors
    /// [`Error::TooLarge`](crate::Error::TooLarge) or [`Error::Limit`](crate::Error::Limit) if they can never be
    /// computed; [`Error::Unsupported`](crate::Error::Unsupported) for a type that the adapter lacks.
    pub fn explain(&self, graph: &Graph, results: &[Value]) -> Result<Explanation> {
        let mut graph = graph.snapshot();
        let stored = graph.as_stored(results)?;
        Ok(lower(&graph, &stored, self.target(), &Attempts::new())?.explanation)
    }
}

impl Compiled {
    /// Runs the graph on an array for each placeholder, and leaves the results on the device.
    ///
    /// # Errors
    /// - [`Error::Shape`](crate::Error::Shape) or [`Error::Input`](crate::Error::Input) if the inputs are not as many
    ///   as the placeholders, or not of their shapes and types.
    /// - Those of [`Plan::prepare`](crate::Plan::prepare) for the entries of an input, and those of
    ///   [`Prepared::run`](crate::Prepared::run). The next call starts afresh.
    pub fn call(&mut self, inputs: &[Input]) -> Result<Results<Array>> {
        let wait = self.0.gpu.blocking();
        pollster::block_on(self.0.bind(inputs, &wait))?;
        let outcome = pollster::block_on(self.0.run_on_device(&wait));
        let report = self.0.blaming_inputs(inputs, outcome)?;
        Ok(Results { arrays: (0..self.0.results.len()).map(|index| self.0.result(index)).collect(), report })
    }

    /// As [`call`](Self::call), but the results are copied to the host, in the same submission if they are small.
    ///
    /// # Errors
    /// As for [`call`](Self::call).
    pub fn call_to_host(&mut self, inputs: &[Input]) -> Result<Results<HostArray>> {
        let wait = self.0.gpu.blocking();
        pollster::block_on(self.0.bind(inputs, &wait))?;
        let downloads = self.0.result_types().map(|result| Download::new(result.dtype, &result.host_shape()));
        let mut downloads: Vec<Download> = downloads.collect::<Result<_>>()?;
        let outcome = pollster::block_on(self.0.run_into(downloads.iter_mut().map(Download::bytes).collect(), &wait));
        let report = self.0.blaming_inputs(inputs, outcome)?;
        Ok(Results { arrays: downloads.into_iter().map(Download::finish).collect(), report })
    }

    /// Lets go of the device memory that it keeps for the next call, which includes the inputs and the results of the last.
    /// Its kernels stay compiled.
    pub fn unload(&mut self) {
        self.0.unload();
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled").field("graph", &self.0.graph).finish_non_exhaustive()
    }
}

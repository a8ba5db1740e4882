//! The public builder: a graph of operations with checked shapes, which is lowered to one program. The methods
//! of [`Gpu`] that build plans are here too.

mod algebra;
mod bands;
mod device_array;
mod elementwise;
#[cfg(feature = "wgpu-31")]
mod embedding;
mod equation_verdict;
mod equations;
mod explanation;
mod functions;
mod fusion;
mod graph;
mod input;
mod last_run;
mod loaded;
mod lower;
mod prepared;
#[cfg(feature = "wgpu-31")]
mod recorded;
mod shapes;
mod shortcuts;
mod spoiling;
mod totals;
mod verdict;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

pub use bands::Bands;
pub use device_array::DeviceArray;
pub use explanation::{Explanation, Stage};
use graph::{Graph, Op};
use input::Input;
use ndarray::{ArrayD, ArrayView, AsArray, Dimension};
pub use prepared::{Outcome, Prepared};
#[cfg(feature = "wgpu-31")]
pub use recorded::Recorded;

use crate::gpu::Wait;
use crate::ring::Ring;
use crate::{Error, Gpu, Result};

/// An array in a [`Plan`]: an input, or the result of an operation that has not run yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    plan: u64,
    node: usize,
}

/// A pipeline in one ring. Each call checks shapes and adds an operation; nothing runs until
/// [`run`](Self::run), and then all of it in one submission. Leading axes are a batch, and batches
/// broadcast as in NumPy. An operation that is repeated is computed once.
///
/// Every method that takes a [`Value`] fails with [`Error::Input`] if it is another plan's.
///
/// ```
/// use kronwave::ndarray::array;
/// use kronwave::{Gpu, Modular};
///
/// let (a, b, c) = (array![[1, 2], [3, 4]], array![[5]], array![1, 0]);
/// let gpu = Gpu::new()?;
/// let mut plan = gpu.plan(Modular::new(101)?);
/// let (a, b, c) = (plan.input(&a)?, plan.input(&b)?, plan.input(&c)?);
/// let gamma = plan.kron_sum(a, b, 2)?;
/// let x = plan.solve(gamma, c)?;
/// let [x] = plan.run([x])?;
/// assert_eq!(x, array![37, 89].into_dyn());
/// # Ok::<(), kronwave::Error>(())
/// ```
pub struct Plan<'a, R: Ring> {
    gpu: Gpu,
    ring: R,
    graph: Graph,
    inputs: Vec<Input<'a, R>>,
}

impl Gpu {
    /// An empty pipeline in a ring.
    pub fn plan<'a, R: Ring>(&self, ring: R) -> Plan<'a, R> {
        static PLANS: AtomicU64 = AtomicU64::new(0);
        let graph = Graph::new(PLANS.fetch_add(1, Ordering::Relaxed), ring.arith());
        Plan { gpu: self.clone(), ring, graph, inputs: Vec::new() }
    }
}

impl<'a, R: Ring> Plan<'a, R> {
    /// The ring that this plan computes in.
    pub fn ring(&self) -> R {
        self.ring
    }

    /// Adds a host array with any strides. It is read when the plan is run or prepared; residues are
    /// reduced then.
    ///
    /// # Errors
    /// [`Error::Limit`] if it has more than 32 axes or 2⁵⁶ entries.
    pub fn input<D: Dimension>(&mut self, array: impl AsArray<'a, R::Elem, D>) -> Result<Value> {
        let view = array.into().into_dyn();
        let shape = view.shape().to_vec();
        self.add_input(Input::Host(view), &shape)
    }

    /// Adds a slice that holds an array of this shape in row-major order.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu};
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let batch = plan.input_slice(&[0.0; 24], &[2, 3, 4])?;
    /// let transposed = plan.transpose(batch)?;
    /// assert_eq!(plan.shape(transposed)?, [2, 4, 3]);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] if its length is not the shape's; those of [`input`](Self::input).
    pub fn input_slice(&mut self, entries: &'a [R::Elem], shape: &[usize]) -> Result<Value> {
        let view = ArrayView::from_shape(shape, entries).ok().filter(|view| view.len() == entries.len());
        self.input(
            view.ok_or_else(|| Error::Shape(format!("{} entries do not make the shape {shape:?}", entries.len())))?,
        )
    }

    /// Adds an array that is on the device already. Each run reads what it holds at that time, and fails with
    /// [`Error::Input`] if the last run of the plan that made it failed. A rank is reduced to a residue.
    ///
    /// # Errors
    /// [`Error::Input`] if it is of another device or ring, or was made under another buffer limit.
    pub fn input_device(&mut self, array: &DeviceArray<R>) -> Result<Value> {
        array.check_usable(&self.gpu, self.ring)?;
        let input = self.add_input(Input::Device(array.clone()), array.shape())?;
        // The kernels need residues. A count may pass the modulus, and so may the words of a buffer that the
        // caller holds.
        if (array.holds_counts || array.span.is_lent()) && !self.graph.arith.is_float() {
            return self.graph.add(Op::Call("reduce_word"), &[input], self.graph.shape(input)?);
        }
        Ok(input)
    }

    fn add_input(&mut self, input: Input<'a, R>, shape: &[usize]) -> Result<Value> {
        let value =
            self.graph.add(Op::Input(self.inputs.len()), &[], shape.iter().map(|&extent| extent as u64).collect())?;
        self.inputs.push(input);
        Ok(value)
    }

    /// Names a value in error messages and in [`explain`](Self::explain).
    ///
    /// ```
    /// # use kronwave::{F32, Gpu, ndarray::array};
    /// let a = array![[1.0, 2.0]];
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let a = plan.input(&a)?;
    /// plan.label(a, "the gains")?;
    /// assert!(plan.inverse(a).unwrap_err().to_string().contains("the gains (1×2)"));
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Input`] if the value is another plan's.
    pub fn label(&mut self, value: Value, name: &str) -> Result<()> {
        self.graph.label(value, name)
    }

    /// The shape of a value.
    ///
    /// # Errors
    /// [`Error::Input`] if the value is another plan's.
    pub fn shape(&self, value: Value) -> Result<Vec<usize>> {
        Ok(self.graph.shape(value)?.iter().map(|&extent| extent as usize).collect())
    }

    /// The operations, dispatches and memory that these results take. Nothing is compiled or allocated.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu, ndarray::array};
    /// let x = array![1.0, 2.0];
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let x = plan.input(&x)?;
    /// let y = plan.eval("1 / x + x * x", &[("x", x)])?;
    /// let explanation = plan.explain(&[y])?;
    /// println!("{explanation}");
    /// assert_eq!(explanation.stages.iter().filter(|stage| stage.operation == "formula").count(), 1);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::TooLarge`], [`Error::Limit`] and [`Error::Unsupported`], as for [`prepare`](Self::prepare).
    pub fn explain(&self, results: &[Value]) -> Result<Explanation> {
        Ok(lower::lower(&self.graph, &self.graph.results(results)?, self.gpu.target(), &[])?.explanation)
    }

    /// Compiles, allocates and takes the inputs, for a plan that runs many times or whose results stay
    /// on the device.
    ///
    /// # Errors
    /// - [`Error::TooLarge`] or [`Error::Limit`], before anything is allocated, if the plan can never run.
    /// - [`Error::Unsupported`] for f64 on an adapter without it.
    /// - [`Error::Input`] for a NaN or an infinity in an input to anything but an elementwise operation.
    /// - [`Error::OutOfMemory`] or [`Error::Device`] if the device fails.
    pub fn prepare(self, results: &[Value]) -> Result<Prepared<R>> {
        pollster::block_on(Prepared::new(self, results, Wait::Here))
    }

    /// Runs the plan, and returns these results in standard layout.
    ///
    /// # Errors
    /// Those of [`prepare`](Self::prepare) and of [`Prepared::run`].
    pub fn run<const N: usize>(self, results: [Value; N]) -> Result<[ArrayD<R::Elem>; N]> {
        pollster::block_on(self.run_once(results, Wait::Here))
    }

    /// [`run`](Self::run) for any executor. The future is pending while the device works; compiling and
    /// copying happen within its polls.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu, Options};
    /// # pollster::block_on(async {
    /// let gpu = Gpu::with_options_async(&Options::default()).await?;
    /// let mut plan = gpu.plan(F32);
    /// let identity = plan.eye(2)?;
    /// let [identity] = plan.run_async([identity]).await?;
    /// assert_eq!(identity.sum(), 2.0);
    /// # Ok::<(), kronwave::Error>(()) })?;
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub async fn run_async<const N: usize>(self, results: [Value; N]) -> Result<[ArrayD<R::Elem>; N]> {
        self.run_once(results, Wait::Elsewhere).await
    }

    async fn run_once<const N: usize>(self, results: [Value; N], wait: Wait) -> Result<[ArrayD<R::Elem>; N]> {
        let mut arrays = Prepared::new(self, &results, wait).await?.run_to_host(wait).await?.arrays.into_iter();
        Ok(std::array::from_fn(|_| arrays.next().unwrap_or_default()))
    }
}

impl<R: Ring> fmt::Debug for Plan<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan")
            .field("ring", &self.ring)
            .field("values", &self.graph.nodes.len())
            .finish_non_exhaustive()
    }
}

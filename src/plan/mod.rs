//! The two public faces of a graph, typed and untyped, and the runner that they share. The methods of [`Gpu`] that
//! build plans are here too.

mod algebra;
mod array;
mod arrays;
mod bands;
mod builder;
mod device_array;
mod elementwise;
#[cfg(feature = "wgpu-31")]
mod embedding;
mod equations;
mod factorisations;
mod functions;
mod input;
mod last_run;
mod loaded;
mod prepared;
#[cfg(feature = "wgpu-31")]
mod recorded;
mod runner;
mod shortcuts;
mod totals;
pub mod untyped;

use std::fmt;

use array::Input;
pub use bands::Bands;
pub use device_array::DeviceArray;
use ndarray::{ArrayD, ArrayView, AsArray, Dimension};
pub use prepared::{Outcome, Prepared};
#[cfg(feature = "wgpu-31")]
pub use recorded::Recorded;
pub(crate) use runner::Runner;

use crate::dtype::{DType, Modulus, NumberSystem};
use crate::gpu::Wait;
use crate::graph::{Argument, Attempts, Explanation, Function, Graph, Value, lower};
use crate::{Error, Gpu, Result, Script};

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
pub struct Plan<'a, R: NumberSystem> {
    gpu: Gpu,
    ring: R,
    graph: Graph,
    inputs: Vec<Input<'a>>,
}

impl Gpu {
    /// An empty pipeline in a ring.
    pub fn plan<'a, R: NumberSystem>(&self, ring: R) -> Plan<'a, R> {
        Plan { gpu: self.clone(), ring, graph: Graph::of_numbers(ring.dtype()), inputs: Vec::new() }
    }
}

impl<'a, R: NumberSystem> Plan<'a, R> {
    /// The ring that this plan computes in.
    pub fn ring(&self) -> R {
        self.ring
    }

    /// Adds a host array with any strides. It is read when the plan is run or prepared; residues are
    /// reduced then.
    ///
    /// # Errors
    /// [`Error::Limit`] if it has more than 32 axes or 2⁵⁶ entries.
    pub fn input<D: Dimension>(&mut self, array: impl AsArray<'a, R::Scalar, D>) -> Result<Value> {
        let view = array.into().into_dyn();
        let value = self.graph.placeholder(self.ring.dtype(), view.shape())?;
        self.inputs.push(Input::Host(view.into()));
        Ok(value)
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
    pub fn input_slice(&mut self, entries: &'a [R::Scalar], shape: &[usize]) -> Result<Value> {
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
        array.array.check_usable(&self.gpu)?;
        if array.ring != self.ring {
            return Err(Error::Input("this array has another modulus or polynomial than the plan".into()));
        }
        // The kernels need residues, and the words of a buffer that the caller holds may pass the modulus.
        let mut array = array.array.clone();
        if array.span.is_lent() && array.dtype.is_exact() {
            array.dtype = if array.dtype.bytes() == 4 { DType::WORDS } else { Modulus::DOUBLE_WORDS.dtype() };
        }
        let input = self.graph.placeholder(array.dtype, array.shape())?;
        self.inputs.push(Input::Device(array));
        self.graph.cast(input, self.ring.dtype())
    }

    /// Adds the operations of a script, in which each of `names` stands for its value, and returns the value of the expression
    /// that it ends with. A formula is a script of that expression alone.
    ///
    /// The language is a subset of Python with NumPy's meaning: assignments, indexing, `for t in range(…):` and
    /// `if …: break`. The operators are `+`, `-`, `*`, `/`, `**`, comparisons, `&`, `|` and `~` on each entry, `@` for the
    /// matrix product, and `.T` and `.mT` for the transpose of one matrix and of each in a batch. The functions are those of
    /// [`Function::all`](crate::untyped::Function::all), which the manual and `kronwave eval --help` list.
    ///
    /// Whole numbers are exact up to 32768 bits, so `2**127 - 1` can be an exponent or a residue. Truth values and indices
    /// come out of a run as numbers. An expression may nest 100 levels deep, and loops 8.
    ///
    /// ```
    /// use kronwave::ndarray::array;
    /// use kronwave::{F32, Gpu};
    ///
    /// let (a, v) = (array![[2.0, 0.0], [0.0, 4.0]], array![2.0, 2.0]);
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let names = [("A", plan.input(&a)?), ("v", plan.input(&v)?)];
    /// let x = plan.eval("inv(A).T @ v - v ** 2", &names)?;
    /// assert_eq!(plan.run([x])?[0], array![-3.0, -3.5].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// The message of a mistake in the formula ends with it, and a caret under the place.
    /// - [`Error::Input`] for bad syntax, a name that is unknown or given twice, or a
    ///   number that is not in the ring.
    /// - [`Error::Shape`] for an index out of range, or a value that changes its shape between rounds.
    /// - [`Error::Limit`] for deeper nesting, a larger number, or loops with more than 2¹⁸ operations.
    /// - Those of the methods that the formula calls.
    pub fn eval(&mut self, formula: &str, names: &[(&str, Value)]) -> Result<Value> {
        self.graph.eval(formula, names)
    }

    /// As [`eval`](Self::eval), but a name may stand for a number too, the script need not end with an expression, and all
    /// its names can be read afterwards.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu};
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let script = plan.script("x = 1\nfor t in range(n):\n    x = 2 * x + t", &[("n", 3.into())])?;
    /// assert_eq!(plan.run([script.get("x")?, script.get("t")?])?.map(|value| value[[]]), [12.0, 2.0]);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`eval`](Self::eval).
    pub fn script(&mut self, script: &str, names: &[(&str, Argument)]) -> Result<Script> {
        self.graph.script(script, names)
    }

    /// Calls any function of the scripts by its name, with some arguments by position and some by keyword.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu};
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let ones = plan.ones((2, 3))?;
    /// let sums = plan.call("sum", &[ones.into()], &[("axis", 1.into()), ("keepdims", true.into())])?;
    /// assert_eq!(plan.shape(sums)?, [2, 1]);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// - [`Error::Input`] for an unknown name, or arguments of the wrong number or kind.
    /// - [`Error::Shape`] for shapes that do not suit it, or an axis or an index that is out of range.
    /// - [`Error::Unsupported`] if it has no meaning in this ring; [`Error::Limit`] for too large a result.
    pub fn call(&mut self, function: &str, arguments: &[Argument], keywords: &[(&str, Argument)]) -> Result<Value> {
        self.graph.call(function, arguments, keywords)
    }

    /// As [`call`](Self::call), for a function that may have several results. One that nothing reads is not computed.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu};
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let ones = plan.ones((5, 3))?;
    /// let factors = plan.call_for_results("qr", &[ones.into()], &[])?;
    /// assert_eq!(plan.shape(factors[1])?, [3, 3]);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`call`](Self::call).
    pub fn call_for_results(
        &mut self,
        function: &str,
        arguments: &[Argument],
        keywords: &[(&str, Argument)],
    ) -> Result<Vec<Value>> {
        self.graph.call_for_results(function, arguments, keywords)
    }

    fn apply(&mut self, function: &Function, arguments: &[Argument]) -> Result<Value> {
        self.graph.apply(function, arguments, &[]).map_err(|refused| refused.error)
    }

    /// The operations so far, with a placeholder for each input.
    pub fn graph(&self) -> &Graph {
        &self.graph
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
        self.graph.shape(value)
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
        Ok(lower(&self.graph, &self.graph.outputs(results)?, self.gpu.target(), &Attempts::new())?.explanation)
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
        let wait = self.gpu.blocking();
        pollster::block_on(Prepared::new(self, results, &wait))
    }

    /// Runs the plan, and returns these results in standard layout.
    ///
    /// # Errors
    /// Those of [`prepare`](Self::prepare) and of [`Prepared::run`].
    pub fn run<const N: usize>(self, results: [Value; N]) -> Result<[ArrayD<R::Scalar>; N]> {
        let wait = self.gpu.blocking();
        pollster::block_on(self.run_once(results, &wait))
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
    pub async fn run_async<const N: usize>(self, results: [Value; N]) -> Result<[ArrayD<R::Scalar>; N]> {
        self.run_once(results, &Wait::Elsewhere).await
    }

    async fn run_once<const N: usize>(self, results: [Value; N], wait: &Wait) -> Result<[ArrayD<R::Scalar>; N]> {
        let mut arrays = Prepared::new(self, &results, wait).await?.run_to_host(wait).await?.arrays.into_iter();
        Ok(std::array::from_fn(|_| arrays.next().unwrap_or_default()))
    }
}

impl<R: NumberSystem> fmt::Debug for Plan<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan")
            .field("ring", &self.ring)
            .field("values", &self.graph.nodes().len())
            .finish_non_exhaustive()
    }
}

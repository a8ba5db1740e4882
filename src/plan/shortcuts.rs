//! One-line forms of the main operations on floats. Each is a [`Plan`] of one operation.

use ndarray::{ArrayD, ArrayRef, ArrayViewD, Dimension};

use crate::{Float, Gpu, Integer, Plan, Result, Value};

impl Gpu {
    fn once<'a, T: Float, const N: usize>(
        &self,
        arrays: [ArrayViewD<'a, T>; N],
        operation: impl FnOnce(&mut Plan<'a, T::Ring>, &[Value]) -> Result<Value>,
    ) -> Result<ArrayD<T>> {
        let mut plan = self.plan(T::Ring::default());
        let inputs: Vec<Value> = arrays.into_iter().map(|array| plan.input(array)).collect::<Result<_>>()?;
        let result = operation(&mut plan, &inputs)?;
        plan.run([result]).map(|[array]| array)
    }

    /// [`Plan::matmul`] on host arrays.
    ///
    /// ```
    /// # use kronwave::{Gpu, ndarray::array};
    /// let product = Gpu::new()?.matmul(&array![[1.0f32, 2.0]], &array![[3.0], [4.0]])?;
    /// assert_eq!(product, array![[11.0]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Plan::matmul`] and [`Plan::run`].
    pub fn matmul<T: Float>(
        &self,
        a: &ArrayRef<T, impl Dimension>,
        b: &ArrayRef<T, impl Dimension>,
    ) -> Result<ArrayD<T>> {
        self.once([a.view().into_dyn(), b.view().into_dyn()], |plan, x| plan.matmul(x[0], x[1]))
    }

    /// [`Plan::kron`] on host arrays.
    ///
    /// ```
    /// # use kronwave::{Gpu, ndarray::array};
    /// let product = Gpu::new()?.kron(&array![1.0f32, 2.0], &array![3.0, 4.0])?;
    /// assert_eq!(product, array![3.0, 4.0, 6.0, 8.0].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Plan::kron`] and [`Plan::run`].
    pub fn kron<T: Float>(
        &self,
        a: &ArrayRef<T, impl Dimension>,
        b: &ArrayRef<T, impl Dimension>,
    ) -> Result<ArrayD<T>> {
        self.once([a.view().into_dyn(), b.view().into_dyn()], |plan, x| plan.kron(x[0], x[1]))
    }

    /// [`Plan::kron_sum`] on host arrays.
    ///
    /// ```
    /// # use kronwave::{Gpu, ndarray::array};
    /// let gamma = Gpu::new()?.kron_sum(&array![[2.0f32]], &array![[0.25]], 3)?;
    /// assert_eq!(gamma, array![[1.75]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Plan::kron_sum`] and [`Plan::run`].
    pub fn kron_sum<T: Float>(
        &self,
        a: &ArrayRef<T, impl Dimension>,
        b: &ArrayRef<T, impl Dimension>,
        terms: impl Into<Integer>,
    ) -> Result<ArrayD<T>> {
        self.once([a.view().into_dyn(), b.view().into_dyn()], |plan, x| plan.kron_sum(x[0], x[1], terms))
    }

    /// [`Plan::power`] on a host array.
    ///
    /// ```
    /// # use kronwave::{Gpu, ndarray::array};
    /// let power = Gpu::new()?.power(&array![[1.0f32, 1.0], [0.0, 1.0]], 10)?;
    /// assert_eq!(power, array![[1.0, 10.0], [0.0, 1.0]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Plan::power`] and [`Plan::run`].
    pub fn power<T: Float>(&self, a: &ArrayRef<T, impl Dimension>, exponent: impl Into<Integer>) -> Result<ArrayD<T>> {
        self.once([a.view().into_dyn()], |plan, x| plan.power(x[0], exponent))
    }

    /// [`Plan::iterate`] on host arrays, with no skip.
    ///
    /// ```
    /// # use kronwave::{Gpu, ndarray::array};
    /// let states = Gpu::new()?.iterate(&array![[0.5f32]], &array![8.0], 3)?;
    /// assert_eq!(states, array![[4.0], [2.0], [1.0]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Plan::iterate`] and [`Plan::run`].
    pub fn iterate<T: Float>(
        &self,
        m: &ArrayRef<T, impl Dimension>,
        v: &ArrayRef<T, impl Dimension>,
        steps: usize,
    ) -> Result<ArrayD<T>> {
        self.once([m.view().into_dyn(), v.view().into_dyn()], |plan, x| plan.iterate(x[0], x[1], steps, 0))
    }

    /// [`Plan::inverse`] on a host array.
    ///
    /// ```
    /// # use kronwave::{Gpu, ndarray::array};
    /// let inverses = Gpu::new()?.inverse(&array![[[2.0f32]], [[4.0]]])?;
    /// assert_eq!(inverses, array![[[0.5]], [[0.25]]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Plan::inverse`] and [`Plan::run`].
    pub fn inverse<T: Float>(&self, a: &ArrayRef<T, impl Dimension>) -> Result<ArrayD<T>> {
        self.once([a.view().into_dyn()], |plan, x| plan.inverse(x[0]))
    }

    /// [`Plan::solve`] on host arrays.
    ///
    /// ```
    /// # use kronwave::{Gpu, ndarray::array};
    /// let x = Gpu::new()?.solve(&array![[2.0f32, 1.0], [1.0, 1.0]], &array![1.0, 0.0])?;
    /// assert_eq!(x, array![1.0, -1.0].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Plan::solve`] and [`Plan::run`].
    pub fn solve<T: Float>(
        &self,
        a: &ArrayRef<T, impl Dimension>,
        b: &ArrayRef<T, impl Dimension>,
    ) -> Result<ArrayD<T>> {
        self.once([a.view().into_dyn(), b.view().into_dyn()], |plan, x| plan.solve(x[0], x[1]))
    }

    /// [`Plan::det`] on a host array.
    ///
    /// ```
    /// # use kronwave::{Gpu, ndarray::array};
    /// let det = Gpu::new()?.det(&array![[0.0f32, 2.0], [4.0, 0.0]])?;
    /// assert_eq!(det[[]], -8.0);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Plan::det`] and [`Plan::run`].
    pub fn det<T: Float>(&self, a: &ArrayRef<T, impl Dimension>) -> Result<ArrayD<T>> {
        self.once([a.view().into_dyn()], |plan, x| plan.det(x[0]))
    }

    /// [`Plan::stein`] on host arrays.
    ///
    /// ```
    /// # use kronwave::{Gpu, ndarray::array};
    /// let x = Gpu::new()?.stein(&array![[2.0f32]], &array![[0.25]], &array![[1.0]])?;
    /// assert!((x[[0, 0]] - 2.0).abs() < 1e-6);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Plan::stein`] and [`Plan::run`].
    pub fn stein<T: Float>(
        &self,
        a: &ArrayRef<T, impl Dimension>,
        b: &ArrayRef<T, impl Dimension>,
        c: &ArrayRef<T, impl Dimension>,
    ) -> Result<ArrayD<T>> {
        let arrays = [a.view().into_dyn(), b.view().into_dyn(), c.view().into_dyn()];
        self.once(arrays, |plan, x| plan.stein(x[0], x[1], x[2]))
    }

    /// [`Plan::lyapunov`] on host arrays.
    ///
    /// ```
    /// # use kronwave::{Gpu, ndarray::array};
    /// let x = Gpu::new()?.lyapunov(&array![[0.5f32]], &array![[3.0]])?;
    /// assert!((x[[0, 0]] - 4.0).abs() < 1e-5);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Plan::lyapunov`] and [`Plan::run`].
    pub fn lyapunov<T: Float>(
        &self,
        a: &ArrayRef<T, impl Dimension>,
        q: &ArrayRef<T, impl Dimension>,
    ) -> Result<ArrayD<T>> {
        self.once([a.view().into_dyn(), q.view().into_dyn()], |plan, x| plan.lyapunov(x[0], x[1]))
    }
}

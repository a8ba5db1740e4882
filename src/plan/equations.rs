//! The matrix equations of a [`Plan`].

use super::Plan;
#[cfg(doc)]
use crate::Error;
use crate::Result;
use crate::dtype::NumberSystem;
use crate::graph::Value;
use crate::ops::stein;

impl<R: NumberSystem> Plan<'_, R> {
    /// X with X = A X B + C, for square A and B of any two orders. Note that B is not transposed.
    ///
    /// In floats, the series Σ Aᵏ C Bᵏ is summed by doubling and refined, in one submission, and the
    /// residual is in the [`Report`](crate::Report). If the series diverges and X has at most 4096 entries,
    /// the plan runs a second time and solves the Kronecker system directly, as it always does mod m.
    /// The run fails with [`Error::NoSolution`] if X is not unique or neither method reaches it, whatever
    /// [`Options::force`](crate::Options::force) says.
    ///
    /// ```
    /// use kronwave::ndarray::array;
    /// use kronwave::{F32, Gpu};
    ///
    /// // 1 − 1 + 1 − ... diverges, yet x = −x + 1 has a solution.
    /// let (a, one) = (array![[-1.0]], array![[1.0]]);
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let (a, one) = (plan.input(&a)?, plan.input(&one)?);
    /// let x = plan.stein(a, one, one)?;
    /// assert_eq!(plan.run([x])?[0][[0, 0]], 0.5);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] unless A and B are square, and C has A's rows and B's columns; [`Error::Limit`]
    /// mod m if X has more than 4096 entries.
    pub fn stein(&mut self, a: Value, b: Value, c: Value) -> Result<Value> {
        self.apply(&stein::STEIN, &[a.into(), b.into(), c.into()])
    }

    /// X with X = A X Aᵀ + Q, as SciPy's `solve_discrete_lyapunov`: a controllability Gramian, or the
    /// stationary covariance of x ← A x + noise. It is solved as [`stein`](Self::stein) is, with fewer products.
    ///
    /// ```
    /// use kronwave::ndarray::array;
    /// use kronwave::{F32, Gpu};
    ///
    /// let (a, q) = (array![[0.0, 2.0], [0.0, 0.0]], array![[1.0, 0.0], [0.0, 1.0]]);
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let (a, q) = (plan.input(&a)?, plan.input(&q)?);
    /// let x = plan.lyapunov(a, q)?;
    /// assert_eq!(plan.run([x])?[0], array![[5.0, 0.0], [0.0, 1.0]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] unless A and Q are square and of one order; [`Error::Limit`] mod m if that is above 64.
    pub fn lyapunov(&mut self, a: Value, q: Value) -> Result<Value> {
        self.apply(&stein::LYAPUNOV, &[a.into(), q.into()])
    }
}

//! The matrix operations of a [`Plan`].

use std::ops::Range;

use super::Plan;
#[cfg(doc)]
use crate::Error;
use crate::dtype::NumberSystem;
use crate::graph::{Argument, Value};
use crate::ops::{
    determinant, eye, inverse, iterate, kron, kron_sum, kron_sum_apply, matmul, power, reshape, row_reduction, solve,
    transpose,
};
use crate::{Integer, Result};

impl<R: NumberSystem> Plan<'_, R> {
    /// The product, as NumPy's `matmul`: a vector is a row on the left and a column on the right.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let (a, v) = (array![[1, 2], [3, 4]], array![5, 6]);
    /// let mut plan = Gpu::new()?.plan(Modular::new(10)?);
    /// let (a, v) = (plan.input(&a)?, plan.input(&v)?);
    /// let image = plan.matmul(a, v)?;
    /// assert_eq!(plan.run([image])?[0], array![7, 9].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] for a scalar, or if the inner sizes or the batches differ.
    pub fn matmul(&mut self, a: Value, b: Value) -> Result<Value> {
        self.apply(&matmul::MATMUL, &[a.into(), b.into()])
    }

    /// The Kronecker product A ⊗ B, as NumPy's `kron`: every axis is multiplied out, leading ones too.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let (a, b) = (array![[1, 2]], array![[1], [3]]);
    /// let mut plan = Gpu::new()?.plan(Modular::new(10)?);
    /// let (a, b) = (plan.input(&a)?, plan.input(&b)?);
    /// let product = plan.kron(a, b)?;
    /// assert_eq!(plan.run([product])?[0], array![[1, 2], [3, 6]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Limit`] if the result would have more than 2⁵⁶ entries.
    pub fn kron(&mut self, a: Value, b: Value) -> Result<Value> {
        self.apply(&kron::KRON, &[a.into(), b.into()])
    }

    /// Γ = Σ_{k<terms} Aᵏ ⊗ Bᵏ for square A and B of any two orders. The cost grows with the logarithm
    /// of a large `terms`.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let (a, b) = (array![[1, 1], [0, 1]], array![[2]]);
    /// let mut plan = Gpu::new()?.plan(Modular::new(100)?);
    /// let (a, b) = (plan.input(&a)?, plan.input(&b)?);
    /// let gamma = plan.kron_sum(a, b, 3)?; // I + 2 A + 4 A²
    /// assert_eq!(plan.run([gamma])?[0], array![[7, 10], [0, 7]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] unless both are square; [`Error::Input`] if `terms` is negative.
    pub fn kron_sum(&mut self, a: Value, b: Value, terms: impl Into<Integer>) -> Result<Value> {
        self.apply(&kron_sum::KRON_SUM, &[a.into(), b.into(), Argument::from(terms.into())])
    }

    /// A band of the rows of [`kron_sum`](Self::kron_sum), at a cost in proportion to it.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let (a, b) = (array![[1, 1], [0, 1]], array![[2]]);
    /// let mut plan = Gpu::new()?.plan(Modular::new(100)?);
    /// let (a, b) = (plan.input(&a)?, plan.input(&b)?);
    /// let last = plan.kron_sum_rows(a, b, 3, 1..2)?;
    /// assert_eq!(plan.run([last])?[0], array![[0, 7]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`kron_sum`](Self::kron_sum), and [`Error::Input`] if the rows are not within Γ.
    pub fn kron_sum_rows(
        &mut self,
        a: Value,
        b: Value,
        terms: impl Into<Integer>,
        rows: Range<usize>,
    ) -> Result<Value> {
        self.apply(
            &kron_sum::KRON_SUM_ROWS,
            &[
                a.into(),
                b.into(),
                Argument::from(terms.into()),
                Integer::from(rows.start).into(),
                Integer::from(rows.end).into(),
            ],
        )
    }

    /// Σ_{k<terms} Aᵏ X (Bᵏ)ᵀ, which is Γ times X flattened by rows, in O(n³ log terms) and without forming Γ.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let (a, b, x) = (array![[1, 1], [0, 1]], array![[2]], array![[1], [1]]);
    /// let mut plan = Gpu::new()?.plan(Modular::new(100)?);
    /// let (a, b, x) = (plan.input(&a)?, plan.input(&b)?, plan.input(&x)?);
    /// let image = plan.kron_sum_apply(a, b, 3, x)?;
    /// assert_eq!(plan.run([image])?[0], array![[17], [7]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`kron_sum`](Self::kron_sum), and [`Error::Shape`] unless X has A's rows and B's columns.
    pub fn kron_sum_apply(&mut self, a: Value, b: Value, terms: impl Into<Integer>, x: Value) -> Result<Value> {
        self.apply(&kron_sum_apply::KRON_SUM_APPLY, &[a.into(), b.into(), Argument::from(terms.into()), x.into()])
    }

    /// A to a power, as NumPy's `matrix_power`. A negative one inverts first.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let a = array![[1, 1], [0, 1]];
    /// let mut plan = Gpu::new()?.plan(Modular::new(1000)?);
    /// let a = plan.input(&a)?;
    /// let power = plan.power(a, 1_000_042)?;
    /// assert_eq!(plan.run([power])?[0], array![[1, 42], [0, 1]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] unless A is square.
    pub fn power(&mut self, a: Value, exponent: impl Into<Integer>) -> Result<Value> {
        self.apply(&power::MATRIX_POWER, &[a.into(), Argument::from(exponent.into())])
    }

    /// The states of v ← M v: row i, from 0, is M^(skip + i + 1)·v. A vector of d gives steps×d, and d×s
    /// starts give steps×d×s.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let (m, v) = (array![[0, 1], [1, 1]], array![0, 1]);
    /// let mut plan = Gpu::new()?.plan(Modular::new(1000)?);
    /// let (m, v) = (plan.input(&m)?, plan.input(&v)?);
    /// let states = plan.iterate(m, v, 3, 4)?;
    /// assert_eq!(plan.run([states])?[0], array![[5, 8], [8, 13], [13, 21]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] unless M is square and v has its order; [`Error::Input`] if `skip` is negative.
    pub fn iterate(&mut self, m: Value, v: Value, steps: usize, skip: impl Into<Integer>) -> Result<Value> {
        self.apply(&iterate::ITERATE, &[m.into(), v.into(), Integer::from(steps).into(), Argument::from(skip.into())])
    }

    /// The inverse, by Gauss-Jordan elimination with partial pivoting. Prefer [`solve`](Self::solve) to
    /// multiplying by it. The run fails with [`Error::Singular`] if there is none, or in floats if no
    /// digit of it would be right.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let key = array![[3, 3], [2, 5]];
    /// let mut plan = Gpu::new()?.plan(Modular::new(26)?);
    /// let key = plan.input(&key)?;
    /// let inverse = plan.inverse(key)?;
    /// assert_eq!(plan.run([inverse])?[0], array![[15, 17], [20, 9]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] unless A is square.
    pub fn inverse(&mut self, a: Value) -> Result<Value> {
        self.apply(&inverse::INV, &[a.into()])
    }

    /// X with A X = B; B is a vector only if it has one axis. Floats are refined to a small residual,
    /// which is in the [`Report`](crate::Report). The run fails as for [`inverse`](Self::inverse).
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let (a, b) = (array![[3, 3], [2, 5]], array![7, 8]);
    /// let mut plan = Gpu::new()?.plan(Modular::new(26)?);
    /// let (a, b) = (plan.input(&a)?, plan.input(&b)?);
    /// let x = plan.solve(a, b)?;
    /// assert_eq!(plan.run([x])?[0], array![7, 4].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] unless A is square and B has its order.
    pub fn solve(&mut self, a: Value, b: Value) -> Result<Value> {
        self.apply(&solve::SOLVE, &[a.into(), b.into()])
    }

    /// The determinant. In floats nothing overflows on the way, and the run fails with
    /// [`Error::DeterminantRange`] if the value itself is out of range.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let a = array![[3, 3], [2, 5]];
    /// let mut plan = Gpu::new()?.plan(Modular::new(26)?);
    /// let a = plan.input(&a)?;
    /// let det = plan.det(a)?;
    /// assert_eq!(plan.run([det])?[0][[]], 9);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] unless A is square.
    pub fn det(&mut self, a: Value) -> Result<Value> {
        self.apply(&determinant::DET, &[a.into()])
    }

    /// The sign of the determinant and the natural logarithm of its absolute value, along a last axis of 2.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu, ndarray::array};
    /// let a = array![[0.0, 1e30], [1e30, 0.0]];
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let a = plan.input(&a)?;
    /// let log_det = plan.log_det(a)?;
    /// let [log_det] = plan.run([log_det])?;
    /// assert!(log_det[0] == -1.0 && (log_det[1] - 138.155).abs() < 1e-3);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] unless A is square; [`Error::Unsupported`] mod m.
    pub fn log_det(&mut self, a: Value) -> Result<Value> {
        self.apply(&determinant::SLOGDET, &[a.into()])
    }

    /// The rank mod a prime. It is a count, not a residue, so it can be a result but not an operand.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let a = array![[1, 2], [4, 1]];
    /// let mut plan = Gpu::new()?.plan(Modular::new(7)?);
    /// let a = plan.input(&a)?;
    /// let rank = plan.rank(a)?;
    /// assert_eq!(plan.run([rank])?[0][[]], 1);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Unsupported`] unless the ring is mod a prime or a binary field; [`Error::Shape`] unless A is a matrix.
    pub fn rank(&mut self, a: Value) -> Result<Value> {
        self.apply(&row_reduction::RANK, &[a.into()])
    }

    /// The reduced row echelon form mod a prime.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let a = array![[4, 1], [1, 2]];
    /// let mut plan = Gpu::new()?.plan(Modular::new(7)?);
    /// let a = plan.input(&a)?;
    /// let echelon = plan.rref(a)?;
    /// assert_eq!(plan.run([echelon])?[0], array![[1, 2], [0, 0]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`rank`](Self::rank).
    pub fn rref(&mut self, a: Value) -> Result<Value> {
        self.apply(&row_reduction::RREF, &[a.into()])
    }

    /// A basis of the null space mod a prime. Shapes are fixed before the rank is known, so for n columns
    /// this is n×n: the basis is its first n − rank columns, and the rest are zero.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let a = array![[1, 2]];
    /// let mut plan = Gpu::new()?.plan(Modular::new(7)?);
    /// let a = plan.input(&a)?;
    /// let basis = plan.nullspace(a)?;
    /// assert_eq!(plan.run([basis])?[0], array![[5, 0], [1, 0]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`rank`](Self::rank).
    pub fn nullspace(&mut self, a: Value) -> Result<Value> {
        self.apply(&row_reduction::NULLSPACE, &[a.into()])
    }

    /// The pivot columns of [`rref`](Self::rref), as min(m, n) indices. As a result they are not reduced, and the −1 that
    /// follows the last is the largest number of the entries' type.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let a = array![[0, 0, 1], [0, 0, 1]];
    /// let mut plan = Gpu::new()?.plan(Modular::new(2)?);
    /// let a = plan.input(&a)?;
    /// let pivots = plan.pivots(a)?;
    /// assert_eq!(plan.run([pivots])?[0], array![2, u32::MAX].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`rank`](Self::rank).
    pub fn pivots(&mut self, a: Value) -> Result<Value> {
        self.apply(&row_reduction::PIVOTS, &[a.into()])
    }

    /// Over a finite field, the X with A X = B whose free unknowns are 0. A may have any shape and rank. A run fails with
    /// [`Error::Singular`] and [`Cause::Inconsistent`](crate::Cause::Inconsistent) if there is none.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let (a, b) = (array![[1, 1], [2, 2]], array![3, 6]);
    /// let mut plan = Gpu::new()?.plan(Modular::new(7)?);
    /// let (a, b) = (plan.input(&a)?, plan.input(&b)?);
    /// let x = plan.solve_any(a, b)?;
    /// assert_eq!(plan.run([x])?[0], array![3, 0].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`rank`](Self::rank), and [`Error::Shape`] unless B has as many rows as A and their batches broadcast.
    pub fn solve_any(&mut self, a: Value, b: Value) -> Result<Value> {
        self.apply(&crate::ops::solve_any::SOLVE_ANY, &[a.into(), b.into()])
    }

    /// Each matrix transposed; a vector or a scalar stays as it is.
    ///
    /// # Errors
    /// [`Error::Input`] if the value is another plan's.
    pub fn transpose(&mut self, a: Value) -> Result<Value> {
        self.apply(&transpose::MATRIX_TRANSPOSE, &[a.into()])
    }

    /// The same entries, in row-major order, in another shape.
    ///
    /// ```
    /// # use kronwave::{Gpu, Modular, ndarray::array};
    /// let entries = array![1, 2, 3, 4];
    /// let mut plan = Gpu::new()?.plan(Modular::new(10)?);
    /// let entries = plan.input(&entries)?;
    /// let by_rows = plan.reshape(entries, &[2, 2])?;
    /// let (by_columns, identity) = (plan.transpose(by_rows)?, plan.eye(2)?);
    /// let sum = plan.add(by_columns, identity)?;
    /// assert_eq!(plan.run([sum])?[0], array![[2, 3], [2, 5]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`] if their number differs.
    pub fn reshape(&mut self, a: Value, shape: &[usize]) -> Result<Value> {
        let sizes = shape.iter().map(|&extent| Integer::from(extent).into());
        self.apply(&reshape::RESHAPE, &[a.into()].into_iter().chain(sizes).collect::<Vec<_>>())
    }

    /// The identity matrix.
    ///
    /// # Errors
    /// [`Error::Limit`] if it would have more than 2⁵⁶ entries.
    pub fn eye(&mut self, order: usize) -> Result<Value> {
        self.apply(&eye::EYE, &[Integer::from(order).into()])
    }
}

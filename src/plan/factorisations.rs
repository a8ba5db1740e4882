//! Factorisations and what follows from them, each as a method of [`Plan`] and of [`Expr`].

use super::Plan;
use crate::Result;
use crate::dtype::NumberSystem;
use crate::graph::{Argument, Value};
use crate::ops::{Expr, cholesky, expm, least_squares, lu, qr, solve_triangular, spectrum};

/// Declares both methods for a function of a batch of matrices `a`. One that has several results names their number.
macro_rules! factorisations {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) $(-> $count:literal)? = $function:path;)*) => {
        impl<R: NumberSystem> Plan<'_, R> {$(
            $(#[$doc])*
            ///
            /// # Errors
            /// As for [`call`](Self::call).
            pub fn $name(&mut self, a: Value $(, $argument: $type)*) -> Result<results!(Value $(, $count)?)> {
                let values = self.graph.call_for_results($function.name, &[a.into() $(, $argument.into())*], &[])?;
                Ok(results!(|position: usize| values[position] $(=> $count)?))
            }
        )*}

        impl Expr<'_> {$(
            #[doc = concat!("As [`Plan::", stringify!($name), "`].")]
            #[must_use]
            pub fn $name(self $(, $argument: impl Into<Argument>)*) -> results!(Self $(, $count)?) {
                let arguments = [self.into() $(, $argument.into())*];
                results!(|position| self.builder.apply_for(&$function, position, &arguments) $(=> $count)?)
            }
        )*}
    };
}

/// The type of one result or of several, or their value from a function of the position.
macro_rules! results {
    ($type:ident) => {
        $type
    };
    ($type:ident, $count:literal) => {
        [$type; $count]
    };
    ($at:expr) => {
        ($at)(0)
    };
    ($at:expr => $count:literal) => {
        std::array::from_fn($at)
    };
}

factorisations! {
    /// The lower triangular L with A = L Lᴴ, from the lower triangle of each matrix. A run fails with
    /// [`Cause::NotPositiveDefinite`](crate::Cause::NotPositiveDefinite) for those that have none.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu, ndarray::array};
    /// let a = array![[4.0, 2.0], [2.0, 10.0]];
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let a = plan.input(&a)?;
    /// let factor = plan.cholesky(a)?;
    /// assert_eq!(plan.run([factor])?[0], array![[2.0, 0.0], [1.0, 3.0]].into_dyn());
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    cholesky() = cholesky::CHOLESKY;
    /// P, L and U with A = P L U, by LAPACK's row pivoting. L has ones on its diagonal, and min(m, n) columns.
    lu() -> 3 = lu::LU;
    /// X with A X = B, from the `lower` or else the upper triangle of A. A zero on its diagonal fails the run as singular.
    solve_triangular(b: Value, lower: bool) = solve_triangular::SOLVE_TRIANGULAR;
    /// Q and R with A = Q R. Q has orthonormal columns: min(m, n) of them, or m with `full_matrices`.
    qr(full_matrices: bool) -> 2 = qr::QR;
    /// The eigenvalues in ascending order, and their vectors as columns, from the lower triangle of each Hermitian matrix.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu, ndarray::array};
    /// let a = array![[2.0, 1.0], [1.0, 2.0]];
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let a = plan.input(&a)?;
    /// let [values, _vectors] = plan.eigh(a)?;
    /// assert_eq!(plan.run([values])?[0], array![1.0, 3.0].into_dyn()); // The vectors are never computed.
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    eigh() -> 2 = spectrum::EIGH;
    /// The eigenvalues of [`eigh`](Self::eigh).
    eigvalsh() = spectrum::EIGVALSH;
    /// U, S and Vᴴ with A = U diag(S) Vᴴ and S in descending order. With `full_matrices`, U and Vᴴ are square.
    svd(full_matrices: bool) -> 3 = spectrum::SVD;
    /// The singular values of [`svd`](Self::svd).
    svdvals() = spectrum::SVDVALS;
    /// The shortest X that brings A X nearest to B, the squared length of each column of B − A X, the rank of A, and its singular values.
    lstsq(b: Value) -> 4 = least_squares::LSTSQ;
    /// The pseudoinverse of each matrix.
    pinv() = least_squares::PINV;
    /// The number of singular values above max(m, n) spacings of the largest. Mod a prime it is [`rank`](Self::rank).
    matrix_rank() = least_squares::MATRIX_RANK;
    /// The largest singular value over the smallest.
    cond() = least_squares::COND;
    /// The exponential of each matrix.
    expm() = expm::EXPM;
}

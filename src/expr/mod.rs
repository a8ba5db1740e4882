//! The formula language. A formula is parsed to postfix steps, which call the public methods of a [`Plan`].

mod caret;
mod evaluate;
mod functions;
mod number;
mod parts;
mod syntax;
mod token;

pub use parts::{Formula, FormulaPart};

use crate::{Plan, Result, Ring, Value};

impl<R: Ring> Plan<'_, R> {
    /// Adds the operations of a formula, in which each of `names` stands for its value.
    ///
    /// Operators have NumPy's meanings and precedence, and operands broadcast.
    ///
    /// | Written | Meaning |
    /// |---|---|
    /// | `+`, `-`, `*`, `/`, `**` | elementwise |
    /// | `@`, `.T`, `.mT` | [`matmul`](Self::matmul); the [`transpose`](Self::transpose) of a matrix, or of each in a batch |
    /// | `inv(A)`, `matrix_power(A, e)`, `slogdet(A)` | [`inverse`](Self::inverse), [`power`](Self::power), [`log_det`](Self::log_det) |
    /// | `solve`, `det`, `kron`, `kron_sum`, `kron_sum_apply`, `iterate`, `stein`, `lyapunov`, `rank`, `rref`, `nullspace`, `eye`, `reshape`, `sum`, `trace`, `norm` | the methods of these names |
    /// | `abs`, `sqrt`, `exp`, `log`, `sin`, `cos`, `tanh`, `min`, `max` | likewise, elementwise and for floats |
    ///
    /// Whole numbers are exact up to 16384 bits, so `2**127 - 1` can be an exponent or a residue.
    /// A formula may be of any length, and may nest 100 levels deep.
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
    /// - [`Error::Input`](crate::Error::Input) for bad syntax, a name that is unknown or given twice, or a
    ///   number that is not in the ring.
    /// - [`Error::Limit`](crate::Error::Limit) for deeper nesting or a larger number.
    /// - Those of the methods that the formula calls.
    pub fn eval(&mut self, formula: &str, names: &[(&str, Value)]) -> Result<Value> {
        let names = evaluate::by_name(self, names)?;
        syntax::parse(formula)
            .and_then(|steps| evaluate::evaluate(self, &steps, &names, |_, _, _| {}))
            .map_err(|mistake| mistake.shown_in(formula))
    }
}

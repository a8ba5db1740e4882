//! One file an operation: its row of the table of functions, its rules for shapes, its lowering, and its checks.

pub(crate) mod arange;
mod bits;
mod builder;
pub(crate) mod building;
pub(crate) mod cholesky;
pub(crate) mod comparisons;
pub(crate) mod complex;
pub(crate) mod concat;
pub(crate) mod cumsum;
pub(crate) mod determinant;
pub(crate) mod elementwise;
mod estimated;
pub(crate) mod expm;
pub(crate) mod expr;
pub(crate) mod eye;
mod factorisation;
pub(crate) mod field_element;
mod fitting;
pub(crate) mod index;
pub(crate) mod inverse;
pub(crate) mod iterate;
pub(crate) mod kron;
pub(crate) mod kron_sum;
pub(crate) mod kron_sum_apply;
pub(crate) mod least_squares;
pub(crate) mod loops;
pub(crate) mod lu;
pub(crate) mod many_primes;
pub(crate) mod matmul;
pub(crate) mod power;
pub(crate) mod qr;
pub(crate) mod reductions;
mod refusal;
pub(crate) mod reshape;
pub(crate) mod row_reduction;
pub(crate) mod solve;
pub(crate) mod solve_any;
pub(crate) mod solve_triangular;
pub(crate) mod spectrum;
pub(crate) mod stein;
pub(crate) mod take;
#[cfg(test)]
mod tests;
pub(crate) mod transpose;
mod unit_inverse;
pub(crate) mod view;

pub use builder::{Builder, Round};
pub use expr::Expr;

use crate::graph::{Argument, Function, Graph, Value};
use crate::text::excerpt;
use crate::{Error, Result};

/// The table of functions, in the order of the help and the manual.
static FUNCTIONS: &[Function] = &[
    matmul::MATMUL,
    inverse::INV,
    solve::SOLVE,
    determinant::DET,
    determinant::SLOGDET,
    cholesky::CHOLESKY,
    lu::LU,
    solve_triangular::SOLVE_TRIANGULAR,
    qr::QR,
    spectrum::EIGH,
    spectrum::EIGVALSH,
    spectrum::SVD,
    spectrum::SVDVALS,
    least_squares::LSTSQ,
    least_squares::PINV,
    least_squares::MATRIX_RANK,
    least_squares::COND,
    expm::EXPM,
    power::MATRIX_POWER,
    kron::KRON,
    kron_sum::KRON_SUM,
    kron_sum::KRON_SUM_ROWS,
    kron_sum_apply::KRON_SUM_APPLY,
    iterate::ITERATE,
    stein::STEIN,
    stein::LYAPUNOV,
    row_reduction::RANK,
    row_reduction::RREF,
    row_reduction::NULLSPACE,
    row_reduction::PIVOTS,
    solve_any::SOLVE_ANY,
    reductions::SUM,
    reductions::PROD,
    reductions::MEAN,
    reductions::NORM,
    reductions::MAX,
    reductions::MIN,
    reductions::ARGMAX,
    reductions::ARGMIN,
    reductions::ANY,
    reductions::ALL,
    reductions::TRACE,
    cumsum::CUMSUM,
    eye::EYE,
    building::ZEROS,
    building::ONES,
    building::ZEROS_LIKE,
    building::ONES_LIKE,
    building::DIAG,
    building::TRIL,
    building::TRIU,
    building::OUTER,
    arange::ARANGE,
    concat::CONCAT,
    concat::STACK,
    concat::BLOCK,
    reshape::RESHAPE,
    transpose::MATRIX_TRANSPOSE,
    view::PERMUTE_DIMS,
    view::BROADCAST_TO,
    view::DIAGONAL,
    index::GETITEM,
    index::SETITEM,
    take::TAKE,
    elementwise::ADD,
    elementwise::SUBTRACT,
    elementwise::MULTIPLY,
    elementwise::DIVIDE,
    elementwise::FLOOR_DIVIDE,
    elementwise::REMAINDER,
    elementwise::NEGATIVE,
    elementwise::POWER,
    elementwise::ABS,
    elementwise::MINIMUM,
    elementwise::MAXIMUM,
    elementwise::CLIP,
    elementwise::SIGN,
    elementwise::FLOOR,
    elementwise::SQRT,
    elementwise::EXP,
    elementwise::EXPM1,
    elementwise::LOG,
    elementwise::LOG1P,
    elementwise::SIN,
    elementwise::COS,
    elementwise::TANH,
    elementwise::ARCTAN2,
    elementwise::ARCCOS,
    complex::COMPLEX,
    complex::REAL,
    complex::IMAG,
    complex::CONJ,
    complex::ANGLE,
    comparisons::EQUAL,
    comparisons::NOT_EQUAL,
    comparisons::LESS,
    comparisons::LESS_EQUAL,
    comparisons::GREATER,
    comparisons::GREATER_EQUAL,
    comparisons::ISNAN,
    comparisons::ISFINITE,
    comparisons::LOGICAL_AND,
    comparisons::LOGICAL_OR,
    comparisons::LOGICAL_NOT,
    comparisons::WHERE,
];

impl Function {
    /// Every function.
    pub fn all() -> &'static [Self] {
        FUNCTIONS
    }

    /// The function of this name.
    ///
    /// # Errors
    /// [`Error::Input`], which lists the names, if there is none.
    pub fn named(name: &str) -> Result<&'static Self> {
        FUNCTIONS.iter().find(|function| function.name == name).ok_or_else(|| {
            let mut names: Vec<&str> = FUNCTIONS.iter().map(Self::name).collect();
            names.sort_unstable();
            Error::Input(format!("no function is named {}; the functions are {}", excerpt(name), names.join(", ")))
        })
    }
}

impl Graph {
    /// Calls the [`Function`] of this name. The `keywords` are arguments that are given by the names of their parameters.
    ///
    /// Its arrays are promoted to one type: `f32` to `f64`, and truth values and indices to the numbers beside them. A
    /// literal takes the type of the arrays. Indices stay indices in sums, differences, products, `abs`, `minimum`
    /// and `maximum`. Those of a placeholder then wrap, as in NumPy; the graph's own become numbers where they might.
    ///
    /// # Errors
    /// - [`Error::Input`] for an unknown name, or arguments of the wrong number or kind.
    /// - [`Error::Unsupported`] for a type that the function does not take, or residues beside another number type.
    /// - [`Error::Shape`] or [`Error::Limit`], as for the method of [`Plan`](crate::Plan) that does the same.
    pub fn call(&mut self, name: &str, arguments: &[Argument], keywords: &[(&str, Argument)]) -> Result<Value> {
        self.apply(Function::named(name)?, arguments, keywords).map_err(|refused| refused.error)
    }

    /// As [`call`](Self::call), for a function that may have several [results](Function::results). One that nothing
    /// reads is not computed.
    ///
    /// # Errors
    /// As for [`call`](Self::call).
    pub fn call_for_results(
        &mut self,
        name: &str,
        arguments: &[Argument],
        keywords: &[(&str, Argument)],
    ) -> Result<Vec<Value>> {
        self.apply_for_all(Function::named(name)?, arguments, keywords).map_err(|refused| refused.error)
    }
}

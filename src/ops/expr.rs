//! An array with operators, and its methods for the operations that take only arrays in a [`Plan`](crate::Plan).

use std::{fmt, ops};

use super::builder::Builder;
use super::{
    comparisons, determinant, elementwise, inverse, kron, matmul, power, reductions, reshape, solve, stein, transpose,
};
use crate::Result;
use crate::dtype::DType;
use crate::graph::{Argument, Graph, Value};

/// An array within [`Plan::build`](crate::Plan::build) or a loop. It is `Copy`, and calls nest.
///
/// `+`, `-`, `*` and `/` work on each entry and broadcast, with an expression, a [`Value`] or a number on the other side.
/// `&`, `|` and `!` are for truth values. A method means what the script's function of that name does, and
/// [`Builder::call`] reaches the functions that have none.
#[derive(Clone, Copy)]
pub struct Expr<'b> {
    pub(crate) builder: &'b Builder,
    /// There is none after a mistake.
    pub(super) value: Option<Value>,
}

impl Expr<'_> {
    /// The type of its entries, which is that of the graph's numbers after a mistake.
    pub(super) fn dtype(self) -> DType {
        self.builder
            .inspect(|graph| self.value.and_then(|value| graph.dtype(value).ok()).unwrap_or(graph.number_type()))
    }

    /// In another type, or in its real form if the expression is real.
    pub(super) fn in_precision_of(self, other: Self) -> Self {
        let dtype = other.dtype().complex().filter(|_| self.dtype().is_complex()).unwrap_or(other.dtype().real());
        self.then(|graph, value| graph.converted(value, dtype))
    }

    /// What a function of the graph makes of its value.
    pub(super) fn then(self, add: impl FnOnce(&mut Graph, Value) -> Result<Value>) -> Self {
        Self { value: self.value.and_then(|value| self.builder.attempt(|graph| add(graph, value))), ..self }
    }

    /// The rows and columns of each matrix, which are 0 after a mistake.
    pub(super) fn sides(self) -> [i64; 2] {
        self.shape().last_chunk().map_or([0; 2], |sides| sides.map(|side: usize| side as i64))
    }

    /// The conjugate transpose of each matrix.
    #[must_use]
    pub fn adjoint(self) -> Self {
        self.conj().t()
    }

    /// Its shape, which is empty after a mistake.
    pub fn shape(self) -> Vec<usize> {
        self.value.and_then(|value| self.builder.attempt(|graph| graph.shape(value))).unwrap_or_default()
    }
}

impl From<Expr<'_>> for Argument {
    fn from(expr: Expr) -> Self {
        expr.value.map_or(Self::None, Self::Array)
    }
}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Expr").field(&self.value).finish()
    }
}

/// Declares methods of [`Expr`]. Each calls a function with the expression, the arguments in its brackets, and as a keyword the
/// one after those.
macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) $(, $keyword:ident)? = $function:path;)*) => {
        impl Expr<'_> {$(
            $(#[$doc])*
            #[must_use]
            pub fn $name(self $(, $argument: impl Into<Argument>)* $(, $keyword: impl Into<Argument>)?) -> Self {
                self.builder.apply(&$function, &[self.into() $(, $argument.into())*], &[$((stringify!($keyword), $keyword.into()))?])
            }
        )*}
    };
}
pub(crate) use methods;

methods! {
    /// The matrix product, with `b` on the right.
    matmul(b) = matmul::MATMUL;
    /// The transpose of each matrix.
    t() = transpose::MATRIX_TRANSPOSE;
    /// The inverse of each matrix.
    inverse() = inverse::INV;
    /// X with A X = B, for this A.
    solve(b) = solve::SOLVE;
    /// The determinant of each matrix.
    det() = determinant::DET;
    /// The sign of each determinant and the logarithm of its absolute value, along a last axis.
    log_det() = determinant::SLOGDET;
    /// Each matrix to a whole power.
    power(exponent) = power::MATRIX_POWER;
    /// The Kronecker product.
    kron(b) = kron::KRON;
    /// X with X = A X B + C, for this A.
    stein(b, c) = stein::STEIN;
    /// X with X = A X Aᵀ + Q, for this A.
    lyapunov(q) = stein::LYAPUNOV;
    /// The same entries in another shape, of which one extent may be −1.
    reshape(shape) = reshape::RESHAPE;
    /// The sum of all entries.
    sum() = reductions::SUM;
    /// The sum of the diagonal of each matrix.
    trace() = reductions::TRACE;
    /// The square root of the sum of the squares of all entries.
    norm() = reductions::NORM;
    /// Each entry to a power.
    pow(exponent) = elementwise::POWER;
    /// The smaller of each two entries.
    min(y) = elementwise::MINIMUM;
    /// The larger of each two entries.
    max(y) = elementwise::MAXIMUM;
    /// The absolute value of each entry.
    abs() = elementwise::ABS;
    /// The square root of each entry.
    sqrt() = elementwise::SQRT;
    /// The exponential of each entry.
    exp() = elementwise::EXP;
    /// The natural logarithm of each entry.
    log() = elementwise::LOG;
    /// The sine of each entry.
    sin() = elementwise::SIN;
    /// The cosine of each entry.
    cos() = elementwise::COS;
    /// The hyperbolic tangent of each entry.
    tanh() = elementwise::TANH;
}

macro_rules! operators {
    ($($operator:ident::$method:ident = $function:path, $left:tt;)*) => {$(
        impl<T: Into<Argument>> ops::$operator<T> for Expr<'_> {
            type Output = Self;

            fn $method(self, right: T) -> Self {
                self.builder.apply(&$function, &[self.into(), right.into()], &[])
            }
        }
        operators!(@left $operator::$method = $function, $left);
    )*};
    (@left $operator:ident::$method:ident = $function:path, [$($left:ty),*]) => {$(
        impl<'b> ops::$operator<Expr<'b>> for $left {
            type Output = Expr<'b>;

            fn $method(self, right: Expr<'b>) -> Expr<'b> {
                right.builder.apply(&$function, &[self.into(), right.into()], &[])
            }
        }
    )*};
}

operators! {
    Add::add = elementwise::ADD, [Value, f64, i32];
    Sub::sub = elementwise::SUBTRACT, [Value, f64, i32];
    Mul::mul = elementwise::MULTIPLY, [Value, f64, i32];
    Div::div = elementwise::DIVIDE, [Value, f64, i32];
    BitAnd::bitand = comparisons::LOGICAL_AND, [Value];
    BitOr::bitor = comparisons::LOGICAL_OR, [Value];
}

impl ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.builder.apply(&elementwise::NEGATIVE, &[self.into()], &[])
    }
}

impl ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.builder.apply(&comparisons::LOGICAL_NOT, &[self.into()], &[])
    }
}

//! Indexing, reductions, building blocks and comparisons, each as a method of [`Plan`] and of [`Expr`] or [`Builder`].

use super::Plan;
use crate::Result;
use crate::dtype::NumberSystem;
use crate::graph::{Argument, Value};
use crate::ops::expr::methods;
use crate::ops::{Builder, Expr};
use crate::ops::{
    arange, building, comparisons, complex, concat, cumsum, elementwise, eye, index, reductions, take, view,
};

/// Declares methods of [`Plan`]. A keyword follows the brackets, as in `methods`.
macro_rules! of_plan {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) $(, $keyword:ident)? = $function:path;)*) => {
        impl<R: NumberSystem> Plan<'_, R> {$(
            $(#[$doc])*
            ///
            /// # Errors
            /// As for [`call`](Self::call).
            pub fn $name(&mut self $(, $argument: $type)* $(, $keyword: impl Into<Argument>)?) -> Result<Value> {
                self.graph.call($function.name, &[$($argument.into()),*], &[$((stringify!($keyword), $keyword.into()))?])
            }
        )*}
    };
}

/// Functions of an array `x`, which is the first argument in a plan.
macro_rules! of_arrays {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) $(, $keyword:ident)? = $function:path;)*) => {
        methods! { $($(#[$doc])* $name($($argument),*) $(, $keyword)? = $function;)* }
        of_plan! { $($(#[$doc])* $name(x: Value $(, $argument: impl Into<Argument>)*) $(, $keyword)? = $function;)* }
    };
}

/// Functions that have no such array.
macro_rules! constructors {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $function:path;)*) => {
        impl Builder {$(
            $(#[$doc])*
            pub fn $name(&self $(, $argument: impl Into<Argument>)*) -> Expr<'_> {
                self.apply(&$function, &[$($argument.into()),*], &[])
            }
        )*}
        of_plan! { $($(#[$doc])* $name($($argument: impl Into<Argument>),*) = $function;)* }
    };
}

impl Builder {
    /// The identity matrix.
    pub fn eye(&self, order: usize) -> Expr<'_> {
        self.apply(&eye::EYE, &[order.into()], &[])
    }
}

constructors! {
    /// Zeros of a shape, such as `5` or `(2, 3)`.
    zeros(shape) = building::ZEROS;
    /// Ones of a shape.
    ones(shape) = building::ONES;
    /// The indices from `start` up to, but not including, `stop`.
    arange(start, stop) = arange::ARANGE;
    /// Arrays, such as `[x, y]`, joined along an axis that they have.
    concat(arrays, axis) = concat::CONCAT;
    /// Arrays of one shape, joined along a new axis.
    stack(arrays, axis) = concat::STACK;
    /// A matrix of blocks, such as `[[a, b], [c, d]]`.
    block(arrays) = concat::BLOCK;
}

of_arrays! {
    /// `x[index]`. An index is a number, a range, a counter, an [`Argument`], or a tuple of those.
    at(index) = index::GETITEM;
    /// `x` as it is after `x[index] = value`. A loop does that in place.
    set(index, value) = index::SETITEM;
    /// The entries at an array of indices along an axis.
    take(indices, axis) = take::TAKE;
    /// The same entries, with axis i taken from axis `axes[i]`.
    permute_dims(axes) = view::PERMUTE_DIMS;
    /// `x` repeated to fill a shape.
    broadcast_to(shape) = view::BROADCAST_TO;
    /// The diagonal across two axes, `offset` above the main one, as a new last axis.
    diagonal(offset, axis1, axis2) = view::DIAGONAL;
    /// The diagonal matrix of a vector, or the diagonal of a matrix.
    diag() = building::DIAG;
    /// Each matrix with zeros above diagonal `k`.
    tril(k) = building::TRIL;
    /// Each matrix with zeros below diagonal `k`.
    triu(k) = building::TRIU;
    /// The matrix of the products of each entry of `x` with each of `y`.
    outer(y) = building::OUTER;
    /// Zeros of the same shape and type.
    zeros_like() = building::ZEROS_LIKE;
    /// Ones of the same shape and type.
    ones_like() = building::ONES_LIKE;

    /// The sums along an axis, or along several such as `(-2, -1)`.
    sum_along(), axis = reductions::SUM;
    /// The square roots of the sums of the squares along some axes.
    norm_along(), axis = reductions::NORM;
    /// The product of all entries.
    prod() = reductions::PROD;
    /// The products along some axes.
    prod_along(), axis = reductions::PROD;
    /// The mean of all entries.
    mean() = reductions::MEAN;
    /// The means along some axes.
    mean_along(), axis = reductions::MEAN;
    /// The largest entry.
    max_entry() = reductions::MAX;
    /// The largest entries along some axes.
    max_along(), axis = reductions::MAX;
    /// The smallest entry.
    min_entry() = reductions::MIN;
    /// The smallest entries along some axes.
    min_along(), axis = reductions::MIN;
    /// The row-major position of the first largest entry.
    argmax() = reductions::ARGMAX;
    /// The indices of the first largest entries along one axis.
    argmax_along(), axis = reductions::ARGMAX;
    /// The row-major position of the first smallest entry.
    argmin() = reductions::ARGMIN;
    /// The indices of the first smallest entries along one axis.
    argmin_along(), axis = reductions::ARGMIN;
    /// Whether any entry is not zero.
    any() = reductions::ANY;
    /// Whether any entry along some axes is not zero.
    any_along(), axis = reductions::ANY;
    /// Whether no entry is zero.
    all() = reductions::ALL;
    /// Whether no entry along some axes is zero.
    all_along(), axis = reductions::ALL;
    /// The running sums along an axis.
    cumsum(axis) = cumsum::CUMSUM;

    /// Whether x = y, entry by entry.
    equal(y) = comparisons::EQUAL;
    /// Whether x ≠ y.
    not_equal(y) = comparisons::NOT_EQUAL;
    /// Whether x < y.
    less(y) = comparisons::LESS;
    /// Whether x ≤ y.
    less_equal(y) = comparisons::LESS_EQUAL;
    /// Whether x > y.
    greater(y) = comparisons::GREATER;
    /// Whether x ≥ y.
    greater_equal(y) = comparisons::GREATER_EQUAL;
    /// Whether each entry is NaN.
    is_nan() = comparisons::ISNAN;
    /// Whether each entry is neither NaN nor infinite.
    is_finite() = comparisons::ISFINITE;
    /// `chosen` where `x` holds and `other` elsewhere, as NumPy's `where`.
    select(chosen, other) = comparisons::WHERE;

    /// Each entry, brought into a range.
    clip(least, most) = elementwise::CLIP;
    /// The real part of each entry.
    real() = complex::REAL;
    /// The imaginary part of each entry.
    imag() = complex::IMAG;
    /// The complex conjugate of each entry.
    conj() = complex::CONJ;
    /// The angle of each entry in the complex plane, from −π to π.
    angle() = complex::ANGLE;
    /// The complex numbers that have `x` as their real parts.
    complex(imaginary) = complex::COMPLEX;
    /// −1, 0 or 1, as each entry is negative, zero or positive.
    sign() = elementwise::SIGN;
    /// The largest whole number that is not above each entry.
    floor() = elementwise::FLOOR;
    /// log(1 + x), which keeps the digits of a small x.
    log1p() = elementwise::LOG1P;
    /// exp(x) − 1, which keeps the digits of a small x.
    expm1() = elementwise::EXPM1;
    /// The angle of the point that lies `x` up and `across` to the right.
    arctan2(across) = elementwise::ARCTAN2;
    /// The angle from 0 to π whose cosine is each entry.
    arccos() = elementwise::ARCCOS;
    /// The largest whole number that is not above the quotient of each two entries.
    floor_divide(divisor) = elementwise::FLOOR_DIVIDE;
    /// What [`floor_divide`](Self::floor_divide) leaves of each entry, which has the sign of the divisor.
    remainder(divisor) = elementwise::REMAINDER;
}

of_plan! {
    /// Whether both truth values hold.
    and(x: Value, y: Value) = comparisons::LOGICAL_AND;
    /// Whether either truth value holds.
    or(x: Value, y: Value) = comparisons::LOGICAL_OR;
    /// The opposite of each truth value.
    not(x: Value) = comparisons::LOGICAL_NOT;
}

"""Norms and condition numbers."""

from __future__ import annotations

import math

import numpy as np

from .._arithmetic import where
from .._array import Array, Axes, Matrices, Result, implements
from .._creation import eye
from .._errors import LinAlgWarning, ShapeError
from .._operation import operation
from .._primitives import call, call_for_results, converted, value_of
from .._products import matrices
from .._reductions import axes_of
from .._trace import current_trace
from .._views import expand_dims, moveaxis
from ._operands import square


@implements(np.linalg.norm)
@operation
def norm(x: Matrices, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> Array:
    [a] = matrices(x)
    axes = axes_of(axis, a.ndim)
    if (ord is None and (axis is None or len(axes) == 2)) or (ord in ("fro", "f") and len(axes) == 2):
        return call("norm", a, None, axes, bool(keepdims))
    if len(axes) == 1 and not isinstance(ord, str):
        return _vector_norm(a, 2 if ord is None else ord, axes, bool(keepdims))
    if len(axes) != 2 or ord not in (1, -1, math.inf, -math.inf, 2, -2, "nuc"):
        raise ValueError(f"{len(axes)} axes have no norm of the order {ord!r}")
    if isinstance(ord, str) or abs(ord) == 2:
        values = call("svdvals", moveaxis(a, axes, (-2, -1)))
        # A sum gives a matrix that has no entries the norm 0.
        size = values.min(-1) if ord == -2 else (values[..., :1] if ord == 2 else values).sum(-1)
        return expand_dims(size, axes) if keepdims else size
    summed, compared = axes if abs(ord) == 1 else axes[::-1]
    sums = abs(a).sum(summed, keepdims=True)
    result = (sums.max if ord > 0 else sums.min)(compared, keepdims=True)
    return result if keepdims else result.squeeze(axes)


def _vector_norm(x: Array, order: float, axes: tuple[int, ...], keepdims: bool) -> Array:
    if order == 2:
        return call("norm", x, None, axes, keepdims)
    if math.isinf(order):
        return (abs(x).max if order > 0 else abs(x).min)(axes, keepdims=keepdims)
    if order in (0, 1):
        return (abs(x) if order else converted(x != 0, x._kind.real)).sum(axes, keepdims=keepdims)
    return (abs(x) ** float(order)).sum(axes, keepdims=keepdims) ** (1 / float(order))


@implements(np.linalg.vector_norm)
@operation
def vector_norm(x: Matrices, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    [a] = matrices(x)
    return _vector_norm(a, ord, axes_of(axis, a.ndim), bool(keepdims))


@implements(np.linalg.matrix_norm)
def matrix_norm(x: Matrices, *, keepdims: bool = False, ord: float | str = "fro") -> Result:
    return norm(x, ord, (-2, -1), keepdims)


@implements(np.linalg.cond)
@operation
def cond(x: Matrices, p: float | str | None = None) -> Array:
    """The condition number of each matrix in any of NumPy's norms. That of a singular one is infinite.

    >>> kw.linalg.cond(np.float32([[[4, 0], [0, 1]], [[1, 1], [1, 1]]]), 1)
    array([ 4., inf], dtype=float32)
    """
    [a] = matrices(x)
    if p is None or p == 2:
        return call("cond", a)
    if p == -2:
        return where(a.any((-2, -1)), 1 / call("cond", a), math.inf)  # type: ignore[no-any-return]
    return _condition_by_inverse(square("cond", a), p)


def _condition_by_inverse(x: Array, p: float | str) -> Array:
    if x._kind.is_exact:
        raise TypeError("cond needs floats; it has no meaning mod m")
    if x.shape[-1] == 0:
        raise ShapeError(f"cond needs matrices with entries, not the shape {x.shape}")
    # The scale makes no difference to the result, but could put the inverse out of range.
    largest = abs(x).max((-2, -1), keepdims=True)
    a = x / where(largest == 0, 1, largest)
    inverse, is_singular = _inverse_but_for_order(a)
    trace = current_trace()
    if trace.scope is trace.outermost:
        error = matrix_norm(a, ord=1) * matrix_norm(inverse, ord=1) * (float(np.finfo(a.dtype).eps) / 2)
        message = "this condition number is so large that it may have fewer than two right digits"
        trace.warn_if(value_of(((error > 0.01) & ~is_singular).any()), LinAlgWarning(message))
    condition: Array = where(is_singular, math.inf, matrix_norm(a, ord=p) * matrix_norm(inverse, ord=p))
    return condition


def _inverse_but_for_order(a: Array) -> tuple[Array, Array]:
    """The columns of each inverse in some order, which no norm depends on, and whether the matrix is singular. `inv`
    would refuse the very matrices whose condition is of interest."""
    _, lower, upper = call_for_results("lu", a, True)
    is_singular, identity = (upper.diagonal(0, -2, -1) == 0).any(-1), eye(a.shape[-1], dtype=a.dtype)
    regular = where(is_singular[..., None, None], identity, upper)
    return call("solve_triangular", regular, call("solve_triangular", lower, identity, True, True)), is_singular

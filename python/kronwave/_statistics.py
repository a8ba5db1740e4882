"""Moments, differences and polynomials, which are formulas of other functions."""

from __future__ import annotations

import numpy as np

from ._array import Array, ArrayLike, Axes, Matrices, implements
from ._complex import on_parts
from ._operation import operation
from ._primitives import as_array, call, numbers, promoted
from ._reductions import axes_of, terms

__all__ = ["average", "corrcoef", "cov", "diff", "polyval", "std", "trapezoid", "var"]


def _over(x: Array, count: float) -> Array:
    """x over a sum of so many ones, which in a binary field is not the element that has the count's bits."""
    quotient: Array = x / (count % 2 if isinstance(x._kind.code, tuple) else count)
    return quotient


@implements(np.var)
@operation
def var(a: ArrayLike, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
    [x] = numbers(as_array(a))
    deviations = x - x.mean(axis, keepdims=True)
    squares = deviations.real**2 + deviations.imag**2 if x._kind.is_complex else deviations * deviations
    return _over(squares.sum(axis, keepdims=keepdims), max(terms(x, axis) - ddof, 0))


@implements(np.std)
@operation
def std(a: ArrayLike, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
    return call("sqrt", var(a, axis, ddof=ddof, keepdims=keepdims))


@implements(np.average)
@operation
def average(a: ArrayLike, axis: Axes = None, weights: ArrayLike | None = None, *, keepdims: bool = False) -> Array:
    if weights is None:
        return as_array(a).mean(axis, keepdims=keepdims)
    x, w = numbers(as_array(a), as_array(weights))
    if w.shape != x.shape:
        axes = axes_of(axis, x.ndim)
        if axis is None or w.shape != tuple(x.shape[own] for own in axes):
            raise ValueError("the weights have the array's shape, or that of the axes that are named")
        w = w.transpose(np.argsort(axes)).reshape([length if own in axes else 1 for own, length in enumerate(x.shape)])
    return (x * w).sum(axis, keepdims=keepdims) / w.sum(axis, keepdims=keepdims)


@implements(np.cov)
@operation
def cov(
    m: Matrices, y: Matrices | None = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None
) -> Array:
    """As NumPy's `cov`, on the device, but in the type of the data."""
    parts = numbers(*(as_array(part) for part in (m, y) if part is not None))
    if any(part.ndim > 2 for part in parts):
        raise ValueError("cov takes at most two axes")
    rows = call("concat", [part.reshape(1, -1) if part.ndim < 2 else part if rowvar else part.T for part in parts])
    deviations = rows - rows.mean(1, keepdims=True)
    freedom = max(rows.shape[1] - (int(not bias) if ddof is None else ddof), 0)
    return _over(deviations @ deviations.T.conj(), freedom).squeeze()


@implements(np.corrcoef)
@operation
def corrcoef(x: Matrices, y: Matrices | None = None, rowvar: bool = True) -> Array:
    c: Array = cov(x, y, rowvar)
    spread = call("sqrt", (c.diagonal() if c.ndim else c).real)
    return on_parts(lambda part: (part / spread / (spread[:, None] if c.ndim else spread)).clip(-1, 1), c)


def _neighbours(x: Array, axis: int) -> tuple[Array, Array]:
    """All but the first entries along an axis, and all but the last."""
    before = (slice(None),) * axes_of(axis, x.ndim)[0]
    return x[(*before, slice(1, None))], x[(*before, slice(-1))]


@implements(np.diff)
@operation
def diff(a: ArrayLike, n: int = 1, axis: int = -1) -> Array:
    if n < 0:
        raise ValueError("the order of a difference must not be negative")
    x = as_array(a)
    for _ in range(min(n, terms(x, axis))):
        later, earlier = _neighbours(x, axis)
        x = later != earlier if x._kind.is_bool else later - earlier
    return x


@implements(np.trapezoid)
@operation
def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1) -> Array:
    values, widths = as_array(y), dx
    if x is not None:
        points = as_array(x)
        after = (1,) * (values.ndim - 1 - axes_of(axis, values.ndim)[0])
        widths = diff(points).reshape(-1, *after) if points.ndim == 1 else diff(points, axis=axis)
    later, earlier = _neighbours(values, axis)
    return _over((later + earlier) * widths, 2).sum(axis)


@implements(np.polyval)
@operation
def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    coefficients, point = promoted(as_array(p), as_array(x))
    result = call("zeros_like", point)
    for coefficient in coefficients:
        result = result * point + coefficient
    return result

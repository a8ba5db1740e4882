"""Reductions along axes, and running ones."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arithmetic import where
from ._array import IMPLEMENTATIONS, Array, ArrayLike, Axes, implements
from ._dtypes import FLOAT32, INT32, WIDE, DTypeLike, Kind, kind_of_dtype
from ._loops import scan
from ._operation import operation
from ._primitives import as_array, call, converted, fresh, numbers, reinterpreted, truths, unless_far_from

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "count_nonzero", "cumprod", "cumsum", "max", "mean", "min",
    "nanmax", "nanmean", "nanmin", "nansum", "prod", "ptp", "sum", "trace",
]  # fmt: skip

WORDS = Kind(2**32)


def axes_of(axis: Axes, rank: int) -> tuple[int, ...]:
    """From 0, and all of them for `None`."""
    if axis is None:
        return tuple(range(rank))
    axes: tuple[int, ...] = np.lib.array_utils.normalize_axis_tuple(axis, rank)
    return axes


def terms(x: Array, axis: Axes) -> int:
    return math.prod(x.shape[own] for own in axes_of(axis, x.ndim))


def _accumulated(function: str, a: ArrayLike, dtype: DTypeLike, *settings: Any) -> Array:
    """Integers are computed mod 2**32, beside an estimate that tells whether that is all there is to them."""
    x = as_array(a) if dtype is None else converted(a, kind_of_dtype(dtype))
    if x._kind.is_inexact or x._kind.is_exact:
        return call(function, x, *settings)
    estimate = call(function, converted(x, FLOAT32), *settings)
    if x._kind.is_bool and dtype is not None:
        return estimate != 0
    if x._kind.is_bool and x.size <= 2**24:
        return reinterpreted(estimate, WIDE)
    return unless_far_from(reinterpreted(call(function, converted(x, WORDS), *settings), WIDE), estimate)


@implements(np.sum)
@operation
def sum(a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    return _accumulated("sum", x := as_array(a), dtype, axes_of(axis, x.ndim), bool(keepdims))


@implements(np.prod)
@operation
def prod(a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    return _accumulated("prod", x := as_array(a), dtype, axes_of(axis, x.ndim), bool(keepdims))


@implements(np.mean)
@operation
def mean(a: ArrayLike, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    [x] = numbers(as_array(a) if dtype is None else converted(a, kind_of_dtype(dtype)))
    return call("mean", x, axes_of(axis, x.ndim), bool(keepdims))


@implements(np.trace)
@operation
def trace(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike = None) -> Array:
    return _accumulated("sum", call("diagonal", as_array(a), offset, axis1, axis2), dtype, -1)


@implements(np.count_nonzero)
@operation
def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _accumulated("sum", x := truths(a), None, axes_of(axis, x.ndim), bool(keepdims))


@implements(np.any)
@operation
def any(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return call("any", x := truths(a), axes_of(axis, x.ndim), bool(keepdims))


@implements(np.all)
@operation
def all(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return call("all", x := truths(a), axes_of(axis, x.ndim), bool(keepdims))


def _extreme(function: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    axes = axes_of(axis, x.ndim)
    if x._kind.is_bool:
        return call(function, converted(x, FLOAT32), None, axes, bool(keepdims)) != 0
    if not x._kind.is_integer:
        return call(function, x, None, axes, bool(keepdims))
    # The kernel compares floats, so integers are compared by their upper halves and then by their lower ones.
    high, low = converted(x // 2**16, FLOAT32), converted(x % 2**16, FLOAT32)
    best_high = call(function, high, None, axes, True)
    best_low = call(function, where(high == best_high, low, -1 if function == "max" else 2**16), None, axes, True)
    best = fresh(reinterpreted(best_high, INT32) * 2**16 + reinterpreted(best_low, INT32), x._kind)
    return best if keepdims else best.squeeze(axes)


@implements(np.max, np.amax)
@operation
def max(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _extreme("max", as_array(a), axis, keepdims)


@implements(np.min, np.amin)
@operation
def min(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _extreme("min", as_array(a), axis, keepdims)


amax, amin = max, min


@implements(np.ptp)
@operation
def ptp(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _extreme("max", as_array(a), axis, keepdims) - _extreme("min", as_array(a), axis, keepdims)


def _position(function: str, x: Array, axis: int | None, keepdims: bool) -> Array:
    if x._kind.is_integer or x._kind.is_bool:
        function, x = "max", converted(x == _extreme(function, x, axis, True), FLOAT32)
    return call("arg" + function, x, None if axis is None else axes_of(axis, x.ndim)[0], bool(keepdims))


@implements(np.argmax)
@operation
def argmax(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    return _position("max", as_array(a), axis, keepdims)


@implements(np.argmin)
@operation
def argmin(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    return _position("min", as_array(a), axis, keepdims)


@implements(np.nansum)
@operation
def nansum(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    x = as_array(a)
    return _accumulated("sum", call("where", x == x, x, converted(0, x._kind)), None, axes_of(axis, x.ndim), keepdims)


@implements(np.nanmean)
@operation
def nanmean(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    [x] = numbers(as_array(a))
    counts = converted(x == x, x._kind.real).sum(axis, keepdims=keepdims)
    return call("divide", nansum(x, axis, keepdims=keepdims), counts)


def _extreme_of_numbers(function: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    if not x._kind.is_float:
        return _extreme(function, x, axis, keepdims)
    best = _extreme(function, where(x == x, x, -math.inf if function == "max" else math.inf), axis, keepdims)
    return call("where", any(x == x, axis, keepdims=keepdims), best, converted(math.nan, x._kind))


@implements(np.nanmax)
@operation
def nanmax(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _extreme_of_numbers("max", as_array(a), axis, keepdims)


@implements(np.nanmin)
@operation
def nanmin(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _extreme_of_numbers("min", as_array(a), axis, keepdims)


def along_one_axis(a: ArrayLike, axis: int | None) -> tuple[Array, int]:
    x = as_array(a)
    return (x.ravel(), 0) if axis is None else (x, axes_of(axis, x.ndim)[0])


@implements(np.cumsum)
@operation
def cumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    x, axis = along_one_axis(a, axis)
    return _accumulated("cumsum", x, dtype, axis)


@implements(np.cumprod)
@operation
def cumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """As NumPy's `cumprod`, on the device. It is a loop, so that no product overflows that NumPy's does not form."""
    x, axis = along_one_axis(a if dtype is None else converted(a, kind_of_dtype(dtype)), axis)
    factors = (x if x._kind.is_inexact or x._kind.is_exact else converted(x, WIDE)).swapaxes(0, axis)
    ones = call("broadcast_to", converted(1, factors._kind), factors.shape[1:])
    products: Array = scan(lambda product, factor: (product * factor,) * 2, ones, factors)[1]
    return products.swapaxes(0, axis)


def _along_first_axis(function: Callable[..., Any], array: ArrayLike, axis: Axes = 0, **keywords: Any) -> Any:
    return function(array, axis, **{name: value for name, value in keywords.items() if value is not None})


for _ufunc, _method, _function in (
    (np.add, "reduce", sum),
    (np.multiply, "reduce", prod),
    (np.maximum, "reduce", max),
    (np.minimum, "reduce", min),
    (np.logical_or, "reduce", any),
    (np.logical_and, "reduce", all),
    (np.add, "accumulate", cumsum),
    (np.multiply, "accumulate", cumprod),
):
    IMPLEMENTATIONS[_ufunc, _method] = functools.partial(_along_first_axis, _function)

"""Makes arrays on the device. They are all in row-major order, whatever `order` asks for."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ._array import IMPLEMENTATIONS, Array, ArrayLike, Result, implements
from ._device import context
from ._dtypes import (
    WIDE,
    DTypeLike,
    Kind,
    as_kind,
    discarding_imaginary,
    double,
    host_array,
    kind_of_dtype,
    kind_of_host,
)
from ._errors import calling_line
from ._operation import creation, operation
from ._primitives import as_array, call, converted, fresh, has_arrays, numbers, unless_wrapped
from ._trace import thread

__all__ = [
    "arange", "array", "asarray", "astype", "copy", "empty", "empty_like", "eye", "full", "full_like", "identity",
    "linspace", "ones", "ones_like", "zeros", "zeros_like",
]  # fmt: skip

Shape: TypeAlias = int | Sequence[int]


def shape_of(shape: Any) -> tuple[int, ...]:
    return tuple(map(operator.index, shape)) if np.iterable(shape) else (operator.index(shape),)


def _kind_or_double(dtype: DTypeLike) -> Kind:
    return double() if dtype is None else kind_of_dtype(dtype)


@implements(np.asarray, np.asanyarray, np.ascontiguousarray)
def asarray(a: ArrayLike, dtype: DTypeLike = None, order: str | None = None) -> Array:
    """An array on the device. Host data is copied, and an `Array` of the right type is returned as it is.

    Integers become int32 if all of them fit. With `dtype=Mod(m)` they may have any size.

    >>> kw.asarray([2**80 + 1, -1], dtype=kw.Mod(1000))
    Array([177, 999], dtype=Mod(1000))
    """
    kind = None if dtype is None else kind_of_dtype(dtype)
    if isinstance(a, Array) and not a._kind.is_weak and (kind is None or (kind == a._kind and a.dtype == dtype)):
        return a
    if thread.trace is not None or has_arrays(a):
        return _converted(a, dtype)
    entries = host_array(a)
    if kind and kind.drops_imaginary and entries.dtype.kind == "c":
        calling_line().warn(discarding_imaginary(kind, not hasattr(a, "dtype")))
        a = entries = entries.real
    if kind == WIDE and np.dtype(dtype).itemsize < 4:  # type: ignore[arg-type]
        entries = np.asarray(a, dtype)  # type: ignore[arg-type]
    kind = kind or kind_of_host(entries)
    return Array(context().device.upload(kind.code, as_kind(entries, kind)), kind, entries.shape)


@creation
def _converted(a: ArrayLike, dtype: Any) -> Array:
    if dtype is None:
        return as_array(a)
    if isinstance(a, list | tuple) and has_arrays(a):
        return call("stack", [_converted(item, dtype) for item in a])
    result = converted(a, kind_of_dtype(dtype))
    if result._kind != WIDE:
        return result
    # The result is int32, and has the entries that NumPy's has.
    limits = np.iinfo(dtype)
    if limits.bits < 32:
        result = (result % 2**limits.bits - limits.min) % 2**limits.bits + limits.min
    return unless_wrapped(result, result < 0) if limits.min == 0 and limits.bits >= 32 else result


@implements(np.array)
def array(object: ArrayLike, dtype: DTypeLike = None, *, copy: bool | None = True) -> Array:
    """As `asarray`, but the result never shares writes with its argument. Lists may hold arrays, traced ones too.

    >>> kw.jit(lambda dt: kw.array([[1, dt], [0, 1]], "float32"))(0.5)
    array([[1. , 0.5],
           [0. , 1. ]], dtype=float32)
    """
    return _copy(asarray(object, dtype)) if copy else asarray(object, dtype)


def _copy(a: Array) -> Array:
    """Values never change, so a copy needs no work."""
    return Array(a._current(), a._kind, a.shape, a._scope) if thread.trace is None else fresh(a)


@implements(np.copy)
def copy(a: ArrayLike, order: str = "K") -> Result:
    return _copy(asarray(a)) if has_arrays(a) or thread.trace else np.array(a)


@implements(np.astype)
def astype(x: ArrayLike, dtype: DTypeLike, *, copy: bool = True) -> Array:
    return array(x, float if dtype is None else dtype, copy=copy)


def _filled(shape: Shape, value: ArrayLike, kind: Kind) -> Array:
    return call("broadcast_to", converted(value, kind), shape_of(shape))


@implements(np.full)
@creation
def full(shape: Shape, fill_value: ArrayLike, dtype: DTypeLike = None, order: str = "C") -> Array:
    return _filled(shape, fill_value, as_array(fill_value)._kind if dtype is None else kind_of_dtype(dtype))


@implements(np.zeros, np.empty)
@creation
def zeros(shape: Shape, dtype: DTypeLike = None, order: str = "C") -> Array:
    return _filled(shape, 0, _kind_or_double(dtype))


@implements(np.ones)
@creation
def ones(shape: Shape, dtype: DTypeLike = None, order: str = "C") -> Array:
    return _filled(shape, 1, _kind_or_double(dtype))


@implements(np.full_like)
@operation
def full_like(a: ArrayLike, fill_value: ArrayLike, dtype: DTypeLike = None, *, shape: Shape | None = None) -> Array:
    x = as_array(a)
    return _filled(x.shape if shape is None else shape, fill_value, x._kind if dtype is None else kind_of_dtype(dtype))


@implements(np.zeros_like, np.empty_like)
def zeros_like(a: ArrayLike, dtype: DTypeLike = None, *, shape: Shape | None = None) -> Result:
    return full_like(a, 0, dtype, shape=shape)


@implements(np.ones_like)
def ones_like(a: ArrayLike, dtype: DTypeLike = None, *, shape: Shape | None = None) -> Result:
    return full_like(a, 1, dtype, shape=shape)


empty, empty_like = zeros, zeros_like


@implements(np.eye)
@creation
def eye(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = None, order: str = "C") -> Array:
    rows, columns = shape_of((N, N if M is None else M))
    if min(rows, columns) < 0:
        raise ValueError("a size must not be negative")
    return converted(call("arange", k, rows + k)[:, None] == call("arange", columns), _kind_or_double(dtype))


@implements(np.identity)
def identity(n: int, dtype: DTypeLike = None) -> Array:
    return eye(n, dtype=dtype)


@implements(np.arange)
@creation
def arange(start: float, stop: float | None = None, step: float = 1, dtype: DTypeLike = None) -> Array:
    start, stop = (0, start) if stop is None else (start, stop)
    if all(isinstance(bound, int | np.integer) for bound in (start, stop, step)):
        return converted(call("arange", start, stop, step), WIDE if dtype is None else kind_of_dtype(dtype))
    counts = converted(call("arange", max(math.ceil((stop - start) / step), 0)), double())
    return converted(counts * float(step) + float(start), _kind_or_double(dtype))


@implements(np.linspace)
@creation
def linspace(
    start: ArrayLike, stop: ArrayLike, num: int = 50, endpoint: bool = True, *, dtype: DTypeLike = None
) -> Array:
    first, last = map(as_array, numbers(start, stop))
    counts = converted(call("arange", num), first._kind).reshape(num, *[1] * max(first.ndim, last.ndim))
    points = counts * ((last - first) / max(num - endpoint, 1)) + first
    points = call("where", counts == num - 1, last, points) if endpoint and num > 1 else points
    kind = points._kind if dtype is None else kind_of_dtype(dtype)
    return converted(call("floor", points) if kind.is_integer else points, kind)


@implements(np.copyto)
def _copyto(dst: Any, src: ArrayLike) -> None:
    IMPLEMENTATIONS["out"](dst, src)


@implements(np.result_type)
def _result_type(*arrays_and_dtypes: Any) -> Any:
    return np.result_type(*(x.dtype if isinstance(x, Array) else x for x in arrays_and_dtypes))


IMPLEMENTATIONS[np.shape] = lambda a: a.shape
IMPLEMENTATIONS[np.ndim] = lambda a: a.ndim
IMPLEMENTATIONS[np.size] = lambda a, axis=None: a.size if axis is None else a.shape[axis]

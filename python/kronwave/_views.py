"""The functions whose results are views in NumPy. A write to such a result reaches the array that it shows."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _strides
from ._array import IMPLEMENTATIONS, Array, ArrayLike, Axes, Result, implements
from ._creation import Shape, asarray, shape_of
from ._dtypes import host_array
from ._operation import operation
from ._primitives import as_array, call, has_arrays
from ._reductions import axes_of
from ._storage import Viewing

__all__ = [
    "atleast_1d", "atleast_2d", "broadcast_arrays", "broadcast_to", "diagonal", "expand_dims", "matrix_transpose",
    "moveaxis", "permute_dims", "ravel", "reshape", "squeeze", "swapaxes", "transpose",
]  # fmt: skip


def shaped(a: ArrayLike) -> Any:
    """An operand as an array that has a shape, on the side where it is."""
    return a if type(a) is Array else asarray(a) if has_arrays(a) else host_array(a)


def view(
    base: Any,
    get: Callable[[Any], Any],
    put: Callable[[Any, Any], Any] | None,
    strides: Callable[[tuple[int, ...]], tuple[int, ...] | None],
) -> Result:
    """`get` of an array. `put` gives the array with those entries replaced; without it the view is read-only.
    `strides` gives NumPy's for the shape of the result, or none if that would be a copy."""
    if not isinstance(base, Array):
        return get(base)
    # Another thread may write while this one gets the entries.
    version = base._owner()._version
    result = get(base)
    own = strides(result.shape)
    return result if own is None else result._become_view(base, version, Viewing(get, put, base._viewing), own)


@operation
def moved(function: str, settings: tuple[Any, ...], a: ArrayLike) -> Array:
    """A function of the library that only moves the entries of one array."""
    return call(function, as_array(a), *settings)


def _reshaped(a: Any, shape: tuple[int, ...]) -> Any:
    return moved("reshape", (shape,), a)


def _reshaped_view(a: Any, shape: tuple[int, ...], is_always_view: bool = False) -> Result:
    strides = _strides.dense if is_always_view else functools.partial(_strides.reshaped, a)
    return view(a, lambda x: _reshaped(x, shape), lambda x, value: _reshaped(value, x.shape), strides)


def _is_fortran(order: str) -> bool:
    if order not in ("C", "F"):
        raise TypeError(f'order is "C" or "F", not {order!r}')
    return order == "F"


@implements(np.reshape)
def reshape(a: ArrayLike, shape: Shape, order: str = "C") -> Result:
    x, wanted = shaped(a), shape_of(shape)
    return _reshaped_view(x.T, wanted[::-1]).T if _is_fortran(order) else _reshaped_view(x, wanted)


@implements(np.ravel)
def ravel(a: ArrayLike, order: str = "C") -> Result:
    x = shaped(a).T if _is_fortran(order) else shaped(a)
    return (_reshaped_view if _strides.is_dense(x) else _reshaped)(x, (x.size,))


IMPLEMENTATIONS["flat"] = lambda a: _reshaped_view(a, (a.size,), is_always_view=True)


@implements(np.squeeze)
def squeeze(a: ArrayLike, axis: Axes = None) -> Result:
    x = shaped(a)
    axes = [own for own in axes_of(axis, x.ndim) if axis is not None or x.shape[own] == 1]
    if any(x.shape[own] != 1 for own in axes):
        raise ValueError(f"only axes of length 1 can be squeezed out of {x.shape}")
    return _reshaped_view(x, tuple(length for own, length in enumerate(x.shape) if own not in axes))


@implements(np.expand_dims)
def expand_dims(a: ArrayLike, axis: int | Sequence[int]) -> Result:
    x = shaped(a)
    rank, lengths = x.ndim + len(shape_of(axis)), iter(x.shape)
    axes = axes_of(axis, rank)
    return _reshaped_view(x, tuple(1 if own in axes else next(lengths) for own in range(rank)))


def at_least(rank: int, a: ArrayLike) -> Any:
    x = shaped(a)
    return x if x.ndim >= rank else _reshaped_view(x, (1,) * (rank - x.ndim) + x.shape)


@implements(np.atleast_1d)
def atleast_1d(*arys: ArrayLike) -> Result:
    return at_least(1, arys[0]) if len(arys) == 1 else tuple(at_least(1, a) for a in arys)


@implements(np.atleast_2d)
def atleast_2d(*arys: ArrayLike) -> Result:
    return at_least(2, arys[0]) if len(arys) == 1 else tuple(at_least(2, a) for a in arys)


@implements(np.transpose)
def transpose(a: ArrayLike, axes: Sequence[int] | None = None) -> Result:
    x = shaped(a)
    order = tuple(range(x.ndim))[::-1] if axes is None else axes_of(axes, x.ndim)
    back = tuple(sorted(range(len(order)), key=order.__getitem__))
    strides = tuple(map(_strides.strides_of(x).__getitem__, order))
    get = functools.partial(moved, "permute_dims", (order,))
    return view(x, get, lambda _, value: moved("permute_dims", (back,), value), lambda _: strides)


permute_dims = transpose


@implements(np.swapaxes)
def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Result:
    x = shaped(a)
    [first], [second] = axes_of(axis1, x.ndim), axes_of(axis2, x.ndim)
    return transpose(x, [{first: second, second: first}.get(axis, axis) for axis in range(x.ndim)])


@implements(np.matrix_transpose, np.linalg.matrix_transpose)
def matrix_transpose(x: ArrayLike) -> Result:
    return swapaxes(x, -1, -2)


@implements(np.moveaxis)
def moveaxis(a: ArrayLike, source: int | Sequence[int], destination: int | Sequence[int]) -> Result:
    x = shaped(a)
    placed = dict(zip(axes_of(destination, x.ndim), axes_of(source, x.ndim), strict=True))
    others = (axis for axis in range(x.ndim) if axis not in placed.values())
    return transpose(x, [placed[axis] if axis in placed else next(others) for axis in range(x.ndim)])


@implements(np.broadcast_to)
def broadcast_to(array: ArrayLike, shape: Shape) -> Result:
    x = shaped(array)
    get = functools.partial(moved, "broadcast_to", (shape_of(shape),))
    return view(x, get, None, functools.partial(_strides.broadcast, x))


@implements(np.broadcast_arrays)
def broadcast_arrays(*args: ArrayLike) -> tuple[Result, ...]:
    arrays = [shaped(a) for a in args]
    shape = np.broadcast_shapes(*(x.shape for x in arrays))
    return tuple(broadcast_to(asarray(x) if has_arrays(args) else x, shape) for x in arrays)


@implements(np.diagonal)
def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Result:
    x = shaped(a)
    get = functools.partial(moved, "diagonal", (offset, axis1, axis2))
    return view(x, get, None, lambda _: _strides.diagonal(x, axes_of((axis1, axis2), x.ndim)))

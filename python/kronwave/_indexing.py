"""`x[index]` and `x[index] = value`. The library has basic indexing and `take`, and arrays of indices are built on
those."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from ._array import Array, ArrayLike, Result, implements
from ._dtypes import INT32, Kind
from ._errors import OutOfRangeError, ShapeError
from ._loops import fori_loop
from ._operation import operation
from ._primitives import as_array, as_indices, call, converted, fresh, truths
from ._reductions import axes_of
from ._strides import strides_of
from ._views import moveaxis, shaped, view

__all__ = ["fill_diagonal", "take", "take_along_axis"]

ALL = slice(None)
# A bound of a slice that is past the end of any axis.
FAR = 2**62
_MASK_ADVICE = "the shape of x[mask] would depend on the entries; use np.where, as in np.where(mask, x, 0).sum()"


def _part(item: Any) -> Any:
    """A part of an index as an int, a slice of ints, None, an ellipsis or an array."""
    if item is None or item is ...:
        return item
    if isinstance(item, slice):
        bounds = (item.start, item.stop, item.step)
        return slice(*(None if bound is None else max(-FAR, min(operator.index(bound), FAR)) for bound in bounds))
    if isinstance(item, int | np.integer) and not isinstance(item, bool):
        return int(item)
    array = shaped(item)
    if isinstance(array, np.ndarray) and array.size == 0 and not isinstance(item, np.ndarray):
        return array.astype(int)
    if getattr(array.dtype, "kind", None) not in ("i", "u", "b") or (array.ndim == 0 and array.dtype == bool):
        raise OutOfRangeError("an index has integers, slices, None, ... and arrays of integers or of truth values")
    return int(array) if isinstance(array, np.ndarray) and array.ndim == 0 else array


def _parts(index: Any) -> tuple[Any, ...]:
    return tuple(map(_part, index)) if isinstance(index, tuple) else (_part(index),)


def _is_array(part: Any) -> bool:
    return isinstance(part, Array | np.ndarray) and part.ndim > 0


def _is_mask(part: Any) -> bool:
    return _is_array(part) and part.dtype == bool


def _spelled_out(parts: tuple[Any, ...], shape: tuple[int, ...]) -> list[tuple[Any, int]]:
    """Each part with the first axis that it is for. An ellipsis is followed by the slices that it stands for."""
    widths = [0 if part is None or part is ... else part.ndim if _is_mask(part) else 1 for part in parts]
    ellipses = sum(part is ... for part in parts)
    if sum(widths) > len(shape) or ellipses > 1:
        raise OutOfRangeError(f"this index has too many parts for the shape {shape}")
    placed: list[tuple[Any, int]] = []
    axis = 0
    parts = parts if ellipses else (*parts, ...)
    for part, width in zip(parts, [*widths, 0], strict=False):
        if _is_mask(part) and part.shape != shape[axis : axis + width]:
            raise OutOfRangeError(f"a mask of the shape {part.shape} does not match the axes from {axis} of {shape}")
        placed.append((part, axis))
        skipped = len(shape) - sum(widths) if part is ... else 0
        placed += [(ALL, axis + own) for own in range(skipped)]
        axis += width + skipped
    return placed


def _library(function: str, *arguments: Any) -> Array:
    try:
        return call(function, *arguments)
    except ShapeError as error:
        raise OutOfRangeError(str(error)) from None


@operation
def _picked(a: ArrayLike, index: tuple[Any, ...]) -> Array:
    return _library("getitem", as_array(a), index)


@operation
def _replaced(a: ArrayLike, index: tuple[Any, ...], value: ArrayLike) -> Array:
    x = as_array(a)
    return _library("setitem", x, index, converted(value, x._kind))


def _picked_strides(x: Array, parts: tuple[Any, ...]) -> tuple[int, ...]:
    own = strides_of(x)
    axes = [(part, axis) for part, axis in _spelled_out(parts, x.shape) if part is None or isinstance(part, slice)]
    return tuple(0 if part is None else own[axis] * (part.step or 1) for part, axis in axes)


@implements(operator.getitem)
def _getitem(x: Array, index: Any) -> Result:
    parts = _parts(index)
    if any(map(_is_array, parts)):
        return _gathered(x, *_without_masks(parts, x.shape))
    # A single entry is one of NumPy's scalars, which is no view.
    if len(parts) == x.ndim and all(type(part) in (int, Array) for part in parts):
        return _picked(x, parts)
    parts = tuple(part.copy() if isinstance(part, Array) else part for part in parts)
    strides = _picked_strides(x, parts)
    return view(
        x, lambda base: _picked(base, parts), lambda base, value: _replaced(base, parts, value), lambda _: strides
    )


def _without_masks(parts: tuple[Any, ...], shape: tuple[int, ...]) -> list[Any]:
    """An index in which `True` stands for each array of positions, and then those arrays."""
    layout: list[Any] = []
    arrays: list[Any] = []
    for part, _ in _spelled_out(parts, shape):
        if _is_mask(part) and isinstance(part, Array):
            raise TypeError(_MASK_ADVICE)
        own = np.nonzero(part) if _is_mask(part) else [part] if isinstance(part, int | Array | np.ndarray) else []
        layout += [True] * len(own) or [part]
        arrays += own
    return [tuple(layout), *arrays]


class _Picks:
    """An array as a view in which the axes that have arrays of positions come first, and those as one flat position."""

    def __init__(self, x: Array, layout: tuple[Any, ...], arrays: tuple[ArrayLike, ...]) -> None:
        places = [place for place, part in enumerate(layout) if part is True]
        kept = [part for part in layout if part is not ...]
        axes = [axis for axis, part in enumerate(kept) if part is True]
        # Where the axes of the positions go in the result.
        self.first = axes[0] if places[-1] - places[0] < len(places) else 0
        self.view = moveaxis(x[tuple(ALL if part is True else part for part in kept)], axes, range(len(axes)))
        lengths, self.others = self.view.shape[: len(axes)], self.view.shape[len(axes) :]
        self.rows: Array = self.view.reshape(math.prod(lengths), *self.others)
        self.positions = _flat_positions([as_indices(array) for array in arrays], lengths)


@operation
def _gathered(a: ArrayLike, layout: tuple[Any, ...], *arrays: ArrayLike) -> Array:
    picks = _Picks(as_array(a), layout, arrays)
    return _library("take", moveaxis(picks.rows, 0, picks.first), picks.positions, picks.first)


@operation
def _put_in_turn(a: ArrayLike, layout: tuple[Any, ...], value: ArrayLike, *arrays: ArrayLike) -> Array:
    """It is a loop over the positions, so that the last of equal ones wins."""
    x = as_array(a)
    picks = _Picks(x, layout, arrays)
    first, shape, positions = picks.first, picks.positions.shape, picks.positions.ravel()
    new = _spread(value, x._kind, picks.others[:first] + shape + picks.others[first:])
    new = moveaxis(new, range(first, first + len(shape)), range(len(shape))).reshape(positions.size, *picks.others)
    if positions.size:
        rows = fori_loop(0, positions.size, lambda i, rows: _replaced(rows, (positions[i],), new[i]), picks.rows)
        picks.view[...] = rows.reshape(picks.view.shape)
    return x


def _spread(value: ArrayLike, kind: Kind, shape: tuple[int, ...]) -> Array:
    spread: Array = _replaced(call("broadcast_to", converted(0, kind), shape), (...,), value)
    return spread


def _flat_positions(arrays: list[Array], lengths: tuple[int, ...]) -> Array:
    if len(arrays) == 1:
        return arrays[0]
    flat = converted(0, INT32)
    for array, length in zip(arrays, lengths, strict=True):
        # This checks the range, and counts a negative index from the end.
        checked = fresh(_library("take", call("arange", length), array), INT32)
        flat = _library("add", flat * length, checked)
    return flat


@implements(operator.setitem)
def _setitem(x: Array, index: Any, value: ArrayLike) -> None:
    parts = _parts(index)
    x._update(lambda: _assigned(x, parts, value))


def _assigned(x: Array, parts: tuple[Any, ...], value: ArrayLike) -> Result:
    if not any(map(_is_array, parts)):
        return _replaced(x, parts, value)
    if not any(isinstance(part, Array) for part in parts):
        # Where each entry comes from depends on the index alone.
        sources = np.full(x.shape, -1, np.int32)
        shape = sources[parts].shape
        sources[parts] = np.arange(math.prod(shape)).reshape(shape)
        return _scattered(x, sources, value, shape)
    placed = [(part, axis) for part, axis in _spelled_out(parts, x.shape) if part is not ... and not _is_whole(part)]
    if len(placed) == 1 and _is_mask(placed[0][0]):
        return _masked(x, *placed[0], value)
    if any(_is_mask(part) and isinstance(part, Array) for part in parts):
        raise TypeError("a mask on the device goes only with whole axes; assign to a view, as in x[:, 0][mask] = 0")
    layout, *arrays = _without_masks(parts, x.shape)
    return _put_in_turn(x, layout, value, *arrays)


def _is_whole(part: Any) -> bool:
    return isinstance(part, slice) and part == ALL


@operation
def _masked(a: ArrayLike, mask: ArrayLike, axis: int, value: ArrayLike) -> Array:
    x, condition = as_array(a), truths(mask)
    new, after = converted(value, x._kind), x.ndim - axis - condition.ndim
    if math.prod(new.shape[: max(new.ndim - after, 0)]) != 1:
        raise TypeError(_MASK_ADVICE)
    new = call("broadcast_to", new.reshape(new.shape[max(new.ndim - after, 0) :]), x.shape)
    return call("where", condition.reshape(condition.shape + (1,) * after), new, x)


@operation
def _scattered(a: ArrayLike, sources: ArrayLike, value: ArrayLike, shape: tuple[int, ...]) -> Array:
    x, origins = as_array(a), as_indices(sources)
    new = _spread(value, x._kind, shape)
    return call("where", origins < 0, x, call("take", new, origins)) if new.size else x


@implements(np.take)
@operation
def take(a: ArrayLike, indices: ArrayLike, axis: int | None = None) -> Array:
    x = as_array(a)
    return _library("take", x, as_indices(indices), None if axis is None else axes_of(axis, x.ndim)[0])


@implements(np.take_along_axis)
@operation
def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> Array:
    x, picks = as_array(arr).ravel() if axis is None else as_array(arr), as_indices(indices)
    if picks.ndim != x.ndim:
        raise ValueError("the indices must have as many axes as the array")
    grids = [call("arange", length).reshape(length, *[1] * (x.ndim - 1 - own)) for own, length in enumerate(x.shape)]
    grids[axes_of(axis or 0, x.ndim)[0]] = picks
    return x[tuple(grids)]


@implements(np.fill_diagonal)
def fill_diagonal(a: Array, val: ArrayLike) -> None:
    if not isinstance(a, Array) or a.ndim != 2:
        raise TypeError("fill_diagonal takes an Array of two axes")
    a._update(lambda: _with_diagonal(a, val))


@operation
def _with_diagonal(a: ArrayLike, value: ArrayLike) -> Array:
    x = as_array(a)
    entries, rows, columns = converted(value, x._kind).ravel(), *(call("arange", length) for length in x.shape)
    return call("where", rows[:, None] == columns, entries[columns % entries.size], x)

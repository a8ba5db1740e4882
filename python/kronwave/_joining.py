"""Joins, splits and rearranges arrays."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _trees
from ._array import Array, ArrayLike, Axes, Result, implements
from ._creation import Shape, shape_of
from ._operation import operation
from ._primitives import as_array, call, converted, kind_of, promoted
from ._reductions import along_one_axis, axes_of
from ._views import at_least, diagonal, moved, shaped

__all__ = [
    "append", "array_split", "block", "column_stack", "concat", "concatenate", "delete", "diag", "flip", "fliplr",
    "flipud", "hstack", "meshgrid", "pad", "repeat", "roll", "split", "stack", "tile", "tril", "triu", "vstack",
]  # fmt: skip


def _parts(arrays: Any) -> list[Array]:
    parts = list(arrays if isinstance(arrays, list | tuple) else as_array(arrays))
    if not parts:
        raise ValueError("there must be at least one array to join")
    # Integers of any size can become residues, though not indices.
    return promoted(*(parts if any(kind_of(part).is_exact for part in parts) else map(as_array, parts)))


@implements(np.concatenate)
@operation
def concatenate(arrays: Sequence[ArrayLike], axis: int | None = 0) -> Array:
    parts = _parts(arrays)
    return call("concat", [part.ravel() for part in parts], 0) if axis is None else call("concat", parts, axis)


concat = concatenate


@implements(np.stack)
@operation
def stack(arrays: Sequence[ArrayLike], axis: int = 0) -> Array:
    return call("stack", _parts(arrays), axis)


@implements(np.vstack)
@operation
def vstack(tup: Sequence[ArrayLike]) -> Array:
    return call("concat", [at_least(2, part) for part in _parts(tup)], 0)


@implements(np.hstack)
@operation
def hstack(tup: Sequence[ArrayLike]) -> Array:
    parts = [at_least(1, part) for part in _parts(tup)]
    return call("concat", parts, min(parts[0].ndim - 1, 1))


@implements(np.column_stack)
@operation
def column_stack(tup: Sequence[ArrayLike]) -> Array:
    return call("concat", [part.reshape(part.size, 1) if part.ndim < 2 else part for part in _parts(tup)], 1)


@implements(np.append)
def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Result:
    return concatenate([arr, values], axis)


@implements(np.block)
def block(arrays: Any) -> Result:
    return _block(_trees.mapped(lambda _: None, arrays), *_trees.leaves(arrays))


@operation
def _block(nest: Any, *blocks: ArrayLike) -> Array:
    parts = iter(_parts(blocks))
    return call("block", _trees.mapped(lambda _: next(parts), nest))


def _along(axis: int, part: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, part)


@implements(np.array_split)
def array_split(ary: ArrayLike, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Result]:
    x = shaped(ary)
    [axis] = axes_of(axis, x.ndim)
    if np.iterable(indices_or_sections):
        ends = [0, *shape_of(indices_or_sections), x.shape[axis]]
    else:
        [count] = shape_of(indices_or_sections)
        if count <= 0:
            raise ValueError("there must be at least one section")
        size, longer = divmod(x.shape[axis], count)
        ends = [section * size + min(section, longer) for section in range(count + 1)]
    return [x[_along(axis, slice(*bounds))] for bounds in itertools.pairwise(ends)]


@implements(np.split)
def split(ary: ArrayLike, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Result]:
    parts = array_split(ary, indices_or_sections, axis)
    if not np.iterable(indices_or_sections) and parts[0].shape != parts[-1].shape:
        raise ValueError("these sections would not be equal; use array_split")
    return parts


@implements(np.flip)
def flip(m: ArrayLike, axis: Axes = None) -> Result:
    x = shaped(m)
    return x[tuple(slice(None, None, -1 if own in axes_of(axis, x.ndim) else 1) for own in range(x.ndim))]


@implements(np.flipud)
def flipud(m: ArrayLike) -> Result:
    return flip(m, 0)


@implements(np.fliplr)
def fliplr(m: ArrayLike) -> Result:
    return flip(m, 1)


@implements(np.roll)
@operation
def roll(a: ArrayLike, shift: int | Sequence[int], axis: Axes = None) -> Array:
    x = as_array(a)
    if axis is None:
        return roll(x.ravel(), shift, 0).reshape(x.shape)  # type: ignore[no-any-return]
    for steps, given in np.broadcast(shape_of(shift), shape_of(axis)):
        [own] = axes_of(int(given), x.ndim)
        cut = -int(steps) % max(x.shape[own], 1)
        x = call("concat", [x[_along(own, slice(cut, None))], x[_along(own, slice(cut))]], own)
    return x


@implements(np.tile)
@operation
def tile(A: ArrayLike, reps: Shape) -> Array:
    counts = shape_of(reps)
    x: Array = at_least(len(counts), as_array(A))
    pairs = list(zip((1,) * (x.ndim - len(counts)) + counts, x.shape, strict=True))
    spaced = x.reshape([size for _, length in pairs for size in (1, length)])
    repeated = call("broadcast_to", spaced, [size for pair in pairs for size in pair])
    return repeated.reshape([count * length for count, length in pairs])


@implements(np.repeat)
@operation
def repeat(a: ArrayLike, repeats: int | Sequence[int], axis: int | None = None) -> Array:
    x, axis = along_one_axis(a, axis)
    if np.ndim(repeats):
        return x.take(np.repeat(np.arange(x.shape[axis]), repeats), axis)
    before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    [count] = shape_of(repeats)
    repeated = call("broadcast_to", x.reshape(*before, length, 1, *after), (*before, length, count, *after))
    return repeated.reshape(*before, length * count, *after)


@implements(np.delete)
@operation
def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    x, axis = along_one_axis(arr, axis)
    return x.take(np.delete(np.arange(x.shape[axis]), np.asarray(obj) if isinstance(obj, Array) else obj), axis)


@implements(np.pad)
@operation
def pad(array: ArrayLike, pad_width: Any, mode: str = "constant", *, constant_values: ArrayLike = 0) -> Array:
    x = as_array(array)
    widths = np.broadcast_to(pad_width, (x.ndim, 2)).tolist()
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric") or np.ndim(constant_values):
        raise TypeError("pad has one constant, or the mode edge, wrap, reflect or symmetric")
    for axis, (before, after) in enumerate(widths):
        if mode == "constant":
            value, shapes = converted(constant_values, x._kind), (x.shape[:axis], x.shape[axis + 1 :])
            first, last = (call("broadcast_to", value, (*shapes[0], width, *shapes[1])) for width in (before, after))
            x = call("concat", [first, x, last], axis)
        else:
            x = x.take(np.pad(np.arange(x.shape[axis]), (before, after), mode), axis)  # type: ignore[call-overload]
    return x


@implements(np.meshgrid)
@operation
def meshgrid(*xi: ArrayLike, indexing: str = "xy") -> tuple[Array, ...]:
    if indexing not in ("xy", "ij"):
        raise ValueError(f'indexing is "xy" or "ij", not {indexing!r}')
    lines = [as_array(x).reshape(-1, *[1] * (len(xi) - 1 - axis)) for axis, x in enumerate(xi)]
    grids = [call("broadcast_to", line, [other.size for other in lines]) for line in lines]
    return tuple(grid.swapaxes(0, 1) if indexing == "xy" and len(xi) > 1 else grid for grid in grids)


@implements(np.diag)
def diag(v: ArrayLike, k: int = 0) -> Result:
    x = shaped(v)
    return diagonal(x, k) if x.ndim == 2 else moved("diag", (k,), x)


@implements(np.tril)
def tril(m: ArrayLike, k: int = 0) -> Result:
    return moved("tril", (k,), m)


@implements(np.triu)
def triu(m: ArrayLike, k: int = 0) -> Result:
    return moved("triu", (k,), m)

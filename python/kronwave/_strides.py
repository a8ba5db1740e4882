"""The strides that NumPy's views would have, in entries. NumPy reshapes without a copy exactly where they allow it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any


def strides_of(x: Any) -> tuple[int, ...]:
    return getattr(x, "_strides", None) or dense(x.shape)


def dense(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def is_dense(x: Any) -> bool:
    return all(
        own == wanted for length, own, wanted in zip(x.shape, strides_of(x), dense(x.shape), strict=True) if length > 1
    )


def broadcast(x: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    own = tuple(0 if length == 1 else stride for length, stride in zip(x.shape, strides_of(x), strict=True))
    return (0,) * (len(shape) - len(own)) + own


def diagonal(x: Any, axes: Sequence[int]) -> tuple[int, ...]:
    own = strides_of(x)
    return *(stride for axis, stride in enumerate(own) if axis not in axes), sum(own[axis] for axis in axes)


def reshaped(x: Any, shape: tuple[int, ...]) -> tuple[int, ...] | None:
    """The strides of a view in another shape of as many entries, if there is one."""
    if 0 in shape:
        return dense(shape)
    # Neighbouring axes that step evenly are one run, which the new axes must divide.
    runs: list[tuple[int, int]] = []
    for length, stride in zip(x.shape, strides_of(x), strict=True):
        if length > 1:
            is_joined = bool(runs) and runs[-1][1] == length * stride
            runs.append((length * runs.pop()[0] if is_joined else length, stride))
    strides, remaining, stride = [], 1, 0
    for length in shape:
        if remaining == 1 and length > 1:
            remaining, stride = runs.pop(0)
        if remaining % length:
            return None
        remaining //= length
        strides.append(stride * remaining)
    return tuple(strides)

"""Splits the arguments of a call into its inputs, and a key for all that its trace depends on."""

from __future__ import annotations

import enum
from collections.abc import Hashable, Iterator
from types import FunctionType
from typing import Any

import numpy as np

from . import _native, _trees
from ._array import Array
from ._dtypes import GF, HostArray, Kind, Mod, as_kind, host_array, kind_of_host, kind_of_number
from ._errors import IntegerOverflowError, TracedError
from ._primitives import ESCAPED, traced
from ._trace import Trace

# What is part of a trace as it is. Each of these is hashable and cannot change.
_STATIC = (int, str, bytes, type(None), type(...), range, np.integer, np.bool_, np.dtype, Mod, GF, enum.Enum)


class Inputs:
    """The arrays among some arguments. `fallback` is the kind for host integers that do not fit in int32."""

    __slots__ = ("arrays", "fallback", "is_on_device", "types")

    def __init__(self) -> None:
        self.arrays: list[_native.Buffer | HostArray] = []
        self.types: list[tuple[Kind, tuple[int, ...]]] = []
        self.is_on_device = False
        self.fallback: Kind | None = None

    def key(self, x: Any, is_data: bool) -> object:
        """Takes the inputs out of an argument. Its floats, complex numbers and host arrays are inputs only if it
        `is_data`."""
        if type(x) is Array:
            buffer = x._current() if x._scope is None else None
            if not isinstance(buffer, _native.Buffer):
                raise TracedError(ESCAPED)
            self.is_on_device = True
            return self._add(buffer, x._kind, x._shape)
        if isinstance(x, _STATIC):
            return type(x), x, isinstance(x, np.dtype) and bool(x.metadata)
        if isinstance(x, tuple | list):
            return type(x), *[self.key(item, is_data) for item in x]
        if isinstance(x, dict):
            return dict, *[(type(name), name, self.key(item, is_data)) for name, item in x.items()]
        if is_data and _is_host_data(x):
            return self._add_host(x)
        if isinstance(x, float | complex | np.ndarray | np.generic):
            array = np.asarray(x)
            return type(x), array.dtype, array.shape, repr(array.tolist()) if array.dtype == object else array.tobytes()
        if isinstance(x, slice):
            return slice, self.key((x.start, x.stop, x.step), False)
        if _is_function(x):
            return "callable", x
        raise TypeError(
            "arguments are arrays, numbers, strings, None and functions, or tuples, lists and dicts of those, not "
            + type(x).__name__
        )

    def _add(self, array: _native.Buffer | HostArray, kind: Kind, shape: tuple[int, ...]) -> object:
        self.arrays.append(array)
        self.types.append(own := (kind, shape))
        return own

    def _add_host(self, x: Any) -> object:
        array = host_array(x)
        kind = kind_of_number(x) if type(x) in (float, complex) else kind_of_host(array)
        try:
            return self._add(as_kind(array, kind), kind, array.shape)
        except IntegerOverflowError:
            if self.fallback is None:
                raise
            return self._add(as_kind(array, self.fallback), self.fallback, array.shape)


def _is_function(x: object) -> bool:
    """An object that can be called is none, since its attributes may change under a trace that has read them."""
    if not callable(x) or not isinstance(x, Hashable):
        return False
    is_object = isinstance(type(x).__call__, FunctionType) and not isinstance(x, type)
    return not is_object or type(x).__module__.startswith("kronwave.")


def _is_host_data(x: object) -> bool:
    return type(x) in (float, complex) or (hasattr(x, "__array__") and not isinstance(x, (type, *_STATIC)))


def with_placeholders(
    trace: Trace, types: Iterator[tuple[Kind, tuple[int, ...]]], x: Any, is_data: bool, name: str | None
) -> Any:
    """An argument with a placeholder for each input that `Inputs.key` took out of it."""

    def replaced(leaf: Any) -> Any:
        if not isinstance(leaf, Array) and not (is_data and _is_host_data(leaf)):
            return leaf
        kind, shape = next(types)
        return traced(trace.graph.placeholder(kind.code, shape, name), kind)

    return _trees.mapped(replaced, x)

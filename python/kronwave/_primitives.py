"""Adds the library's functions to the current trace, and brings their operands to one type."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _native, _trees
from ._array import Array
from ._dtypes import (
    BOOL,
    FLOAT32,
    WIDE,
    Code,
    Kind,
    as_kind,
    discarding_imaginary,
    host_array,
    kind_of_host,
    kind_of_number,
    number_kind,
    promoted_kind,
)
from ._errors import IntegerOverflowError, TracedError
from ._trace import current_trace

NUMBERS = (bool, int, float, complex)
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
ESCAPED = "this array was traced by a call that has ended, or in another thread; return it from the function instead"


def traced(typed: tuple[_native.Value, Code, list[int]], like: Kind | None = None) -> Array:
    """A value of the graph as an array. It has the kind `like` if that is of its type."""
    value, code, shape = typed
    kind = like if like and like.code == code else WIDE if code == WIDE.code else Kind(code)
    return Array(value, kind, tuple(shape), current_trace().scope)


def value_of(array: Array) -> _native.Value:
    trace = current_trace()
    if array._scope is not None and array._scope.graph is not trace.graph:
        raise TracedError(ESCAPED)
    handle = array._current()
    return trace.captured(handle, array._kind, array._shape) if isinstance(handle, _native.Buffer) else handle


def fresh(array: Array, kind: Kind | None = None) -> Array:
    """The same value as an array that shares no writes with any other."""
    return Array(value_of(array), kind or array._kind, array._shape, current_trace().scope)


def call(function: str, *arguments: Any) -> Array:
    """One of the library's functions. Its result is of the kind of the first array, if it is of that type."""
    values, kinds = _lowered(arguments)
    return _result(current_trace().at_calling_line().call(function, values), kinds)


def call_for_results(function: str, *arguments: Any) -> list[Array]:
    """As `call`, for a function that has several results. One that nothing reads is not computed."""
    values, kinds = _lowered(arguments)
    return [_result(typed, kinds) for typed in current_trace().at_calling_line().call_for_results(function, values)]


def _lowered(arguments: tuple[Any, ...]) -> tuple[Any, list[Kind]]:
    """Arguments as the library takes them, and the kinds of the arrays among them."""
    kinds: list[Kind] = []

    def lowered(leaf: Any) -> Any:
        if not isinstance(leaf, Array):
            return leaf
        kinds.append(leaf._kind)
        return value_of(leaf)

    return _trees.mapped(lowered, arguments), kinds


def _result(typed: tuple[_native.Value, Code, list[int]], kinds: list[Kind]) -> Array:
    return traced(typed, next((kind for kind in kinds if kind.code == typed[1]), None))


def unless_wrapped(integers: Array, has_wrapped: Array) -> Array:
    values = value_of(integers), value_of(has_wrapped)
    return traced(current_trace().at_calling_line().unless_wrapped(*values), integers._kind)


def unless_far_from(integers: Array, estimate: Array) -> Array:
    """Integers that are right mod 2**32, unless an estimate in floats shows that they have wrapped."""
    gap = abs(estimate - converted(integers, estimate._kind))
    return unless_wrapped(integers, ~(gap < 2**30))


def has_arrays(x: object) -> bool:
    return isinstance(x, Array) or (isinstance(x, list | tuple) and any(map(has_arrays, x)))


def _settled(x: Any) -> Any:
    """An operand as an array, a Python number or a host array."""
    if isinstance(x, Array) or type(x) in NUMBERS:
        return x
    if not has_arrays(x):
        return host_array(x)
    items = [_settled(item) for item in x]
    return call("stack", _converted_to(items, promoted_kind([kind_of(item).strong for item in items])))


def kind_of(x: Any) -> Kind:
    x = _settled(x)
    if isinstance(x, Array):
        return x._kind
    return kind_of_number(x) if type(x) in NUMBERS else kind_of_host(x)


def converted(x: Any, kind: Kind) -> Array:
    """Any operand as a traced array of a kind."""
    x, trace = _settled(x), current_trace()
    if isinstance(x, Array):
        return _cast(x, kind)
    if kind.drops_imaginary and np.iscomplexobj(x):
        trace.warn(discarding_imaginary(kind, type(x) is complex))
        x = x.real
    if type(x) in NUMBERS and kind.real.code == FLOAT32.code and max(abs(x.real), abs(x.imag)) > _LARGEST_FLOAT32:
        x = np.array(x, kind.dtype)  # type: ignore[arg-type]
    entries = as_kind(np.asarray(x), kind)
    if entries.ndim == 0:
        number = entries.item()
        return traced(trace.at_calling_line().constant(int(number) if kind.is_bool else number, kind.code), kind)
    return Array(trace.captured(entries, kind, entries.shape), kind, entries.shape, trace.scope)


def _cast(x: Array, kind: Kind) -> Array:
    own = x._kind
    if own.code == kind.code:
        return fresh(x, kind)
    if own.is_complex and kind.drops_imaginary:
        current_trace().warn(discarding_imaginary(kind, own.is_weak))
        return _cast(call("real", x), kind)
    value = value_of(x)
    result = traced(current_trace().at_calling_line().cast(value, kind.code), kind)
    if kind.is_integer and own.is_float:
        return unless_wrapped(result, ~((x >= -(2**31)) & (x < 2**31)))
    if kind.is_integer and own.has_two_words:
        return unless_wrapped(result, (result < 0) | (_cast(result, own) != x))
    if kind.is_integer and isinstance(own.code, int) and own.code > 2**31:
        return unless_wrapped(result, result < 0)
    return result


def reinterpreted(x: Array, kind: Kind) -> Array:
    """A cast that nothing checks."""
    value = value_of(x)
    return traced(current_trace().at_calling_line().cast(value, kind.code), kind)


def _converted_to(operands: list[Any], kind: Kind) -> list[Array]:
    return [converted(operand, kind) for operand in operands]


def as_array(x: Any) -> Array:
    """An operand as NumPy's functions first make an array of it."""
    x = _settled(x)
    return converted(x, kind_of(x).strong)


def promoted(*operands: Any) -> list[Array]:
    settled = [_settled(operand) for operand in operands]
    return _converted_to(settled, promoted_kind([kind_of(operand) for operand in settled]))


def numbers(*operands: Any) -> list[Array]:
    """As `promoted`, but integers and truth values become floats."""
    settled = [_settled(operand) for operand in operands]
    return _converted_to(settled, number_kind(promoted_kind([kind_of(operand) for operand in settled])))


def truths(x: Any) -> Array:
    return converted(x, BOOL)


def as_indices(x: Any) -> Array:
    x = _settled(x)
    if not kind_of(x).is_integer and (isinstance(x, Array) or np.size(x)):
        raise TypeError(f"indices are integers, not {kind_of(x).dtype}")
    try:
        return converted(x, WIDE)
    except IntegerOverflowError:
        raise IndexError("an index is at most 2**31 - 1") from None

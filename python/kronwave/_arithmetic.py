"""Arithmetic, comparisons and logic, in every type that has them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ._array import Array, ArrayLike, Result, implements
from ._dtypes import FLOAT32, INT32, WEAK_INT, WIDE, double, promoted_kind
from ._operation import operation
from ._primitives import (
    as_array,
    call,
    converted,
    fresh,
    kind_of,
    numbers,
    promoted,
    truths,
    unless_far_from,
    unless_wrapped,
    value_of,
)
from ._trace import current_trace
from ._ufuncs import ufunc

__all__ = [
    "abs", "absolute", "add", "allclose", "array_equal", "bitwise_and", "bitwise_or", "bitwise_xor", "clip", "conj",
    "conjugate", "divide", "equal", "float_power", "floor_divide", "fmax", "fmin", "greater", "greater_equal", "invert",
    "isclose", "less", "less_equal", "logical_and", "logical_not", "logical_or", "logical_xor", "maximum", "minimum",
    "mod", "multiply", "negative", "not_equal", "positive", "pow", "power", "reciprocal", "remainder", "sign", "square",
    "subtract", "true_divide", "where",
]  # fmt: skip

LEAST = -(2**31)


def _terms(*operands: ArrayLike) -> list[Array]:
    """As `promoted`, but Python's own truth values are integers."""
    arrays = promoted(*operands)
    kind = arrays[0]._kind
    return [converted(array, WEAK_INT) for array in arrays] if kind.is_bool and kind.is_weak else arrays


def _no_truths(name: str, *operands: ArrayLike) -> list[Array]:
    arrays = _terms(*operands)
    if arrays[0]._kind.is_bool:
        raise TypeError(f"truth values have no {name}; use ~, ^ or astype")
    return arrays


def _counts(*operands: ArrayLike) -> list[Array]:
    """As `promoted`, but truth values become integers."""
    arrays = promoted(*operands)
    return [converted(array, WIDE) for array in arrays] if arrays[0]._kind.is_bool else arrays


def _checked(result: Array, has_wrapped: Callable[[], Array]) -> Array:
    is_safe = not result._kind.is_wide or current_trace().graph.cannot_wrap(value_of(result))
    return result if is_safe else unless_wrapped(result, has_wrapped())


@ufunc(np.add)
def add(x: ArrayLike, y: ArrayLike) -> Array:
    a, b = _terms(x, y)
    total = call("logical_or" if a._kind.is_bool else "add", a, b)
    return _checked(total, lambda: (total < a) != (b < 0))


@ufunc(np.subtract)
def subtract(x: ArrayLike, y: ArrayLike) -> Array:
    a, b = _no_truths("difference", x, y)
    difference = call("subtract", a, b)
    return _checked(difference, lambda: (difference > a) != (b < 0))


@ufunc(np.multiply)
def multiply(x: ArrayLike, y: ArrayLike) -> Array:
    a, b = promoted(x, y)
    product = call("logical_and" if a._kind.is_bool else "multiply", a, b)
    # The quotient wraps too, for the least integer over -1.
    return _checked(product, lambda: (b != 0) & ((call("floor_divide", product, b) != a) | _is_past_range(a, b)))


def _is_past_range(a: Array, b: Array) -> Array:
    return (a == LEAST) & (b == -1)


@ufunc(np.divide)
def divide(x: ArrayLike, y: ArrayLike) -> Array:
    return call("divide", *numbers(x, y))


@ufunc(np.floor_divide)
def floor_divide(x: ArrayLike, y: ArrayLike) -> Array:
    a, b = _counts(x, y)
    return _checked(call("floor_divide", a, b), lambda: _is_past_range(a, b))


@ufunc(np.remainder)
def remainder(x: ArrayLike, y: ArrayLike) -> Array:
    return call("remainder", *_counts(x, y))


@ufunc(np.negative)
def negative(x: ArrayLike) -> Array:
    [a] = _no_truths("negative", x)
    return _checked(call("negative", a), lambda: a == LEAST)


@ufunc(np.positive)
def positive(x: ArrayLike) -> Array:
    return as_array(x)


@ufunc(np.conjugate)
def conjugate(x: ArrayLike) -> Array:
    a = as_array(x)
    return call("conj", a) if a._kind.is_complex else a


@ufunc(np.absolute)
def absolute(x: ArrayLike) -> Array:
    a = as_array(x)
    return a if a._kind.is_bool else _checked(call("abs", a), lambda: a == LEAST)


@ufunc(np.fabs)
def _fabs(x: ArrayLike) -> Result:
    if kind_of(x).is_complex:
        raise TypeError("fabs takes no complex numbers; use abs")
    return absolute(x)


@ufunc(np.sign)
def sign(x: ArrayLike) -> Array:
    [a] = _no_truths("sign", x)
    return minimum(maximum(a, -1), 1) if a._kind.is_integer else call("sign", a)


@ufunc(np.square)
def square(x: ArrayLike) -> Array:
    [a] = _counts(x)
    return a * a


@ufunc(np.reciprocal)
def reciprocal(x: ArrayLike) -> Array:
    a = as_array(x)
    if a._kind.is_integer or a._kind.is_bool:
        raise TypeError("the reciprocal of an integer is no integer; write 1 / x")
    return 1 / a


@ufunc(np.power)
def power(x: ArrayLike, y: Any) -> Array:
    if type(y) is float and kind_of(x).is_inexact:
        return call("power", promoted(x)[0], int(y) if y.is_integer() else y)
    if isinstance(y, int | np.integer) and (kind_of(x).is_exact or (type(y) is int and kind_of(x).is_inexact)):
        return call("power", promoted(x)[0], int(y))
    if type(y) is int and y < 0 and not kind_of(x).is_weak:
        raise ValueError("an integer has no negative powers; convert it to a float")
    a, b = numbers(x, y) if type(y) is int and y < 0 else _counts(x, y)
    if not a._kind.is_integer:
        return call("power", a, b)
    return _whole_power(a, y) if type(y) is int else _integer_powers(a, b)


def _whole_power(base: Array, exponent: int) -> Array:
    result = call("ones_like", base)
    for bit in f"{exponent:b}":
        result = result * result * base if bit == "1" else result * result
    return result


def _integer_powers(base: Array, exponent: Array) -> Array:
    """Only 0, 1 and -1 have a 32nd power that fits, so beyond that only the exponent's parity matters."""
    bits: Array = where(exponent > 31, 30 + exponent % 2, exponent)
    squared, result = fresh(base, INT32), converted(1, INT32)
    for _ in range(5):
        result, squared, bits = result * where(bits % 2 == 1, squared, 1), squared * squared, bits // 2
    estimate = call(
        "power", converted(base, FLOAT32), converted(where(exponent > 31, 32 + exponent % 2, exponent), FLOAT32)
    )
    return unless_far_from(fresh(result, base._kind), where(exponent < 0, np.inf, estimate))


@ufunc(np.float_power)
def float_power(x: ArrayLike, y: ArrayLike) -> Array:
    kind = double().complex if kind_of(x).is_complex or kind_of(y).is_complex else double()
    return call("power", converted(x, kind), converted(y, kind))


@ufunc(np.maximum)
def maximum(x: ArrayLike, y: ArrayLike) -> Array:
    a, b = promoted(x, y)
    return call("logical_or" if a._kind.is_bool else "maximum", a, b)


@ufunc(np.minimum)
def minimum(x: ArrayLike, y: ArrayLike) -> Array:
    a, b = promoted(x, y)
    return call("logical_and" if a._kind.is_bool else "minimum", a, b)


@ufunc(np.fmax)
def fmax(x: ArrayLike, y: ArrayLike) -> Array:
    a, b = promoted(x, y)
    return call("where", (a >= b) | (b != b), a, b)


@ufunc(np.fmin)
def fmin(x: ArrayLike, y: ArrayLike) -> Array:
    a, b = promoted(x, y)
    return call("where", (a <= b) | (b != b), a, b)


def _comparison(original: np.ufunc) -> Any:
    return ufunc(original)(lambda x, y: call(original.__name__, *_counts(x, y)))


equal, not_equal, less, less_equal = map(_comparison, (np.equal, np.not_equal, np.less, np.less_equal))
greater, greater_equal = map(_comparison, (np.greater, np.greater_equal))


@ufunc(np.logical_and)
def logical_and(x: ArrayLike, y: ArrayLike) -> Array:
    return call("logical_and", truths(x), truths(y))


@ufunc(np.logical_or)
def logical_or(x: ArrayLike, y: ArrayLike) -> Array:
    return call("logical_or", truths(x), truths(y))


@ufunc(np.logical_xor)
def logical_xor(x: ArrayLike, y: ArrayLike) -> Array:
    return truths(x) != truths(y)


@ufunc(np.logical_not)
def logical_not(x: ArrayLike) -> Array:
    return call("logical_not", truths(x))


def _on_truths(original: np.ufunc, logical: Callable[..., Array]) -> Any:
    def function(*operands: ArrayLike) -> Array:
        if not promoted_kind([kind_of(operand) for operand in operands]).is_bool:
            raise TypeError(f"kronwave has {original.__name__} only for truth values; put comparisons in brackets")
        return logical(*operands)

    return ufunc(original)(function)


bitwise_and, bitwise_or = _on_truths(np.bitwise_and, logical_and), _on_truths(np.bitwise_or, logical_or)
bitwise_xor, invert = _on_truths(np.bitwise_xor, logical_xor), _on_truths(np.invert, logical_not)
abs, conj, mod, pow, true_divide = absolute, conjugate, remainder, power, divide


@implements(np.where)
@operation
def where(condition: ArrayLike, x: ArrayLike | None = None, y: ArrayLike | None = None) -> Array:
    if x is None or y is None:
        raise TypeError("where needs x and y, since the shape of a list of positions would depend on the entries")
    result = call("where", truths(condition), *promoted(x, y))
    return fresh(result, result._kind.strong)


@implements(np.clip)
@operation
def clip(
    a: ArrayLike,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    *,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
) -> Array:
    result = as_array(a)
    for bound, function in ((a_min, maximum), (min, maximum), (a_max, minimum), (max, minimum)):
        result = result if bound is None else function(result, bound)
    return result


@implements(np.isclose)
@operation
def isclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-5, atol: ArrayLike = 1e-8, equal_nan: bool = False
) -> Array:
    x, y = numbers(a, b)
    are_finite = call("isfinite", x) & call("isfinite", y)
    own, other = where(are_finite, x, 0), where(are_finite, y, 0)
    result: Array = (are_finite & (abs(own - other) <= abs(other) * rtol + atol)) | (x == y)
    return result | ((x != x) & (y != y)) if equal_nan else result


def _as_bool(truth: Any) -> Any:
    return truth if isinstance(truth, Array) and truth._scope is not None else bool(truth)


@implements(np.allclose)
def allclose(a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Any:
    return _as_bool(_all_close(a, b, rtol, atol, equal_nan))


@operation
def _all_close(a: ArrayLike, b: ArrayLike, rtol: ArrayLike, atol: ArrayLike, equal_nan: bool) -> Array:
    return call("all", isclose(a, b, rtol, atol, equal_nan))


@implements(np.array_equal)
def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> Any:
    return _as_bool(_all_equal(a1, a2, equal_nan))


@operation
def _all_equal(a: ArrayLike, b: ArrayLike, equal_nan: bool) -> Array:
    x, y = promoted(a, b)
    if x.shape != y.shape:
        return truths(False)
    return call("all", (x == y) | ((x != x) & (y != y) & equal_nan))

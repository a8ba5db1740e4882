"""The elementary functions of floats. Those that the library lacks are identities that keep the digits of small and of
large arguments. No branch of a `where` is given an argument at which it would make NaN."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from . import _elementary_complex
from ._arithmetic import minimum, where
from ._array import Array, ArrayLike, implements
from ._complex import on_parts
from ._operation import operation
from ._primitives import as_array, call, numbers, truths
from ._ufuncs import Ufunc, ufunc

__all__ = [
    "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "around", "cbrt", "ceil", "copysign",
    "cos", "cosh", "deg2rad", "exp", "exp2", "expm1", "floor", "heaviside", "hypot", "isfinite", "isinf", "isnan",
    "log", "log10", "log1p", "log2", "logaddexp", "nan_to_num", "rad2deg", "rint", "round", "signbit", "sin", "sinh",
    "sqrt", "tan", "tanh", "trunc",
]  # fmt: skip

# Beyond this, x² + 1 is x² in every type.
LARGE = 1e9


def _of_floats(*originals: np.ufunc) -> Callable[[Callable[..., Array]], Ufunc]:
    def register(function: Callable[..., Array]) -> Ufunc:
        def on_floats(*operands: ArrayLike) -> Array:
            arrays = numbers(*operands)
            if arrays[0]._kind.is_exact:
                raise TypeError(f"{originals[0].__name__} needs floats; it has no meaning mod m or in a finite field")
            own = _elementary_complex.rule(originals[0]) if arrays[0]._kind.is_complex else function
            return own(*map(as_array, arrays))

        return ufunc(*originals)(on_floats)

    return register


def _library(original: np.ufunc) -> Ufunc:
    return _of_floats(original)(lambda *operands: call(original.__name__, *operands))


def _rounding(original: np.ufunc, function: Callable[[Array], Array]) -> Ufunc:
    def rounded(x: ArrayLike) -> Array:
        a = as_array(x)
        if a._kind.is_complex:
            return _elementary_complex.rule(original)(a)
        return function(a) if a._kind.is_float else a

    return ufunc(original)(rounded)


def _test(original: np.ufunc, function: Callable[[Array], Array], otherwise: bool) -> Ufunc:
    def test(x: ArrayLike) -> Array:
        a = as_array(x)
        return function(a) if a._kind.is_inexact else call("broadcast_to", truths(otherwise), a.shape)

    return ufunc(original)(test)


def _is_infinite(x: Array) -> Array:
    return _is_infinite(x.real) | _is_infinite(x.imag) if x._kind.is_complex else abs(x) == math.inf


sqrt, exp, expm1, log, log1p = map(_library, (np.sqrt, np.exp, np.expm1, np.log, np.log1p))
sin, cos, tanh, arccos, arctan2 = map(_library, (np.sin, np.cos, np.tanh, np.arccos, np.arctan2))

isnan = _test(np.isnan, lambda x: call("isnan", x), False)
isfinite = _test(np.isfinite, lambda x: call("isfinite", x), True)
isinf = _test(np.isinf, _is_infinite, False)

floor = _rounding(np.floor, lambda x: call("floor", x))
ceil = _rounding(np.ceil, lambda x: -call("floor", -x))
trunc = _rounding(np.trunc, lambda x: _signed_as(x, call("floor", abs(x))))

tan = _of_floats(np.tan)(lambda x: sin(x) / cos(x))
arctan = _of_floats(np.arctan)(lambda x: arctan2(x, 1))
arcsin = _of_floats(np.arcsin)(lambda x: arctan2(x, sqrt((1 - x) * (1 + x))))
arctanh = _of_floats(np.arctanh)(lambda x: _signed_as(x, log1p(2 * abs(x) / (1 - abs(x))) / 2))
exp2 = _of_floats(np.exp2)(lambda x: 2**x)
log2 = _of_floats(np.log2)(lambda x: _logarithm(x, 2))
log10 = _of_floats(np.log10)(lambda x: _logarithm(x, 10))
deg2rad = _of_floats(np.deg2rad, np.radians)(lambda x: x * (math.pi / 180))
rad2deg = _of_floats(np.rad2deg, np.degrees)(lambda x: x * (180 / math.pi))
signbit = _of_floats(np.signbit)(lambda x: (x < 0) | (1 / x < 0))
copysign = _of_floats(np.copysign)(lambda x, y: _signed_as(y, abs(x)))
heaviside = _of_floats(np.heaviside)(lambda x, at_zero: where(x == 0, at_zero, (call("sign", x) + 1) / 2))


def _signed_as(x: Array, size: Array) -> Array:
    return call("where", signbit(x), -size, size)


def _finite(x: Array) -> Array:
    finite: Array = where(isfinite(x), x, 0)
    return finite


def _logarithm(x: Array, base: int) -> Array:
    """It is exact at the powers of the base, so that its floor counts digits."""
    rough = log(x) / math.log(base)
    whole = rint(rough)
    return call("where", base**whole == x, whole, rough)


@_of_floats(np.rint)
def rint(x: Array) -> Array:
    size = abs(x)
    whole, fraction = floor(size), _finite(size) - floor(_finite(size))
    is_odd = floor(whole / 2) * 2 != whole
    return _signed_as(x, whole + ((fraction > 0.5) | ((fraction == 0.5) & is_odd)))


@_of_floats(np.sinh)
def sinh(x: Array) -> Array:
    small, half = expm1(minimum(abs(x), 20)), exp(abs(x) / 2)
    return _signed_as(x, where(abs(x) < 20, (small + small / (small + 1)) / 2, half / 2 * half))


@_of_floats(np.cosh)
def cosh(x: Array) -> Array:
    small, half = exp(minimum(abs(x), 20)), exp(abs(x) / 2)
    return call("where", abs(x) < 20, (small + 1 / small) / 2, half / 2 * half)


@_of_floats(np.arcsinh)
def arcsinh(x: Array) -> Array:
    small = minimum(abs(x), LARGE)
    near = log1p(small + small * small / (1 + sqrt(1 + small * small)))
    return _signed_as(x, where(abs(x) < LARGE, near, log(abs(x)) + math.log(2)))


@_of_floats(np.arccosh)
def arccosh(x: Array) -> Array:
    excess = minimum(x, LARGE) - 1
    return call("where", x < LARGE, log1p(excess + sqrt(excess) * sqrt(excess + 2)), log(abs(x)) + math.log(2))


@_of_floats(np.cbrt)
def cbrt(x: Array) -> Array:
    """A third is rounded, so one step of Newton's method follows the power."""
    is_regular = isfinite(x) & (x != 0)
    size = where(is_regular, abs(x), 1)
    rough = size ** (1 / 3)
    return call("where", is_regular, _signed_as(x, rough + (size / (rough * rough) - rough) / 3), x)


@_of_floats(np.hypot)
def hypot(x: Array, y: Array) -> Array:
    large, small = call("maximum", abs(x), abs(y)), minimum(abs(x), abs(y))
    ratio = _finite(small) / where(large > 0, large, 1)
    result: Array = where(isinf(x) | isinf(y), math.inf, large * sqrt(1 + ratio * ratio))
    return result


@_of_floats(np.logaddexp)
def logaddexp(x: Array, y: Array) -> Array:
    gap = abs(where(x == y, 0, x) - where(x == y, 0, y))
    return call("maximum", x, y) + log1p(exp(-gap))  # type: ignore[no-any-return]


@implements(np.round, np.around)
@operation
def round(a: ArrayLike, decimals: int = 0) -> Array:
    x = as_array(a)
    if x._kind.is_complex:
        return on_parts(lambda part: round(part, decimals), x)
    if not x._kind.is_float:
        if decimals < 0:
            raise TypeError("only floats can be rounded to tens")
        return x
    unit = 10.0 ** abs(decimals)
    result: Array = rint(x * unit) / unit if decimals >= 0 else rint(x / unit) * unit
    return result


around = round


@implements(np.nan_to_num)
@operation
def nan_to_num(x: ArrayLike, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Array:
    a = as_array(x)
    if a._kind.is_complex:
        return on_parts(lambda part: nan_to_num(part, nan=nan, posinf=posinf, neginf=neginf), a)
    if not a._kind.is_float:
        return a
    largest = float(np.finfo(a.dtype).max)
    finite = where(a == math.inf, largest if posinf is None else posinf, a)
    finite = where(a == -math.inf, -largest if neginf is None else neginf, finite)
    result: Array = where(isnan(a), nan, finite)
    return result

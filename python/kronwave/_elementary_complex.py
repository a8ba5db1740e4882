"""The elementary functions of complex numbers, from the library's and from real ones. Branch cuts are NumPy's, and the
sign of a zero picks the side of one. So no formula here multiplies by `1j` or adds a real number to a complex one,
either of which would lose that sign."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._array import Array
from ._primitives import call

Rule = Callable[[Array], Array]


def rule(original: np.ufunc) -> Rule:
    """What one of NumPy's functions makes of a traced complex array."""
    if original not in _RULES:
        raise TypeError(f"{original.__name__} takes no complex numbers; take real or abs of them first")
    return _RULES[original]


def _joined(real: Any, imag: Any) -> Array:
    return call("complex", real, imag)


def _mirrored(function: Rule) -> Rule:
    """-i f(iz), for an odd f that is real on the real axis. That is f between two exchanges of the parts."""

    def mirrored(z: Array) -> Array:
        w = function(_joined(z.imag, z.real))
        return _joined(w.imag, w.real)

    return mirrored


def _exp2(z: Array) -> Array:
    size, turn = np.exp2(z.real), z.imag * math.log(2)
    return _joined(size * np.cos(turn), np.where(turn == 0, 1, size) * np.sin(turn))


def _arcsin(z: Array) -> Array:
    """Kahan's formula."""
    below, above = call("sqrt", _joined(1 - z.real, -z.imag)), call("sqrt", _joined(1 + z.real, z.imag))
    return _joined(np.arctan2(z.real, (below * above).real), np.arcsinh((below.conj() * above).imag))


def _arccosh(z: Array) -> Array:
    w = call("arccos", z)
    return _joined(abs(w.imag), np.copysign(w.real, z.imag))


def _arctanh(z: Array) -> Array:
    """The real part is half the logarithm of the ratio of the distances from -1 and from 1."""
    a, b = abs(z.real), z.imag
    near, far = np.hypot(1 - a, b), np.hypot(1 + a, b)
    at_pole = (np.log(np.minimum(far, 3)) - np.log(near)) / 2
    elsewhere = np.log1p(a / near / near * 4) / 4
    real = np.copysign(np.where(near < 0.5, at_pole, elsewhere), z.real)
    # Both arguments are scaled, so that no square overflows.
    return _joined(real, np.arctan2(b / far * 2, (1 + a) / far * (1 - a) - b / far * b) / 2)


_RULES: dict[np.ufunc, Rule] = {
    **{
        original: functools.partial(call, original.__name__)
        for original in (np.sqrt, np.exp, np.expm1, np.log, np.log1p, np.sin, np.cos, np.tanh, np.arccos)
    },
    np.exp2: _exp2,
    np.log2: lambda z: _joined(np.log2(abs(z)), call("angle", z) / math.log(2)),
    np.log10: lambda z: _joined(np.log10(abs(z)), call("angle", z) / math.log(10)),
    np.tan: _mirrored(functools.partial(call, "tanh")),
    np.sinh: _mirrored(functools.partial(call, "sin")),
    np.cosh: lambda z: call("cos", _joined(-z.imag, z.real)),
    np.arcsin: _arcsin,
    np.arcsinh: _mirrored(_arcsin),
    np.arccosh: _arccosh,
    np.arctanh: _arctanh,
    np.arctan: _mirrored(_arctanh),
    np.rint: lambda z: _joined(np.rint(z.real), np.rint(z.imag)),
}

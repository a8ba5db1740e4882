"""Determinants, solutions and inverses over the integers and fractions, of any size and with no rounding.

>>> kw.exact.det([[2**64, 1], [1, 2**64]])
340282366920938463463374607431768211455
>>> kw.exact.solve([[2, 1], [1, 4]], [0, 3])
array([Fraction(-3, 7), Fraction(6, 7)], dtype=object)

An entry is an integer, a `Fraction`, a `Decimal`, or a float that is exactly what was typed, as 0.25 is and 0.1 is not.
Results are on the host, as `int` where they are whole and as `Fraction` elsewhere. Leading axes are a batch.
"""

from __future__ import annotations

import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from ._device import context
from ._dtypes import GF, MAX_AXES, HostArray, Mod
from ._program import keep_figures

__all__ = ["det", "inv", "solve"]


def det(a: object) -> Any:
    """The determinant, or an array of them for a batch."""
    return _computed("det", a)[()]


def solve(a: object, b: object) -> HostArray:
    """X with A X = B. B is a vector only if it has one axis. A singular matrix raises `SingularError`."""
    return _computed("solve", a, b)


def inv(a: object) -> HostArray:
    """The inverse of each matrix. A singular one raises `SingularError`."""
    return _computed("inv", a)


def _computed(function: str, *operands: object) -> HostArray:
    keep_figures((0, 0, 0.0, 0, []))
    shape, entries, figures = context().device.exactly(function, [_operand(x) for x in operands])
    keep_figures(figures)
    parts = ([int.from_bytes(part, "little", signed=True) for part in entry] for entry in entries)
    return np.array([above if below == 1 else Fraction(above, below) for above, below in parts], object).reshape(shape)


def _operand(x: Any) -> object:
    if isinstance(getattr(x, "dtype", None), Mod | GF):
        raise TypeError(f"kw.exact is for integers and fractions; for {x.dtype}, use kw.linalg")
    # NumPy would make floats of a list whose integers do not all fit one type.
    array = np.asarray(x) if hasattr(x, "dtype") else np.array(x, object)
    if array.ndim > MAX_AXES:
        raise ValueError(f"an array has at most {MAX_AXES} axes, and this has {array.ndim}")
    if np.can_cast(array.dtype, np.int64):
        return array.astype(np.int64)
    fractions = map(_fraction, array.flat)
    return array.shape, [[_bytes(entry.numerator), _bytes(entry.denominator)] for entry in fractions]


def _bytes(integer: int) -> bytes:
    return integer.to_bytes(integer.bit_length() // 8 + 1, "little", signed=True)


def _fraction(entry: object) -> int | Fraction:
    if isinstance(entry, int | np.integer | np.bool_):
        return int(entry)
    if isinstance(entry, numbers.Rational):
        return Fraction(int(entry.numerator), int(entry.denominator))
    if isinstance(entry, Decimal) and entry.is_finite():
        return Fraction(entry)
    if not isinstance(entry, float | np.floating):
        raise TypeError(f"an exact number is an integer or a fraction, not {entry!r}")
    about = np.finfo(type(entry))
    if float(entry) == entry and abs(float(entry)) < 2.0 ** (about.nmant + 1):
        exact = Decimal(float(entry))
        if entry == int(entry) or len(exact.as_tuple().digits) <= about.precision:
            return Fraction(exact)
    raise ValueError(f"the float {entry} may be rounded, so it is no exact number; pass an int or a Fraction")

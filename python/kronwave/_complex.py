"""The parts of complex numbers."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ._array import Array, ArrayLike, Result, implements
from ._operation import operation
from ._primitives import as_array, call, converted, fresh, numbers, promoted
from ._strides import strides_of
from ._views import shaped, view

__all__ = ["angle", "imag", "iscomplex", "iscomplexobj", "isreal", "isrealobj", "real"]


def on_parts(function: Callable[[Array], Array], x: Array) -> Array:
    """A real function of the real part of a traced array, and of its imaginary part if it has one."""
    return call("complex", function(x.real), function(x.imag)) if x._kind.is_complex else function(x)


@operation
def _part(name: str, val: ArrayLike) -> Array:
    """A part of one of Python's numbers is such a number too."""
    [z] = promoted(val)
    return fresh(call(name, z), z._kind.real)


@operation
def _with_part(name: str, val: ArrayLike, part: ArrayLike) -> Array:
    z = as_array(val)
    new = converted(part, z._kind.real)
    return call("complex", *((new, z.imag) if name == "real" else (z.real, new)))


def _part_view(name: str, z: Result) -> Result:
    def put(base: Array, part: Array) -> Result:
        return _with_part(name, base, part)

    # In NumPy the other part lies between any two entries.
    strides = tuple(2 * stride for stride in strides_of(z))
    return view(z, lambda base: _part(name, base), put if iscomplexobj(z) else None, lambda _: strides)


@implements(np.real)
def real(val: ArrayLike) -> Result:
    """The real parts. Those of an `Array` are a view of it.

    >>> z = kw.asarray([1 + 2j, 3j], "complex64")
    >>> kw.real(z)[1] = 4
    >>> z
    Array([1.+2.j, 4.+3.j], dtype=complex64)
    """
    z = shaped(val)
    return z if isinstance(z, Array) and not z._kind.is_complex else _part_view("real", z)


@implements(np.imag)
def imag(val: ArrayLike) -> Result:
    """The imaginary parts. Those of an `Array` are a view of it, which is read-only if that is real."""
    return _part_view("imag", shaped(val))


@implements(np.angle)
@operation
def angle(z: ArrayLike, deg: bool = False) -> Array:
    radians = call("angle", *numbers(as_array(z)))
    return radians * (180 / math.pi) if deg else radians


@implements(np.iscomplex)
@operation
def iscomplex(x: ArrayLike) -> Array:
    return as_array(x).imag != 0


@implements(np.isreal)
@operation
def isreal(x: ArrayLike) -> Array:
    return as_array(x).imag == 0


@implements(np.iscomplexobj)
def iscomplexobj(x: ArrayLike) -> bool:
    """Whether the type is complex, whatever the entries are."""
    z = shaped(x)
    return z._kind.is_complex if isinstance(z, Array) else bool(np.iscomplexobj(z))


@implements(np.isrealobj)
def isrealobj(x: ArrayLike) -> bool:
    """Whether the type is not complex."""
    return not iscomplexobj(x)

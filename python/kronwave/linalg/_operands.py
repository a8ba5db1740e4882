"""Brings the operands of matrix functions to the form that the library reads."""

from __future__ import annotations

import numpy as np

from .._array import Array, ArrayLike, Matrices
from .._errors import ShapeError
from .._primitives import call, converted
from .._products import matrices


def square(function: str, a: Matrices) -> Array:
    [x] = matrices(a)
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise ShapeError(f"{function} needs square matrices, not the shape {x.shape}")
    return x


def matrices_as_read(function: str, a: Matrices, hermitian: bool) -> Array:
    """With `hermitian`, NumPy reads only the lower triangle, and the real part of the diagonal."""
    if not hermitian:
        return matrices(a)[0]
    x = square(function, a)
    below = call("tril", x, -1)
    return below + below.mT.conj() + call("triu", call("tril", x.real))


def tolerances(given: ArrayLike | None, x: Array) -> Array | None:
    """One for all matrices of `x`, or one for each. They never widen its type."""
    if given is None:
        return None
    if x._kind.is_exact:
        raise TypeError("arithmetic mod m or in a finite field is exact, and takes no tolerance")
    if np.iscomplexobj(given):
        raise TypeError("a tolerance must be real")
    return converted(given, x._kind.real)

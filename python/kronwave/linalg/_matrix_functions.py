"""Determinants, powers, exponentials and other functions of a matrix."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._array import Array, ArrayLike, Matrices, Result, implements
from .._operation import operation
from .._primitives import call
from .._products import matmul, matrices, product
from .._reductions import trace as _trace
from .._views import diagonal as _diagonal


class SlogdetResult(NamedTuple):
    sign: Result
    logabsdet: Result


@implements(np.linalg.det)
@operation
def det(a: Matrices) -> Array:
    """The determinant of each matrix. One that is out of range raises `NonFiniteError`, where `slogdet` has no
    trouble."""
    return call("det", *matrices(a))


@implements(np.linalg.slogdet)
@operation
def slogdet(a: Matrices) -> SlogdetResult:
    """The sign of each determinant, and the logarithm of its absolute value. A complex sign has the length 1 or 0."""
    both = call("slogdet", *matrices(a))
    return SlogdetResult(both[..., 0], both[..., 1].real)


@implements(np.linalg.matrix_power)
@product
def matrix_power(a: Matrices, n: int) -> Array:
    """Each matrix to a whole power of any size. A negative one inverts first."""
    if not isinstance(n, int | np.integer):
        raise TypeError("the exponent must be an integer")
    return call("matrix_power", *matrices(a), n)


@operation
def expm(A: Matrices) -> Array:
    """The exponential of each matrix, as SciPy's.

    >>> kw.linalg.expm(np.float32([[0, 2], [0, 0]])).round(4)
    array([[1., 2.],
           [0., 1.]], dtype=float32)
    """
    return call("expm", *matrices(A))


@implements(np.linalg.multi_dot)
@operation
def multi_dot(arrays: Sequence[Matrices]) -> Array:
    return functools.reduce(matmul, arrays)  # type: ignore[return-value]


@implements(np.linalg.trace)
def trace(x: ArrayLike, *, offset: int = 0, dtype: Any = None) -> Result:
    return _trace(x, offset, -2, -1, dtype)


@implements(np.linalg.diagonal)
def diagonal(x: ArrayLike, *, offset: int = 0) -> Result:
    return _diagonal(x, offset, -2, -1)

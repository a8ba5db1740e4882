"""Linear algebra over batches, under NumPy's and SciPy's names, in floats and mod m.

A float result that comes with no warning has at least two right digits, relative to its largest entry.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._array import Array, ArrayLike, Axes, Matrices, Result, implements
from ._dtypes import WIDE
from ._operation import operation
from ._primitives import call, converted, reinterpreted
from ._products import cross, matmul, matrices, outer, product, tensordot, vecdot
from ._reductions import WORDS, axes_of
from ._reductions import trace as _trace
from ._trace import thread
from ._views import diagonal as _diagonal
from ._views import matrix_transpose

__all__ = [
    "LinAlgError", "cross", "det", "diagonal", "inv", "matmul", "matrix_norm", "matrix_power", "matrix_rank",
    "matrix_transpose", "multi_dot", "norm", "null_space", "outer", "rref", "slogdet", "solve",
    "solve_discrete_lyapunov", "solve_stein", "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip

LinAlgError = np.linalg.LinAlgError


class SlogdetResult(NamedTuple):
    sign: Result
    logabsdet: Result


@implements(np.linalg.inv)
@operation
def inv(a: Matrices) -> Array:
    """The inverse of each matrix. A singular one raises `SingularError`, whose `members` lists all such.

    >>> kw.linalg.inv(np.float32([[2, 1], [1, 1]]))
    array([[ 1., -1.],
           [-1.,  2.]], dtype=float32)
    """
    return call("inv", *matrices(a))


@implements(np.linalg.solve)
@operation
def solve(a: Matrices, b: Matrices) -> Array:
    """X with A X = B. As in NumPy 2, B is a vector only if it has one axis."""
    return call("solve", *matrices(a, b))


@implements(np.linalg.det)
@operation
def det(a: Matrices) -> Array:
    """The determinant of each matrix. One that is out of range raises `NonFiniteError`, where `slogdet` has no
    trouble."""
    return call("det", *matrices(a))


@implements(np.linalg.slogdet)
@operation
def slogdet(a: Matrices) -> SlogdetResult:
    """The sign of each determinant, and the logarithm of its absolute value."""
    both = call("slogdet", *matrices(a))
    return SlogdetResult(both[..., 0], both[..., 1])


@implements(np.linalg.matrix_power)
@product
def matrix_power(a: Matrices, n: int) -> Array:
    """Each matrix to a whole power of any size. A negative one inverts first."""
    if not isinstance(n, int | np.integer):
        raise TypeError("the exponent must be an integer")
    return call("matrix_power", *matrices(a), n)


@implements(np.linalg.multi_dot)
@operation
def multi_dot(arrays: Sequence[Matrices]) -> Array:
    return functools.reduce(matmul, arrays)  # type: ignore[return-value]


@operation
def solve_discrete_lyapunov(a: Matrices, q: Matrices, method: str | None = None) -> Array:
    """X with X = A X Aᵀ + Q, as SciPy's, over batches. The method is chosen for each equation, whatever `method` says.

    >>> kw.linalg.solve_discrete_lyapunov(np.float32([[0.5]]), np.float32([[3]]))
    array([[4.]], dtype=float32)
    """
    return call("lyapunov", *matrices(a, q))


@operation
def solve_stein(a: Matrices, b: Matrices, c: Matrices) -> Array:
    """X with X = A X B + C."""
    return call("stein", *matrices(a, b, c))


@implements(np.linalg.matrix_rank)
@operation
def matrix_rank(A: Matrices) -> Array:
    """The rank of each matrix mod a prime."""
    rank = call("rank", *matrices(A))
    # The library keeps a rank from being taken for a residue, unless it is cast.
    return reinterpreted(reinterpreted(rank, WORDS), WIDE)


@operation
def rref(a: Matrices) -> Array:
    """The reduced row echelon form of each matrix mod a prime."""
    return call("rref", *matrices(a))


@operation
def _null_space(a: Matrices) -> tuple[Array, Array]:
    [x] = matrices(a)
    return call("nullspace", x), matrix_rank(x)


def null_space(A: Matrices) -> Result:
    """A basis of the null space mod a prime, as columns.

    Under `jit` the result is square, with zeros after the basis. Otherwise it has as many columns as the largest basis.

    >>> kw.linalg.null_space(kw.asarray([[1, 2]], dtype=kw.Mod(5)))
    Array([[3],
           [1]], dtype=Mod(5))
    """
    basis, ranks = _null_space(A)
    if thread.trace is not None:
        return basis
    order = basis.shape[-1]
    return basis[..., : order - np.asarray(ranks).min(initial=order)].copy()


@implements(np.linalg.norm)
@operation
def norm(x: Matrices, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """As NumPy's `norm`, but for the norms of a matrix that need its singular values."""
    [a] = matrices(x)
    axes = axes_of(axis, a.ndim)
    if (ord is None and (axis is None or len(axes) == 2)) or (ord in ("fro", "f") and len(axes) == 2):
        return call("norm", a, None, axes, bool(keepdims))
    if len(axes) == 1 and not isinstance(ord, str):
        return _vector_norm(a, 2 if ord is None else ord, axes, bool(keepdims))
    if len(axes) != 2 or ord not in (1, -1, math.inf, -math.inf, 2, -2, "nuc"):
        raise ValueError(f"{len(axes)} axes have no norm of the order {ord!r}")
    if isinstance(ord, str) or abs(ord) == 2:
        raise TypeError(f"kronwave has no norm of a matrix of the order {ord!r}, which needs singular values")
    summed, compared = axes if abs(ord) == 1 else axes[::-1]
    sums = abs(a).sum(summed, keepdims=True)
    result = (sums.max if ord > 0 else sums.min)(compared, keepdims=True)
    return result if keepdims else result.squeeze(axes)


def _vector_norm(x: Array, order: float, axes: tuple[int, ...], keepdims: bool) -> Array:
    if order == 2:
        return call("norm", x, None, axes, keepdims)
    if math.isinf(order):
        return (abs(x).max if order > 0 else abs(x).min)(axes, keepdims=keepdims)
    if order in (0, 1):
        return (abs(x) if order else converted(x != 0, x._kind)).sum(axes, keepdims=keepdims)
    return (abs(x) ** float(order)).sum(axes, keepdims=keepdims) ** (1 / float(order))


@implements(np.linalg.vector_norm)
@operation
def vector_norm(x: Matrices, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    [a] = matrices(x)
    return _vector_norm(a, ord, axes_of(axis, a.ndim), bool(keepdims))


@implements(np.linalg.matrix_norm)
def matrix_norm(x: Matrices, *, keepdims: bool = False, ord: float | str = "fro") -> Result:
    return norm(x, ord, (-2, -1), keepdims)


@implements(np.linalg.trace)
def trace(x: ArrayLike, *, offset: int = 0, dtype: Any = None) -> Result:
    return _trace(x, offset, -2, -1, dtype)


@implements(np.linalg.diagonal)
def diagonal(x: ArrayLike, *, offset: int = 0) -> Result:
    return _diagonal(x, offset, -2, -1)

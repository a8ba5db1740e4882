"""Ranks, null spaces and least squares: what is asked of a matrix that may have no inverse. In floats they come from
singular values, and mod a prime from row reduction."""

from __future__ import annotations

import numpy as np

from .._arithmetic import where
from .._array import Array, ArrayLike, Matrices, Result, implements
from .._creation import asarray
from .._dtypes import WIDE
from .._elementary import isnan
from .._indexing import take_along_axis
from .._operation import operation
from .._primitives import call, call_for_results, converted, reinterpreted
from .._products import matrices
from .._reductions import WORDS, count_nonzero
from .._trace import thread
from .._views import shaped
from ._operands import matrices_as_read, tolerances


@implements(np.linalg.matrix_rank)
@operation
def matrix_rank(
    A: Matrices, tol: ArrayLike | None = None, hermitian: bool = False, *, rtol: ArrayLike | None = None
) -> Array:
    """The rank of each matrix. Mod a prime it is exact. In floats it is the number of singular values above `tol`, or
    above `rtol` times the largest; `rtol` is max(m, n) times the type's epsilon if neither is given.

    >>> kw.linalg.matrix_rank(np.float32([[1, 2], [2, 4]]))
    np.int32(1)
    """
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank takes tol or rtol, not both")
    [x] = matrices(A)
    if x.ndim < 2:
        return converted(x.any(), WIDE)
    x = matrices_as_read("matrix_rank", x, hermitian)
    if (relative := tolerances(rtol, x)) is not None:
        values = call("svdvals", x)
        return where(isnan(values[..., :1]).any(-1), -1, _count_above(values, relative))  # type: ignore[no-any-return]
    rank = call("matrix_rank", x, tolerances(tol, x))
    # The library keeps a rank from being taken for a residue, unless it is cast.
    return reinterpreted(reinterpreted(rank, WORDS), WIDE) if x._kind.is_exact else rank


def _count_above(values: Array, relative: Array) -> Array:
    """How many singular values exceed a fraction of the largest."""
    count: Array = count_nonzero(values > values[..., :1] * relative[..., None], -1)
    return count


@operation
def rref(a: Matrices) -> Array:
    """The reduced row echelon form of each matrix over a finite field."""
    return call("rref", *matrices(a))


@operation
def pivots(a: Matrices) -> Array:
    """The pivot columns of `rref`, as min(m, n) indices that are padded with -1.

    >>> kw.linalg.pivots(kw.asarray([[0, 1, 2], [0, 2, 4]], dtype=kw.Mod(5)))
    Array([ 1, -1], dtype=int32)
    """
    return call("pivots", *matrices(a))


@operation
def solve_any(a: Matrices, b: Matrices) -> Array:
    """Over a finite field, the X with A X = B whose free unknowns are 0. A may have any shape and rank. A system that
    is inconsistent raises `SingularError`.

    >>> kw.linalg.solve_any(kw.asarray([[1, 1], [2, 2]], dtype=kw.Mod(7)), [3, 6])
    Array([3, 0], dtype=Mod(7))
    """
    return call("solve_any", *matrices(a, b))


@operation
def _null_space(a: Matrices, rcond: ArrayLike | None) -> tuple[Array, Array]:
    """The padded bases, and the ranks."""
    [x] = matrices(a)
    relative = tolerances(rcond, x)
    if x._kind.is_exact:
        return call("nullspace", x), matrix_rank(x)
    _, values, vh = call_for_results("svd", x, x.ndim > 1 and x.shape[-2] < x.shape[-1])
    if relative is None:
        relative = converted(max(x.shape[-2:]) * float(np.finfo(x.dtype).eps), values._kind)
    ranks, order = _count_above(values, relative), x.shape[-1]
    columns = call("arange", order) + ranks[..., None, None]
    is_null = columns < order
    return where(is_null, take_along_axis(vh.mT.conj(), where(is_null, columns, 0), -1), 0), ranks


def null_space(
    A: Matrices, rcond: ArrayLike | None = None, *, overwrite_a: bool = False, check_finite: bool = True
) -> Result:
    """A basis of the null space, as columns. In floats it is orthonormal, as SciPy's, and `rcond` is the `rtol` of
    `matrix_rank`. Mod a prime it is exact. `overwrite_a` and `check_finite` are ignored.

    Under `jit` the result is square, with zeros after the basis. Otherwise it has as many columns as the largest basis.

    >>> kw.linalg.null_space(kw.asarray([[1, 2]], dtype=kw.Mod(5)))
    Array([[3],
           [1]], dtype=Mod(5))
    """
    basis, ranks = _null_space(A, rcond)
    if thread.trace is not None:
        return basis
    order = basis.shape[-1]
    return basis[..., : order - np.asarray(ranks).min(initial=order)].copy()


@implements(np.linalg.pinv)
@operation
def pinv(
    a: Matrices, rcond: ArrayLike | None = None, hermitian: bool = False, *, rtol: ArrayLike | None = None
) -> Array:
    """The pseudoinverse of each matrix. Singular values of at most `rcond`, or `rtol`, times the largest count as zero.
    The default is that of `lstsq`.

    >>> kw.linalg.pinv(np.float32([[3, 4]])).round(4)
    array([[0.12],
           [0.16]], dtype=float32)
    """
    if rcond is not None and rtol is not None:
        raise ValueError("pinv takes rcond or rtol, not both")
    x = matrices_as_read("pinv", a, hermitian)
    return call("pinv", x, tolerances(rtol if rcond is None else rcond, x))


@operation
def _lstsq(a: Matrices, b: Matrices, rcond: ArrayLike | None) -> list[Array]:
    x, sides = matrices(a, b)
    return call_for_results("lstsq", x, sides, tolerances(rcond, x))


@implements(np.linalg.lstsq)
def lstsq(a: Matrices, b: Matrices, rcond: ArrayLike | None = None) -> tuple[Result, Result, Result, Result]:
    """The shortest X that brings A X nearest to B, the squared length of each column of B - A X, the rank of A, and its
    singular values. Unlike NumPy's, it takes batches.

    Singular values of at most `rcond` times the largest count as zero. The default is max(m, n) epsilons, but in single
    precision at most 4 + √min(m, n) of them, and -1 stands for one epsilon. For one matrix outside `jit`, the residuals
    are empty unless it is tall and of full rank, as NumPy's are.

    >>> x, residuals, rank, s = kw.linalg.lstsq(np.float32([[1], [1]]), np.float32([1, 3]))
    >>> x.round(4), residuals.round(4), rank
    (array([2.], dtype=float32), array([2.], dtype=float32), np.int32(1))
    """
    x, residuals, rank, values = _lstsq(a := shaped(a), b, rcond)
    if thread.trace is None and a.ndim == 2 and residuals.ndim == 1 and not a.shape[0] > a.shape[1] == int(rank):
        empty = np.empty(0, residuals.dtype)
        residuals = asarray(empty) if isinstance(residuals, Array) else empty
    return x, residuals, rank, values

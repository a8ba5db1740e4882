"""Cholesky, LU and QR factors, eigenvalues of Hermitian matrices, and singular values. Under `jit`, a result that
nothing reads is not computed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._array import Array, Matrices, Result, implements
from .._indexing import take_along_axis
from .._operation import operation
from .._primitives import call, call_for_results
from .._products import matrices
from ._operands import matrices_as_read, square


class QRResult(NamedTuple):
    Q: Result
    R: Result


class EighResult(NamedTuple):
    eigenvalues: Result
    eigenvectors: Result


class SVDResult(NamedTuple):
    U: Result
    S: Result
    Vh: Result


@implements(np.linalg.cholesky)
@operation
def cholesky(a: Matrices, *, upper: bool = False) -> Array:
    """L with A = L Lᴴ, from the lower triangle of each A; or with `upper`, Lᴴ from the upper triangle. A matrix that is
    not positive definite raises `SingularError`, whose `members` lists all such.

    >>> kw.linalg.cholesky(np.float32([[4, 2], [2, 10]]))
    array([[2., 0.],
           [1., 3.]], dtype=float32)
    """
    x = square("cholesky", a)
    return call("cholesky", x.mT).mT if upper else call("cholesky", x)


@operation
def lu(
    a: Matrices, permute_l: bool = False, overwrite_a: bool = False, check_finite: bool = True, p_indices: bool = False
) -> tuple[Array, ...]:
    """P, L and U with A = P L U, as SciPy's. With `p_indices`, P is the rows for which A = L[P] U, and with `permute_l`
    the results are P L and U. `overwrite_a` and `check_finite` are ignored.

    >>> kw.linalg.lu(np.float32([[1, 3], [2, 4]]), p_indices=True)[::2]
    (array([1, 0], dtype=int32), array([[2., 4.],
           [0., 1.]], dtype=float32))
    """
    permutation, lower, upper = call_for_results("lu", *matrices(a), bool(p_indices or permute_l))
    return (take_along_axis(lower, permutation[..., None], -2), upper) if permute_l else (permutation, lower, upper)


@implements(np.linalg.qr)
@operation
def qr(a: Matrices, mode: str = "reduced") -> QRResult | Array:
    """Q and R with A = Q R. Q has min(m, n) orthonormal columns, or m in the mode "complete". The mode "r" gives R
    alone.

    >>> abs(kw.linalg.qr(np.float32([[3], [4]]), "r"))
    array([[5.]], dtype=float32)
    """
    if mode == "raw":
        raise TypeError('kronwave has no qr in the mode "raw"; its modes are "reduced", "complete" and "r"')
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f'mode is "reduced", "complete" or "r", not {mode!r}')
    factors = QRResult(*call_for_results("qr", *matrices(a), mode == "complete"))
    return factors.R if mode == "r" else factors


def _with_triangle_below(function: str, a: Matrices, triangle: str) -> Array:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f'UPLO is "L" or "U", not {triangle!r}')
    x = square(function, a)
    return x.mT.conj() if triangle.upper() == "U" else x


@implements(np.linalg.eigh)
@operation
def eigh(a: Matrices, UPLO: str = "L") -> EighResult:
    """The ascending eigenvalues of each Hermitian matrix, and its orthonormal eigenvectors as columns. Only the
    triangle that `UPLO` names is read.

    >>> kw.linalg.eigh(np.float32([[2, 1], [1, 2]])).eigenvalues.round(4)
    array([1., 3.], dtype=float32)
    """
    return EighResult(*call_for_results("eigh", _with_triangle_below("eigh", a, UPLO)))


@implements(np.linalg.eigvalsh)
@operation
def eigvalsh(a: Matrices, UPLO: str = "L") -> Array:
    """The eigenvalues of `eigh`, without the work for its vectors."""
    return call("eigvalsh", _with_triangle_below("eigvalsh", a, UPLO))


@implements(np.linalg.svd)
@operation
def svd(a: Matrices, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> SVDResult | Array:
    """U, S and Vh with A = U diag(S) Vh and S descending, or S alone without `compute_uv`. Without `full_matrices`, U
    and Vh have only the vectors that belong to S. With `hermitian`, only the lower triangle is read.

    >>> kw.linalg.svd(np.float32([[0, 2], [-3, 0]])).S
    array([3., 2.], dtype=float32)
    """
    x = matrices_as_read("svd", a, hermitian)
    return SVDResult(*call_for_results("svd", x, bool(full_matrices))) if compute_uv else call("svdvals", x)


@implements(np.linalg.svdvals)
@operation
def svdvals(x: Matrices) -> Array:
    """The singular values of `svd`, without the work for its vectors."""
    return call("svdvals", *matrices(x))

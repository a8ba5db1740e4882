"""The loops that are built in: Kronecker sums and recurrences."""

from __future__ import annotations

from ._array import Array, Matrices
from ._primitives import call
from ._products import matrices, product

__all__ = ["iterate", "kron_sum", "kron_sum_apply", "kron_sum_rows"]


@product
def kron_sum(a: Matrices, b: Matrices, terms: int | None = None) -> Array:
    """The sum of Aᵏ ⊗ Bᵏ over k < `terms`, which is the order of A if it is not given.

    >>> kw.kron_sum(np.float32([[2]]), np.float32([[1, 1], [0, 1]]), 3)
    array([[ 7., 10.],
           [ 0.,  7.]], dtype=float32)
    """
    return call("kron_sum", *matrices(a, b), terms)


@product
def kron_sum_rows(a: Matrices, b: Matrices, terms: int, first: int, end: int) -> Array:
    """The rows of `kron_sum` from `first` up to, but not including, `end`."""
    return call("kron_sum_rows", *matrices(a, b), terms, first, end)


@product
def kron_sum_apply(a: Matrices, b: Matrices, terms: int, x: Matrices) -> Array:
    """The sum of Aᵏ X (Bᵏ)ᵀ over k < `terms`, without forming `kron_sum`."""
    left, right, middle = matrices(a, b, x)
    return call("kron_sum_apply", left, right, terms, middle)


@product
def iterate(m: Matrices, v: Matrices, steps: int, skip: int = 0) -> Array:
    """The states of v ← M v. Row i, from 0, is M to the power `skip` + i + 1, times v.

    >>> fibonacci = kw.asarray([[1, 1], [1, 0]], dtype=kw.Mod(1000))
    >>> kw.iterate(fibonacci, [1, 0], 3, skip=10**18)[:, 1]
    Array([501, 376, 877], dtype=Mod(1000))
    """
    return call("iterate", *matrices(m, v), steps, skip)

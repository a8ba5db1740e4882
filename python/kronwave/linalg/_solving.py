"""Inverses, and linear equations that have one solution."""

from __future__ import annotations

import numpy as np

from .._array import Array, Matrices, implements
from .._operation import operation
from .._primitives import call
from .._products import matrices
from ._operands import square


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


@operation
def solve_triangular(
    a: Matrices,
    b: Matrices,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """X with A X = B, as SciPy's, from one triangle of each A. With `trans` 1 or "T" it solves Aᵀ X = B, and with 2 or
    "C" it solves Aᴴ X = B. `overwrite_b` and `check_finite` are ignored.

    >>> kw.linalg.solve_triangular(np.float32([[2, 1], [0, 4]]), np.float32([4, 8]))
    array([1., 2.], dtype=float32)
    """
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f'trans is 0, 1, 2, "N", "T" or "C", not {trans!r}')
    triangle, sides = matrices(a, b)
    if trans not in (0, "N"):
        transposed, lower = square("solve_triangular", triangle).mT, not lower
        triangle = transposed.conj() if trans in (2, "C") else transposed
    return call("solve_triangular", triangle, sides, bool(lower), bool(unit_diagonal))


@operation
def solve_discrete_lyapunov(a: Matrices, q: Matrices, method: str | None = None) -> Array:
    """X with X = A X Aᴴ + Q, as SciPy's, over batches. The method is chosen for each equation, whatever `method` says.

    >>> kw.linalg.solve_discrete_lyapunov(np.float32([[0.5]]), np.float32([[3]]))
    array([[4.]], dtype=float32)
    """
    return call("lyapunov", *matrices(a, q))


@operation
def solve_stein(a: Matrices, b: Matrices, c: Matrices) -> Array:
    """X with X = A X B + C."""
    return call("stein", *matrices(a, b, c))

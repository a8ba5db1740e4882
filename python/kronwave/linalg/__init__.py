"""Linear algebra over batches, under NumPy's and SciPy's names, in real and complex floats and mod m.

A float result that comes with no warning has at least two right digits, relative to its largest entry.
"""

import numpy as np

from .._products import cross, matmul, outer, tensordot, vecdot
from .._views import matrix_transpose
from ._factorisations import EighResult, QRResult, SVDResult, cholesky, eigh, eigvalsh, lu, qr, svd, svdvals
from ._matrix_functions import SlogdetResult, det, diagonal, expm, matrix_power, multi_dot, slogdet, trace
from ._norms import cond, matrix_norm, norm, vector_norm
from ._rank import lstsq, matrix_rank, null_space, pinv, pivots, rref, solve_any
from ._solving import inv, solve, solve_discrete_lyapunov, solve_stein, solve_triangular

__all__ = [
    "EighResult", "LinAlgError", "QRResult", "SVDResult", "SlogdetResult", "cholesky", "cond", "cross", "det",
    "diagonal", "eigh", "eigvalsh", "expm", "inv", "lstsq", "lu", "matmul", "matrix_norm", "matrix_power",
    "matrix_rank", "matrix_transpose", "multi_dot", "norm", "null_space", "outer", "pinv", "pivots", "qr", "rref",
    "slogdet", "solve", "solve_any", "solve_discrete_lyapunov", "solve_stein", "solve_triangular", "svd", "svdvals",
    "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip

LinAlgError = np.linalg.LinAlgError

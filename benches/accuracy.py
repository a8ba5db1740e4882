#!/usr/bin/env python3
"""The f32 errors in docs/numerics.md: kronwave's beside BLAS's and LAPACK's, against the f64 result.

    benches/accuracy.py target/release/kronwave

It needs NumPy and SciPy, and a GPU to finish soon.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import get_lapack_funcs

Matrix = NDArray[np.floating[Any]]
RNG = np.random.default_rng(1)


def kronwave(binary: str, words: list[str], *operands: Matrix) -> Matrix:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{index}.npy") for index in range(len(operands) + 1)]
        for file, operand in zip(files, operands):
            np.save(file, operand)
        subprocess.run([binary, *words, *files[:-1], "-o", files[-1]], check=True)
        return np.asarray(np.load(files[-1]))


def error(got: Matrix, exact: Matrix) -> str:
    return f"{np.linalg.norm(got - exact) / np.linalg.norm(exact):.1e}"


def products(binary: str) -> None:
    normal, uniform = RNG.standard_normal, RNG.random
    for depth, name, draw in (128, "normal", normal), (4096, "normal", normal), (4096, "uniform", uniform):
        a, b = draw((4096, depth)).astype("f4"), draw((depth, 2048)).astype("f4")
        exact = a.astype("f8") @ b
        plain, fast = (error(kronwave(binary, ["matmul", *flags], a, b), exact) for flags in ([], ["--fast"]))
        print(f"depth {depth}, {name}: BLAS {error(a @ b, exact)}, kronwave {plain}, --fast {fast}")


def inverses(binary: str) -> None:
    for order in 88, 1000, 4096:
        left, right = (np.linalg.qr(RNG.standard_normal((order, order)))[0] for _ in range(2))
        matrices = {
            "normal": RNG.standard_normal((order, order)),
            "graded to 1e-3": left * np.logspace(0, -3, order) @ right,
            "graded to 1e-5": left * np.logspace(0, -5, order) @ right,
            "one of 1e-5": left * np.r_[np.ones(order - 1), 1e-5] @ right,
        }
        for name, wide in matrices.items():
            a = wide.astype("f4")
            exact = np.linalg.inv(a.astype("f8"))
            getrf, getri = get_lapack_funcs(("getrf", "getri"), (a,))
            theirs = getri(*getrf(a)[:2], lwork=64 * order)[0]
            ours = kronwave(binary, ["inverse", "--force"], a)
            print(f"order {order}, {name}: kronwave {error(ours, exact)}, LAPACK {error(theirs, exact)}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    products(sys.argv[1])
    inverses(sys.argv[1])

#!/usr/bin/env python3
"""The errors of the factorisations in docs/numerics.md: kronwave's beside LAPACK's, in f32, as rows of that table.

    benches/factor_accuracy.py target/release/kronwave [ORDER...]

It needs NumPy and SciPy.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg  # type: ignore[import-untyped, import-not-found, unused-ignore]

Matrix = NDArray[Any]
# A relative error, from a matrix and the results for it in f64.
Measure = Callable[..., float]

RNG = np.random.default_rng(1)
SPACING = float(np.finfo(np.float32).eps)


def orthonormal(rows: int, cols: int) -> Matrix:
    return np.linalg.qr(RNG.standard_normal((rows, cols)))[0]


def spectra(order: int) -> list[Matrix]:
    """Spread, graded, clustered at either end, and of half the rank."""
    at = np.arange(order) / order
    return [1 - 0.9 * at, SPACING**at, np.where(at == 0, 1, 1e-4), np.where(at > 0.8, 1e-4, 1), 1.0 * (at < 0.5)]


def general(order: int) -> list[Matrix]:
    shaped = [orthonormal(order, order) * values @ orthonormal(order, order) for values in spectra(order)]
    return [RNG.standard_normal((order, order)), *shaped]


def symmetric(values: Matrix) -> Matrix:
    basis = orthonormal(len(values), len(values))
    a: Matrix = basis * values @ basis.T
    return np.asarray((a + a.T) / 2)


def indefinite(order: int) -> list[Matrix]:
    return [symmetric(values * RNG.choice([-1, 1], order)) for values in spectra(order)]


def definite(order: int) -> list[Matrix]:
    return [symmetric(values + 1e-4) for values in spectra(order)]


def systems(order: int) -> list[Matrix]:
    """Four times as many equations as unknowns, with the right-hand side as a last column."""
    return [RNG.standard_normal((4 * order, order + 1)) for _ in range(5)]


def generators(order: int) -> list[Matrix]:
    return [RNG.standard_normal((order, order)) * size / order**0.5 for size in (0.01, 0.3, 1, 3, 10)]


def gap(got: Matrix, wanted: Matrix) -> float:
    return float(np.linalg.norm(got - wanted) / np.linalg.norm(wanted))


def skew(q: Matrix) -> float:
    return gap(q.T @ q, np.eye(q.shape[1]))


def fit(a: Matrix) -> Matrix:
    return np.asarray(linalg.lstsq(a[:, :-1], a[:, -1:])[0])


class Job(NamedTuple):
    # An assignment of the results.
    script: str
    matrices: Callable[[int], list[Matrix]]
    peer: Callable[[Matrix], Iterable[Matrix]]
    measures: dict[str, Measure]


JOBS = [
    Job(
        "L = cholesky(A)",
        definite,
        lambda a: [linalg.cholesky(a, lower=True)],
        {"`cholesky`: L Lᵀ against A": lambda a, lower: gap(lower @ lower.T, a)},
    ),
    Job("P, L, U = lu(A)", general, linalg.lu, {"`lu`: P L U against A": lambda a, p, lower, u: gap(p @ lower @ u, a)}),
    Job(
        "X = solve_triangular(A, A.mT)",
        lambda order: [linalg.cholesky(a) for a in definite(order)],
        lambda a: [linalg.solve_triangular(a, a.T)],
        {"`solve_triangular`: X": lambda a, x: gap(x, linalg.solve_triangular(a, a.T))},
    ),
    Job(
        "Q, R = qr(A)",
        general,
        linalg.qr,
        {"`qr`: Q R against A": lambda a, q, r: gap(q @ r, a), "`qr`: Qᵀ Q against I": lambda a, q, r: skew(q)},
    ),
    Job(
        "w, V = eigh(A)",
        indefinite,
        lambda a: linalg.eigh(a, driver="evd"),
        {
            "`eigh`: V diag(w) Vᵀ against A": lambda a, w, v: gap(v * w @ v.T, a),
            "`eigh`: Vᵀ V against I": lambda a, w, v: skew(v),
            "`eigh`: w": lambda a, w, v: gap(w, linalg.eigvalsh(a)),
        },
    ),
    Job(
        "U, S, Vh = svd(A)",
        general,
        linalg.svd,
        {
            "`svd`: U diag(S) Vᵀ against A": lambda a, u, s, vh: gap(u * s @ vh, a),
            "`svd`: Uᵀ U and Vᵀ V against I": lambda a, u, s, vh: max(skew(u), skew(vh)),
            "`svd`: S": lambda a, u, s, vh: gap(s, linalg.svdvals(a)),
        },
    ),
    Job(
        "X = lstsq(A[..., :-1], A[..., -1:])[0]",
        systems,
        lambda a: [fit(a)],
        {"`lstsq`: X": lambda a, x: gap(x, fit(a))},
    ),
    Job(
        "E = expm(A)",
        generators,
        lambda a: [linalg.expm(a)],
        {"`expm`, beside SciPy's": lambda a, e: gap(e, linalg.expm(a))},
    ),
]


def evaluated(binary: str, script: str, batch: Matrix) -> list[Matrix]:
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, f"{name}.npy") for name in script.split(" = ")[0].split(", ")}
        np.save(source := Path(folder, "source.npy"), batch)
        saves = [f"--save={name}={file}" for name, file in files.items()]
        subprocess.run([binary, "eval", script, f"A={source}", *saves], check=True)
        return [np.load(file) for file in files.values()]


def worst(measure: Measure, batch: Matrix, results: Iterable[Iterable[Matrix]]) -> str:
    """The largest error of any matrix, in spacings."""
    errors = (measure(*(x.astype(float) for x in (a, *own))) for a, own in zip(batch, results, strict=True))
    return f"{max(errors) / SPACING:.1f}"


def main(binary: str, *orders: str) -> None:
    for job in JOBS:
        cells: dict[str, list[str]] = {title: [] for title in job.measures}
        for order in orders or ("7", "32", "100", "300"):
            batch = np.array(job.matrices(int(order)), np.float32)
            ours = list(zip(*evaluated(binary, job.script, batch), strict=True))
            theirs = [job.peer(a) for a in batch]
            for title, measure in job.measures.items():
                cells[title].append(f"{worst(measure, batch, ours)} / {worst(measure, batch, theirs)}")
        for title, row in cells.items():
            print("|", " | ".join([title, *row]), "|", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])

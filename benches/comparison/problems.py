"""The peers' operands, of the same kinds as kronwave's, and a check of their results on sampled rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from .cases import Case

Host = np.ndarray[Any, Any]
RNG = np.random.default_rng()
SAMPLES = 16


def float_type(case: Case) -> str | None:
    """The type that a peer computes in. Mod m it is the narrowest that holds every sum exactly, if any does."""
    if case.modulus is None:
        return "float64" if case.double else "float32"
    depth = {"kron-sum": max(case.sizes), "iterate": case.sizes[-1], "matmul": case.sizes[-1]}.get(case.workload)
    largest = (case.modulus - 1) ** 2 * depth if depth else np.inf
    return "float32" if largest < 2**24 else "float64" if largest < 2**53 else None


def uniform(shape: tuple[int, ...], dtype: str, low: float, high: float) -> Host:
    array: Host = np.empty(shape, dtype)

    def fill(part: Host, rng: np.random.Generator) -> None:
        rng.random(out=part, dtype=part.dtype)
        part *= high - low
        part += low

    parts = np.array_split(array.reshape(-1), 1 + array.size // 2**22)
    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, parts, RNG.spawn(len(parts))))
    return array


def orthogonal(order: int, dtype: str) -> Host:
    matrix: Host = np.linalg.qr(RNG.standard_normal((order, order)))[0]
    return matrix.astype(dtype, order="C")


def invertible(batch: int, order: int, dtype: str) -> Host:
    """Dense and diagonally dominant, with the rows shuffled."""
    matrices = uniform((batch, order, order), dtype, -1, 1)
    matrices[:, RNG.permutation(order), np.arange(order)] = order + 1
    return matrices[0] if batch == 1 else matrices


def operands(case: Case, dtype: str) -> list[Host]:
    def dense(*shape: int) -> Host:
        return RNG.integers(case.modulus, size=shape).astype(dtype) if case.modulus else uniform(shape, dtype, -1, 1)

    def steady(order: int) -> Host:
        return dense(order, order) if case.modulus else orthogonal(order, dtype)

    match case.workload, case.sizes:
        case "kron-sum", (order, _):
            return [steady(order), steady(order)]
        case "iterate", (_, order):
            return [steady(order), dense(order)]
        case "matmul", (batch, rows, cols, depth):
            return [dense(batch * rows, depth), dense(depth, cols)]
        case "inverse", (batch, order):
            return [dense(order, order) if case.modulus else invertible(batch, order, dtype)]
        case "lyapunov", (order,):
            return [0.9 * steady(order), dense(order, order)]
    return [uniform(case.sizes * 2, dtype, 0.5, 1.5) for _ in range(2)]


def error(case: Case, given: list[Host], rows_of: Callable[[list[int]], Host], length: int) -> float:
    """The relative error of some rows of a result, which has `length` of them. Mod m it is the share of
    entries that differ."""
    rows: list[int] = sorted({length - 1, *RNG.integers(length, size=SAMPLES).tolist()})

    def wide(array: Host) -> Host:
        return array.astype(np.int64 if case.modulus else np.float64)

    def times(a: Host, b: Host) -> Host:
        product: Host = a @ b
        return product % case.modulus if case.modulus else product

    got, a, b = wide(rows_of(rows)), given[0], given[-1]
    match case.workload, case.sizes:
        case "kron-sum", (order, terms):
            left, right = ([wide(np.eye(order))[index]] for index in np.divmod(rows, order))
            for _ in range(terms - 1):
                left.append(times(left[-1], wide(a)))
                right.append(times(right[-1], wide(b)))
            wanted = times(np.stack(left, axis=2), np.stack(right, axis=1))
        case "iterate", (steps, _):
            wanted, square = np.tile(wide(b), (len(rows), 1)), wide(a)
            for bit in range(steps.bit_length()):
                chosen = (np.array(rows) + 1) >> bit & 1 == 1
                wanted[chosen] = times(wanted[chosen], square.T)
                square = times(square, square)
        case "matmul", _:
            wanted = times(wide(a[rows]), wide(b))
        case "inverse", (1, order):
            got, wanted = times(got, wide(a)), (np.arange(order) == np.array(rows)[:, None]).astype(int)
        case "inverse", (_, order):
            got, wanted = times(got, wide(a[rows])), np.tile(np.eye(order), (len(rows), 1, 1))
        case "lyapunov", _:
            wanted = wide(a[rows]) @ wide(rows_of(list(range(length)))) @ wide(a).T + b[rows]
        case _:
            wanted = 1 / wide(a[rows]) + 1 / wide(b[rows])
    got = got.reshape(wanted.shape)
    return float(np.mean(got != wanted) if case.modulus else np.abs(got - wanted).max() / np.abs(wanted).max())


def tolerance(case: Case) -> float:
    """Loose, as it only has to tell a wrong formulation from a right one."""
    return 0 if case.modulus else 1e-9 if case.double else 1e-3

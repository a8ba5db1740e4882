"""The peers' formulations. Each that applies to a case is timed, and the fastest right one counts.

Mod m they compute in floats that hold every sum exactly, and their results stay floats.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from .cases import Case
from .libraries import Array, Library


class Method(NamedTuple):
    name: str
    # Takes the library, the case and the operands.
    run: Callable[..., Array]
    # Whether it is several launches with no wait between them, so that a CUDA graph can hold it.
    capturable: bool = False


def reduced(lib: Library, case: Case, array: Array) -> Array:
    return lib.xp.remainder(array, case.modulus, out=array) if case.modulus else array


def powers(lib: Library, case: Case, matrices: Array, count: int) -> Array:
    """The first `count` powers of each of a stack of matrices, from the identity on, by one product a doubling."""
    stack, order, _ = matrices.shape
    table = lib.empty((stack, max(count, 2) * order, order), matrices)
    table[:, :order] = lib.eye(order, matrices)
    table[:, order : 2 * order] = matrices
    top = 1
    while top + 1 < count:
        more = min(top, count - 1 - top)
        later = table[:, (top + 1) * order : (top + 1 + more) * order]
        lib.xp.matmul(table[:, order : (1 + more) * order], table[:, top * order : (top + 1) * order], out=later)
        reduced(lib, case, later)
        top += more
    return table[:, : count * order].reshape(stack, count, order, order)


def kron_sum_permuted(lib: Library, case: Case, a: Array, b: Array, halves: bool = False) -> Array:
    order, terms = case.sizes
    table = powers(lib, case, lib.xp.stack([a, b]), terms).reshape(2, terms, order**2)
    if halves:
        table = table.half()
        product = lib.xp.mm(table[0].T, table[1], out_dtype=a.dtype)
    else:
        product = table[0].T @ table[1]
    permuted, gamma = product.reshape((order,) * 4).swapaxes(1, 2), lib.empty((order,) * 4, a)
    if case.modulus:
        lib.xp.remainder(permuted, case.modulus, out=gamma)
    else:
        gamma[...] = permuted
    return gamma.reshape(order**2, order**2)


def kron_sum_in_place(lib: Library, case: Case, a: Array, b: Array) -> Array:
    """Row (i, p) of the sum is itself a product, so a batch of them for each i needs no permutation."""
    order, terms = case.sizes
    table = powers(lib, case, lib.xp.stack([a, b]), terms)
    left, right = lib.empty((order, order, terms), a), lib.empty((order, terms, order), a)
    left[...], right[...] = table[0].swapaxes(0, 1).swapaxes(1, 2), table[1].swapaxes(0, 1)
    gamma = lib.empty((order,) * 4, a)
    for row in range(order):
        lib.xp.matmul(left[row : row + 1], right, out=gamma[row])
    return reduced(lib, case, gamma).reshape(order**2, order**2)


def iterate(lib: Library, case: Case, m: Array, v: Array) -> Array:
    """The jumps are in f64, as kronwave's are."""
    steps, order = case.sizes
    block = 1 << math.isqrt(steps - 1).bit_length()
    near = powers(lib, case, lib.converted(m, lib.xp.float64)[None], block + 1)[0]
    far = powers(lib, case, near[block:], -(-steps // block))[0]
    starts = reduced(lib, case, far.reshape(-1, order) @ lib.converted(v, lib.xp.float64)).reshape(-1, order)
    states = lib.converted(starts, m.dtype) @ lib.converted(near[1:].reshape(-1, order), m.dtype).T
    return reduced(lib, case, states).reshape(-1, order)[:steps]


def smith(lib: Library, case: Case, a: Array, q: Array) -> Array:
    """The host reads one norm a round, to know when to stop."""
    while float((a * a).sum()) > (2e-16 if case.double else 1e-7):
        q, a = a @ q @ a.T + q, a @ a
    return q


@cache
def fused_reciprocals(lib: Library) -> Any:
    if lib.name == "cupy":
        return lib.xp.ElementwiseKernel("T a, T b", "T c", "c = T(1) / a + T(1) / b", "recip_add")
    from torch.cuda.jiterator import _create_jit_fn

    return _create_jit_fn("template <typename T> T recip_add(T a, T b) { return T(1) / a + T(1) / b; }")


def recip_add(lib: Library, case: Case, a: Array, b: Array) -> Array:
    total = lib.xp.reciprocal(a)
    total += lib.xp.reciprocal(b)
    return total


def lapack_inverse(lib: Library, case: Case, a: Array) -> Array:
    """NumPy's own inverse always computes in f64. The transpose is in LAPACK's order already."""
    from scipy.linalg import get_lapack_funcs

    getrf, getri = get_lapack_funcs(("getrf", "getri"), (a,))
    factors, pivots, _ = getrf(a.T)
    return getri(factors, pivots, lwork=64 * len(a), overwrite_lu=True)[0].T


def scipy_lyapunov(lib: Library, case: Case, a: Array, q: Array) -> Array:
    from scipy.linalg import solve_discrete_lyapunov

    return solve_discrete_lyapunov(a, q)


def methods(lib: Library, case: Case, dtype: str) -> list[Method]:
    on_cpu = lib.name == "cpu"
    match case.workload:
        case "kron-sum":
            found = [Method("one product, then a permutation", kron_sum_permuted, True)]
            found += [Method("a batched product for each row of A", kron_sum_in_place, True)]
            if lib.name == "torch" and case.modulus and case.modulus <= 2**11 and dtype == "float32":
                found += [Method("one f16 product, then a permutation", partial(kron_sum_permuted, halves=True), True)]
            return found
        case "iterate":
            return [Method("jump ahead, then one product", iterate, True)]
        case "matmul":
            found = [Method("one product", lambda lib, case, a, b: reduced(lib, case, a @ b))]
            if case.sizes[2] == 1:
                found += [Method("matrix times vector", lambda lib, case, a, b: reduced(lib, case, a @ b[:, 0]))]
            return found
        case "inverse" if lib.name == "torch":
            return [Method("linalg.inv_ex", lambda lib, _, a: lib.xp.linalg.inv_ex(a).inverse)]
        case "inverse":
            found = [Method("linalg.inv", lambda lib, _, a: lib.xp.linalg.inv(a))]
            return found + [Method("LAPACK's getrf and getri", lapack_inverse)] * (on_cpu and case.sizes[0] == 1)
        case "lyapunov":
            return [Method("SciPy's solve_discrete_lyapunov", scipy_lyapunov) if on_cpu else Method("doubling", smith)]
    found = [Method("three passes", recip_add)]
    return found + [Method("one fused kernel", lambda lib, _, a, b: fused_reciprocals(lib)(a, b))] * (not on_cpu)


def round_trips(lib: Library, compute: Callable[..., Array], given: list[Any]) -> dict[str, Callable[[], Array]]:
    """The ways to run a job from host arrays into a host array that is kept."""
    shown = lib.download(compute(*map(lib.upload, given)))
    result = np.empty(shown.shape, shown.dtype)
    trips = {"pageable": lambda: lib.download(compute(*map(lib.upload, given)), result)}
    if lib.name == "torch":
        tensors = [lib.xp.from_numpy(array) for array in (*given, result)]
        pinned = [tensor.pin_memory() for tensor in tensors]

        def staged() -> Array:
            sent = [kept.copy_(tensor).cuda(non_blocking=True) for kept, tensor in zip(pinned, tensors[:-1])]
            return tensors[-1].copy_(pinned[-1].copy_(compute(*sent))).numpy()

        trips["through pinned memory"] = staged
    return trips

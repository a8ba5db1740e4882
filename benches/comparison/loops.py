"""The loops that `kronwave bench` runs as scripts, written for JAX and for the Python package, and JAX's times.

`python -m comparison.loops CASE...` prints one JSON object a line, as `kronwave bench --json` does. Each formulation is
checked against itself in NumPy's f64, and the fastest right one counts.
"""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .libraries import WARM_UP_AFTER_PAUSE_MS, clocked_ms, median_ms

# An array of NumPy's, JAX's or kronwave's, and that library's namespace.
Array = Any
Namespace = Any
Inverse = Callable[[Namespace, Array], tuple[Array, Array]]
Formulation = Callable[..., Array]

STATES, SEEN, KALMAN_STEPS, SINKHORN_ROUNDS = 10, 3, 200, 500
CHECKED_FILTERS = 16
TIMED_MS = 250


def loops_of(xp: Namespace) -> Namespace:
    return xp if hasattr(xp, "scan") else sys.modules["jax"].lax


def wall_ms(call: Callable[[], object]) -> float:
    median_ms(partial(clocked_ms, call), WARM_UP_AFTER_PAUSE_MS)
    return median_ms(partial(clocked_ms, call), TIMED_MS)


def judged(result: Array, wanted: Array) -> dict[str, Any]:
    """The largest relative error of the first entries, and whether that is small."""
    error = float(np.abs(np.asarray(result)[: len(wanted)] / wanted - 1).max())
    return {"error": error if np.isfinite(error) else None, "right": error < 1e-3}


def by_lu(xp: Namespace, s: Array) -> tuple[Array, Array]:
    """The inverses, and the logarithms of the determinants."""
    return xp.linalg.inv(s), xp.linalg.slogdet(s)[1]


def by_cofactors(xp: Namespace, s: Array) -> tuple[Array, Array]:
    """The same for order 3, with no pivoting and no call of a library."""
    adjugate = xp.stack([xp.cross(s[:, (row + 1) % 3], s[:, (row + 2) % 3]) for row in range(3)], axis=-1)
    determinant = (s[:, 0] * adjugate[:, :, 0]).sum(-1)
    return adjugate / determinant[:, None, None], xp.log(determinant)


def by_products(a: Array, b: Array) -> Array:
    return a @ b


def by_sums(a: Array, b: Array) -> Array:
    """A product that XLA fuses with its neighbours, where it would call cuBLAS for `@`."""
    return (a[..., None] * b[..., None, :, :]).sum(-2)


def kalman(
    invert: Inverse, times: Callable[[Array, Array], Array], xp: Namespace, a: Array, c: Array, seen: Array
) -> Array:
    def step(state: tuple[Array, ...], y: Array) -> tuple[tuple[Array, ...], None]:
        x, p, total = state
        inverse, size = invert(xp, times(times(c, p), c.mT) + xp.eye(SEEN, dtype=a.dtype))
        error, gain = y[:, None] - times(c, x), times(times(p, c.mT), inverse)
        total = total - (times(times(error.mT, inverse), error)[:, 0, 0] + size) / 2
        p = times(times(a, p - times(times(gain, c), p)), a.mT) + xp.eye(STATES, dtype=a.dtype)
        return (times(a, x + times(gain, error)), p, total), None

    state: tuple[Array, ...] = (a[..., :1] * 0, a * 0 + xp.eye(STATES, dtype=a.dtype), a[:, 0, 0] * 0)
    if xp is np:
        for y in seen:
            state = step(state, y)[0]
        return state[2]
    return loops_of(xp).scan(step, state, seen)[0][2]


def sinkhorn(xp: Namespace, k: Array) -> Array:
    def goes_on(state: tuple[Array, ...]) -> Array:
        return (state[2] < SINKHORN_ROUNDS) & (abs(state[0]).max() > 0)

    def step(state: tuple[Array, ...]) -> tuple[Array, ...]:
        u = 1 / (k @ state[1])
        return u, 1 / (k.T @ u), state[2] + 1

    state: tuple[Array, ...] = (k[0] * 0 + 1, k[0] * 0 + 1, 0)
    if xp is np:
        while goes_on(state):
            state = step(state)
        return state[0]
    return loops_of(xp).while_loop(goes_on, step, state)[0]


def problem(name: str) -> tuple[dict[str, Formulation], list[Array], Array]:
    """The formulations of a case, its operands, and the first entries of its true result."""
    workload, sizes = name.split("-")
    size, *steps = map(int, sizes.split("x"))
    rng = np.random.default_rng()
    if workload == "sinkhorn":
        k = rng.random((size, size), np.float32) + np.float32(0.5)
        return {"while_loop": sinkhorn}, [k], sinkhorn(np, k.astype(float))
    shapes = [(size, STATES, STATES), (size, SEEN, STATES), (steps[0] if steps else KALMAN_STEPS, SEEN)]
    a, c, seen = (rng.uniform(-0.2 * 3**0.5, 0.2 * 3**0.5, shape).astype(np.float32) for shape in shapes)
    formulations: dict[str, Formulation] = {
        "scan": partial(kalman, by_lu, by_products),
        "scan, with cofactors and products as sums": partial(kalman, by_cofactors, by_sums),
    }
    first = (array[:CHECKED_FILTERS].astype(float) for array in (a, c))
    return formulations, [a, c, seen], formulations["scan"](np, *first, seen.astype(float))


def measure(name: str) -> dict[str, Any]:
    import jax

    formulations, operands, wanted = problem(name)
    sent = [jax.device_put(operand) for operand in operands]

    def timed(method: str) -> dict[str, Any]:
        call = jax.jit(partial(formulations[method], jax.numpy))
        verdict = judged(call(*sent), wanted)
        return {
            "method": method,
            "device_ms": None,
            "wall_ms": wall_ms(lambda: call(*sent).block_until_ready()),
            **verdict,
        }

    tried = [timed(method) for method in formulations]
    best = min(tried, key=lambda record: (not record["right"], record["wall_ms"]))
    return {"case": name, **best, "tried": tried}


def main(*names: str) -> None:
    os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = "highest"
    import jax

    print(json.dumps({"versions": {"JAX": f"{jax.__version__} on the {jax.default_backend().upper()}"}}), flush=True)
    for name in names:
        print(json.dumps(measure(name)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Times the cases of `calls.py` in one library, by wall time and with the operands in its own memory.

`python -m comparison.callers LIBRARY CASE...` prints one JSON object a line, as `kronwave bench --json` does.
"""

import ctypes
import ctypes.util
import json
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .calls import CHECKED, ENTRYWISE, FLOATS, RINGS, Call, Host
from .libraries import CuPy, Library, Torch, clocked_ms

# A call that takes longer is timed once more, and no oftener.
SLOW_MS = 1000
TOLERANCE = 1e-3


class Way(NamedTuple):
    name: str
    job: Callable[[], Any]
    # Brings what the job gives to the host, or is none if that cannot be checked.
    fetch: Callable[[Any], list[Host]] | None


def formulations(xp: Any, function: str) -> dict[str, Callable[..., Any]]:
    """PyTorch's forms that end in `_ex` do not wait for the device to check for a failure."""
    linalg, is_torch = xp.linalg, xp.__name__ == "torch"
    if function in ENTRYWISE:
        return {function: partial(ENTRYWISE[function], xp)}
    match function:
        case "matmul":
            return {"matmul": lambda a, b: a @ b}
        case "gram":
            return {"matmul": lambda a: a.T @ a}
        case "cholesky" | "solve" | "inv" if is_torch:
            return {f"{function}_ex": lambda *operands: getattr(linalg, f"{function}_ex")(*operands)[0]}
        case "lstsq":
            return {"lstsq": lambda a, b: linalg.lstsq(a, b)[0]}
        case "expm" if is_torch:
            return {"matrix_exp": linalg.matrix_exp}
        case "rank":
            return {"matrix_rank": linalg.matrix_rank}
    return {function: getattr(linalg, function)} if hasattr(linalg, function) else {}


def fetched(download: Callable[[Any], Host], call: Call, results: Any) -> list[Host]:
    parts = results if isinstance(results, tuple | list) else [results]
    return [download(part[:CHECKED] if call.sizes[0] > 1 else part) for part in parts]


def in_kronwave(call: Call, operands: list[Host]) -> list[Way]:
    import kronwave as kw

    fetch = partial(fetched, np.asarray, call)
    if call.type == "int8":
        return [Way("from host to host", partial(kw.exact.det, *operands), fetch)]
    dtype = FLOATS.get(call.type) or (kw.GF(256) if call.type == "gf256" else kw.Mod(RINGS[call.type]))
    sent = [kw.asarray(operand, dtype) for operand in operands]
    return [Way(name, partial(kw.jit(run), *sent), fetch) for name, run in formulations(kw, call.function).items()]


def in_cuda(lib: Library, call: Call, operands: list[Host]) -> list[Way]:
    if call.type in RINGS or (lib.name == "cupy" and call.function == "lstsq" and call.sizes[0] > 1):
        return []
    sent, fetch = [lib.upload(operand) for operand in operands], partial(fetched, lib.download, call)
    return [Way(name, partial(run, *sent), fetch) for name, run in formulations(lib.xp, call.function).items()]


def in_flint(call: Call, operands: list[Host]) -> list[Way]:
    import flint

    if call.type not in ("mod31", "mod61", "int8"):
        return []
    flint.ctx.threads = os.cpu_count() or 1
    name = f"FLINT on {flint.ctx.threads} threads"
    if call.type == "int8":
        return [Way(name, flint.fmpz_mat(operands[0].tolist()).det, lambda det: [np.array(int(det), object)])]

    def fetch(matrix: Any) -> list[Host]:
        return [np.array([[int(matrix[row, col]) for col in range(CHECKED)] for row in range(matrix.nrows())], "u8")]

    a, *rest = (flint.nmod_mat(operand.tolist(), RINGS[call.type]) for operand in operands)
    return [Way(name, partial(a.__mul__, *rest) if rest else a.inv, fetch)]


def in_m4ri(call: Call, _: list[Host]) -> list[Way]:
    """M4RI draws random operands of its own, and its results are not checked."""
    if call.type != "gf2":
        return []
    m4ri, (batch, *sizes) = ctypes.CDLL(ctypes.util.find_library("m4ri")), call.sizes

    def c(function: str, *arguments: Any) -> ctypes.c_void_p:
        getattr(m4ri, function).restype = ctypes.c_void_p
        return ctypes.c_void_p(getattr(m4ri, function)(*arguments))

    matrices = [c("mzd_init", rows, cols) for rows, cols in zip(sizes, sizes[1:], strict=False)]
    for matrix in matrices:
        c("mzd_randomize", matrix)
    has_threads = hasattr(m4ri, "mzd_mul_mp")

    def one(_: int) -> None:
        if has_threads and batch > 1:
            # The members of a batch have a thread each already.
            m4ri.omp_set_num_threads(1)
        if call.function == "matmul":
            result = c("mzd_mul_mp" if has_threads else "mzd_mul", None, *matrices, 0)
        else:
            c("mzd_echelonize", result := c("mzd_copy", None, *matrices), call.function == "rref")
        c("mzd_free", result)

    # Only a build with OpenMP is safe to call from several threads.
    threads = (os.cpu_count() or 1) if has_threads else 1
    pool, name = ThreadPoolExecutor(threads), f"M4RI on {threads} thread{'s' * (threads > 1)}"
    return [Way(name, lambda: list(pool.map(one, range(batch))), None)]


def timed(lib: Library, call: Call, operands: list[Host], way: Way) -> dict[str, Any]:
    results: list[Any] = []
    first_ms = clocked_ms(lambda: results.append(way.job()), lib.wait)
    error = call.error(operands, way.fetch(results.pop())) if way.fetch else 0.0
    is_slow = first_ms > SLOW_MS and (second_ms := clocked_ms(way.job, lib.wait)) > SLOW_MS
    return {
        "method": way.name,
        "wall_ms": second_ms if is_slow else lib.wall_ms(way.job),
        "error": error if np.isfinite(error) else None,
        "right": error < TOLERANCE,
        "checked": way.fetch is not None,
    }


def main(library: str, *names: str) -> None:
    lib = {"torch": Torch, "cupy": CuPy}.get(library, Library)()
    ways: Any = {"kronwave": in_kronwave, "flint": in_flint, "m4ri": in_m4ri}.get(library, partial(in_cuda, lib))
    for name in names:
        call = Call.parse(name)
        operands = call.operands()
        tried = [timed(lib, call, operands, way) for way in ways(call, operands)]
        best = min(tried, key=lambda record: (not record["right"], record["wall_ms"]), default={})
        print(json.dumps({"case": name, **best}), flush=True)
        lib.release()


if __name__ == "__main__":
    main(*sys.argv[1:])

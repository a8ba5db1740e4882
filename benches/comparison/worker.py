"""One peer in a process of its own, as a CUDA error can spoil a whole process.

`python -m comparison.worker PEER CASE...` prints one JSON object a line, as `kronwave bench --json` does.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import metadata, util
from typing import Any

import numpy as np

from . import problems
from .cases import Case
from .libraries import CuPy, Job, Library, Timing, Torch, TorchTF32
from .methods import Method, methods, round_trips
from .problems import Host

Record = dict[str, Any]
# A call that takes longer is timed once, without a warm-up.
SLOW_MS = 1000
TF32_TOLERANCE = 0.1


def judged(name: str, case: Case, timing: Timing, error: float) -> Record:
    right = error <= problems.tolerance(case)
    return {"method": name, **timing._asdict(), "error": error if np.isfinite(error) else None, "right": right}


def on_host(lib: Library, name: str, case: Case, given: list[Host], job: Job) -> Record:
    """A job that ends with its result in host memory."""
    start = time.perf_counter()
    result = job()
    first_ms = (time.perf_counter() - start) * 1e3
    error = problems.error(case, given, lambda rows: result[rows], len(result))
    slow = lib.name == "cpu" and first_ms > SLOW_MS
    return judged(name, case, Timing(None, first_ms if slow else lib.wall_ms(job)), error)


def attempts(lib: Library, method: Method, case: Case, given: list[Host], sent: list[Any]) -> Iterator[Record]:
    compute = partial(method.run, lib, case)
    if lib.name == "cpu":
        yield on_host(lib, method.name, case, given, partial(compute, *given))
    elif case.through_host:
        for way, job in round_trips(lib, compute, given).items():
            yield on_host(lib, f"{method.name}, {way}", case, given, job)
    else:
        result = compute(*sent)
        error = problems.error(case, given, lambda rows: lib.download(result[rows]), len(result))
        yield judged(method.name, case, lib.timing(partial(compute, *sent), method.capturable), error)


def flint_inverse(lib: Library, case: Case) -> Record:
    """Only the inversion is timed, not the conversions."""
    from flint import ctx, nmod_mat

    ctx.threads = os.cpu_count() or 1
    [a] = problems.operands(case, "int64")
    matrix, order = nmod_mat(a.tolist(), case.modulus), len(a)
    inverse = matrix.inv()

    def rows_of(rows: list[int]) -> Host:
        return np.array([[int(inverse[row, col]) for col in range(order)] for row in rows])

    error = problems.error(case, [a], rows_of, order)
    return judged(f"FLINT's nmod_mat_inv, on {ctx.threads} threads", case, lib.timing(matrix.inv, False), error)


def measure(lib: Library, case: Case) -> Record:
    """The fastest right method's figures, with every attempt. A peer with no method gives no figures."""
    tried: list[Record] = []
    failures: list[str] = []

    def guarded(name: str, records: Callable[[], Any]) -> None:
        try:
            tried.extend(records())
        except Exception as error:  # One library's fault must not cost the other methods their figures.
            failures.append(f"{name}: {type(error).__name__}: {str(error)[:300]}")
            # After a fatal CUDA error this raises too, and the measurement starts a new process.
            lib.wait()

    if dtype := problems.float_type(case):
        given = problems.operands(case, dtype)
        sent = [lib.upload(array) for array in given]
        for method in methods(lib, case, dtype):
            guarded(method.name, partial(attempts, lib, method, case, given, sent))
    elif lib.name == "cpu" and case.workload == "inverse" and case.sizes[0] == 1 and util.find_spec("flint"):
        guarded("FLINT", lambda: [flint_inverse(lib, case)])
    if isinstance(lib, TorchTF32):
        tried = [{**record, "right": record["error"] is not None and record["error"] < TF32_TOLERANCE} for record in tried]
    failures += [f"{record['method']}: a wrong result" for record in tried if not record["right"]]
    right = [record for record in tried if record["right"]]
    best = min(right, key=lambda record: record["device_ms"] or record["wall_ms"], default={})
    return {"case": case.name, **best, "tried": tried, "failures": failures}


def main(peer: str, *names: str) -> None:
    lib = {"torch": Torch, "tf32": TorchTF32, "cupy": CuPy, "cpu": Library}[peer]()
    versions = lib.versions()
    for title, module, package in [("SciPy", "scipy", "scipy"), ("python-flint", "flint", "python-flint")]:
        if peer == "cpu" and util.find_spec(module):
            versions[title] = metadata.version(package)
            # Now, so that no timed call includes the import.
            __import__("scipy.linalg" if module == "scipy" else module)
    print(json.dumps({"versions": versions}), flush=True)
    for name in names:
        print(json.dumps(measure(lib, Case.parse(name))), flush=True)
        lib.release()


if __name__ == "__main__":
    main(*sys.argv[1:])

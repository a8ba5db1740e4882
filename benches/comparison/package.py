"""The Python package's own times: what a call costs, and the loops under `kw.jit`.

`python -m comparison.package CASE...` prints one JSON object a line, as `kronwave bench --json` does.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import kronwave as kw
import numpy as np

from .loops import judged, problem, wall_ms

IMPORTS = 5
TIMED_IMPORT = "import numpy, time; start = time.perf_counter(); import kronwave; print(time.perf_counter() - start)"


def timed(call: Callable[[], Any], wanted: Any) -> dict[str, Any]:
    start = time.perf_counter()
    result = call()
    first_ms = (time.perf_counter() - start) * 1e3
    return {"first_ms": first_ms, "wall_ms": wall_ms(call), **judged(result, wanted)}


def measure(name: str) -> dict[str, Any]:
    tiny = np.arange(1, 17, dtype=np.float32)
    if name == "import":
        seconds = [float(subprocess.check_output([sys.executable, "-c", TIMED_IMPORT])) for _ in range(IMPORTS)]
        return {"first_ms": None, "wall_ms": statistics.median(seconds) * 1e3, "error": 0, "right": True}
    if name == "tiny-jit":
        return timed(partial(kw.jit(lambda x: x + 1), kw.asarray(tiny)), tiny + 1)
    if name == "tiny-eager":
        return timed(partial(kw.asarray(tiny).__mul__, 0.5), tiny * 0.5)
    if name.startswith("recip-add"):
        order = next((int(word) for word in name.split("-") if word.isdigit()), 6400)
        a, b = np.random.default_rng().random((2, order, order), np.float32) + np.float32(0.5)
        return timed(partial(kw.jit(lambda x, y: 1 / x + 1 / y), a, b), 1 / a[:9] + 1 / b[:9])
    formulations, operands, wanted = problem(name)
    plain = next(iter(formulations.values()))
    return timed(partial(kw.jit(partial(plain, kw)), *map(kw.asarray, operands)), wanted)


def main(*names: str) -> None:
    kw.configure()
    print(json.dumps({"versions": {"the Python package": kw.__version__}}), flush=True)
    for name in names:
        print(json.dumps({"case": name, "device_ms": None, **measure(name)}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

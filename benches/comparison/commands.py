"""Whole commands, from start to exit: their time and their peak host memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .problems import RNG, invertible, orthogonal

# ru_maxrss is in bytes on macOS, and in KiB elsewhere.
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def run_once(command: list[str], folder: Path, deadline: float) -> tuple[float, int]:
    """The seconds and the peak resident bytes."""
    with tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=messages)
        watchdog = threading.Timer(max(deadline - time.monotonic(), 0), process.kill)
        watchdog.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        watchdog.cancel()
        if process.returncode:
            messages.seek(0)
            reason = "ran out of time" if time.monotonic() >= deadline else messages.read().strip()
            raise ChildProcessError(f"exit status {process.returncode}: {reason}")
    return seconds, usage.ru_maxrss * RSS_UNIT


def measure(binary: Path, sizes: tuple[int, int, int], deadline: float) -> Iterator[dict[str, Any]]:
    """A first run warms the driver's shader cache, and the time is the median of the runs after it."""
    small, steps, order = sizes
    inputs = {
        f"a{small}": invertible(1, small, "float32"),
        "m": orthogonal(7, "float32"),
        "v": np.ones(7, "float32"),
        "key": RNG.integers(65521, size=(7, 7)),
        f"p{order}": orthogonal(order, "float32"),
        f"q{order}": orthogonal(order, "float32"),
    }
    commands = {
        f"inverse a{small}.npy -o inverse.npy": 3,
        f"iterate m.npy v.npy --steps {steps} -o keys.csv": 3,
        f"iterate key.npy v.npy --steps {steps} --mod 65521 -o keys.csv": 3,
        f"kron-sum p{order}.npy q{order}.npy -o gamma.npy": 1,
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for stem, array in inputs.items():
            np.save(folder / stem, array)
        for line, repeats in commands.items():
            words, runs = line.split(), []
            try:
                for _ in range(1 + repeats):
                    (folder / words[-1]).unlink(missing_ok=True)
                    runs.append(run_once([str(binary), *words], folder, deadline))
            except ChildProcessError as error:
                yield {"case": line, "failures": [str(error)]}
                continue
            yield {
                "case": line,
                "wall_ms": statistics.median(seconds for seconds, _ in runs[1:]) * 1e3,
                "first_ms": runs[0][0] * 1e3,
                "host_bytes": max(peak for _, peak in runs[1:]),
                "output_bytes": (folder / words[-1]).stat().st_size,
            }

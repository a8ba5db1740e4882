"""NumPy, PyTorch and CuPy behind one small interface, and how a call is timed in each."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .problems import Host

# An array of whichever library is in use.
Array = Any
Job = Callable[[], Array]

WARM_UP_MS = 40
# A card that has idled for a few seconds runs several times slower at first, so after a pause the warm-up is longer.
PAUSE_SECONDS = 1.5
WARM_UP_AFTER_PAUSE_MS = 500
TIMED_MS = 50
# About a GPU's clock. It only sets the length of a delay.
CYCLES_PER_MS = 2_000_000


class Timing(NamedTuple):
    # None if there is no device, or the job includes the transfers.
    device_ms: float | None
    wall_ms: float


def median_ms(sample: Callable[[], float], budget_ms: float) -> float:
    """Of three samples at least, unless that would take ten times the budget."""
    start, times = time.perf_counter(), [sample()]
    while (time.perf_counter() - start) * 1e3 < budget_ms * (10 if len(times) < 3 else 1):
        times.append(sample())
    return statistics.median(times)


def clocked_ms(job: Job, then: Callable[[], object] = lambda: None) -> float:
    start = time.perf_counter()
    job()
    then()
    return (time.perf_counter() - start) * 1e3


class Library:
    """NumPy, on the CPU."""

    name = "cpu"
    xp: Any = np
    last_timed = float("-inf")

    def versions(self) -> dict[str, str]:
        return {"NumPy": np.__version__}

    def upload(self, array: Host) -> Array:
        return array

    def download(self, array: Array, into: Host | None = None) -> Host:
        return np.asarray(array)

    def empty(self, shape: tuple[int, ...], like: Array) -> Array:
        return self.xp.empty(shape, like.dtype)

    def eye(self, order: int, like: Array) -> Array:
        return self.xp.eye(order, dtype=like.dtype)

    def converted(self, array: Array, dtype: Any) -> Array:
        return array.astype(dtype, copy=False)

    def wait(self) -> None:
        """Returns when all work has finished."""

    def release(self) -> None:
        """Gives cached memory back."""

    def wall_ms(self, job: Job) -> float:
        self.wait()
        has_paused = time.monotonic() - self.last_timed > PAUSE_SECONDS
        warm = median_ms(lambda: clocked_ms(job, self.wait), WARM_UP_AFTER_PAUSE_MS if has_paused else WARM_UP_MS)
        median = warm if warm > 10 * WARM_UP_MS else median_ms(lambda: clocked_ms(job, self.wait), TIMED_MS)
        self.last_timed = time.monotonic()
        return median

    def timing(self, job: Job, capturable: bool) -> Timing:
        return Timing(None, self.wall_ms(job))


class Cuda(Library):
    def behind_delay_ms(self, job: Job, cycles: int) -> float:
        """The time between two events around the job, all queued while the device spins for `cycles`."""
        raise NotImplementedError

    def timing(self, job: Job, capturable: bool) -> Timing:
        """The delay outlasts Python's launches, so the device never waits for one."""
        wall_ms = self.wall_ms(job)
        cycles = int(min(2 * clocked_ms(job) + 0.2, 30) * CYCLES_PER_MS)
        self.wait()
        return Timing(median_ms(lambda: self.behind_delay_ms(job, cycles), TIMED_MS), wall_ms)


class Torch(Cuda):
    name = "torch"

    def __init__(self) -> None:
        import torch

        torch.set_float32_matmul_precision("highest")
        torch.set_grad_enabled(False)
        self.xp, self.graphs = torch, True

    def versions(self) -> dict[str, str]:
        return {"PyTorch": str(self.xp.__version__), "CUDA device": self.xp.cuda.get_device_name()}

    def upload(self, array: Host) -> Array:
        return self.xp.from_numpy(array).cuda()

    def download(self, array: Array, into: Host | None = None) -> Host:
        return np.asarray((array.cpu() if into is None else self.xp.from_numpy(into).copy_(array)).numpy())

    def empty(self, shape: tuple[int, ...], like: Array) -> Array:
        return like.new_empty(shape)

    def eye(self, order: int, like: Array) -> Array:
        return self.xp.eye(order, dtype=like.dtype, device=like.device)

    def converted(self, array: Array, dtype: Any) -> Array:
        return array.to(dtype)

    def wait(self) -> None:
        self.xp.cuda.synchronize()

    def release(self) -> None:
        self.xp.cuda.empty_cache()

    def behind_delay_ms(self, job: Job, cycles: int) -> float:
        start, end = (self.xp.cuda.Event(enable_timing=True) for _ in range(2))
        self.xp.cuda._sleep(cycles)
        start.record()
        job()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end))

    def timing(self, job: Job, capturable: bool) -> Timing:
        """The better of plain calls and the replay of a graph."""
        cuda, plain = self.xp.cuda, super().timing(job, capturable)
        if not (capturable and self.graphs):
            return plain
        graph, stream, usual = cuda.CUDAGraph(), cuda.Stream(), cuda.current_stream()
        try:
            # cuBLAS sets up a workspace for each stream, which it must not do during the capture.
            with cuda.stream(stream):
                job()
            self.wait()
            with cuda.graph(graph, stream=stream):
                job()
        except RuntimeError as error:
            print(f"torch: no more graphs, as a capture failed: {error}", file=sys.stderr)
            cuda.set_stream(usual)
            self.graphs = False
            return plain
        replayed = super().timing(graph.replay, capturable)
        return Timing(min(plain.device_ms or 0, replayed.device_ms or 0), min(plain.wall_ms, replayed.wall_ms))


class TorchTF32(Torch):
    """PyTorch with the matrix units, on which an f32 operand keeps 11 bits."""

    def __init__(self) -> None:
        os.environ.pop("NVIDIA_TF32_OVERRIDE", None)
        super().__init__()
        self.xp.set_float32_matmul_precision("high")


class CuPy(Cuda):
    """CuPy refuses to call cuBLAS during a capture, so it has no graphs."""

    name = "cupy"
    SPIN = """extern "C" __global__ void spin(long long cycles) {
        long long start = clock64();
        while (clock64() - start < cycles) {}
    }"""

    def __init__(self) -> None:
        import cupy

        self.xp, self.spin = cupy, cupy.RawKernel(self.SPIN, "spin")
        self.behind_delay_ms(lambda: None, 0)

    def versions(self) -> dict[str, str]:
        return {"CuPy": self.xp.__version__}

    def upload(self, array: Host) -> Array:
        return self.xp.asarray(array)

    def download(self, array: Array, into: Host | None = None) -> Host:
        return np.asarray(array.get(out=into))

    def wait(self) -> None:
        self.xp.cuda.runtime.deviceSynchronize()

    def release(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()

    def behind_delay_ms(self, job: Job, cycles: int) -> float:
        start, end = self.xp.cuda.Event(), self.xp.cuda.Event()
        self.spin((1,), (1,), (np.int64(cycles),))
        start.record()
        job()
        end.record()
        end.synchronize()
        return float(self.xp.cuda.get_elapsed_time(start, end))

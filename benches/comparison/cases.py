"""The cases of `kronwave bench`, their floors, and which of them each part of a measurement runs."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

CALLS = ["factorisations", "exact", "shapes"]
PARTS = ["cases", "loops", "python", "sweeps", "crossover", "commands", *CALLS, "large"]
PEERS = ["torch", "cpu", "cupy", "jax", "flint", "m4ri"]

NAME = re.compile(
    r"(?P<stem>kron-sum|iterate|matmul-tall|matmul|matvec|inverse-batch|inverse|recip-add|lyapunov|kalman|sinkhorn)"
    r"(?:-(?P<sizes>[1-9]\d*(?:x[1-9]\d*)*))?(?P<ring>-f64|-mod(?:-32bit|-\d+)?)?(?P<fast>-fast)?(?P<host>-host)?"
)
MODULI = {"": None, "-f64": None, "-mod": 65521, "-mod-32bit": 4294967291}
BATCHES = {7: 1_000_000, 32: 60_000, 88: 10_000}


class Peaks(NamedTuple):
    """A card's rates in GB/s and GFLOP/s. The defaults are an H100's."""

    memory: float = 3000
    bus: float = 50
    f32: float = 67000
    f64: float = 33000


@dataclass(frozen=True)
class Case:
    """A case. Its sizes are (order, terms) for kron-sum, (steps, order) for iterate, (batch, rows, cols, depth)
    for matmul, (batch, order) for inverse, and (order,) for the rest."""

    name: str
    workload: str
    sizes: tuple[int, ...]
    double: bool
    modulus: int | None
    fast: bool
    through_host: bool

    @staticmethod
    def parse(name: str) -> "Case":
        if not (match := NAME.fullmatch(name)):
            raise ValueError(f"there is no case {name}")
        workload, sizes = _sizes(match["stem"], [int(size) for size in (match["sizes"] or "").split("x") if size])
        ring = match["ring"] or ""
        modulus = MODULI[ring] if ring in MODULI else int(ring.removeprefix("-mod-"))
        return Case(name, workload, sizes, ring == "-f64", modulus, bool(match["fast"]), bool(match["host"]))

    def for_peers(self) -> "Case":
        """Peers have no --fast. The runner `tf32` stands in for it."""
        return replace(self, name=self.name.replace("-fast", ""), fast=False)

    def entries(self) -> int:
        """The entries of the operands and the result."""
        match self.workload, self.sizes:
            case "kron-sum", (order, _):
                return 2 * order**2 + order**4
            case "iterate", (steps, order):
                return order * (order + 1 + steps)
            case "matmul", (batch, rows, cols, depth):
                return batch * rows * (depth + cols) + depth * cols
            case "inverse", (batch, order):
                return 2 * batch * order**2
        return 3 * self.sizes[0] ** 2

    def operations(self) -> int:
        """The textbook method's, with a multiply-add as two; 0 where that is no measure of the work."""
        match self.workload, self.sizes:
            case "kron-sum", (order, terms):
                return 2 * order**4 * terms
            case "iterate", (steps, order):
                return 2 * steps * order**2
            case "matmul", (batch, rows, cols, depth):
                return 2 * batch * rows * cols * depth
            case "inverse", (batch, order):
                return 2 * batch * order**3
        return 0

    def floor_ms(self, peaks: Peaks) -> float | None:
        """The bytes or the operations at the peak rate, whichever takes longer; only the bytes where matrix
        units may do the operations."""
        if self.workload == "lyapunov":
            return None
        moving = self.entries() * (8 if self.double else 4) / (peaks.bus if self.through_host else peaks.memory)
        computing = 0 if self.fast or self.modulus else self.operations() / (peaks.f64 if self.double else peaks.f32)
        return max(moving, computing) / 1e6


def _sizes(stem: str, given: list[int]) -> tuple[str, tuple[int, ...]]:
    def size(index: int, default: int) -> int:
        return given[index] if index < len(given) else default

    match stem, given:
        case "kron-sum", _:
            return stem, (size(0, 128), size(1, size(0, 128)))
        case "iterate", _:
            return stem, (size(0, 1_000_000), size(1, 7))
        case "matmul", [rows, *_]:
            return stem, (1, rows, size(1, rows), size(2, rows))
        case "matmul-tall", _:
            return "matmul", (size(0, 200), 4096, 48, 48)
        case "matvec", _:
            return "matmul", (size(0, 2000), 4096, 1, 48)
        case "inverse", [order]:
            return stem, (1, order)
        case "inverse-batch", [order, *count] if count or order in BATCHES:
            return "inverse", (count[0] if count else BATCHES[order], order)
        case "recip-add" | "lyapunov", _ if given or stem == "recip-add":
            return stem, (size(0, 6400),)
        case "kalman" | "sinkhorn", [_, *_]:
            return stem, tuple(given)
    raise ValueError(f"{stem} needs its sizes")


class Series(NamedTuple):
    """One workload at many sizes."""

    title: str
    # The name of a case, with {} for the size.
    pattern: str
    sizes: list[int]
    # The benchmark sizes, which their neighbours are compared with.
    anchors: tuple[int, ...] = ()

    def case(self, size: int) -> Case:
        return Case.parse(self.pattern.format(size))


class Suite(NamedTuple):
    cases: list[str]
    loops: list[str]
    sweeps: list[Series]
    crossover: list[Series]
    large: list[str]
    # For the commands: the order of the inverse, the keys, and the order of the Kronecker sum.
    commands: tuple[int, int, int]

    def of_package(self) -> list[str]:
        """The cases that the Python package runs."""
        return ["import", "tiny-jit", "tiny-eager", *(name for name in self.cases if re.fullmatch("recip-add.*-host", name)), *self.loops]

    def of_part(self, part: str) -> list[Case]:
        series = {"sweeps": self.sweeps, "crossover": self.crossover}.get(part, [])
        names = {"cases": self.cases, "loops": self.loops, "large": self.large}.get(part, [])
        return [Case.parse(name) for name in names] + [one.case(size) for one in series for size in one.sizes]


FULL = Suite(
    cases="""kron-sum kron-sum-fast kron-sum-f64 kron-sum-mod-251 kron-sum-mod-32bit iterate iterate-mod matmul-tall
        matvec matmul-4096 matmul-4096-fast inverse-88 inverse-1000 inverse-1000-f64 inverse-1000-mod inverse-4096
        inverse-batch-7 inverse-batch-32 inverse-batch-88 recip-add recip-add-host lyapunov-1000-f64""".split(),
    loops=["kalman-500", "kalman-10000", "kalman-100000", "sinkhorn-100", "sinkhorn-1000"],
    sweeps=[
        Series("Kronecker sum", "kron-sum-{}", [100, 127, 128, 129, 160], (128,)),
        Series("Product", "matmul-{}", [4095, 4096, 4097], (4096,)),
        Series(
            "Inverse",
            "inverse-{}",
            [2, 4, 8, 16, 32, 64, 87, 88, 89, 128, 129, 256, 512, 999, 1000, 1001, 1025, 2048, 4095, 4096, 4097, 8192],
            (88, 1000, 4096),
        ),
    ],
    crossover=[
        Series("Inverse", "inverse-{}-host", [16, 32, 64, 88, 128, 256, 512]),
        Series("Product", "matmul-{}-host", [64, 128, 256, 512, 1024, 2048]),
        Series("Kronecker sum", "kron-sum-{}-host", [4, 8, 16, 32, 64]),
        Series("Key stream", "iterate-{}-host", [100, 10_000, 1_000_000]),
        Series("1/A + 1/B", "recip-add-{}-host", [100, 400, 1600, 6400]),
    ],
    large=["kron-sum-256", "kron-sum-257", "inverse-24000"],
    commands=(88, 1_000_000, 128),
)

SMALL = Suite(
    cases="""kron-sum-12 kron-sum-12-fast kron-sum-12-f64 kron-sum-12x9-mod-251 kron-sum-12-mod-32bit iterate-5000
        iterate-5000-mod matmul-tall-2 matvec-3 inverse-24 inverse-40-mod inverse-batch-7x100 recip-add-300
        recip-add-300-host lyapunov-30-f64""".split(),
    loops=["kalman-20x10", "sinkhorn-20"],
    sweeps=[
        Series("Kronecker sum", "kron-sum-{}", [11, 12, 13], (12,)),
        Series("Inverse", "inverse-{}", [2, 23, 24, 100], (24,)),
    ],
    crossover=[
        Series("Inverse", "inverse-{}-host", [24, 100]),
        Series("Product", "matmul-{}-host", [32, 128]),
        Series("Key stream", "iterate-{}-host", [100, 5000]),
    ],
    large=["kron-sum-40"],
    commands=(24, 5000, 12),
)

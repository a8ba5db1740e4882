"""The tables of the performance page, in Markdown. Times are in milliseconds."""

import math
import statistics
from collections.abc import Iterable

from .calls import calls_of
from .cases import Case, Peaks, Series
from .results import Record, Results, time_of

# A size is next to a benchmark's if it is within this factor of it.
NEAR = 1.3


def figure(value: float | None) -> str:
    """Three significant digits, or all that are before the point."""
    return f"{value:.{min(max(2 - math.floor(math.log10(value)), 0), 4)}f}" if value else ""


def ratio_text(ratio: float | None) -> str:
    return "" if ratio is None else figure(ratio) if ratio >= 1 else f"**{ratio:.2f}, a loss**"


def error_text(record: Record | None) -> str:
    if not record:
        return ""
    if not record.get("checked", True):
        return "not checked"
    text = "not finite" if record["error"] is None else f"{record['error']:.0e}" if record["error"] else "0"
    return text if record["right"] else f"**{text}, wrong**"


def field(record: Record | None, name: str) -> str:
    return figure(record[name]) if record else ""


def mebibytes(size: int) -> str:
    return figure(size / 2**20)


def table(titles: str, rows: Iterable[list[str]]) -> str:
    """Empty if there are no rows."""
    body = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([f"| {titles} |", "|---" * (titles.count("|") + 1) + "|", *body]) if body else ""


def machine(results: Results) -> str:
    def line(run: Record) -> str:
        versions = "".join(
            f", {name} {version}" for name, version in run["versions"].items() if version != run["adapter"]
        )
        return (
            f"Measured on {run['date']}: {run['adapter']} ({run['driver']}); {run['cpu']}; {run['kronwave']}{versions}."
        )

    return "\n\n".join(dict.fromkeys(map(line, results.runs)))


def measured(results: Results, part: str) -> list[tuple[Case, Record]]:
    return [(case, own) for case in results.suite.of_part(part) if (own := results.own(case))]


def cases(results: Results, peaks: Peaks) -> str:
    def row(case: Case, own: Record) -> list[str]:
        cuda = results.cuda(case)
        times = [field(record, name) for record in (own, cuda) for name in ("device_ms", "wall_ms")]
        ratio, floor = ratio_text(results.ratio(case, cuda)), figure(case.floor_ms(peaks))
        return [f"`{case.name}`", *times, ratio, floor, error_text(own), error_text(cuda)]

    titles = "case | device ms | wall ms | CUDA device ms | CUDA wall ms | ratio | floor ms | error | CUDA error"
    return table(titles, (row(case, own) for case, own in measured(results, "cases")))


def methods(results: Results) -> str:
    def row(case: Case, best: Record) -> list[str]:
        peers = [results.peer(runner, case) for runner in ("torch", "cupy")]
        times = [figure(time_of(case, peer)) if peer else "" for peer in peers]
        return [f"`{case.name}`", *times, f"{best['library']}: {best['method']}"]

    found = [(case, best) for case in results.suite.of_part("cases") if not case.fast and (best := results.cuda(case))]
    return table("case | PyTorch ms | CuPy ms | the fastest formulation", (row(*pair) for pair in found))


def fast(results: Results) -> str:
    rows = [
        [f"`{case.name}`", field(own, "device_ms"), field(peer, "device_ms")]
        + [ratio_text(results.ratio(case, peer)), error_text(own), error_text(peer)]
        for case, own in measured(results, "cases")
        if case.fast and (peer := results.peer("tf32", case))
    ]
    return table("case | device ms | TF32 device ms | ratio | error | TF32 error", rows)


def calls(results: Results, part: str) -> str:
    """Each call beside the fastest library that is right, after the median and the worst of the ratios."""
    rows, ratios = [], {}
    for name in calls_of(part, results.runs[0]["small"]):
        if not (own := results.records("calls in kronwave").get(name)):
            continue
        peers = [
            {**record, "method": title + record["method"]}
            for library, title in [("torch", "PyTorch: "), ("cupy", "CuPy: "), ("flint", ""), ("m4ri", "")]
            if (record := results.records(f"calls in {library}").get(name)) and record["right"]
        ]
        peer = min(peers, key=lambda record: record["wall_ms"], default=None)
        if peer and own["right"]:
            ratios[name] = peer["wall_ms"] / own["wall_ms"]
        beside = [peer["method"] if peer else "none", field(peer, "wall_ms"), ratio_text(ratios.get(name))]
        rows.append([f"`{name}`", field(own, "wall_ms"), *beside, error_text(own), error_text(peer)])
    text = table("case | wall ms | peer | peer's wall ms | ratio | error | peer's error", rows)
    if not ratios:
        return text
    worst, losses = min(ratios, key=ratios.__getitem__), sum(ratio < 1 for ratio in ratios.values())
    return (
        f"kronwave loses {losses} of these {len(ratios)} comparisons. The median ratio is "
        f"{statistics.median(ratios.values()):.2f}, and the worst is {ratios[worst]:.2f}, for `{worst}`.\n\n{text}"
    )


def cpu(results: Results) -> str:
    rows = [
        [f"`{case.name}`", field(own, "wall_ms"), peer["method"], field(peer, "wall_ms")]
        + [ratio_text(results.ratio(case, peer)), error_text(own), error_text(peer)]
        for case, own in measured(results, "cases")
        if (peer := results.peer("cpu", case))
    ]
    return table("case | wall ms | on the CPU | CPU ms | ratio | error | CPU error", rows)


def loops(results: Results) -> str:
    def row(case: Case, own: Record) -> list[str]:
        best = results.peer("jax", case)
        same = best and best["tried"][0]
        times = [field(own, "wall_ms"), field(own, "first_ms"), field(same, "wall_ms"), field(best, "wall_ms")]
        return [f"`{case.name}`", *times, ratio_text(results.ratio(case, best)), error_text(own), error_text(best)]

    titles = "case | wall ms | first run ms | JAX, the same loop | JAX, its fastest | ratio | error | JAX error"
    return table(titles, (row(case, own) for case, own in measured(results, "loops")))


def python(results: Results) -> str:
    def row(name: str, own: Record) -> list[str]:
        in_rust = results.records("kronwave").get(name)
        return [f"`{name}`", field(own, "wall_ms"), field(own, "first_ms"), field(in_rust, "wall_ms"), error_text(own)]

    rows = (row(name, own) for name, own in results.records("python").items())
    return table("case | wall ms | first call ms | from Rust, wall ms | error", rows)


def sweeps(results: Results) -> str:
    def cost(case: Case) -> float | None:
        return own["device_ms"] / case.operations() if (own := results.own(case)) else None

    rows = []
    for series in results.suite.sweeps:
        for size in series.sizes:
            case = series.case(size)
            if not (own := results.own(case)) or not (own_cost := cost(case)):
                continue
            near = [(anchor, cost(series.case(anchor))) for anchor in series.anchors if 1 / NEAR < size / anchor < NEAR]
            cliff = "".join(
                f"{own_cost / base:.2f} × that at {anchor}" for anchor, base in near if base and anchor != size
            )
            cuda = results.cuda(case)
            times = [field(own, "device_ms"), field(cuda, "device_ms"), ratio_text(results.ratio(case, cuda))]
            rows.append([f"`{case.name}`", *times, figure(1e-6 / own_cost), cliff, error_text(own)])
    return table("case | device ms | CUDA device ms | ratio | GFLOP/s | time per operation | error", rows)


def against_cpu(results: Results, series: Series) -> list[tuple[int, float, float]]:
    """The size, kronwave's wall time and the CPU's, where both were measured."""
    pairs = [(size, results.own(case := series.case(size)), results.peer("cpu", case)) for size in series.sizes]
    return [(size, own["wall_ms"], peer["wall_ms"]) for size, own, peer in pairs if own and peer]


def crossover(results: Results) -> str:
    rows = []
    for series in results.suite.crossover:
        if points := against_cpu(results, series):
            last_loss = max((size for size, own, peer in points if peer < own), default=0)
            wins = [size for size, _, _ in points if size > last_loss]
            choice = [str(last_loss or "none"), str(min(wins, default="none of these"))]
            times = "; ".join(f"{size}: {figure(own)} / {figure(peer)}" for size, own, peer in points)
            rows.append([f"`{series.pattern.format('N')}`", *choice, times])
    return table("case | largest N where the CPU won | kronwave wins from | N: kronwave ms / CPU ms", rows)


def commands(results: Results) -> str:
    rows = [
        [f"`kronwave {line}`", field(run, "wall_ms"), mebibytes(run["host_bytes"]), mebibytes(run["output_bytes"])]
        for line, run in results.records("commands").items()
    ]
    return table("command | start to exit, ms | host memory, MiB | output, MiB", rows)


def large(results: Results) -> str:
    rows = [
        [f"`{case.name}`", field(own, "device_ms"), str(own["submissions"])]
        + [mebibytes(own["result_bytes"]), mebibytes(own["device_bytes"]), error_text(own)]
        for case, own in measured(results, "large")
    ]
    return table("case | device ms | submissions | result, MiB | device memory, MiB | error", rows)

"""The charts of the performance page. Each function gives None if its figures were not measured."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from .results import Results
from .tables import against_cpu, figure

OWN, PEER, LOSS = "#1f6fb2", "#777777", "#c8442c"
Curves = dict[str, list[tuple[int, float]]]


def save(chart: Figure, path: Path) -> None:
    """The same figures give the same file."""
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "kronwave"}):
        chart.savefig(path, metadata={"Date": None, "Creator": None})


def plain_numbers(axis: Any) -> None:
    axis.set_major_formatter(lambda value, _: f"{value:.0f}" if value >= 1 else f"{value:.3g}")
    axis.set_minor_formatter(NullFormatter())


def ratios(results: Results) -> Figure | None:
    cases = results.suite.of_part("cases")
    bars = {case.name: ratio for case in reversed(cases) if (ratio := results.ratio(case, results.cuda(case)))}
    if not bars:
        return None
    chart = Figure(figsize=(8, 1.2 + 0.27 * len(bars)), layout="constrained")
    axes, values = chart.subplots(), list(bars.values())
    colours = [OWN if ratio >= 1 else LOSS for ratio in values]
    drawn = axes.barh(list(bars), [ratio - 1 for ratio in values], left=1, color=colours)
    axes.bar_label(drawn, [f"{figure(ratio)}×" for ratio in values], padding=3)
    axes.set_xscale("log", base=2)
    axes.set_xlim(min(*values, 1) / 2, max(*values, 1) * 2)
    plain_numbers(axes.xaxis)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel("CUDA's time over kronwave's; left of 1, CUDA is faster")
    axes.set_title(results.runs[0]["adapter"])
    return chart


def panels(curves: dict[str, Curves], unit: str) -> Figure | None:
    """A panel for each title, with kronwave's curve first."""
    curves = {title: lines for title, lines in curves.items() if lines["kronwave"]}
    if not curves:
        return None
    rows, cols = -(-len(curves) // 3), min(len(curves), 3)
    chart = Figure(figsize=(3.4 * cols, 3 * rows), layout="constrained")
    for index, (title, lines) in enumerate(curves.items()):
        axes = chart.add_subplot(rows, cols, index + 1, title=title, xlabel="size", ylabel=unit)
        for (name, points), colour in zip(lines.items(), (OWN, PEER)):
            axes.plot([x for x, _ in points], [y for _, y in points], "o-", color=colour, label=name, markersize=3)
        sizes = [size for size, _ in lines["kronwave"]]
        if sizes[-1] > 3 * sizes[0]:
            axes.loglog()
            plain_numbers(axes.xaxis)
            plain_numbers(axes.yaxis)
        else:
            axes.set_xticks(sorted({sizes[0], sizes[len(sizes) // 2], sizes[-1]}))
            axes.set_ylim(0, 1.15 * axes.get_ylim()[1])
        axes.grid(alpha=0.3)
        axes.legend()
    return chart


def sweeps(results: Results) -> Figure | None:
    curves = {
        series.title: {
            name: [(size, record["device_ms"]) for size in series.sizes if (record := find(series.case(size)))]
            for name, find in (("kronwave", results.own), ("CUDA", results.cuda))
        }
        for series in results.suite.sweeps
    }
    return panels(curves, "device ms")


def crossover(results: Results) -> Figure | None:
    curves = {}
    for series in results.suite.crossover:
        points = against_cpu(results, series)
        curves[series.title] = {
            "kronwave": [(n, own) for n, own, _ in points],
            "CPU": [(n, cpu) for n, _, cpu in points],
        }
    return panels(curves, "ms, host to host")

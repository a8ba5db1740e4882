"""Puts each table between its markers in the performance page, and the charts beside that page.

The markers of the table NAME are the lines `<!-- peers:NAME -->` and `<!-- /peers:NAME -->`. A table with no
markers is printed instead, and one with no figures leaves the page as it is.
"""

from pathlib import Path

from . import charts, tables
from .cases import CALLS, Peaks
from .results import Results


def report(files: list[Path], page: Path, peaks: Peaks) -> None:
    results = Results(files)
    sections = {
        "machine": tables.machine(results),
        "cases": tables.cases(results, peaks),
        "methods": tables.methods(results),
        "fast": tables.fast(results),
        **{part: tables.calls(results, part) for part in CALLS},
        "loops": tables.loops(results),
        "python": tables.python(results),
        "cpu": tables.cpu(results),
        "sweeps": tables.sweeps(results),
        "crossover": tables.crossover(results),
        "commands": tables.commands(results),
        "large": tables.large(results),
    }
    drawings = {
        "cases": (charts.ratios(results), "CUDA's time over kronwave's, by case"),
        "sweeps": (charts.sweeps(results), "Device time by size"),
        "crossover": (charts.crossover(results), "Time from host arrays to a host array, by size"),
    }
    for name, (chart, caption) in drawings.items():
        if chart:
            charts.save(chart, page.with_name(file := f"{page.stem}-{name}.svg"))
            sections[name] = f"![{caption}]({file})\n\n{sections[name]}"

    text = before = page.read_text(encoding="utf-8") if page.exists() else ""
    for name, section in sections.items():
        opening, closing = f"<!-- peers:{name} -->", f"<!-- /peers:{name} -->"
        block = f"{opening}\n\n{section}\n\n{closing}"
        start, end = text.find(opening), text.find(closing)
        if section and 0 <= start < end:
            text = text[:start] + block + text[end + len(closing) :]
        elif section:
            print(block, end="\n\n")
    if text != before:
        page.write_text(text, encoding="utf-8")

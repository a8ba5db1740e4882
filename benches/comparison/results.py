"""The figures of one or more measurements, by runner and case."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from .cases import FULL, SMALL, Case

Record = dict[str, Any]
TITLES = {"torch": "PyTorch", "cupy": "CuPy"}


def time_of(case: Case, record: Record) -> float:
    """The time that a case is judged by: the device's, unless it includes the transfers or has no device."""
    return float(record["wall_ms"] if case.through_host else record["device_ms"] or record["wall_ms"])


class Results:
    def __init__(self, files: list[Path]) -> None:
        self.runs = [json.loads(file.read_text()) for file in files]
        for file, run in zip(files, self.runs):
            if not isinstance(run, dict) or "records" not in run:
                raise ValueError(f"{file} is not from 'peers.py measure'")
        if len({(run["adapter"], run["small"]) for run in self.runs}) > 1:
            raise ValueError("these files are from different adapters or sizes, so their figures do not compare")
        suite = SMALL if self.runs[0]["small"] else FULL
        self.suite = suite._replace(cases=list(dict.fromkeys(name for run in self.runs for name in run["cases"])))

    def records(self, runner: str) -> dict[str, Record]:
        """The latest figures of each case that has any."""
        found = (item for run in self.runs for item in run["records"].get(runner, {}).items())
        return {name: record for name, record in found if "wall_ms" in record}

    def own(self, case: Case) -> Record | None:
        return self.records("kronwave").get(case.name)

    def peer(self, runner: str, case: Case) -> Record | None:
        return self.records(runner).get(case.for_peers().name)

    def cuda(self, case: Case) -> Record | None:
        """The faster of PyTorch and CuPy."""
        found = [{**record, "library": title} for peer, title in TITLES.items() if (record := self.peer(peer, case))]
        return min(found, key=lambda record: time_of(case, record), default=None)

    def ratio(self, case: Case, peer: Record | None) -> float | None:
        """The peer's time over kronwave's. Against a CPU, kronwave's is its wall time."""
        own = self.own(case)
        if not (own and peer and own["right"]):
            return None
        case = replace(case, through_host=case.through_host or peer["device_ms"] is None)
        return time_of(case, peer) / time_of(case, own)

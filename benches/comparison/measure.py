"""Runs kronwave and each peer in turn, never two at once, and saves every figure as it comes."""

import argparse
import ctypes.util
import json
import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from importlib import util
from pathlib import Path
from typing import Any

from . import commands
from .calls import calls_of
from .cases import CALLS, FULL, SMALL, Case, Suite

# A process that prints nothing for so many seconds is stopped.
PATIENCE = 90
# The starts in a row that may give no figure, before a runner is given up.
STARTS = 2


class Journal:
    """The JSON file: `records` holds each runner's figures by case."""

    def __init__(self, path: Path, facts: dict[str, Any]) -> None:
        self.path, self.start = path, time.monotonic()
        self.data: dict[str, Any] = {**facts, "versions": {}, "records": {}, "failures": []}
        self.save()

    def save(self) -> None:
        self.data["seconds"] = round(time.monotonic() - self.start)
        draft = self.path.with_name(self.path.name + ".part")
        draft.write_text(json.dumps(self.data, indent=1) + "\n")
        draft.replace(self.path)

    def say(self, text: str) -> None:
        print(f"{time.monotonic() - self.start:5.0f} s  {text}", flush=True)

    def fail(self, text: str) -> None:
        self.data["failures"].append(text)
        self.say(f"FAILED {text}")
        self.save()

    def add(self, runner: str, record: dict[str, Any]) -> None:
        self.data["records"].setdefault(runner, {})[record["case"]] = record
        if figure := record.get("device_ms") or record.get("wall_ms"):
            self.say(f"{runner} {record['case']} {figure:.4g}")
        for failure in record.get("failures", []) + ["a wrong result"] * (record.get("right") is False):
            self.fail(f"{runner} {record['case']}: {failure}")
        self.save()


def lines_of(command: list[str], deadline: float) -> Iterator[str]:
    """The output of a process, until it ends, falls silent or passes the deadline."""
    with subprocess.Popen(command, cwd=Path(__file__).parent.parent, stdout=subprocess.PIPE, text=True) as process:
        while process.stdout:
            watchdog = threading.Timer(max(min(PATIENCE, deadline - time.monotonic()), 0), process.kill)
            watchdog.start()
            try:
                line = process.stdout.readline()
            finally:
                watchdog.cancel()
            if not line:
                return
            yield line


def collect(journal: Journal, runner: str, command: list[str], cases: list[str], deadline: float) -> None:
    """Runs a command on the cases. If it dies on one, it starts again with those after it."""
    names = list(dict.fromkeys(cases))
    pending, starts = names, 0
    while pending and starts < STARTS and time.monotonic() < deadline:
        starts += 1
        for line in lines_of(command + pending, deadline):
            # Libraries print warnings of their own.
            record = json.loads(line) if line.startswith('{"') and line.endswith("}\n") else {}
            journal.data["versions"].update(record.get("versions", {}))
            if record.get("case") in pending:
                journal.add(runner, record)
                pending, starts = pending[pending.index(record["case"]) + 1 :], 0
        pending = pending[1:]
    if missing := [name for name in names if name not in journal.data["records"].get(runner, {})]:
        reason = "ran out of time or failed on" if time.monotonic() >= deadline else "failed on"
        journal.fail(f"{runner} {reason} {' '.join(missing)}")


def cases_of(runner: str, suite: Suite, parts: list[str]) -> list[str]:
    """The CPU runs the crossover, and those standard cases for which it has the usual tool."""
    wanted = {"kronwave": parts, "cpu": ["cases", "crossover"], "jax": ["loops"]}.get(runner, ["cases", "sweeps"])
    cases = [(part, case) for part in wanted if part in parts for case in suite.of_part(part)]
    if runner == "kronwave":
        return [case.name for _, case in cases]
    return [
        case.for_peers().name
        for part, case in cases
        if runner != "cpu" or part == "crossover" or case.workload == "lyapunov" or is_exact_inverse(case)
    ]


def is_exact_inverse(case: Case) -> bool:
    return case.workload == "inverse" and case.modulus is not None


def machine(binary: Path) -> dict[str, Any]:
    def output(*words: str) -> str:
        return subprocess.run([binary, *words], stdout=subprocess.PIPE, text=True, check=False, timeout=PATIENCE).stdout

    if not binary.is_file():
        raise FileNotFoundError(f"{binary} does not exist; build it with 'cargo build --release'")
    if not (devices := output("devices").split("\n\n")[0].splitlines()):
        raise ChildProcessError("kronwave found no adapter")
    details = dict(line.split(maxsplit=1) for line in devices[1:])
    cpu_info = Path("/proc/cpuinfo")
    models = [line for line in cpu_info.read_text().splitlines() if "model name" in line] if cpu_info.exists() else []
    return {
        "date": time.strftime("%Y-%m-%d"),
        "kronwave": output("--version").strip(),
        "adapter": devices[0].removesuffix(" (in use)"),
        "driver": f"{details.get('driver')}, {details.get('backend')}",
        "cpu": f"{models[0].split(':')[1].strip() if models else platform.machine()}, {os.cpu_count()} cores",
    }


def measure_calls(journal: Journal, args: argparse.Namespace, deadline: float) -> None:
    for library in ["kronwave", *(peer for peer in args.peers if peer not in ("cpu", "jax"))]:
        is_exact = {"flint": True, "m4ri": True, "torch": False, "cupy": False}.get(library)
        parts = [part for part in CALLS if part in args.parts and is_exact in (None, part == "exact")]
        names = [name for part in parts for name in calls_of(part, args.small)]
        if names and not (ctypes.util.find_library(library) if library == "m4ri" else util.find_spec(library)):
            journal.say(f"{library} is not installed")
        else:
            command = [sys.executable, "-B", "-m", "comparison.callers", library]
            collect(journal, f"calls in {library}", command, names, deadline)


def measure(args: argparse.Namespace) -> int:
    """Returns the exit status: 1 if anything failed."""
    binary, deadline = args.binary.resolve(), time.monotonic() + args.limit
    suite = SMALL if args.small else FULL
    suite = suite._replace(cases=[case.name for case in args.cases]) if args.cases else suite
    with tempfile.TemporaryDirectory() as cache:
        # kronwave runs with its presets, and the peers in true f32.
        os.environ.update(KRONWAVE_CACHE=cache, NVIDIA_TF32_OVERRIDE="0", CUPY_TF32="0")
        journal = Journal(args.output, {**machine(binary), "small": args.small, "cases": suite.cases})
        bench = [str(binary), "bench", "--json"]
        collect(journal, "kronwave", bench, cases_of("kronwave", suite, args.parts), deadline)
        if "commands" in args.parts:
            for record in commands.measure(binary, suite.commands, deadline):
                journal.add("commands", record)
        if "python" in args.parts and util.find_spec("kronwave"):
            collect(journal, "python", [sys.executable, "-B", "-m", "comparison.package"], suite.of_package(), deadline)
        elif "python" in args.parts:
            journal.say("the package kronwave is not installed")
        measure_calls(journal, args, deadline)
        if "cases" in args.parts and "torch" in args.peers and util.find_spec("torch"):
            fast = [case.for_peers().name for case in suite.of_part("cases") if case.fast]
            collect(journal, "tf32", [sys.executable, "-B", "-m", "comparison.worker", "tf32"], fast, deadline)
        for peer in (peer for peer in args.peers if peer not in ("flint", "m4ri")):
            if peer == "cpu" or util.find_spec(peer):
                module = ["comparison.loops"] if peer == "jax" else ["comparison.worker", peer]
                worker = [sys.executable, "-B", "-m", *module]
                collect(journal, peer, worker, cases_of(peer, suite, args.parts), deadline)
            else:
                journal.say(f"{peer} is not installed")
    journal.say(
        "\n".join([f"wrote {args.output}; failures: {len(journal.data['failures'])}", *journal.data["failures"]])
    )
    return 1 if journal.data["failures"] else 0

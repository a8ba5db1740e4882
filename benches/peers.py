#!/usr/bin/env python3
"""kronwave beside PyTorch, CuPy, JAX and the CPU's libraries, on the same machine in the same run.

    benches/peers.py measure target/release/kronwave -o peers.json
    benches/peers.py report peers.json

`measure` needs NumPy and no network; it leaves out any peer that is not installed. `report` needs Matplotlib.
"""

import argparse
import sys
from pathlib import Path

from comparison.cases import PARTS, PEERS, Case, Peaks


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = top.add_subparsers(dest="command", required=True)

    measure = commands.add_parser("measure", help="time and check the cases, and write one JSON file")
    measure.add_argument("binary", type=Path, help="a release build of kronwave")
    measure.add_argument("-o", "--output", type=Path, default=Path("peers.json"), help="saved after each case")
    measure.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS[:6], help="default: up to commands")
    measure.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all; may be empty")
    measure.add_argument("--cases", nargs="+", type=Case.parse, help="these in place of the standard cases")
    measure.add_argument("--small", action="store_true", help="small sizes, to try this on a software adapter")
    measure.add_argument("--limit", type=float, default=210, metavar="SECONDS", help="stop then (default: 210)")

    report = commands.add_parser("report", help="write the tables and charts")
    report.add_argument("files", nargs="+", type=Path, help="from measure; later files replace earlier figures")
    page = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
    report.add_argument("--page", type=Path, default=page, help="the page with the markers; charts go beside it")
    report.add_argument(
        "--peaks",
        nargs=4,
        type=float,
        default=Peaks(),
        metavar=("MEMORY", "BUS", "F32", "F64"),
        help="the card's GB/s and GFLOP/s, for the floor (default: an H100's)",
    )
    return top


def main() -> int:
    args = parser().parse_args()
    # Imported here, as each command needs libraries that the other does not.
    try:
        if args.command == "measure":
            from comparison.measure import measure

            return measure(args)
        from comparison.report import report

        report(args.files, args.page, Peaks(*args.peaks))
        return 0
    except (OSError, ValueError, ModuleNotFoundError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())

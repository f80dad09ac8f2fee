#!/usr/bin/env python3
"""Runs benchmarks, and plots their speed against QUDA's on an H100.

docs/performance.md says where QUDA's times come from. Options after '--' go to every run.

  tools/against_quda.py --out speed               # writes speed.jsonl and speed.png
  tools/against_quda.py --out speed --draw-only   # from speed.jsonl, perhaps on another machine
"""

import json
import sys
from pathlib import Path

import benchmarks
from benchmarks import BenchError, Report

# The words after 'bench', the lattice's side, and QUDA's microseconds, by kind of work.
CASES = {
    "one source": [
        ("apply --links f32", 4, 15.5),
        ("apply --links f32", 8, 235),
        ("apply --links i16", 8, 133),
    ],
    "symmetric links": [
        ("apply --links f32 --symmetric", 4, 15.5),
        ("apply --links f32 --symmetric", 8, 235),
        ("apply --links i16 --symmetric", 8, 133),
        ("schur --links i16 --symmetric", 8, 125),
    ],
    "16 sources": [
        ("apply --links f32 --rhs 16", 4, 53.2),
        ("apply --links f32 --rhs 16", 8, 521),
        ("apply --links i16 --rhs 16", 8, 425),
        ("schur --links i16 --rhs 16", 8, 389),
    ],
    "solvers": [
        ("gcr --links i16 --basis 16", 4, 70.8),
        ("gcr --links i16 --basis 16", 8, 188),
        ("ca-gcr --links i16 --basis 8", 4, 25.6),
    ],
}


def measure(command: str, only: str, passed_on: list[str], path: Path) -> None:
    """Writes each run's report on a line, with its case added."""
    chosen = [
        {"kind": kind, "case": f"{words}, {side}^4", "words": words, "side": side, "quda": quda}
        for kind, cases in CASES.items()
        for words, side, quda in cases
        if only in f"{words}, {side}^4"
    ]
    if not chosen:
        raise BenchError(f"no case has '{only}' in its name")
    with path.open("w") as file:
        for case in chosen:
            size = ["--lattice", ",".join(4 * [str(case["side"])]), "--n", "48"]
            words = [command, "bench", *str(case["words"]).split(), *size, *passed_on]
            report = benchmarks.run_bench(words)
            print(json.dumps({**case, "report": report}), file=file, flush=True)
            print(f"{case['case']}: {report['microseconds']:.1f} us", flush=True)


def draw(rows: list[Report], path: Path) -> None:
    figure = benchmarks.make_figure(9, 1.2 + 0.3 * len(rows))
    axes = figure.subplots()
    for kind in dict.fromkeys(row["kind"] for row in rows):
        own = [(row, row["report"]["microseconds"]) for row in rows if row["kind"] == kind]
        bars = axes.barh(
            [row["case"] for row, _ in own], [row["quda"] / time for row, time in own], label=kind
        )
        axes.bar_label(
            bars, [f"{time:.3g} us against {row['quda']}" for row, time in own], padding=4
        )
    axes.axvline(1, color="black", linewidth=1)
    axes.invert_yaxis()
    axes.margins(x=0.36, y=0.02)
    axes.set_title(f"halograph on {rows[0]['report']['device']}, N = 48")
    axes.set_xlabel("times the speed of QUDA on an H100")
    axes.legend(loc="upper right")
    figure.savefig(path)


def main() -> int:
    own, passed_on = benchmarks.split_arguments(sys.argv[1:])
    parser = benchmarks.make_plotting_parser(__doc__, "speed")
    parser.add_argument("--only", default="", help="the cases with this text in their name")
    options = parser.parse_args(own)
    return benchmarks.measure_and_draw(
        options, lambda path: measure(options.command, options.only, passed_on, path), draw
    )


if __name__ == "__main__":
    sys.exit(main())

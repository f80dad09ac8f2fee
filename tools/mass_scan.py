#!/usr/bin/env python3
"""Times `pion` by multigrid and by BiCGStab at several kappas, and plots that against the mass.

Options after '--' go to every run.

  tools/mass_scan.py --gauge FILE --kappas 0.13,0.135 -- --csw 1.769   # mass.jsonl and mass.png
  tools/mass_scan.py --draw-only --critical 0.1352   # from mass.jsonl, perhaps on another machine
"""

import argparse
import json
import sys
from pathlib import Path

import benchmarks
from benchmarks import BenchError, Report

SOLVERS = {"multigrid": "multigrid", "bicgstab": "BiCGStab"}


def measure(options: argparse.Namespace, passed_on: list[str], path: Path) -> None:
    """Writes each run's report on a line, with its kappa added."""
    if not (options.gauge and options.kappas):
        raise BenchError("--gauge and --kappas are needed")
    pion = [options.command, "pion", "--gauge", options.gauge, *passed_on]
    with path.open("w") as file:
        for solver in SOLVERS:
            for kappa in options.kappas:
                words = [*pion, "--solver", solver, "--kappa", str(kappa)]
                report = benchmarks.run_tuned(words, may_fail=True)
                print(json.dumps({"kappa": kappa, "report": report}), file=file, flush=True)
                figures = f"{report['iterations']} iterations, {report['seconds']:.3g} s"
                print(f"{solver} at {kappa}: {report['status']}, {figures}", flush=True)


def draw(rows: list[Report], critical: float | None, path: Path) -> None:
    figure = benchmarks.make_figure(8, 4.5)
    axes = figure.subplots()
    offset = 0.5 / critical if critical else 4

    def plot(chosen: list[Report], keys: list[str], style: str, label: str) -> None:
        if chosen:
            times = [sum(row["report"][key] for key in keys) for row in chosen]
            axes.plot([0.5 / row["kappa"] - offset for row in chosen], times, style, label=label)

    for colour, (solver, name) in enumerate(SOLVERS.items()):
        own = [row for row in rows if row["report"]["solver"] == solver]
        solved = [row for row in own if row["report"]["converged"]]
        plot(solved, ["seconds"], f"C{colour}o-", name)
        if solver == "multigrid":
            plot(solved, ["seconds", "setup_seconds"], f"C{colour}.:", f"{name} with its set-up")
        failed = [row for row in own if row not in solved]
        plot(failed, ["seconds"], f"C{colour}x", f"{name}, not converged")
    if critical:
        axes.set_xscale("symlog", linthresh=0.005)
        axes.axvline(0, color="black", linewidth=1)
    axes.set_yscale("log")
    axes.set_xlabel("mass" + (f", from the critical one at kappa = {critical}" if critical else ""))
    axes.set_ylabel("seconds for twelve sources")
    first = rows[0]["report"]
    axes.set_title(f"lattice {benchmarks.text_of(first['lattice'])}, on {first['device']}")
    axes.legend()
    figure.savefig(path)


def main() -> int:
    own, passed_on = benchmarks.split_arguments(sys.argv[1:])
    parser = benchmarks.make_plotting_parser(__doc__, "mass")
    parser.add_argument("--gauge", help="a gauge file")
    parser.add_argument("--kappas", type=lambda text: sorted(map(float, text.split(","))))
    parser.add_argument("--critical", type=float, help="the kappa that masses are counted from")
    options = parser.parse_args(own)
    return benchmarks.measure_and_draw(
        options,
        lambda path: measure(options, passed_on, path),
        lambda rows, path: draw(rows, options.critical, path),
    )


if __name__ == "__main__":
    sys.exit(main())

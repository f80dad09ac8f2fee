#!/usr/bin/env python3
"""Runs strong and weak scaling, checks each point against one domain, and writes CSV and a plot.

Strong scaling cuts --lattice into more and more domains. Weak scaling gives each domain that size.
Options after '--' go to every run of 'halograph bench'. '--bench multigrid' times the twelve solves
of 'halograph pion' instead, on --gauge and --tile. A time is the median of --repeats runs.

  tools/scaling.py --over ranks --counts 1,2,4 --lattice 8,8,8,8 -- --backend cpu --workers 1
  tools/scaling.py --over domains --counts 1,4,16 --kinds strong --bench gcr -- --links i16
  tools/scaling.py --over ranks --bench multigrid --gauge config.lime -- --kappa 0.135 --csw 1.769
"""

import argparse
import functools
import math
import shlex
import statistics
import sys
from pathlib import Path

import benchmarks
from benchmarks import BenchError, Extents, Report, text_of

# How far apart two right results may be, by the precision of the halos.
TOLERANCES = {"f64": 1e-11, "f32": 1e-4, "i16": 2e-3, "i8": 0.2}


def product(first: Extents, second: Extents) -> Extents:
    return tuple(a * b for a, b in zip(first, second, strict=True))


class Benchmark:
    """What 'halograph bench' times, on a lattice of `size`."""

    unit, microseconds_a_unit = "us", 1.0

    def __init__(self, options: argparse.Namespace) -> None:
        self.name: str = options.bench
        self.size: Extents = options.lattice or (8, 8, 8, 8)

    def words(self, size: Extents) -> list[str]:
        return ["bench", self.name, "--lattice", text_of(size)]

    def microseconds(self, report: Report) -> float:
        return float(report["microseconds"])

    def gap(self, report: Report, right: Report) -> float:
        return math.dist(report["fingerprint"], right["fingerprint"])

    def tolerance(self, report: Report) -> float:
        return TOLERANCES[report["halo"]]

    def details(self, report: Report) -> Report:
        return {key: report[key] for key in ("policy", "form", "links", "device")}


class MultigridSolves:
    """Those of 'halograph pion', on links that are repeated `size` times."""

    unit, microseconds_a_unit = "s", 1e6

    def __init__(self, options: argparse.Namespace) -> None:
        self.gauge: str = options.gauge
        self.size: Extents = options.tile or (1, 1, 1, 1)

    def words(self, size: Extents) -> list[str]:
        return ["pion", "--solver", "multigrid", "--gauge", self.gauge, "--tile", text_of(size)]

    def microseconds(self, report: Report) -> float:
        return float(1e6 * report["seconds"])

    def gap(self, report: Report, right: Report) -> float:
        """Of the worst time slice."""
        pairs = zip(report["correlator"], right["correlator"], strict=True)
        return float(max(abs(a - b) / (max(a, b) or 1) for a, b in pairs))

    def tolerance(self, _report: Report) -> float:
        return 1e-5

    def details(self, report: Report) -> Report:
        return {
            "setup_seconds": round(report["setup_seconds"], 4),
            "iterations": report["iterations"],
            "levels": 1 + len(report["coarse_levels"]),
            **{key: report[key] for key in ("policy", "form", "device")},
        }


class Study:
    def __init__(self, options: argparse.Namespace, passed_on: list[str]) -> None:
        self.options = options
        self.passed_on = passed_on
        self.work = MultigridSolves(options) if options.gauge else Benchmark(options)
        self.one_domain = functools.cache(self._one_domain)

    def _run(self, size: Extents, ranks: int, more: list[str]) -> Report:
        options = self.options
        launcher = [*shlex.split(options.launcher), str(ranks)] if options.over == "ranks" else []
        return benchmarks.run_bench([*launcher, options.command, *self.work.words(size), *more])

    def _one_domain(self, size: Extents) -> Report:
        given = self.options.check_with
        return self._run(size, 1, self.passed_on if given is None else shlex.split(given))

    def _repeated(self, size: Extents, ranks: int, more: list[str]) -> list[Report]:
        first = self._run(size, ranks, more)
        reports = [] if first["tunings"] else [first]  # a solve's time includes its tuning
        while len(reports) < self.options.repeats:
            reports.append(self._run(size, ranks, more))
        return reports

    def point(self, kind: str, count: int) -> Report:
        over, work = self.options.over, self.work
        lattice = tuple(self.one_domain(work.size)["lattice"])
        grid = (benchmarks.repeat if kind == "weak" else benchmarks.cut)(lattice, count)
        size = product(work.size, grid) if kind == "weak" else work.size
        more = ["--grid", text_of(grid), *(["--gpus", str(count)] if over == "gpus" else [])]
        reports = self._repeated(size, count if over == "ranks" else 1, [*more, *self.passed_on])
        gaps = [work.gap(report, self.one_domain(size)) for report in reports]
        for report, gap in zip(reports, gaps, strict=True):
            if not gap <= work.tolerance(report):
                raise BenchError(
                    f"{kind} scaling, {count} {over}: {gap:.2g} from one domain's answer"
                )
        reports.sort(key=work.microseconds)
        times = [work.microseconds(report) for report in reports]
        return {
            "kind": kind,
            "over": over,
            "count": count,
            "lattice": text_of(reports[0]["lattice"]),
            "grid": text_of(grid),
            "microseconds": round(statistics.median(times), 2),
            "gap": float(f"{max(gaps):.2g}"),
            **work.details(reports[len(reports) // 2]),
            "least_microseconds": round(times[0], 2),
            "most_microseconds": round(times[-1], 2),
        }

    def times_of(self, row: Report) -> list[float]:
        """The least, the median and the most, in the work's unit."""
        keys = ("least_microseconds", "microseconds", "most_microseconds")
        return [row[key] / self.work.microseconds_a_unit for key in keys]


def ideal(first: Report, count: int) -> float:
    """The time if nothing were lost. More domains bring no more hardware."""
    work = count / first["count"] if first["kind"] == "weak" else 1
    hardware = 1 if first["over"] == "domains" else count / first["count"]
    return float(first["microseconds"] * work / hardware)


def plot(study: Study, rows: list[Report], path: Path) -> None:
    kinds = list(dict.fromkeys(row["kind"] for row in rows))
    figure = benchmarks.make_figure(4.5 * len(kinds), 3.5)
    figure.suptitle(f"{study.options.bench} on {rows[0]['device']}")
    for kind, axes in zip(kinds, figure.subplots(1, len(kinds), squeeze=False)[0], strict=True):
        own = [row for row in rows if row["kind"] == kind]
        counts = [row["count"] for row in own]
        least, median, most = zip(*map(study.times_of, own), strict=True)
        best = [ideal(own[0], n) / study.work.microseconds_a_unit for n in counts]
        axes.plot(counts, median, "o-", label=f"median of {study.options.repeats}")
        axes.vlines(counts, least, most, linewidth=5, alpha=0.4, label="least to most")
        axes.plot(counts, best, "--", color="grey", label="ideal")
        axes.set_xscale("log", base=2)
        axes.set_xticks(counts, [str(count) for count in counts])
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
        axes.set(title=f"{kind}, from {own[0]['lattice']}", xlabel=own[0]["over"])
        axes.set_ylabel(f"time ({study.work.unit})")
        axes.legend()
    figure.savefig(path)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = benchmarks.make_parser(__doc__)
    parser.add_argument("--over", choices=["ranks", "gpus", "domains"], required=True)
    parser.add_argument("--counts", type=benchmarks.positive_numbers, default=(1, 2, 4))
    parser.add_argument("--kinds", choices=["strong", "weak", "both"], default="both")
    parser.add_argument(
        "--bench", choices=["apply", "schur", "gcr", "ca-gcr", "multigrid"], default="apply"
    )
    parser.add_argument("--lattice", type=benchmarks.extents, help="by default 8,8,8,8")
    parser.add_argument("--gauge", metavar="FILE", help="for multigrid, in place of --lattice")
    parser.add_argument("--tile", type=benchmarks.extents, help="repeats that file's links")
    parser.add_argument("--repeats", type=int, default=3, help="runs a point; by default 3")
    parser.add_argument(
        "--launcher", default="mpirun --bind-to none -np", help="up to the number of ranks"
    )
    parser.add_argument(
        "--check-with",
        metavar="OPTIONS",
        help="for the one-domain runs instead, as in --check-with='--backend cpu' where a "
        "lattice is too large for one GPU",
    )
    parser.add_argument("--out", default="scaling", help="writes OUT.csv and OUT.png")
    options = parser.parse_args(arguments)
    if options.repeats < 1:
        parser.error("--repeats must be positive")
    if options.bench == "multigrid" and (options.lattice or not options.gauge):
        parser.error("--bench multigrid takes its lattice from --gauge FILE and --tile")
    if options.bench != "multigrid" and (options.gauge or options.tile):
        parser.error("--gauge and --tile need --bench multigrid")
    return options


def main() -> int:
    own, passed_on = benchmarks.split_arguments(sys.argv[1:])
    options = parse(own)
    study = Study(options, passed_on)
    rows: list[Report] = []
    try:
        for kind in ["strong", "weak"] if options.kinds == "both" else [options.kinds]:
            first = len(rows)
            for count in options.counts:
                rows.append(row := study.point(kind, count))
                row["efficiency"] = round(ideal(rows[first], count) / row["microseconds"], 3)
                benchmarks.write_csv(Path(f"{options.out}.csv"), rows)  # so a failure loses none
                least, median, most = study.times_of(row)
                print(
                    f"{kind}, {count} {options.over}: {median:.5g} {study.work.unit} "
                    f"({least:.5g} to {most:.5g}), "
                    f"{row['efficiency']:.0%} of ideal, {row['policy']}, {row['form']}",
                    flush=True,
                )
        plot(study, rows, Path(f"{options.out}.png"))
    except benchmarks.NoPlotError as error:
        print(f"scaling.py: {error}", file=sys.stderr)
    except (BenchError, OSError) as error:
        print(f"scaling.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

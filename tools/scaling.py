#!/usr/bin/env python3
"""Runs strong and weak scaling, checks each point against one domain, and writes CSV and a plot.

Strong scaling cuts --lattice into more and more domains. Weak scaling gives each domain that size.
Options after '--' go to every run of 'halograph bench'.

  tools/scaling.py --over ranks --counts 1,2,4 --lattice 8,8,8,8 -- --backend cpu --workers 1
  tools/scaling.py --over domains --counts 1,4,16 --kinds strong --bench gcr -- --links i16
"""

import argparse
import functools
import math
import shlex
import sys
from pathlib import Path

import benchmarks
from benchmarks import BenchError, Extents, Report, text_of

# How far apart two right results may be, by the precision of the halos.
TOLERANCES = {"f64": 1e-11, "f32": 1e-4, "i16": 2e-3, "i8": 0.2}


class Study:
    def __init__(self, options: argparse.Namespace, passed_on: list[str]) -> None:
        self.options = options
        self.passed_on = passed_on
        self.one_domain = functools.cache(self._one_domain)

    def _bench(self, lattice: Extents, ranks: int, more: list[str]) -> Report:
        options = self.options
        launcher = [*shlex.split(options.launcher), str(ranks)] if options.over == "ranks" else []
        words = [options.command, "bench", options.bench, "--lattice", text_of(lattice)]
        return benchmarks.run_bench([*launcher, *words, *more])

    def _one_domain(self, lattice: Extents) -> Report:
        given = self.options.check_with
        return self._bench(lattice, 1, self.passed_on if given is None else shlex.split(given))

    def point(self, kind: str, count: int) -> Report:
        over, lattice = self.options.over, self.options.lattice
        if kind == "weak":
            grid = benchmarks.repeat(lattice, count)
            lattice = tuple(side * times for side, times in zip(lattice, grid, strict=True))
        else:
            grid = benchmarks.cut(lattice, count)
        more = ["--grid", text_of(grid), *(["--gpus", str(count)] if over == "gpus" else [])]
        report = self._bench(lattice, count if over == "ranks" else 1, [*more, *self.passed_on])
        gap = math.dist(report["fingerprint"], self.one_domain(lattice)["fingerprint"])
        if not gap <= TOLERANCES[report["halo"]]:
            raise BenchError(f"{kind} scaling, {count} {over}: {gap:.2g} from one domain's answer")
        return {
            "kind": kind,
            "over": over,
            "count": count,
            "lattice": text_of(lattice),
            "grid": text_of(grid),
            "microseconds": round(report["microseconds"], 2),
            "gap": float(f"{gap:.2g}"),
            **{key: report[key] for key in ("policy", "form", "links", "device")},
        }


def ideal(first: Report, count: int) -> float:
    """The time if nothing were lost. More domains bring no more hardware."""
    work = count / first["count"] if first["kind"] == "weak" else 1
    hardware = 1 if first["over"] == "domains" else count / first["count"]
    return float(first["microseconds"] * work / hardware)


def plot(rows: list[Report], title: str, path: Path) -> None:
    kinds = list(dict.fromkeys(row["kind"] for row in rows))
    figure = benchmarks.make_figure(4.5 * len(kinds), 3.5)
    figure.suptitle(title)
    for kind, axes in zip(kinds, figure.subplots(1, len(kinds), squeeze=False)[0], strict=True):
        own = [row for row in rows if row["kind"] == kind]
        counts = [row["count"] for row in own]
        axes.plot(counts, [row["microseconds"] for row in own], "o-", label="measured")
        axes.plot(counts, [ideal(own[0], n) for n in counts], "--", color="grey", label="ideal")
        axes.set_xscale("log", base=2)
        axes.set_xticks(counts, [str(count) for count in counts])
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
        axes.set(title=f"{kind}, from {own[0]['lattice']}", xlabel=own[0]["over"])
        axes.set_ylabel("microseconds")
        axes.legend()
    figure.savefig(path)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = benchmarks.make_parser(__doc__)
    parser.add_argument("--over", choices=["ranks", "gpus", "domains"], required=True)
    parser.add_argument("--counts", type=benchmarks.positive_numbers, default=(1, 2, 4))
    parser.add_argument("--kinds", choices=["strong", "weak", "both"], default="both")
    parser.add_argument("--lattice", type=benchmarks.extents, default=(8, 8, 8, 8))
    parser.add_argument("--bench", choices=["apply", "schur", "gcr", "ca-gcr"], default="apply")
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
    return parser.parse_args(arguments)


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
                print(
                    f"{kind}, {count} {options.over}: {row['microseconds']} us, "
                    f"{row['efficiency']:.0%} of ideal, {row['policy']}, {row['form']}",
                    flush=True,
                )
        plot(rows, f"{options.bench} on {rows[0]['device']}", Path(f"{options.out}.png"))
    except benchmarks.NoPlotError as error:
        print(f"scaling.py: {error}", file=sys.stderr)
    except (BenchError, OSError) as error:
        print(f"scaling.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

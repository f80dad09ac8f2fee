#!/usr/bin/env python3
"""A MODEL of scaling to many GPUs, from times measured on one.

By default it is the operator's strong scaling. For each count it times one domain with --self-halo
and the policy peer, in both forms. To those it adds the time that the faces would spend on a link:

  link  = latency + bytes of the cut faces / bandwidth
  model = min(fused + link, split + max(0, link - interior))

Within a node the link is NVLink. Beyond one, every face is taken to cross the network, and the
latency gains the measured cost of a trip through the host and MPI.

With --gauge it is the weak scaling of the multigrid solves of 'halograph pion', where each GPU has
that file's lattice. It times them with all eight faces through MPI, counts their exchanges and
reductions in a trace, and adds the network's latency, with none of it hidden:

  model = through MPI + exchanges * latency + reductions * (trip + steps of an all-reduce * latency)

The bytes need no term, since MPI's copy to its own rank is slower than a network. The iterations
are taken to stay as they are, which on a larger lattice needs more levels.

In both, nothing contends and no rank is late. Options after '--' go to the runs of the command.
"""

import argparse
import math
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import benchmarks
import traces
from benchmarks import BenchError, Extents, Report, text_of

NUMBER_BYTES = {"f64": 16, "f32": 8, "i16": 4, "i8": 2}
FEW_RANKS = 32  # up to which an all-reduce is one step, as in graph/mpi/collectives.hpp


@dataclass(frozen=True)
class Link:
    microseconds: float
    gb_per_second: float

    def time(self, size: int) -> float:
        return self.microseconds + size / self.gb_per_second / 1e3


def link(text: str) -> Link:
    latency, bandwidth = map(float, text.split(","))
    if not (latency >= 0 and bandwidth > 0):
        raise ValueError(text)
    return Link(latency, bandwidth)


def face_sites(domain: Extents, grid: Extents) -> int:
    return sum(2 * math.prod(domain) // domain[mu] for mu in range(4) if grid[mu] > 1)


def modelled(fused: float, split: float, interior: float, on_link: float) -> float:
    return min(fused + on_link, split + max(0.0, on_link - interior))


def all_reduce_steps(ranks: int) -> int:
    """Of recursive doubling, with two more for the ranks past a power of two."""
    doublings = ranks.bit_length() - 1
    return 1 if ranks <= FEW_RANKS else doublings + (2 if ranks > 2**doublings else 0)


def bench(command: str, domain: Extents, more: list[str]) -> Report:
    return benchmarks.run_bench([command, "bench", "apply", "--lattice", text_of(domain), *more])


def self_halo_time(command: str, domain: Extents, policy: str, form: str, more: list[str]) -> float:
    route = ["--self-halo", "--policy", policy, "--form", form]
    return float(bench(command, domain, [*route, *more])["microseconds"])


def trip_through_mpi(command: str, more: list[str]) -> float:
    """What an exchange of a few bytes takes longer than within the GPU."""
    mpi, peer = (
        self_halo_time(command, (1, 1, 1, 1), policy, "fused", more)
        for policy in ("zero-copy", "peer")
    )
    return max(0.0, mpi - peer)


def project_operator(options: argparse.Namespace, passed_on: list[str]) -> list[Report]:
    command = options.command
    trip = trip_through_mpi(command, passed_on)
    network = Link(options.network.microseconds + trip, options.network.gb_per_second)
    rows = []
    for count in options.counts:
        grid = benchmarks.cut(options.lattice, count)
        domain = tuple(side // parts for side, parts in zip(options.lattice, grid, strict=True))
        alone = bench(command, domain, passed_on)
        faces = face_sites(domain, grid)
        interior = alone["microseconds"] * (1 - faces / (9 * math.prod(domain)))
        way = options.nvlink if count <= options.node_gpus else network
        on_link = way.time(faces * alone["n"] * NUMBER_BYTES[alone["halo"]]) if faces else 0.0
        fused, split = (
            self_halo_time(command, domain, "peer", form, passed_on) for form in ("fused", "split")
        )
        model = modelled(fused, split, interior, on_link) if faces else alone["microseconds"]
        times = {
            "measured_no_halo_us": alone["microseconds"],
            "measured_fused_us": fused,
            "measured_split_us": split,
            "model_link_us": on_link,
            "model_us": model,
        }
        rounded = {key: round(value, 1) for key, value in times.items()}
        rows.append({"gpus": count, "domain": text_of(domain), **rounded})
    return rows


def count_communication(pion: list[str]) -> tuple[int, int]:
    """The exchanges and reductions after the set-up. It takes two domains to show the latter."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        benchmarks.run_bench([*pion, "--tile", "1,1,1,2", "--grid", "1,1,1,2", "--trace", name])
        tasks = traces.read(folder, folder)
    first_cycle = min(task.start for task in tasks if task.name == "clock")
    begin = max(task.start for task in tasks if task.name == "norm" and task.start < first_cycle)
    solves = [task for task in tasks if task.start >= begin]
    return sum(1 for _ in traces.exchanges(solves)), sum(task.name == "reduce" for task in solves)


def project_solves(options: argparse.Namespace, passed_on: list[str]) -> list[Report]:
    pion = [options.command, "pion", "--solver", "multigrid", "--gauge", options.gauge, *passed_on]
    # Weak scaling soon makes the last level too large for anything else.
    pion += ["--coarsest", "krylov", "--agglomerate", "off"]
    alone = benchmarks.run_tuned(pion)
    through_mpi = benchmarks.run_tuned([*pion, "--self-halo", "--disable-policies", "peer"])
    exchanges, reductions = count_communication(pion)
    trip = trip_through_mpi(options.command, ["--backend", alone["backend"]])
    latency = options.network.microseconds
    rows = []
    for count in options.counts:
        added = exchanges * latency + reductions * (trip + all_reduce_steps(count) * latency)
        model = through_mpi["seconds"] + added / 1e6 if count > 1 else alone["seconds"]
        rows.append(
            {
                "gpus": count,
                "domain": text_of(alone["lattice"]),
                "measured_no_halo_s": round(alone["seconds"], 4),
                "measured_through_mpi_s": round(through_mpi["seconds"], 4),
                "measured_trip_us": round(trip, 1),
                "counted_exchanges": exchanges,
                "counted_reductions": reductions,
                "model_s": round(model, 4),
            }
        )
    return rows


def main() -> int:
    parser = benchmarks.make_parser(__doc__)
    parser.add_argument("--lattice", type=benchmarks.extents, default=(16, 16, 16, 32))
    parser.add_argument("--gauge", help="models whole solves on this file, and not the operator")
    parser.add_argument("--counts", type=benchmarks.positive_numbers, default=(1, 8, 64, 512))
    parser.add_argument("--node-gpus", type=int, default=8)
    parser.add_argument("--nvlink", type=link, default="5,450", metavar="US,GB/S")
    parser.add_argument("--network", type=link, default="3,50", metavar="US,GB/S", help="a GPU's")
    parser.add_argument("--out", type=Path, default=Path("scaling_model.csv"))
    own, passed_on = benchmarks.split_arguments(sys.argv[1:])
    options = parser.parse_args(own)
    project = project_solves if options.gauge else project_operator
    try:
        benchmarks.write_csv(options.out, project(options, passed_on))
        print("A model; only the columns that say so were measured.")
        print(options.out.read_text(), end="")
    except (BenchError, traces.TraceError, OSError) as error:
        print(f"scaling_model.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

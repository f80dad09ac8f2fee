#!/usr/bin/env python3
"""A MODEL of the operator's strong scaling to many GPUs, from times measured on one.

For each count it times one domain with --self-halo and the policy peer, in both forms. To those
it adds the time that the faces would spend on a link:

  link  = latency + bytes of the cut faces / bandwidth
  model = min(fused + link, split + max(0, link - interior))

Within a node the link is NVLink. Beyond one, every face is taken to cross the network, and the
latency gains the measured cost of a trip through the host and MPI. Nothing contends, and no rank
is late. Options after '--' go to every run of 'halograph bench apply'.
"""

import argparse
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import benchmarks
from benchmarks import BenchError, Extents, Report, text_of

NUMBER_BYTES = {"f64": 16, "f32": 8, "i16": 4, "i8": 2}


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


def project(options: argparse.Namespace, passed_on: list[str]) -> list[Report]:
    def bench(domain: Extents, more: str = "") -> Report:
        words = [options.command, "bench", "apply", "--lattice", text_of(domain)]
        return benchmarks.run_bench([*words, *more.split(), *passed_on])

    def time(domain: Extents, policy: str, form: str) -> float:
        return float(bench(domain, f"--self-halo --policy {policy} --form {form}")["microseconds"])

    tiny = (1, 1, 1, 1)
    through_mpi = max(0.0, time(tiny, "zero-copy", "fused") - time(tiny, "peer", "fused"))
    network = Link(options.network.microseconds + through_mpi, options.network.gb_per_second)
    rows = []
    for count in options.counts:
        grid = benchmarks.cut(options.lattice, count)
        domain = tuple(side // parts for side, parts in zip(options.lattice, grid, strict=True))
        alone = bench(domain)
        faces = face_sites(domain, grid)
        interior = alone["microseconds"] * (1 - faces / (9 * math.prod(domain)))
        way = options.nvlink if count <= options.node_gpus else network
        on_link = way.time(faces * alone["n"] * NUMBER_BYTES[alone["halo"]]) if faces else 0.0
        fused, split = (time(domain, "peer", form) for form in ("fused", "split"))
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


def main() -> int:
    parser = benchmarks.make_parser(__doc__)
    parser.add_argument("--lattice", type=benchmarks.extents, default=(16, 16, 16, 32))
    parser.add_argument("--counts", type=benchmarks.positive_numbers, default=(1, 8, 64, 512))
    parser.add_argument("--node-gpus", type=int, default=8)
    parser.add_argument("--nvlink", type=link, default="5,450", metavar="US,GB/S")
    parser.add_argument("--network", type=link, default="3,50", metavar="US,GB/S", help="a GPU's")
    parser.add_argument("--out", type=Path, default=Path("scaling_model.csv"))
    own, passed_on = benchmarks.split_arguments(sys.argv[1:])
    options = parser.parse_args(own)
    try:
        benchmarks.write_csv(options.out, project(options, passed_on))
        print("A model; only the columns that say so were measured.")
        print(options.out.read_text(), end="")
    except (BenchError, OSError) as error:
        print(f"scaling_model.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

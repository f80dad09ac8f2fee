#!/usr/bin/env python3
"""Times a solve from Python, on PyTorch's tensors, against the same solve from C++.

    cmake --build build --target halograph_python_speed
    PYTHONPATH=build/python tools/python_speed.py config.lime --kappa 0.135 --csw 1.769

Each is the median of solves to 1e-10, after a first one. C++ has its vectors in the library's order
already. Python's time includes both reorderings, the result's allocation, and a wait for the GPU.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from benchmarks import halograph_home

import halograph


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("gauge")
    parser.add_argument("--kappa", type=float, required=True)
    parser.add_argument("--csw", type=float, default=0)
    parser.add_argument("--solver", choices=["multigrid", "bicgstab"], default="multigrid")
    parser.add_argument("--sources", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=11)
    parser.add_argument("--peer", default=halograph_home() / "bin" / "halograph_python_speed")
    given = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "b.npy"
        words = [given.peer, given.gauge, given.kappa, given.csw, given.solver, given.sources]
        said = subprocess.check_output([*map(str, words), str(given.repeats), path], text=True)
        b = torch.from_numpy(np.load(path)).cuda()
    theirs, steps = float(said.split()[0]), int(said.split()[1])

    d = halograph.Wilson(halograph.GaugeFile(given.gauge), kappa=given.kappa, csw=given.csw)
    if given.solver == "multigrid":
        solver = halograph.Multigrid(d).solver(batch=given.sources)
    else:
        solver = halograph.Solver(d, batch=given.sources)
    times = []
    for _ in range(given.repeats + 1):
        start = time.perf_counter()
        x, report = solver.solve(b)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    if not (residual := float((d @ x - b).norm() / b.norm())) <= 1e-10:
        raise SystemExit(f"the residual is {residual}")
    ours = statistics.median(times[1:])
    print(
        f"{d.lattice.extents}, {given.solver}, {given.sources} sources, "
        f"{d.lattice.context.device_name}: C++ {1e3 * theirs:.3f} ms in {steps} steps, "
        f"Python {1e3 * ours:.3f} ms in {report.iterations}, {ours / theirs - 1:+.1%}"
    )


if __name__ == "__main__":
    main()

"""The pion's correlator from a wall source, and a plot of its effective mass.

    python wall_pion.py config.lime --kappa 0.125 --csw 1.5 --plot mass.png

With S the propagator from 1 on every site of t = 0, g_5-hermiticity gives C(t) = sum_x |S(x, t)|^2.
The gauge is not fixed here. Without Coulomb gauge, the wall averages to a sum of point sources.
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np

import halograph

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("gauge")
parser.add_argument("--kappa", type=float, required=True)
parser.add_argument("--csw", type=float, default=0)
parser.add_argument("--plot", default="mass.png")
arguments = parser.parse_args()

d = halograph.Wilson(halograph.GaugeFile(arguments.gauge), kappa=arguments.kappa, csw=arguments.csw)
walls = np.zeros((12, *d.vector_shape))
for i in range(12):
    walls[i, 0, ..., i] = 1
s, report = halograph.Multigrid(d).solve(walls, tol=1e-10, slice_tol=1e-7)
if not report.converged:
    raise SystemExit(1)

c = (abs(s) ** 2).sum(axis=(0, 2, 3, 4, 5))
for t, value in enumerate(c):
    print(t, value)

# cosh m(t) = (C(t - 1) + C(t + 1)) / (2 C(t))
with np.errstate(invalid="ignore"):
    mass = np.arccosh((c[:-2] + c[2:]) / (2 * c[1:-1]))
plt.plot(range(1, len(c) - 1), mass, "o")
plt.xlabel("t / a")
plt.ylabel("effective mass a m")
plt.savefig(arguments.plot)

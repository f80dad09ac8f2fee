"""The eigenvalues nearest zero of multigrid's first coarse operator, by SciPy.

    python coarse_spectrum.py config.lime --kappa 0.125 --csw 1.5

ARPACK finds the largest eigenvalues of the inverse, and halograph does the solves.
"""

import argparse

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigs

import halograph

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("gauge")
parser.add_argument("--kappa", type=float, required=True)
parser.add_argument("--csw", type=float, default=0)
parser.add_argument("--count", type=int, default=6)
arguments = parser.parse_args()

d = halograph.Wilson(halograph.GaugeFile(arguments.gauge), kappa=arguments.kappa, csw=arguments.csw)
level = halograph.Multigrid(d).levels[0]
m = halograph.CoarseOperator(*level.operator.to_numpy(), lattice=level.operator.lattice)  # in f64
solver = halograph.Solver(m, inner=level.operator)

a = m.as_scipy()
inverse = LinearOperator(
    a.shape, lambda v: solver.solve(v.reshape(m.vector_shape))[0].ravel(), dtype=a.dtype
)
values, vectors = eigs(a, k=arguments.count, sigma=0, OPinv=inverse, tol=1e-8)
for i in np.argsort(abs(values)):
    residual = np.linalg.norm(a @ vectors[:, i] - values[i] * vectors[:, i])
    print(f"{values[i]:.8f}  residual {residual:.1e}")

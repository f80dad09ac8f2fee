"""Multigrid for lattice QCD, on NumPy, CuPy and PyTorch arrays.

    u = halograph.read_gauge("config.lime")
    d = halograph.Wilson(u, kappa=0.135, csw=1.769)
    x, report = halograph.Multigrid(d).solve(b, tol=1e-10)

An array's axes are (T, Z, Y, X, ...), and lists of extents are (x, y, z, t).
"""

try:
    from . import _core
except ImportError as error:
    raise ImportError(
        f"halograph's library did not load: {error}. The system must provide the MPI, hwloc and "
        "zlib that it was built with, and FxT and CUDA if they were found then."
    ) from error

from ._coarse import CoarseOperator, Transfer
from ._context import Context
from ._errors import Error, InvalidArgument, OutOfMemory, SingularClover, Timeout
from ._fine import DomainWall, Staggered, Wilson
from ._gauge import GaugeFile, read_gauge
from ._lattice import Lattice
from ._linear import Operator
from ._multigrid import Coarsening, Level, Multigrid, SetupProgress
from ._reports import Progress, Report
from ._solver import Solver, solve

__version__ = _core.version()

__all__ = [
    "CoarseOperator",
    "Coarsening",
    "Context",
    "DomainWall",
    "Error",
    "GaugeFile",
    "InvalidArgument",
    "Lattice",
    "Level",
    "Multigrid",
    "Operator",
    "OutOfMemory",
    "Progress",
    "Report",
    "SetupProgress",
    "SingularClover",
    "Solver",
    "Staggered",
    "Timeout",
    "Transfer",
    "Wilson",
    "read_gauge",
    "solve",
]

for _name in __all__:
    globals()[_name].__module__ = __name__

"""Krylov solvers."""

import warnings
from collections.abc import Callable
from typing import Any, Literal, cast

from . import _core
from ._arrays import Array
from ._errors import InvalidArgument
from ._linear import Operator
from ._options import choice, filled
from ._reports import Progress, Report, report_of
from ._session import Handle, Session
from ._space import Space

Watcher = Callable[[Progress], object]

SIGNAL_SECONDS = 0.1  # between looks for Ctrl-C, each of which waits for the GIL


class Tally:
    """Turns the iteration counts of a solve's batches into `Progress`."""

    def __init__(self, session: Session, progress: Watcher | None) -> None:
        self._session = session
        self._progress = progress
        self._earlier = 0  # of the batches that have ended
        self._told = 0

    def __call__(self, iterations: int, residual: float) -> None:
        step = Progress(max(self._earlier + iterations - self._told, 0))
        self._told += step
        step.iterations, step.residual = self._told, residual
        self._session.call_back(self._progress if step else None, step)

    def end_batch(self, reports: list[_core.SolveReport]) -> None:
        if self._progress is not None:
            self(max(r.iterations for r in reports), max(r.true_residual for r in reports))
            self._earlier = self._told


class Solver:
    """A Krylov method for `a`, to be used many times. It follows changes of links and masses.

    Args:
        method: By default "bicgstab" for Wilson, "cg" for even-odd staggered, "cgnr" for other
            fine operators, and "gcr" for coarse ones or with a preconditioner. "direct" inverts a
            small operator.
        even_odd: By default it is used where the extents are even and there is no preconditioner.
        inner: A cheaper version of `a` to iterate with. A fine operator takes its own in f32.
        preconditioner: For GCR: a solver of `inner` or else of `a`, such as one of fixed steps.
        deflate: So many low modes are found first, and left out of the iteration.
        relaxation: Of MR's steps.
        tol: For |b - A x| / |b|; by default 1e-10, or 1e-6 in f32.
        fixed_steps: Takes so many in place of `tol` and `max_iterations`.
        basis: Steps between restarts.
        slice_tol: A further rule, for each time slice's (|r_t| / |x_t|) (|x| / |b|).
        heavy_quark_tol: Another, for the root of the mean over sites of |r|^2 / |x|^2.
        batch: The most sources that are solved together; by default 12 on a GPU, and 6 on CPUs.
    """

    def __init__(
        self,
        a: Operator[Any],
        *,
        method: Literal["gcr", "ca-gcr", "bicgstab", "mr", "cg", "cgnr", "direct"] | None = None,
        even_odd: bool | None = None,
        inner: Operator[Any] | None = None,
        preconditioner: "Solver | None" = None,
        deflate: int = 0,
        relaxation: float = 1,
        tol: float | None = None,
        max_iterations: int = 10000,
        fixed_steps: int | None = None,
        basis: int = 16,
        slice_tol: float = 0,
        heavy_quark_tol: float = 0,
        batch: int | None = None,
    ) -> None:
        _require_kind("a", a, Operator, a)
        if inner is not None:
            _require_kind("inner", inner, Operator, a)
        if preconditioner is not None:
            _require_kind("preconditioner", preconditioner, Solver, a)
        if even_odd is None:
            even_odd = preconditioner is None and a._takes_even_odd()
        name = method or ("gcr" if preconditioner else a._default_method(even_odd))
        self._set_rules(
            a._space, tol, max_iterations, fixed_steps, basis, slice_tol, heavy_quark_tol, batch
        )
        filled(
            self._options,
            method=choice(_core.Method, "method", name),
            deflate=deflate,
            relaxation=relaxation,
        )
        with self._session.turn():
            outer, iterated = a._handle, (inner or a)._handle
            if inner is None and preconditioner is None and (cheaper := a._cheaper()):
                iterated = self._session.keep(cheaper)
            if even_odd:
                iterated = self._session.keep(_core.SchurOperator(iterated.value))

        def make(options: _core.SolverOptions) -> _core.Solver:
            k = preconditioner._prepared(options.sources, False, None) if preconditioner else None
            return _core.Solver(outer.value, iterated.value, options, k)

        self._make: Callable[[_core.SolverOptions], _core.Solver] = make

    def _set_rules(
        self,
        space: Space,
        tol: float | None,
        max_iterations: int,
        fixed_steps: int | None,
        basis: int,
        slice_tol: float,
        heavy_quark_tol: float,
        batch: int | None,
    ) -> None:
        if batch is not None and batch < 1:
            raise InvalidArgument(f"batch is {batch}, but must be positive")
        self._space = space
        self._session = space.lattice._session
        self._batch = batch
        self._options = filled(
            _core.SolverOptions(),
            tolerance=1e-6 if tol is None and space.dtype == "complex64" else tol,
            max_iterations=max_iterations,
            fixed_steps=fixed_steps,
            basis=basis,
            slice_tolerance=slice_tol,
            heavy_quark_tolerance=heavy_quark_tol,
        )
        self._made: Handle[_core.Solver] | None = None

    def _prepared(self, sources: int, guess: bool, tol: float | None) -> _core.Solver:
        """The latest one is kept."""
        options = self._options
        if self._made is None or (options.sources, options.initial_guess) != (sources, guess):
            self._made = None
            self._session.make_room()
            options.sources, options.initial_guess = sources, guess
            self._made = self._session.keep(self._make(options))
            self._tol = options.tolerance
        tol = options.tolerance if tol is None else float(tol)
        if tol != self._tol:
            self._made.value.set_tolerance(tol)
            self._tol = tol
        return self._made.value

    def solve(
        self,
        b: Array,
        *,
        x0: Any = None,
        tol: float | None = None,
        progress: Watcher | None = None,
    ) -> tuple[Array, Report]:
        """Solves A x = b for each source of `b`, and gives x and a report.

        If that fails there is a `RuntimeWarning`, and x is the last iterate. The GIL is released,
        and Ctrl-C ends the solve.

        Args:
            x0: A guess in the shape of `b`, which is left as it is.
            tol: In place of the solver's own, for this call.
            progress: Is given a `Progress` now and then. What it raises ends the solve.
        """
        return self._solve(b, x0, tol, progress)

    def _solve(
        self, b: Any, x0: Any, tol: float | None, progress: Watcher | None
    ) -> tuple[Any, Report]:
        space = self._space
        with self._session.turn():
            sources = space.take("b", b)
            guess = None if x0 is None else space.take("x0", x0)
            if guess and guess.stack != sources.stack:
                raise InvalidArgument(
                    f"x0 counts sources as {guess.stack}, and b as {sources.stack}"
                )
            size, batches = space.batches(sources.count, self._batch)
            solver = self._prepared(size, guess is not None, tol)
            result = space.result_for(sources)
            tally = Tally(self._session, progress)
            reports: list[_core.SolveReport] = []
            for batch in batches:
                x = space.load("out", size, guess, batch) if guess else space.vector("out", size)
                right = space.load("in", size, sources, batch)
                reports += solver.solve(x, right, tally, SIGNAL_SECONDS if progress is None else 0)
                space.store(x, result, batch)
                tally.end_batch(reports[batch])
            solution = space.hand_back(result, sources, b)
        report = report_of(reports[: sources.count])
        if report.status not in ("converged", "completed"):
            warnings.warn(_failure(report), RuntimeWarning, stacklevel=3)
        return solution, report


def solve(
    a: Operator[Any],
    b: Array,
    *,
    x0: Any = None,
    tol: float | None = None,
    progress: Watcher | None = None,
    **options: Any,
) -> tuple[Array, Report]:
    """`Solver(a, **options).solve(b, ...)`. The operator keeps the latest such solver."""
    _require_kind("a", a, Operator, a)
    with a._session.turn():
        solver: Solver = a._latest_solver.get(Solver, a, options=options)
    return solver._solve(b, x0, tol, progress)


def _require_kind(name: str, given: Any, kind: type, a: Any) -> None:
    if not isinstance(given, kind):
        raise InvalidArgument(
            f"{name} must be a halograph.{kind.__name__}, not {type(given).__name__}"
        )
    if cast(Any, given)._session is not a._session:
        raise InvalidArgument(f"{name} is of another context")


def _failure(report: Report) -> str:
    if report.singular_site:
        return (
            f"the solve has not converged: the clover term at {tuple(report.singular_site)} is "
            "singular (even_odd=False needs no inverse)"
        )
    return (
        f"the solve has not converged ({report.status}): its residual is "
        f"{report.true_residual:.2g} after {report.iterations} iterations"
    )

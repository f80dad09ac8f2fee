"""Multigrid, its levels and its saved set-ups."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from . import _core
from ._arrays import Array
from ._coarse import CoarseOperator, LinkPrecision, Transfer, coarse_operator, require_coarsenable
from ._context import Path
from ._errors import InvalidArgument
from ._fine import Wilson
from ._options import Latest, choice, filled
from ._reports import Report
from ._solver import Solver, Watcher
from ._space import scipy_operator


@dataclass(frozen=True, kw_only=True)
class Coarsening:
    """How a coarse level is made from the one above it, and is used. None leaves a choice open.

    Attributes:
        block: The sites along x, y, z and t that become one.
        vectors: Near-null ones: even, and up to 128.
        setup_passes: The first smooths the vectors, and the others improve them by a cycle.
        smoothing_steps: On the level above, after the correction.
        tol, max_iterations: Of a solve on this level.
        twist_factor: The level's twisted mass over the fine operator's.
    """

    block: Sequence[int] | None = None
    vectors: int | None = None
    setup_passes: int | None = None
    smoothing_steps: int | None = None
    tol: float | None = None
    max_iterations: int | None = None
    twist_factor: float | None = None


@dataclass(frozen=True)
class Level:
    """A coarse level, in f32. It follows the multigrid's updates.

    Attributes:
        operator: P^+ A P, with A the operator of the level above.
        transfer: P.
        coarsening: With every choice made.
    """

    operator: CoarseOperator
    transfer: Transfer
    coarsening: Coarsening


class SetupProgress(int):
    """1 for each pass that begins, so that `progress` can be tqdm's `bar.update`.

    Attributes:
        level: That is being made; the first coarse one is 1.
        number, passes: Of the pass, from 1, and of all that the level takes.
    """

    level: int
    number: int
    passes: int


class Multigrid:
    """Adaptive aggregation multigrid for a Wilson or coarse operator. Making it runs the set-up.

    Args:
        levels: From 2 to 4, the fine one included; by default as the lattice needs.
        coarsenings: Of the first few coarse levels.
        load: A file of `save`, whose vectors take the place of the set-up's passes.
        coarsest: How the last level is solved.
        agglomerate: Whether a small level is copied to every rank; by default if that is quicker.
        deflate: Low modes that the outer solver leaves out; by default as the cycle needs.
        link_precision: Of the coarse operators; by default "i16" on a GPU, and "f32" on CPUs.
        half_smoother: Whether the fine level's cycle works in 16 bits; by default on a GPU.
        seed: Of the vectors that the set-up starts from.
        progress: Is given a `SetupProgress` before each pass, which is also when Ctrl-C acts.

    Attributes:
        levels: The coarse ones, but for those that are made from an agglomerated level.
    """

    def __init__(
        self,
        a: Wilson | CoarseOperator,
        *,
        levels: int | None = None,
        coarsenings: Sequence[Coarsening] = (),
        load: Path | None = None,
        coarsest: Literal["auto", "krylov", "deflated", "direct"] = "auto",
        agglomerate: bool | None = None,
        deflate: int | None = None,
        link_precision: LinkPrecision | None = None,
        half_smoother: bool | None = None,
        seed: int = 1,
        progress: Callable[[SetupProgress], object] | None = None,
    ) -> None:
        require_coarsenable(a)
        if not isinstance(coarsenings, Sequence) or not all(
            isinstance(c, Coarsening) for c in coarsenings
        ):
            raise InvalidArgument("coarsenings must be a list of halograph.Coarsening")
        options = filled(
            _core.MultigridOptions(),
            levels=levels,
            coarsenings=[filled(_core.Coarsening(), **asdict(each)) for each in coarsenings],
            load=load,
            coarsest=choice(_core.Coarsest, "coarsest", coarsest),
            agglomerate=agglomerate,
            deflate=deflate,
            link_precision=link_precision
            and choice(_core.Precision, "link_precision", link_precision),
            half_smoother=half_smoother,
            seed=seed,
        )
        self._session = a._session
        self._space = a._space
        self._latest_solver: Latest[Solver] = Latest()

        def announce(level: int, number: int, passes: int) -> None:
            step = SetupProgress(1)
            step.level, step.number, step.passes = level, number, passes
            self._session.call_back(progress, step)

        with self._session.turn():
            self._handle = self._session.keep(_core.Multigrid(a._handle.value, options, announce))
            self.levels = self._levels()
            other_links = self._handle.value.other_links
        if other_links:
            doubt = (
                f"{load}: the set-up was made for other links or boundaries, so solves may be slow"
            )
            warnings.warn(doubt, RuntimeWarning, stacklevel=2)

    def _levels(self) -> tuple[Level, ...]:
        made = self._handle.value
        levels: list[Level] = []
        for i in range(made.coarse_levels):
            above = levels[-1].operator._space if levels else self._space
            transfer = Transfer.__new__(Transfer)._adopt(above, made.transfer(i))
            chosen = {
                each.name: getattr(made.coarsening(i), each.name) for each in fields(Coarsening)
            }
            coarse = coarse_operator(transfer.coarse_lattice, made.coarse(i))
            levels.append(Level(coarse, transfer, Coarsening(**chosen | {"block": transfer.block})))
        return tuple(levels)

    @property
    def coarsest(self) -> str:
        """How the last level is solved: "krylov", "deflated" or "direct"."""
        with self._session.turn():
            return self._handle.value.coarsest.name

    def solver(
        self,
        *,
        dagger: bool = False,
        normal: bool = False,
        tol: float | None = None,
        max_iterations: int = 10000,
        fixed_steps: int | None = None,
        basis: int = 16,
        slice_tol: float = 0,
        heavy_quark_tol: float = 0,
        batch: int | None = None,
    ) -> Solver:
        """Flexible GCR with the cycle as its preconditioner.

        It solves for the adjoint with `dagger`, and for A^+ A with `normal`. The other arguments
        are those of `Solver`.
        """
        handle = self._handle
        made = Solver.__new__(Solver)
        made._set_rules(
            self._space, tol, max_iterations, fixed_steps, basis, slice_tol, heavy_quark_tol, batch
        )
        made._make = lambda options: handle.value.solver(options, bool(dagger), bool(normal))
        return made

    def solve(
        self,
        b: Array,
        *,
        x0: Any = None,
        tol: float | None = None,
        progress: Watcher | None = None,
        **options: Any,
    ) -> tuple[Array, Report]:
        """`self.solver(**options).solve(b, ...)`. The latest such solver is kept."""
        with self._session.turn():
            solver = self._latest_solver.get(self.solver, options=options)
        return solver._solve(b, x0, tol, progress)

    def as_scipy(self) -> Any:
        """One cycle, which is nearly A^-1, as a `scipy.sparse.linalg.LinearOperator`.

        Its inner solves make it not quite linear, so it suits a flexible method such as `gcrotmk`.
        """
        cycle = self.solver(fixed_steps=1, basis=1)
        adjoint = self.solver(fixed_steps=1, basis=1, dagger=True)
        return scipy_operator(
            self._space, self._space, lambda v: cycle.solve(v)[0], lambda v: adjoint.solve(v)[0]
        )

    def update(self) -> None:
        """Follows new links or masses with the same vectors. Without it, solves are slower."""
        with self._session.turn():
            self._handle.value.update()

    def improve(self, passes: int = 1) -> None:
        """The same, with so many more passes on the vectors."""
        with self._session.turn():
            self._handle.value.improve(passes)

    def renew(self) -> None:
        """The same, with the set-up run anew."""
        with self._session.turn():
            self._handle.value.renew()

    def maintain(self) -> str:
        """Does whichever of those three the solves so far call for, and gives its name."""
        with self._session.turn():
            return self._handle.value.maintain()

    def save(self, path: Path) -> None:
        """Writes the set-up for `load`, on any number of ranks, or for the command."""
        with self._session.turn():
            self._handle.value.save(path)

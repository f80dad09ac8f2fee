"""What a solve tells its caller, while it runs and afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from . import _core


class Progress(int):
    """The iterations since the last call of `progress`, so that it can be tqdm's `bar.update`.

    Attributes:
        iterations: So far, over all batches of sources.
        residual: An estimate of the largest |b - A x| / |b| in the present batch.
    """

    iterations: int
    residual: float


@dataclass(frozen=True)
class Report:
    """How a solve has ended. For several sources it has the worst of each figure.

    Attributes:
        status: "converged", "completed" (the fixed steps), "iteration limit", "stagnated",
            "breakdown", "not finite", "singular" or "underflow".
        true_residual: |b - A x| / |b| of the x that was returned.
        history: The residual after 0, 1, 2, ... steps, mostly as estimates.
        slice_residuals, heavy_quark_residual: Measured if either has a tolerance.
        singular_site: x, y, z and t of a clover term that has no inverse.
        sources: A report for each.
    """

    status: str
    iterations: int
    true_residual: float
    history: Sequence[float] = field(repr=False)
    slice_residuals: Sequence[float] = field(repr=False)
    heavy_quark_residual: float = field(repr=False)
    singular_site: Sequence[int] | None = field(repr=False)
    sources: Sequence["Report"] = field(repr=False)

    @property
    def converged(self) -> bool:
        """Whether every source has met its tolerances."""
        return self.status == "converged"


def report_of(reports: Sequence[_core.SolveReport]) -> Report:
    parts = [_part(each, []) for each in reports]
    if len(parts) == 1:
        return _part(reports[0], parts)
    worst = max(reports, key=lambda each: (each.severity, each.true_residual))
    return Report(
        worst.status,
        max(each.iterations for each in parts),
        max(each.true_residual for each in parts),
        worst.history,
        [max(its) for its in zip(*filter(None, (e.slice_residuals for e in parts)), strict=True)],
        max(each.heavy_quark_residual for each in parts),
        worst.singular_site,
        parts,
    )


def _part(made: _core.SolveReport, sources: Sequence[Report]) -> Report:
    return Report(
        made.status,
        made.iterations,
        made.true_residual,
        made.history,
        made.slice_residuals,
        made.heavy_quark_residual,
        made.singular_site,
        sources,
    )

"""Lattices, and the checks of an array's shape against one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Host, placed
from ._context import Context, default_context
from ._errors import InvalidArgument
from ._options import extents_of

Shape = tuple[int, ...]


@dataclass
class Field:
    """An array of the caller's that has been checked."""

    values: Any  # this rank's sites, dense, with one axis in front
    place: Host
    stack: Shape  # the axes that were in front
    is_gathered: bool  # it had other ranks' sites too

    @property
    def count(self) -> int:
        return math.prod(self.stack)

    def part(self, batch: slice) -> Any:
        is_all = batch.start == 0 and batch.stop >= self.count  # slicing a tensor is slow
        return self.values if is_all else self.values[batch]

    def source(self) -> _core.Source:
        return _core.Source.array(self.place.lend(self.values))


class Lattice:
    """A lattice and its division among a context's ranks.

    It is needed only to choose that division, or for links that hold just this rank's sites.

    Args:
        extents: x, y, z and t.
        context: By default this process alone.
        grid: Domains along x, y, z and t; by default those with the least surface.

    Attributes:
        shape: (T, Z, Y, X), as an array of the whole lattice begins.
        local_shape: The same for this rank's sites.
        local: Four slices that take those out of such an array.
    """

    def __init__(
        self,
        extents: Sequence[int],
        *,
        context: Context | None = None,
        grid: Sequence[int] | None = None,
    ) -> None:
        context = context or default_context(None)
        extents = extents_of("extents", extents)
        grid = None if grid is None else extents_of("grid", grid)
        with context._session.turn():
            self._adopt(context, _core.Lattice(context._handle.value, extents, grid))

    def _adopt(self, context: Context, made: _core.Lattice) -> "Lattice":
        self.context = context
        self._session = context._session
        self._handle = self._session.keep(made)
        self.extents = extents_of("extents", made.extents)
        self.grid = extents_of("grid", made.grid)
        self.shape: Shape = self.extents[::-1]
        self.local_shape: Shape = tuple(made.local_extents[::-1])
        self._origin = made.local_origin[::-1]
        self.local = self._box_at(self._origin)
        return self

    def __repr__(self) -> str:
        return f"halograph.Lattice({self.extents}, grid={self.grid})"

    def gather(self, local: NDArray[Any], *, axis: int = 0) -> NDArray[Any]:
        """The whole array on every rank, from the NumPy array of each one's sites.

        `axis` is that of t. The result is complex.
        """
        with self._session.turn():
            with self.context._together():
                local = Host().dense(np.asarray(local))
                if axis < 0 or local.shape[axis : axis + 4] != self.local_shape:
                    raise InvalidArgument(
                        f"local has shape {local.shape}, but must have {self.local_shape} "
                        f"from axis {axis}"
                    )
            self.context._handle.value.require_same("arrays", f"{local.shape} {local.dtype}")
            whole = np.empty(
                (*local.shape[:axis], *self.shape, *local.shape[axis + 4 :]), local.dtype
            )
            origins = self._of_all_ranks(np.array(self._origin, complex)).real.astype(int)
            for origin, part in zip(origins, self._of_all_ranks(local), strict=True):
                whole[(slice(None),) * axis + self._box_at(origin)] = part
            return whole

    def _box_at(self, origin: Sequence[int]) -> tuple[slice, ...]:
        return tuple(slice(i, i + n) for i, n in zip(origin, self.local_shape, strict=True))

    def _of_all_ranks(self, mine: NDArray[Any]) -> NDArray[Any]:
        every = np.empty((self.context.size, *mine.shape), mine.dtype)
        self.context._handle.value.all_gather(every, mine)
        return every

    def _take(
        self, name: str, given: Any, site: Shape, *, slices: Shape = (), stacks: bool = False
    ) -> Field:
        """Checks an array of shape (*slices, T, Z, Y, X, *site), with more axes if it `stacks`."""
        whole, local = (*slices, *self.shape, *site), (*slices, *self.local_shape, *site)
        with self.context._together():
            array, place = placed(name, given)
            shape = tuple(array.shape)
            stack, own = (shape[: -len(whole)], shape[-len(whole) :]) if stacks else ((), shape)
            if own not in (whole, local) or 0 in stack:
                raise InvalidArgument(
                    f"{name} has shape {shape}, but must have {whole}"
                    + (f", or {local} for this rank's sites" if local != whole else "")
                    + (", after any axes that count sources" if stacks else "")
                )
            self.context._follow(name, place)
        if self.context.size > 1:
            self.context._handle.value.require_same(f"shapes of {name}", str(shape))
        if own != local:
            self._require_same_values(name, place.dense(array))
            array = array[(..., *self.local, *[slice(None)] * len(site))]
        values = place.dense(array).reshape(math.prod(stack), *local)
        return Field(values, place, stack, own != local)

    def _require_same_values(self, name: str, whole: Any) -> None:
        """As far as two sums can tell. Or the pieces of different arrays would pass for one."""
        with np.errstate(all="ignore"):
            size = abs(whole.real).sum() + abs(whole.imag).sum()
            sums = self._of_all_ranks(np.array([complex(size), complex(whole.sum())]))
            if (abs(sums - sums[0]) > 1e-5 * sums[0, 0].real).any():
                raise InvalidArgument(
                    f"{name} is taken for the whole lattice {self.extents}, but differs between "
                    "the ranks (for links of a rank's own sites, give lattice=)"
                )


def lattice_for(
    links: Any, site: Sequence[int | str], context: Context | None, lattice: Lattice | None
) -> tuple[Lattice, Shape]:
    """The one that was given, or else that which the links fill; and a site's shape in them."""
    if lattice is not None and context not in (None, lattice.context):
        raise InvalidArgument("lattice is of another context")
    context = (
        lattice.context if lattice else context or default_context(placed("links", links)[1].gpu)
    )
    with context._session.turn(), context._together():
        shape = tuple(placed("links", links)[0].shape)
        if len(shape) != 4 + len(site):
            wanted = ", ".join(map(str, site))
            raise InvalidArgument(f"links has shape {shape}, but must have (T, Z, Y, X, {wanted})")
    return lattice or usual_lattice(shape[3::-1], context), shape[4:]


def usual_lattice(extents: Shape, context: Context) -> Lattice:
    """The same for all operators with these extents, so that they can work together."""
    with context._session.turn():
        lattice: Lattice = context._lattices.get(extents) or Lattice(extents, context=context)
        context._lattices[extents] = lattice
        return lattice

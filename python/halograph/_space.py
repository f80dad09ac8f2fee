"""The vectors that an operator works on, and the way of arrays into them and out."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import _core
from ._arrays import Host, like
from ._lattice import Field, Lattice, Shape
from ._session import Handle


class Space:
    """It keeps the vectors of its latest call, since allocating takes longer than applying.

    A domain wall's arrays have an axis of `slices` before t.
    """

    def __init__(
        self, lattice: Lattice, n: int, precision: _core.Precision, slices: int = 0
    ) -> None:
        self.lattice = lattice
        self.n = n
        self.precision = precision
        self.dtype = "complex128" if precision == _core.Precision.f64 else "complex64"
        self.slices: Shape = (slices,) if slices else ()
        self.shape = (*self.slices, *lattice.shape, n)
        self._sources = 0
        self._vectors: dict[str, Handle[_core.Vector]] = {}

    def take(self, name: str, given: Any) -> Field:
        return self.lattice._take(name, given, (self.n,), slices=self.slices, stacks=True)

    def batches(self, count: int, most: int | None = None) -> tuple[int, Iterator[slice]]:
        """The least size that needs no more batches than `most` does, and their sources."""
        if most is None:  # on CPUs, arithmetic bounds six as it does twelve
            most = 12 if self.lattice.context.gpus else 6
        size = math.ceil(count / math.ceil(count / most))
        return size, (slice(first, first + size) for first in range(0, count, size))

    def vector(self, role: str, sources: int) -> _core.Vector:
        if sources != self._sources:
            self._vectors.clear()
            self.lattice._session.make_room()
            self._sources = sources
        if role not in self._vectors:
            slices = math.prod(self.slices)
            n, count = (
                (self.n, sources * slices) if role == "slices" else (self.n * slices, sources)
            )
            made = _core.Vector(self.lattice._handle.value, n, self.precision, count)
            self._vectors[role] = self.lattice._session.keep(made)
        return self._vectors[role].value

    def load(self, role: str, sources: int, field: Field, batch: slice) -> _core.Vector:
        vector, values = self.vector(role, sources), field.part(batch)
        if self.slices:
            flat = self.vector("slices", sources)
            flat.load(field.place.lend(self._without_slices(values)))
            _core.embed(vector, flat, _core.Embedding.slices)
        else:
            vector.load(field.place.lend(values))
        return vector

    def result_for(self, field: Field) -> Field:
        place = Host() if field.is_gathered else field.place
        shape = (field.count, *self.slices, *self.lattice.local_shape, self.n)
        return Field(place.empty(shape, self.dtype), place, field.stack, field.is_gathered)

    def store(self, vector: _core.Vector, result: Field, batch: slice) -> None:
        values = result.part(batch)
        if self.slices:
            flat = self.vector("slices", self._sources)
            _core.extract(flat, vector, _core.Embedding.slices)
            vector, values = flat, self._without_slices(values)
        vector.store(result.place.lend(values))

    def hand_back(self, result: Field, field: Field, given: Any) -> Any:
        """In the library and on the device of the argument, and whole if that was."""
        values = result.values
        if result.is_gathered:
            values = field.place.from_numpy(self.lattice.gather(values, axis=1 + len(self.slices)))
        return like(given, values.reshape(*result.stack, *values.shape[1:]))

    @staticmethod
    def _without_slices(values: Any) -> Any:
        return values.reshape(-1, *values.shape[2:])


def mapped(
    to: Space, start: Space, given: Any, work: Callable[[_core.Vector, _core.Vector], None]
) -> Any:
    """The array of what `work(out, in)` makes of each source."""
    with start.lattice._session.turn():
        field = start.take("v", given)
        result = to.result_for(field)
        size, batches = start.batches(field.count)
        for batch in batches:
            out = to.vector("out", size)
            work(out, start.load("in", size, field, batch))
            to.store(out, result, batch)
        return to.hand_back(result, field, given)


def scipy_operator(
    to: Space, start: Space, forward: Callable[[Any], Any], adjoint: Callable[[Any], Any]
) -> Any:
    """A `scipy.sparse.linalg.LinearOperator` on flat vectors of the whole lattice."""
    from scipy.sparse.linalg import LinearOperator

    def on_columns(function: Callable[[Any], Any], space: Space) -> Callable[[Any], Any]:
        def product(flat: Any) -> Any:
            sources = np.asarray(flat).T.reshape(-1, *space.shape)
            return function(sources).reshape(len(sources), -1).T

        return product

    return LinearOperator(
        (math.prod(to.shape), math.prod(start.shape)),
        matvec=on_columns(forward, start),
        matmat=on_columns(forward, start),
        rmatvec=on_columns(adjoint, to),
        rmatmat=on_columns(adjoint, to),
        dtype=to.dtype,
    )

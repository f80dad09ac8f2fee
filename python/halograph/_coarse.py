"""The coarse operator, and the transfer that makes one."""

from collections.abc import Sequence
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array
from ._context import Context, Path
from ._errors import InvalidArgument
from ._fine import Wilson
from ._lattice import Lattice, lattice_for
from ._linear import Operator
from ._options import choice, extents_of, filled
from ._space import Space, mapped, scipy_operator

LinkPrecision = Literal["f64", "f32", "i16", "i8"]


class CoarseOperator(Operator[_core.CoarseOperator]):
    """The coarse Dirac operator, on vectors of shape (T, Z, Y, X, N):

        out(x) = X(x) v(x) - kappa sum_mu [Y[4+mu](x) v(x+mu) + Y[mu](x-mu)^+ v(x-mu)]

    Args:
        links: Y, of shape (T, Z, Y, X, 8, N, N). N is even, from 2 to 256.
        clover: X, of shape (T, Z, Y, X, N, N). Both are copied.
        twisted_mass: mu, which adds i mu to the first half of X's diagonal and -i mu to the other.
        precision: Of the vectors.
        link_precision: By default the same. f32 vectors also go with "i16" and "i8".
        context: By default this process alone.
        lattice: In place of `context`. The arrays may then hold just this rank's sites.
    """

    def __init__(
        self,
        links: Any,
        clover: Any,
        *,
        kappa: float = 1,
        twisted_mass: float = 0,
        precision: Literal["f64", "f32"] = "f64",
        link_precision: LinkPrecision | None = None,
        context: Context | None = None,
        lattice: Lattice | None = None,
    ) -> None:
        lattice, site = lattice_for(links, (8, "N", "N"), context, lattice)
        options = filled(
            _core.CoarseOptions(),
            n=site[-1],
            kappa=kappa,
            twisted_mass=twisted_mass,
            precision=choice(_core.Precision, "precision", precision),
            links=choice(_core.Precision, "link_precision", link_precision or precision),
        )
        with lattice._session.turn():
            self._adopt(lattice, _core.CoarseOperator(lattice._handle.value, options))
        self.set_links(links, clover)

    def set_links(self, links: Any, clover: Any) -> None:
        """Solvers follow."""
        n = self._space.n
        with self._session.turn():
            y = self.lattice._take("links", links, (8, n, n))
            x = self.lattice._take("clover", clover, (n, n))
            self._handle.value.set_links(y.source(), x.source())

    def to_numpy(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The links and clover terms of this rank's sites, without kappa and the twisted mass."""
        n = self._space.n
        links = np.empty((*self.lattice.local_shape, 8, n, n), self.dtype)
        clover = np.empty((*self.lattice.local_shape, n, n), self.dtype)
        with self._session.turn():
            self._handle.value.export(links, clover)
        return links, clover

    def save(self, folder: Path) -> None:
        """Writes the same for all sites, as links.npy and clover.npy."""
        with self._session.turn():
            self._handle.value.save(folder)

    @property
    def kappa(self) -> float:
        """It can be set, and solvers follow."""
        with self._session.turn():
            return self._handle.value.options.kappa

    @kappa.setter
    def kappa(self, kappa: float) -> None:
        with self._session.turn():
            self._handle.value.set_kappa(float(kappa))

    @property
    def twisted_mass(self) -> float:
        """It can be set."""
        with self._session.turn():
            return self._handle.value.options.twisted_mass

    @twisted_mass.setter
    def twisted_mass(self, mu: float) -> None:
        with self._session.turn():
            self._handle.value.set_twisted_mass(float(mu))

    @property
    def is_symmetric(self) -> bool:
        """Whether the links were found g_5-symmetric, and so are kept as five matrices a site."""
        with self._session.turn():
            return self._handle.value.is_symmetric


def coarse_operator(lattice: Lattice, made: _core.CoarseOperator) -> CoarseOperator:
    m = CoarseOperator.__new__(CoarseOperator)
    m._adopt(lattice, made)
    return m


def require_coarsenable(a: object) -> None:
    if not isinstance(a, Wilson | CoarseOperator):
        raise InvalidArgument(f"a must be Wilson or a CoarseOperator, not {type(a).__name__}")


class Transfer:
    """The prolongator P of aggregation multigrid. P^+ P = 1, and P keeps chirality.

    Args:
        a: The operator of the finer level, which gives the lattice and the precision.
        vectors: Near-null ones, of shape (count, T, Z, Y, X, n). The count is even, up to 128.
        block: The sites along x, y, z and t that become one.

    Attributes:
        coarse_lattice: It has the finer lattice's ranks.
        coarse_shape: Of a coarse vector, which has 2 count numbers a site.
    """

    def __init__(self, a: Wilson | CoarseOperator, vectors: Any, *, block: Sequence[int]) -> None:
        require_coarsenable(a)
        with a._session.turn():
            fine = Space(a.lattice, a._space.n, a._space.precision)
            field = fine.take("vectors", vectors)
            loaded = fine.load("in", len(field.values), field, slice(None))
            self._adopt(a._space, _core.Transfer(loaded, extents_of("block", block)))

    def _adopt(self, above: Space, made: _core.Transfer) -> "Transfer":
        self._session = above.lattice._session
        self._handle = self._session.keep(made)
        context = above.lattice.context
        self.coarse_lattice = Lattice.__new__(Lattice)._adopt(context, made.coarse_lattice())
        self._fine = Space(above.lattice, above.n, made.precision)
        self._coarse = Space(self.coarse_lattice, made.coarse_n, made.precision)
        self.block = extents_of("block", made.block)
        self.coarse_shape = self._coarse.shape
        return self

    def restrict(self, v: Array) -> Array:
        """P^+ v"""
        return cast(Array, mapped(self._coarse, self._fine, v, self._handle.value.restrict))

    def prolong(self, v: Array) -> Array:
        """P v"""
        return cast(Array, mapped(self._fine, self._coarse, v, self._handle.value.prolong))

    def coarsen(self, a: Wilson | CoarseOperator) -> CoarseOperator:
        """P^+ a P, in the transfer's precision."""
        require_coarsenable(a)
        if a._session is not self._session:
            raise InvalidArgument("a is of another context")
        options = filled(_core.CoarseOptions(), n=self._coarse.n, precision=self._coarse.precision)
        with self._session.turn():
            lattice = self.coarse_lattice
            m = coarse_operator(lattice, _core.CoarseOperator(lattice._handle.value, options))
            fine: Any = a._handle
            if isinstance(a, Wilson) and self._fine.precision == _core.Precision.f32:
                fine = self._session.keep(a._cheaper())
            self._handle.value.coarsen(m._handle.value, fine.value)
            return m

    def as_scipy(self) -> Any:
        """P as a `scipy.sparse.linalg.LinearOperator`, with its adjoint, on flat NumPy vectors."""
        return scipy_operator(self._fine, self._coarse, self.prolong, self.restrict)

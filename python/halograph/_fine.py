"""The Wilson, staggered and domain-wall operators."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar, cast

from . import _core
from ._arrays import Array
from ._context import Context, default_context
from ._errors import InvalidArgument
from ._gauge import GaugeFile
from ._lattice import Lattice, lattice_for, usual_lattice
from ._linear import Operator
from ._options import choice, filled
from ._space import Space, mapped

LINKS = (4, 3, 3)

Action = TypeVar("Action", bound=_core.Wilson | _core.Staggered | _core.DomainWall, covariant=True)


class FineOperator(Operator[Action]):
    def _build(
        self,
        make: Callable[[_core.Lattice, Any], Any],
        options: Any,
        links: Any,
        context: Context | None,
        lattice: Lattice | None,
        *,
        time_boundary: str,
        precision: str,
        **values: object,
    ) -> None:
        filled(
            options,
            time_boundary=choice(_core.TimeBoundary, "time_boundary", time_boundary),
            precision=choice(_core.Precision, "precision", precision),
            **values,
        )
        if isinstance(links, GaugeFile):
            lattice = lattice or usual_lattice(links.extents, context or default_context(None))
            if links.boundary != "periodic" and links.boundary != time_boundary:
                doubt = f"{links.path}: its boundary is {links.boundary}, unlike the operator's"
                warnings.warn(doubt, RuntimeWarning, stacklevel=3)
        else:
            lattice, _ = lattice_for(links, LINKS, context, lattice)
        with lattice._session.turn():
            self._adopt(lattice, make(lattice._handle.value, options), getattr(options, "ls", 0))

    def _set_links(
        self, setter: Callable[..., None], links: Any, *others: tuple[str, Any, tuple[int, ...]]
    ) -> None:
        with self._session.turn():
            is_file = isinstance(links, GaugeFile)
            arrays = others if is_file else (("links", links, LINKS), *others)
            fields = [self.lattice._take(*each) for each in arrays]  # which the sources point into
            setter(*([links._file.links] if is_file else []), *(each.source() for each in fields))

    def _cheaper(self) -> _core.FineOperator | None:
        return self._handle.value.in_f32()

    @property
    def mass(self) -> float:
        """It can be set, and solvers follow."""
        with self._session.turn():
            return self._handle.value.mass

    @mass.setter
    def mass(self, mass: float) -> None:
        with self._session.turn():
            self._handle.value.set_mass(float(mass))


class Wilson(FineOperator[_core.Wilson]):
    """The Wilson-clover operator, twisted or not, on vectors of shape (T, Z, Y, X, 12).

    A site's numbers are at 3 spin + colour, in the DeGrand-Rossi basis: g_5 = diag(1, 1, -1, -1).

    Args:
        links: A `GaugeFile`, or an array as `read_gauge` gives it. They are copied.
        kappa, mass: One of them; mass = 1 / (2 kappa) - 4.
        csw: The clover coefficient.
        twisted_mass: mu, which adds i mu g_5.
        theta: Multiplies each link of x, y, z and t by exp(i pi theta_mu / L_mu).
        time_boundary: By default "open" for a `GaugeFile` that is, and else "antiperiodic".
        space_hop, space_csw: The factor on hops in space, and csw for the planes without t.
        cf: An open boundary adds cf - 1 to the diagonal on t = 1 and T - 2.
        clover: Your own term in place of csw's, of shape (T, Z, Y, X, 2, 6, 6), without 4 + mass.
        precision: Of the links and of the results.
        context: By default this process alone.
        lattice: In place of `context`. The links may then hold just this rank's sites.
    """

    def __init__(
        self,
        links: Any,
        *,
        kappa: float | None = None,
        mass: float | None = None,
        csw: float = 0,
        twisted_mass: float = 0,
        theta: Sequence[float] = (0, 0, 0, 0),
        time_boundary: Literal["antiperiodic", "periodic", "open"] | None = None,
        space_hop: float = 1,
        space_csw: float | None = None,
        cf: float = 1,
        clover: Any = None,
        precision: Literal["f64", "f32"] = "f64",
        context: Context | None = None,
        lattice: Lattice | None = None,
    ) -> None:
        if (kappa is None) == (mass is None):
            raise InvalidArgument("one of kappa and mass is needed, and not both")
        is_open = isinstance(links, GaugeFile) and links.boundary == "open"
        self._build(
            _core.Wilson,
            _core.WilsonOptions(),
            links,
            context,
            lattice,
            time_boundary=time_boundary or ("open" if is_open else "antiperiodic"),
            precision=precision,
            mass=mass if kappa is None else _mass_of(kappa),
            csw=csw,
            twisted_mass=twisted_mass,
            theta=theta,
            space_hop=space_hop,
            space_csw=space_csw,
            cf=cf,
            own_clover=clover is not None,
        )
        self.set_links(links, clover=clover)

    def set_links(self, links: Any, *, clover: Any = None) -> None:
        """Solvers follow. Give `clover` if the operator was made with one."""
        made = self._handle.value
        if clover is None:
            self._set_links(made.set_links, links)
        else:
            self._set_links(made.set_links_and_clover, links, ("clover", clover, (2, 6, 6)))

    @property
    def kappa(self) -> float:
        """1 / (2 (mass + 4)). It can be set."""
        return 0.5 / (self.mass + 4)

    @kappa.setter
    def kappa(self, kappa: float) -> None:
        self.mass = _mass_of(kappa)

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
    def plaquette(self) -> float:
        """The mean Re tr / 3 of the present links."""
        with self._session.turn():
            return self._handle.value.plaquette

    def _default_method(self, even_odd: bool) -> str:
        return "bicgstab"


class Staggered(FineOperator[_core.Staggered]):
    """The staggered operator, on vectors of shape (T, Z, Y, X, 3).

    Args:
        long_links: Three-hop links with their coefficient, as HISQ's, in the shape of `links`.
        phases: Whose eta_mu to apply; "none" is for links that have them.

    The other arguments are as for `Wilson`.
    """

    def __init__(
        self,
        links: Any,
        *,
        mass: float,
        long_links: Any = None,
        phases: Literal["standard", "milc", "tifr", "none"] = "standard",
        theta: Sequence[float] = (0, 0, 0, 0),
        time_boundary: Literal["antiperiodic", "periodic"] = "antiperiodic",
        precision: Literal["f64", "f32"] = "f64",
        context: Context | None = None,
        lattice: Lattice | None = None,
    ) -> None:
        self._build(
            _core.Staggered,
            _core.StaggeredOptions(),
            links,
            context,
            lattice,
            three_hop=long_links is not None,
            phases=choice(_core.StaggeredPhases, "phases", phases),
            time_boundary=time_boundary,
            precision=precision,
            mass=mass,
            theta=theta,
        )
        self.set_links(links, long_links=long_links)

    def set_links(self, links: Any, *, long_links: Any = None) -> None:
        """Solvers follow. Give `long_links` if the operator was made with them."""
        made = self._handle.value
        if long_links is None:
            self._set_links(made.set_links, links)
        else:
            self._set_links(made.set_both_links, links, ("long_links", long_links, LINKS))

    def _takes_even_odd(self) -> bool:
        return super()._takes_even_odd() and self.mass != 0

    def _default_method(self, even_odd: bool) -> str:
        return "cg" if even_odd else "cgnr"


class DomainWall(FineOperator[_core.DomainWall]):
    """Shamir's domain-wall operator, on vectors of shape (Ls, T, Z, Y, X, 12).

    Args:
        m5: The wall's height, at most 4.
        ls: The slices of the fifth dimension: even, from 2 to 256.

    The other arguments are as for `Wilson`.
    """

    def __init__(
        self,
        links: Any,
        *,
        mass: float,
        m5: float = 1.8,
        ls: int = 12,
        theta: Sequence[float] = (0, 0, 0, 0),
        time_boundary: Literal["antiperiodic", "periodic"] = "antiperiodic",
        precision: Literal["f64", "f32"] = "f64",
        context: Context | None = None,
        lattice: Lattice | None = None,
    ) -> None:
        self._build(
            _core.DomainWall,
            _core.DomainWallOptions(),
            links,
            context,
            lattice,
            m5=m5,
            ls=ls,
            mass=mass,
            theta=theta,
            time_boundary=time_boundary,
            precision=precision,
        )
        self._quarks = Space(self.lattice, 12, self._space.precision)
        self.set_links(links)

    def set_links(self, links: Any) -> None:
        """Solvers follow."""
        self._set_links(self._handle.value.set_links, links)

    def embed(self, v: Array) -> Array:
        """P+ of a source (T, Z, Y, X, 12) on the first slice, and P- of it on the last."""

        def work(five: _core.Vector, four: _core.Vector) -> None:
            _core.embed(five, four, _core.Embedding.walls)

        return cast(Array, mapped(self._space, self._quarks, v, work))

    def extract(self, v: Array) -> Array:
        """The quark field of a solution: P- of the first slice, plus P+ of the last."""

        def work(four: _core.Vector, five: _core.Vector) -> None:
            _core.extract(four, five, _core.Embedding.walls)

        return cast(Array, mapped(self._quarks, self._space, v, work))

    def _default_method(self, even_odd: bool) -> str:
        return "cgnr"


def _mass_of(kappa: float) -> float:
    if not kappa > 0:
        raise InvalidArgument(f"kappa is {kappa}, but must be positive")
    return 0.5 / float(kappa) - 4

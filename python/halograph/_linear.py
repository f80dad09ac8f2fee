"""What the coarse and the fine operators share."""

from typing import Any, Generic, Literal, TypeVar, cast

import numpy as np

from . import _core
from ._arrays import Array
from ._lattice import Lattice
from ._options import Latest, choice
from ._space import Space, mapped, scipy_operator

Made = TypeVar("Made", bound=_core.FineOperator | _core.CoarseOperator, covariant=True)


class Operator(Generic[Made]):
    """The base of the Dirac operators. `a @ v` applies one.

    A vector is an array of `vector_shape`, after any axes that count sources. It may be NumPy's,
    CuPy's or PyTorch's, real or complex, with any strides. The result is a new array of `dtype`, in
    the same library and on the same device.

    Attributes:
        lattice: Its `context` is the operator's.
        vector_shape: For the whole lattice. With several ranks, a vector may hold this rank's
            sites instead, and then so does the result.
        dtype: complex128 or complex64, by the precision.
    """

    __array_ufunc__ = None  # so that NumPy does not take it for an array of one object

    def _adopt(self, lattice: Lattice, made: Any, slices: int = 0) -> None:
        self.lattice = lattice
        self._session = lattice._session
        self._handle = self._session.keep(cast(Made, made))
        self._space = Space(lattice, made.n // (slices or 1), made.precision, slices)
        self._latest_solver: Latest[Any] = Latest()
        self.vector_shape = self._space.shape
        self.dtype = np.dtype(self._space.dtype)

    def _default_method(self, even_odd: bool) -> str:
        return "gcr"

    def _takes_even_odd(self) -> bool:
        return all(extent % 2 == 0 for extent in self.lattice.extents)

    def _cheaper(self) -> _core.FineOperator | None:
        """What a solver iterates with, unless that is the operator itself."""
        return None

    def apply(
        self, v: Array, *, dagger: bool = False, terms: Literal["all", "hop", "clover"] = "all"
    ) -> Array:
        """The operator, or its adjoint, times `v`.

        `terms` may choose the hop term, which changes the parity, or all that stays within a site.
        """
        which = choice(_core.Terms, "terms", terms)

        def work(out: _core.Vector, given: _core.Vector) -> None:
            self._handle.value.apply(out, given, which, bool(dagger))

        return cast(Array, mapped(self._space, self._space, v, work))

    def __matmul__(self, v: Array) -> Array:
        return self.apply(v)

    def as_scipy(self) -> Any:
        """A `scipy.sparse.linalg.LinearOperator`, with its adjoint, on flat NumPy vectors."""
        return scipy_operator(
            self._space, self._space, self.apply, lambda v: self.apply(v, dagger=True)
        )

    def __repr__(self) -> str:
        return f"<halograph.{type(self).__name__} on {self.dtype} vectors {self.vector_shape}>"

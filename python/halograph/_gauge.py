"""Gauge files."""

import os
import warnings
from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._context import Context, Path, passing_context
from ._lattice import Lattice
from ._options import extents_of


class GaugeFile:
    """A checked gauge configuration: NERSC, ILDG, SciDAC, MILC, openQCD or DDalphaAMG.

    An operator takes it in place of an array of links, and each rank then reads only its own.

    Args:
        extents: x, y, z and t, for a file that does not state them.
        ignore_mismatch: Warns, and does not raise, if a checksum, plaquette or link trace is not
            as the file states.
        context: Whose ranks share the checking; by default this process does it all.

    Attributes:
        format, extents: As found.
        plaquette, link_trace: Mean Re tr / 3, as computed.
        verified: What the file states and has been found true.
        boundary: In time, as the links show it: "periodic" or "open", for instance.
    """

    def __init__(
        self,
        path: Path,
        *,
        extents: Sequence[int] | None = None,
        ignore_mismatch: bool = False,
        context: Context | None = None,
    ) -> None:
        extents = None if extents is None else extents_of("extents", extents)
        with nullcontext(context) if context else passing_context() as ours, ours._session.turn():
            self._file = _core.open_gauge(ours._handle.value, path, bool(ignore_mismatch), extents)
        self.path = os.fspath(path)
        self.format = self._file.format
        self.extents = extents_of("extents", self._file.extents)
        self.plaquette = self._file.plaquette
        self.link_trace = self._file.link_trace
        self.verified = tuple(self._file.verified)
        self.boundary = self._file.boundary
        for doubt in (*self._file.mismatches, *self._file.warnings):
            warnings.warn(f"{self.path}: {doubt}", RuntimeWarning, stacklevel=2)

    def read(self, lattice: Lattice | None = None) -> NDArray[np.complex128]:
        """U_mu(x) at [t, z, y, x, mu, row, column]: of all sites, or this rank's of `lattice`."""
        if lattice is None:
            with passing_context() as context:
                return self.read(Lattice(self.extents, context=context))
        links = np.empty((*lattice.local_shape, 4, 3, 3), np.complex128)
        with lattice._session.turn():
            self._file.links.export_links(lattice._handle.value, links)
        return links

    def __repr__(self) -> str:
        return f"<halograph.GaugeFile {self.path!r}: {self.format}, {self.extents}>"


def read_gauge(
    path: Path, *, extents: Sequence[int] | None = None, ignore_mismatch: bool = False
) -> NDArray[np.complex128]:
    """The links of a `GaugeFile`, of shape (T, Z, Y, X, 4, 3, 3), with mu = x, y, z, t."""
    with passing_context() as context:
        file = GaugeFile(path, extents=extents, ignore_mismatch=ignore_mismatch, context=context)
        return file.read(Lattice(file.extents, context=context))

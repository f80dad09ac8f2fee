"""Contexts: the ranks, and the device of each."""

import functools
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from types import TracebackType
from typing import Any, Literal

from . import _core
from ._arrays import Host
from ._errors import InvalidArgument
from ._options import choice, filled
from ._session import Session, close_all

Path = str | os.PathLike[str]


class Context:
    """The MPI ranks that share a lattice, and the device of each.

    An operator that is given none works in this process alone, on a GPU if there is one. With
    several ranks, all make the same calls in the same order. Threads take turns in a context.

    Args:
        comm: An mpi4py communicator; by default all ranks. MPI is started if need be.
        backend: "auto" is "cuda" if every rank has a GPU.
        gpus: How many each rank drives, or 0 for its share of the node's.
        gpu_ids: Or which, by CUDA's numbers. Arrays must be on the first.
        cpu_workers: 0 takes the rank's share of the cores that it is bound to.
        timeout: Seconds that a wait may go without progress.
        trace: A folder for a StarVZ trace. Only for the process's first context.

    Attributes:
        rank, size: Of this process in the communicator.
        backend: "cpu" or "cuda".
        gpus: This rank's, by CUDA's numbers.
        device_name: Of its GPU or processor.
    """

    def __init__(
        self,
        comm: Any = None,
        *,
        backend: Literal["auto", "cpu", "cuda"] = "auto",
        gpus: int = 1,
        gpu_ids: Sequence[int] | None = None,
        cpu_workers: int = 0,
        timeout: float = 600,
        trace: Path | None = None,
    ) -> None:
        options = filled(
            _core.ContextOptions(),
            backend=choice(_core.Backend, "backend", backend),
            gpus=gpus,
            gpu_ids=gpu_ids,
            cpu_workers=cpu_workers,
            timeout=float(timeout),
            trace=trace,
        )
        self._session = Session()
        self._handle = self._session.keep(_core.Context(_communicator(comm), options))
        made = self._handle.value
        self.rank = made.rank
        self.size = made.size
        self.gpus = tuple(made.gpus)
        self.backend = "cuda" if self.gpus else "cpu"
        self.device_name = made.device_name
        # Ranks must agree on what is here, and their garbage collectors need not.
        self._lattices: MutableMapping[tuple[int, ...], Any] = (
            {} if self.size > 1 else weakref.WeakValueDictionary()
        )
        _close_before_mpi()
        if self.size > 1:
            _abort_on_uncaught_errors()
            _shared.append(self)
        if made.why_on_cpus:
            warnings.warn(f"working on CPUs: {made.why_on_cpus}", RuntimeWarning, stacklevel=2)

    @property
    def device_bytes(self) -> int:
        """What this rank's operators, solvers and their vectors hold now."""
        with self._session.turn():
            return self._handle.value.device_bytes

    def close(self) -> None:
        """Frees all that was made in it, which can then no longer be used. Exit does so too."""
        self._session.close()

    def __enter__(self) -> "Context":
        return self

    def __exit__(self, *details: object) -> None:
        if details[0] is None or self.size == 1:  # or the other ranks might never come
            self.close()

    def __repr__(self) -> str:
        return f"<halograph.Context: rank {self.rank} of {self.size} on {self.device_name}>"

    @contextmanager
    def _together(self) -> Iterator[None]:
        """Around checks that do not communicate: what one rank refuses, all do."""
        why = ""
        try:
            yield
        except InvalidArgument as error:
            if self.size == 1:
                raise
            why = f"{error} (on rank {self.rank})"
        if self.size > 1:
            self._handle.value.refuse_together(why)

    def _follow(self, name: str, place: Host) -> None:
        """Puts later work on the current stream of an array's library."""
        if place.gpu is None:
            return
        if (place.gpu,) != self.gpus[:1]:
            ours = f"GPU {self.gpus[0]}" if self.gpus else "CPUs"
            raise InvalidArgument(f"{name} is on GPU {place.gpu}, and the context works on {ours}")
        stream = place.stream()
        if self._session.stream is None or stream[0] != self._session.stream[0]:
            self._handle.value.set_stream(stream[0])
            self._session.stream = stream


# Ending a context is collective, so one of several ranks is not left to the garbage collector.
_shared: list[Context] = []
_default: Context | None = None
_default_lock = threading.Lock()


def default_context(gpu: int | None) -> Context:
    """That of this process alone. `gpu` chooses its device, if it is yet to be made."""
    global _default
    with _default_lock:
        if _default is None or _default._session.is_closed:
            _default = Context(_core.Ranks.own, gpu_ids=None if gpu is None else [gpu])
        return _default


def passing_context() -> Context:
    """For reading a file. It takes no GPU, so that later contexts are free to choose theirs."""
    return Context(_core.Ranks.own, backend="cpu")


def _communicator(comm: Any) -> _core.Ranks | int:
    if comm is None or isinstance(comm, _core.Ranks):
        return _core.Ranks.world if comm is None else comm
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Comm):
        raise InvalidArgument(f"comm must be a communicator of mpi4py, not {type(comm).__name__}")
    ours, theirs = _core.mpi_library(), mpi.Get_library_version().rstrip("\0")
    if ours != theirs:
        raise InvalidArgument(
            f"mpi4py uses '{theirs.splitlines()[0]}', and halograph '{ours.splitlines()[0]}': "
            "build both with one MPI"
        )
    if not mpi.Is_initialized() or mpi.Is_finalized():
        raise InvalidArgument("comm is of an MPI that is not running")
    if comm == mpi.COMM_NULL or comm.Is_inter():
        raise InvalidArgument("comm is null, or an intercommunicator")
    return int(comm.py2f())


@functools.cache
def _close_before_mpi() -> None:
    _core.call_at_finalize(close_all)


@functools.cache
def _abort_on_uncaught_errors() -> None:
    """Or the other ranks would wait for this one until their time-out."""
    earlier = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        earlier(kind, error, trace)
        if not sys.flags.interactive and not all(each._session.is_closed for each in _shared):
            sys.stdout.flush()
            sys.stderr.flush()
            _core.abort()

    sys.excepthook = hook

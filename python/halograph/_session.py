"""Who may use a context when, and when its objects end.

The library wants one thread at a time in a context, destructors included, and all objects gone
before MPI is. Python may drop an object on any thread, in the midst of a solve, or never. So a
session owns the C++ objects. It ends a dropped one as soon as the context is idle, and all that are
left at exit or in MPI_Finalize.
"""

import atexit
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from . import _core
from ._errors import Error

Value = TypeVar("Value")

FORKED = "halograph does not survive fork: start processes with 'spawn'"

_sessions: list["Session"] = []
_inherited: list["Session"] = []  # from the parent process


class Handle(Generic[Value]):
    """Keeps a C++ object alive. Use `value` only during the session's turn."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def __reduce__(self) -> str:
        raise TypeError("halograph's objects cannot be copied or pickled")


class Session:
    def __init__(self) -> None:
        if _inherited:
            raise Error(FORKED)
        self._lock = threading.RLock()
        self._depth = 0
        self._objects: dict[int, object] = {}
        self._dropped: deque[int] = deque()
        self.refusal = ""  # why it takes no calls, if it does not
        self.is_closed = False
        self.stream: tuple[int, object] | None = None  # the caller's: the objects end on it too

    def keep(self, value: Value) -> Handle[Value]:
        if not self._objects:
            _sessions.append(self)
        handle = Handle(value)
        self._objects[id(value)] = value
        ending = weakref.finalize(handle, self._drop, id(value))
        ending.atexit = False  # type: ignore[misc]
        return handle

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Waits until no other thread is in the context."""
        try:
            with self._lock:
                if self.refusal:
                    raise Error(self.refusal)
                self._depth += 1
                try:
                    yield
                finally:
                    self._depth -= 1
        finally:
            self.sweep()

    def call_back(self, function: Callable[[Value], object] | None, argument: Value) -> None:
        """For the library to call in the midst of its work. Signal handlers run here too."""
        if self.is_closed:
            raise SystemExit  # which ends a daemon thread without a word
        if function is not None:
            self.refusal = "a progress callback must not use its own context"
            try:
                function(argument)
            finally:
                self.refusal = ""

    def close(self) -> None:
        """Ends all objects, after stopping a solve on another thread."""
        self.is_closed = True
        with self._lock:
            if self._depth > 0:
                raise Error("a context cannot be closed in the midst of its own call")
            self.refusal = "the context has been closed"
            self._dropped.extend(self._objects)
            self.sweep()

    def disown(self) -> None:
        """For a child of fork, which has none of the threads that the objects need."""
        self._lock = threading.RLock()
        self._depth = 1
        self.refusal = FORKED

    def _drop(self, key: int) -> None:
        self._dropped.append(key)
        self.sweep()

    def sweep(self, at_depth: int = 0) -> None:
        """Ends what has been dropped, unless a call is under way."""
        if not self._dropped or not self._lock.acquire(blocking=False):
            return
        try:
            while self._depth == at_depth and self._dropped:
                if (value := self._objects.pop(self._dropped.pop(), None)) is not None:
                    _core.destroy(value)
                    if not self._objects:
                        _sessions.remove(self)
        finally:
            self._lock.release()

    def make_room(self) -> None:
        """Ends what the call that is under way has dropped, before it allocates anew."""
        self.sweep(self._depth)


def close_all() -> None:
    for session in list(_sessions):
        session.close()


def _disown_all() -> None:
    while _sessions:
        _inherited.append(_sessions.pop())
        _inherited[-1].disown()


atexit.register(close_all)
os.register_at_fork(after_in_child=_disown_all)

"""The library's exceptions."""


class Error(RuntimeError):
    """The base of what the library raises."""


class InvalidArgument(Error, ValueError):
    """A bad argument, option or file. Nothing was changed."""


class OutOfMemory(Error, MemoryError):
    """The device had too little free memory. The context remains usable."""


class Timeout(Error, TimeoutError):
    """A wait outlasted the context's `timeout`. The context is dead."""


class SingularClover(Error):
    """Even-odd work needs the inverse of a clover term that has none."""

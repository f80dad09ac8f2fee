"""The caller's arrays, on their way to DLPack and back.

Each is converted, if need be, by its own library on its own device, which also allocates the
result. The work is then put on that library's current stream, so that DLPack need order nothing.
"""

import importlib
import sys
from typing import Any, TypeVar

import numpy as np

from ._errors import InvalidArgument

Array = TypeVar("Array")

DLPACK_GPUS = (2, 13)  # kDLCUDA and kDLCUDAManaged


class Host:
    """Where NumPy's arrays are. The subclasses are the other places."""

    gpu: int | None = None

    def dense(self, array: Any) -> Any:
        """As complex64 or complex128, in C's order."""
        is_single = array.dtype == np.complex64
        return np.require(array, np.complex64 if is_single else np.complex128, ["C", "A", "E"])

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return np.empty(shape, dtype)

    def lend(self, array: Any) -> Any:
        """A dense array, for the library to read or write."""
        return array

    def stream(self) -> tuple[int, object]:
        """The current CUDA stream, and what keeps it alive."""
        return 0, None

    def from_numpy(self, array: Any) -> Any:
        return array


class Cupy(Host):
    def __init__(self, array: Any) -> None:
        self._cupy = sys.modules["cupy"]
        self._device = array.device
        self.gpu = array.device.id

    def dense(self, array: Any) -> Any:
        with self._device:
            is_single = array.dtype == np.complex64
            return self._cupy.ascontiguousarray(array, np.complex64 if is_single else np.complex128)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        with self._device:
            return self._cupy.empty(shape, dtype)

    def lend(self, array: Any) -> Any:
        return array.__dlpack__(stream=-1)

    def stream(self) -> tuple[int, object]:
        stream = self._cupy.cuda.get_current_stream(self.gpu)
        return stream.ptr, stream

    def from_numpy(self, array: Any) -> Any:
        with self._device:
            return self._cupy.asarray(array)


class Torch(Host):
    def __init__(self, array: Any) -> None:
        self._torch = sys.modules["torch"]
        self._device = array.device
        self.gpu = array.device.index if array.is_cuda else None

    def dense(self, array: Any) -> Any:
        if array.dtype not in (self._torch.complex64, self._torch.complex128):
            array = array.to(self._torch.complex128, memory_format=self._torch.contiguous_format)
        return array.resolve_conj().resolve_neg().contiguous()

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=self._device)

    def lend(self, array: Any) -> Any:
        return self._torch.utils.dlpack.to_dlpack(array)

    def stream(self) -> tuple[int, object]:
        stream = self._torch.cuda.current_stream(self.gpu)
        return stream.cuda_stream, stream

    def from_numpy(self, array: Any) -> Any:
        return self._torch.from_numpy(array).to(self._device)


def placed(name: str, given: Any) -> tuple[Any, Host]:
    """The array as NumPy's, CuPy's or PyTorch's, with no copy, and its place."""
    if isinstance(given, getattr(sys.modules.get("torch"), "Tensor", ())):
        if given.requires_grad:
            raise InvalidArgument(f"{name} requires a gradient, and there is none: detach it")
        return given, Torch(given)
    if isinstance(given, getattr(sys.modules.get("cupy"), "ndarray", ())):
        return given, Cupy(given)
    if hasattr(given, "__dlpack__") and not isinstance(given, np.ndarray):
        on_gpu = given.__dlpack_device__()[0] in DLPACK_GPUS
        return placed(name, (importlib.import_module("cupy") if on_gpu else np).from_dlpack(given))
    array = np.asarray(given)
    if array.dtype.kind not in "biufc":
        raise InvalidArgument(
            f"{name} must be an array of numbers, not {type(given).__name__} of {array.dtype}"
        )
    return array, Host()


def like(given: Any, result: Any) -> Any:
    """The result in the library of `given`, where that is none of the three, as JAX is."""
    if isinstance(given, (np.ndarray, type(result))) or not hasattr(given, "__array_namespace__"):
        return result
    return given.__array_namespace__().from_dlpack(result)

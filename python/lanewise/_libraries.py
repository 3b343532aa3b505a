"""What differs between NumPy, PyTorch, CuPy and JAX.

An array of a library exists only once the caller has imported that library, so none is imported here.
"""

from __future__ import annotations

import functools
import sys
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from . import _core

if TYPE_CHECKING:
    from ._core import Exporter, View

Array: TypeAlias = Any
"""A NumPy, PyTorch, CuPy or JAX array."""
Dtype: TypeAlias = Literal["complex64", "float32"]

CPU = -1
DEFAULT_STREAM = 0


class Library:
    """NumPy, which also reads lists and whatever else no other library claims."""

    orders_by_stream = True
    """Whether the library's later work waits for ours, if ours is on the stream that `stream` gives."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def accept(self, value: Array, name: str) -> Array:
        """The value as an array of numbers that lie in memory as they read."""
        array = np.asarray(value)
        if array.dtype.kind not in "biufc":
            raise ValueError(f"{name} has dtype {array.dtype}; expected numbers")
        whole_steps = array.flags.forc or all(stride % array.itemsize == 0 for stride in array.strides)
        return array if array.flags.aligned and whole_steps else array.copy()

    def is_complex(self, array: Array) -> bool:
        return bool(array.dtype.kind == "c")

    def convert(self, array: Array, dtype: Dtype) -> Array:
        return array if array.dtype == dtype else array.astype(dtype)

    def view(self, array: Array) -> View:
        size = array.itemsize
        return array.ctypes.data, array.shape, [stride // size for stride in array.strides], CPU

    def stream(self, device: int) -> int:
        """The stream on which the library now orders its work on a GPU."""
        return DEFAULT_STREAM

    def empty(self, shape: tuple[int, ...], dtype: Dtype, device: int) -> tuple[Array, View]:
        """Room for a result, which `finish` turns into an array once it is written."""
        array = np.empty(shape, dtype)
        return array, self.view(array)

    def finish(self, room: Array) -> Array:
        return room

    def adopt(self, exporter: Exporter) -> Array:
        """Wraps an array that Lanewise allocated."""
        return np.asarray(exporter)


class _Torch(Library):
    def accept(self, value: Array, name: str) -> Array:
        if not (value.is_cpu or value.is_cuda) or value.layout != self.module.strided:
            raise ValueError(
                f"{name} is a {value.layout} tensor on {value.device}; expected a dense one on cpu or cuda"
            )
        return value.detach().resolve_conj().resolve_neg()

    def is_complex(self, array: Array) -> bool:
        return bool(array.is_complex())

    def convert(self, array: Array, dtype: Dtype) -> Array:
        return array.to(getattr(self.module, dtype))

    def view(self, array: Array) -> View:
        return array.data_ptr(), tuple(array.shape), array.stride(), array.get_device()

    def stream(self, device: int) -> int:
        return int(self.module.cuda.current_stream(device).cuda_stream)

    def empty(self, shape: tuple[int, ...], dtype: Dtype, device: int) -> tuple[Array, View]:
        place = "cpu" if device == CPU else f"cuda:{device}"
        array = self.module.empty(shape, dtype=getattr(self.module, dtype), device=place)
        return array, self.view(array)

    def adopt(self, exporter: Exporter) -> Array:
        return self.module.from_dlpack(exporter)


class _CuPy(Library):
    def accept(self, value: Array, name: str) -> Array:
        return value

    def convert(self, array: Array, dtype: Dtype) -> Array:
        if array.dtype == dtype:
            return array
        with array.device:
            return array.astype(dtype)

    def view(self, array: Array) -> View:
        size = array.itemsize
        return array.data.ptr, array.shape, [stride // size for stride in array.strides], array.device.id

    def stream(self, device: int) -> int:
        return int(self.module.cuda.get_current_stream(device).ptr)

    def empty(self, shape: tuple[int, ...], dtype: Dtype, device: int) -> tuple[Array, View]:
        with self.module.cuda.Device(device):
            array = self.module.empty(shape, dtype)
        return array, self.view(array)

    def adopt(self, exporter: Exporter) -> Array:
        with self.module.cuda.Device(exporter.__dlpack_device__()[1]):
            return self.module.from_dlpack(exporter)


class _Jax(Library):
    """JAX shows no stream and lets nobody write its arrays: calls wait, and Lanewise allocates."""

    orders_by_stream = False

    def accept(self, value: Array, name: str) -> Array:
        if isinstance(value, self.module.core.Tracer):
            raise ValueError(f"{name} is being traced; under jit, call Lanewise through jax.pure_callback")
        platforms = [device.platform for device in value.devices()]
        if platforms not in (["cpu"], ["gpu"], ["cuda"]):
            raise ValueError(f"{name} lies on {platforms}; expected one CPU or one GPU")
        return value

    def view(self, array: Array) -> View:
        return _core.view_of(array.block_until_ready())

    def empty(self, shape: tuple[int, ...], dtype: Dtype, device: int) -> tuple[Array, View]:
        allocate = _core.allocate_complex if dtype == "complex64" else _core.allocate_real
        exporter = allocate(shape, device)
        return exporter, _core.view_of(exporter)

    def finish(self, room: Array) -> Array:
        return self.adopt(room)

    def adopt(self, exporter: Exporter) -> Array:
        return self.module.numpy.from_dlpack(exporter)


NUMPY = Library(np)


@functools.cache
def _claim(kind: type) -> Library:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if "torch" in packages and issubclass(kind, sys.modules["torch"].Tensor):
        return _Torch(sys.modules["torch"])
    if "cupy" in packages:
        return _CuPy(sys.modules["cupy"])
    if packages & {"jax", "jaxlib"}:
        return _Jax(sys.modules["jax"])
    return NUMPY


def library_of(value: Array) -> Library:
    """The library that a value belongs to."""
    kind: type = type(value)
    return _claim(kind)

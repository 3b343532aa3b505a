"""What differs between NumPy, PyTorch, CuPy and JAX.

An array of a library exists only once the caller has imported that library, so none is imported here.
"""

from __future__ import annotations

import functools
import math
import sys
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from . import _core

if TYPE_CHECKING:
    from ._core import Exporter, View

Array: TypeAlias = Any
"""A NumPy, PyTorch, CuPy or JAX array."""
Dtype: TypeAlias = Literal[
    "complex64", "complex128", "float32", "float64", "int32", "int64", "uint32", "uint64"
]

CPU = -1
DEFAULT_STREAM = 0
# Lanewise's own memory comes back with its pages mapped, but takes longer to wrap.
_LEAST_OWN_ELEMENTS = 1 << 14


class Library:
    """NumPy, which also reads lists and whatever else no other library claims."""

    orders_by_stream = True
    """Whether the library's later work waits for ours, if ours is on the stream that `stream` gives."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def accept(self, value: Array, name: str) -> Array:
        """The value as an array of numbers that lie in memory as they read."""
        array = np.asarray(value)
        if array is not value and "numpy.ma" in sys.modules and sys.modules["numpy.ma"].is_masked(value):
            raise ValueError(
                f"{name} has masked elements; expected a plain array, such as {name}.filled(nan)"
            )
        if array.dtype.kind not in "biufc":
            raise ValueError(f"{name} has dtype {array.dtype}; expected numbers")
        whole_steps = array.flags.forc or all(stride % array.itemsize == 0 for stride in array.strides)
        return array if array.flags.aligned and whole_steps else array.copy()

    def is_complex(self, array: Array) -> bool:
        return bool(array.dtype.kind == "c")

    def needs_double(self, array: Array) -> bool:
        """As in SciPy: whole numbers do, and so does floating point that is wider than single precision."""
        return array.dtype.char not in "efF"

    def conjugate(self, array: Array) -> Array:
        return array.conj() if self.is_complex(array) else array

    def copy(self, array: Array) -> Array:
        return array.copy()

    def is_writable(self, value: Array, dtype: Dtype) -> bool:
        """Whether a result can be written into the value's own memory."""
        if not isinstance(value, np.ndarray) or value.dtype != dtype or not value.flags.writeable:
            return False
        return self.accept(value, "out") is value

    def convert(self, array: Array, dtype: Dtype) -> Array:
        return array if array.dtype == dtype else array.astype(dtype)

    def view(self, array: Array) -> View:
        return _core.view_of_buffer(array)

    def stream(self, device: int) -> int:
        """The stream on which the library now orders its work on a GPU."""
        return DEFAULT_STREAM

    def empty(self, shape: tuple[int, ...], dtype: Dtype, device: int) -> tuple[Array, View]:
        """Room for a result, which `finish` turns into an array once it is written."""
        if math.prod(shape) < _LEAST_OWN_ELEMENTS:
            array = np.empty(shape, dtype)
        else:
            array = self.adopt(getattr(_core, f"allocate_{dtype}")(shape, CPU))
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

    def needs_double(self, array: Array) -> bool:
        if array.is_complex() or array.is_floating_point():
            return array.dtype in (self.module.float64, self.module.complex128)
        return True

    def conjugate(self, array: Array) -> Array:
        return array.conj().resolve_conj()

    def copy(self, array: Array) -> Array:
        return array.clone()

    def is_writable(self, value: Array, dtype: Dtype) -> bool:
        same_memory = self.accept(value, "out").data_ptr() == value.data_ptr()
        return bool(same_memory and value.dtype == getattr(self.module, dtype) and not value.requires_grad)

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

    def conjugate(self, array: Array) -> Array:
        with array.device:
            return array.conj()

    def copy(self, array: Array) -> Array:
        with array.device:
            return array.copy()

    def is_writable(self, value: Array, dtype: Dtype) -> bool:
        return bool(value.dtype == dtype)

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

    def needs_double(self, array: Array) -> bool:
        if array.dtype.kind in "biu":
            return self._has("float64")
        return array.dtype.char in "dD"

    def convert(self, array: Array, dtype: Dtype) -> Array:
        if not self._has(dtype):
            raise ValueError(f"this call works in {dtype}, which JAX has only with jax_enable_x64")
        return super().convert(array, dtype)

    def _has(self, dtype: Dtype) -> bool:
        return bool(self.module.dtypes.canonicalize_dtype(dtype) == dtype)

    def view(self, array: Array) -> View:
        return _core.view_of(array.block_until_ready())

    def empty(self, shape: tuple[int, ...], dtype: Dtype, device: int) -> tuple[Array, View]:
        exporter = getattr(_core, f"allocate_{dtype}")(shape, device)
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


@functools.cache
def dtype_name(dtype: Any) -> Any:
    """In any of the libraries. NumPy takes microseconds to spell one out."""
    return getattr(dtype, "name", None) or str(dtype).removeprefix("torch.")


def library_of(value: Array) -> Library:
    """The library that a value belongs to."""
    kind: type = type(value)
    return _claim(kind)

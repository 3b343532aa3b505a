"""MRI reconstruction on SIMD CPUs and CUDA, for NumPy, PyTorch, CuPy and JAX arrays."""

from . import _core, fft, io, mri
from ._core import DeviceError, FileError
from ._devices import DeviceInfo, devices, release_cached_memory
from ._nudft import Nudft
from ._operators import Nufft

__version__: str = _core.version

__all__ = [
    "DeviceError",
    "DeviceInfo",
    "FileError",
    "Nudft",
    "Nufft",
    "devices",
    "fft",
    "io",
    "mri",
    "release_cached_memory",
]

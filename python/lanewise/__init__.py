"""MRI reconstruction on SIMD CPUs and CUDA, for NumPy, PyTorch, CuPy and JAX arrays."""

from . import _core, fft, io, mri, warp
from ._core import DeviceError, FileError
from ._devices import DeviceInfo, devices, release_cached_memory
from ._nudft import Nudft
from ._operators import Nufft
from ._roots import AllRoots, Roots, RootStatus, find_all_roots, find_root
from ._sort import argsort, median, sort, sort_pairs

__version__: str = _core.version

__all__ = [
    "AllRoots",
    "DeviceError",
    "DeviceInfo",
    "FileError",
    "Nudft",
    "Nufft",
    "RootStatus",
    "Roots",
    "argsort",
    "devices",
    "fft",
    "find_all_roots",
    "find_root",
    "io",
    "median",
    "mri",
    "release_cached_memory",
    "sort",
    "sort_pairs",
    "warp",
]

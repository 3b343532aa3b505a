"""MRI reconstruction on SIMD CPUs and CUDA, for NumPy, PyTorch, CuPy and JAX arrays."""

from . import _core, fft, io, linalg, mri, orbits, warp
from ._align import align, alignment
from ._core import DeviceError, FileError
from ._devices import DeviceInfo, devices, release_cached_memory
from ._dtw import WarpingPath, dtw, dtw_path
from ._levenshtein import levenshtein, levenshtein_alignment
from ._nudft import Nudft
from ._operators import Nufft
from ._pairs import Alignment
from ._roots import AllRoots, Roots, RootStatus, find_all_roots, find_root
from ._sort import argsort, median, sort, sort_pairs

__version__: str = _core.version

__all__ = [
    "Alignment",
    "AllRoots",
    "DeviceError",
    "DeviceInfo",
    "FileError",
    "Nudft",
    "Nufft",
    "RootStatus",
    "Roots",
    "WarpingPath",
    "align",
    "alignment",
    "argsort",
    "devices",
    "dtw",
    "dtw_path",
    "fft",
    "find_all_roots",
    "find_root",
    "io",
    "levenshtein",
    "levenshtein_alignment",
    "linalg",
    "median",
    "mri",
    "orbits",
    "release_cached_memory",
    "sort",
    "sort_pairs",
    "warp",
]

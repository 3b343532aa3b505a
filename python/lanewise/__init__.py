"""MRI reconstruction on SIMD CPUs and CUDA, for NumPy, PyTorch, CuPy and JAX arrays."""

from importlib import import_module
from typing import TYPE_CHECKING

from . import _core
from ._core import DeviceError, FileError

# Each part is imported on first use, so that nobody waits for those that they do not need.
_PARTS = {
    "_align": ("align", "alignment"),
    "_devices": ("DeviceInfo", "devices", "release_cached_memory"),
    "_dtw": ("WarpingPath", "dtw", "dtw_path"),
    "_levenshtein": ("levenshtein", "levenshtein_alignment"),
    "_nudft": ("Nudft",),
    "_operators": ("Nufft",),
    "_pairs": ("Alignment",),
    "_roots": ("AllRoots", "Roots", "RootStatus", "find_all_roots", "find_root"),
    "_sort": ("argsort", "median", "sort", "sort_pairs"),
}

if TYPE_CHECKING:
    from . import fft, io, linalg, mri, orbits, warp
    from ._align import align, alignment
    from ._devices import DeviceInfo, devices, release_cached_memory
    from ._dtw import WarpingPath, dtw, dtw_path
    from ._levenshtein import levenshtein, levenshtein_alignment
    from ._nudft import Nudft
    from ._operators import Nufft
    from ._pairs import Alignment
    from ._roots import AllRoots, Roots, RootStatus, find_all_roots, find_root
    from ._sort import argsort, median, sort, sort_pairs
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'lanewise' has no attribute '{name}'")
        part = next((part for part, names in _PARTS.items() if name in names), None)
        module = import_module(f".{part or name}", __name__)
        return globals().setdefault(name, getattr(module, name) if part else module)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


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

"""The extension module. A device is a GPU's index, or -1 for the CPU."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, Protocol, TypeAlias, type_check_only

# address, shape, strides in elements, device
View: TypeAlias = tuple[int, tuple[int, ...], Sequence[int], int]
_Path: TypeAlias = str | PathLike[str]
# device, threads, stream, progress
Execution: TypeAlias = tuple[int | None, int, int, Callable[[str, int, int], object] | None]

@type_check_only
class Exporter(Protocol):
    def __dlpack__(self) -> object: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

version: str

class FileError(OSError, ValueError): ...
class DeviceError(RuntimeError): ...
class AxisError(ValueError, IndexError): ...

def devices() -> list[tuple[int, str, int]]: ...
def parse_device(name: str, /) -> int | None: ...
def device_name(device: int, /) -> str: ...
def release_cached_memory() -> None: ...
def allocate_complex64(shape: Sequence[int], device: int, /) -> Exporter: ...
def allocate_complex128(shape: Sequence[int], device: int, /) -> Exporter: ...
def allocate_float32(shape: Sequence[int], device: int, /) -> Exporter: ...
def allocate_float64(shape: Sequence[int], device: int, /) -> Exporter: ...
def allocate_int32(shape: Sequence[int], device: int, /) -> Exporter: ...
def allocate_int64(shape: Sequence[int], device: int, /) -> Exporter: ...
def allocate_uint32(shape: Sequence[int], device: int, /) -> Exporter: ...
def allocate_uint64(shape: Sequence[int], device: int, /) -> Exporter: ...
def view_of(exporter: Exporter, /) -> View: ...
def synchronize(device: int, stream: int, /) -> None: ...

# xtol, rtol, ftol, iterations
_Tolerances: TypeAlias = tuple[float, float, float, int]
# x, status, evaluations, utilisation
_Roots: TypeAlias = tuple[Exporter, Exporter, Exporter, float]
# roots, poles, status, saw NaN, evaluations
_SignChanges: TypeAlias = tuple[Exporter, Exporter, int, bool, int]

class Expression:
    def __init__(self, text: str, variable: str, /) -> None: ...

@type_check_only
class _RootSearch:
    def __init__(
        self, a: View, b: View, shape: Sequence[int], tolerances: _Tolerances, execution: Execution, /
    ) -> None: ...
    def points(self, x: View, execution: Execution, /) -> None: ...
    def advance(self, values: View, execution: Execution, /) -> bool: ...
    def result(self, where: int, execution: Execution, /) -> _Roots: ...
    @staticmethod
    def solve(
        f: Expression,
        a: View,
        b: View,
        names: Sequence[str],
        values: Sequence[View],
        tolerances: _Tolerances,
        execution: Execution,
        /,
    ) -> _Roots: ...

class RootSearch_float32(_RootSearch): ...
class RootSearch_float64(_RootSearch): ...

def multisect_expression(
    f: Expression,
    a: float,
    b: float,
    names: Sequence[str],
    values: Sequence[View],
    pieces: int,
    all: bool,
    execution: Execution,
    /,
) -> _SignChanges: ...
def multisect_callable(
    f: Callable[[Exporter], Any], a: float, b: float, pieces: int, all: bool, execution: Execution, /
) -> _SignChanges: ...

# NumPy's letter, bytes, view
SortKeys: TypeAlias = tuple[str, int, View]
# axis, descending, method, offsets
SortOptions: TypeAlias = tuple[int, bool, str, View | None]

def sort(keys: SortKeys, result: View, options: SortOptions, execution: Execution, /) -> None: ...
def argsort(keys: SortKeys, result: View, options: SortOptions, execution: Execution, /) -> None: ...
def median(keys: SortKeys, result: View, options: SortOptions, execution: Execution, /) -> None: ...
def sort_small(kind: str, keys: Any, result: Any, axis: int, descending: bool, is_order: bool, /) -> None: ...
def median_shape(keys: Sequence[int], options: SortOptions, /) -> list[int]: ...
def sort_pairs(
    keys: SortKeys,
    sorted_keys: View,
    values: SortKeys,
    sorted_values: View,
    options: SortOptions,
    execution: Execution,
    /,
) -> None: ...

# element bytes, banks, bank bytes
_Memory: TypeAlias = tuple[int, int, int]

def warp_tile(rows: int, columns: int, walk: str, lanes: int, /) -> Exporter: ...
def warp_banks(
    memory: _Memory, elements: View, columns: int, padding: int, execution: Execution, /
) -> tuple[Exporter, Exporter, list[tuple[int, int, int]]]: ...
def warp_smallest_padding(
    memory: _Memory, elements: View, columns: int, execution: Execution, /
) -> int | None: ...
def warp_wavefront(n: int, waves: int | None, /) -> Exporter: ...
def warp_multisection(lanes: int, /) -> Exporter: ...
def warp_activity(activity: View, /) -> tuple[float, int, int, list[float]]: ...

@type_check_only
class _Operator:
    def forward(self, image: View, samples: View, execution: Execution, /) -> None: ...
    def adjoint(self, samples: View, image: View, execution: Execution, /) -> None: ...
    def normal(self, image: View, result: View, execution: Execution, /) -> None: ...
    @property
    def image_shape(self) -> list[int]: ...
    @property
    def sample_shape(self) -> list[int]: ...
    @property
    def device(self) -> int: ...

class Nufft(_Operator):
    def __init__(
        self,
        traj: View,
        shape: Sequence[int],
        tol: float,
        units: str,
        fov: Sequence[float],
        execution: Execution,
        /,
    ) -> None: ...
    def density_compensation(self, weights: View, execution: Execution, /) -> None: ...

class Nudft:
    def __init__(
        self,
        traj: View,
        double: bool,
        shape: Sequence[int],
        units: str,
        fov: Sequence[float],
        basis: View | None,
        positions: View | None,
        field_map: View | None,
        times: View | None,
        execution: Execution,
        /,
    ) -> None: ...
    def forward(self, double: bool, image: View, samples: View, execution: Execution, /) -> None: ...
    def adjoint(self, double: bool, samples: View, image: View, execution: Execution, /) -> None: ...
    def normal(self, double: bool, image: View, result: View, execution: Execution, /) -> None: ...
    def toeplitz_kernel(self, double: bool, kernel: View, execution: Execution, /) -> None: ...
    @property
    def image_shape(self) -> list[int]: ...
    @property
    def sample_shape(self) -> list[int]: ...
    @property
    def kernel_shape(self) -> list[int]: ...
    @property
    def device(self) -> int: ...

class NufftDouble(Nufft): ...

class Convolver:
    """Any of Convolver_float32, Convolver_float64, Convolver_complex64 and Convolver_complex128."""

    def apply(self, signal: View, result: View, execution: Execution, /) -> None: ...
    @property
    def result_shape(self) -> list[int]: ...
    @property
    def device(self) -> int: ...

def parse_convolve_mode(name: str, /) -> int: ...

class Sense(_Operator):
    def __init__(
        self, traj: View, maps: View, tol: float, units: str, fov: Sequence[float], execution: Execution, /
    ) -> None: ...

class Fft:
    def apply(self, inverse: bool, x: View, out: View, execution: Execution, /) -> None: ...
    def apply_to_numpy(self, inverse: bool, x: object, out: object, threads: int, /) -> Any: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def spectrum_shape(self) -> list[int]: ...

def fft_of_numpy(
    kind: int, x: object, lengths: object, axes: object, norm: object, overwrite: object, workers: object, /
) -> Any: ...
def plan_fft(
    kind: int,
    shape: Sequence[int],
    double: bool,
    lengths: object,
    axes: object,
    norm: object,
    device: int,
    execution: Execution,
    /,
) -> Fft | None: ...
def read_workers(workers: object, /) -> int: ...
def forget_fft_plans() -> None: ...

class Scan:
    def __init__(
        self,
        kspace: View,
        traj: View | None,
        units: str,
        fov: Sequence[float],
        shape: Sequence[int],
        calibration: View | None,
        /,
    ) -> None: ...

def estimate_maps(
    scan: Scan | Dataset,
    calibration_size: int,
    kernel_size: int | None,
    threshold: float,
    crop: float,
    execution: Execution,
    /,
) -> Exporter: ...
def reconstruct(
    scan: Scan | Dataset,
    gridding: bool,
    maps: View | None,
    lam: float | None,
    iterations: int | None,
    tol: float | None,
    precondition: bool,
    exact: bool,
    execution: Execution,
    /,
) -> tuple[Exporter, Exporter | None, float, list[float], bool, int, Layout | None]: ...
def simulate(
    shape: Sequence[int],
    sampling: str,
    coils: int,
    shots: int | None,
    acceleration: int,
    calibration_size: int,
    noise: float,
    seed: int,
    execution: Execution,
    /,
) -> tuple[Exporter, Exporter | None, Exporter, Exporter]: ...

class Layout: ...

class Dataset:
    def frames(self) -> list[tuple[Any, Any, list[int], Any, str, list[float], Any]]: ...
    @property
    def stack(self) -> list[int]: ...
    @property
    def notes(self) -> list[str]: ...

def read_dataset(
    kspace: _Path,
    traj: _Path | None,
    maps: _Path | None,
    units: str | None,
    fov: Sequence[float],
    shape: Sequence[int],
    /,
) -> Dataset: ...
def read_array(path: _Path, content: str, /) -> Exporter: ...
def read_trajectory(path: _Path, /) -> Exporter: ...
def write_complex(
    path: _Path, values: View, content: str, layout: Layout | None, execution: Execution, /
) -> None: ...
def write_real(
    path: _Path, values: View, content: str, layout: Layout | None, execution: Execution, /
) -> None: ...
def describe(path: _Path, /) -> list[tuple[str, str]]: ...

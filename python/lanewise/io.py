"""Reading scans and arrays, and writing arrays, pictures, DICOM series and reports.

A variable of an .npz or .mat file is named as "file.mat:name". A file that cannot be read, understood or
written raises `lanewise.FileError`.
"""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, overload

from . import _core
from ._call import Call, FieldOfView, as_lengths, as_shape, require_numbers
from ._core import Layout
from ._libraries import NUMPY, Array, library_of
from ._pickling import remake
from ._sequence_files import NamedSequences, NamedSeries, read_sequences, read_series

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from .mri import Reconstruction

__all__ = [
    "Dataset",
    "Frame",
    "Layout",
    "NamedSequences",
    "NamedSeries",
    "describe",
    "read_array",
    "read_dataset",
    "read_sequences",
    "read_series",
    "read_trajectory",
    "write",
    "write_report",
]

Path: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Frame:
    """The read-only data of one image, under the names that `lanewise.mri.reconstruct` gives it."""

    kspace: NDArray[np.complex64]
    traj: NDArray[np.float32] | None
    shape: tuple[int, ...] | None
    maps: NDArray[np.complex64] | None
    traj_units: str
    fov: tuple[float, ...] | None
    calibration: NDArray[np.complex64] | None
    noise: NDArray[np.complex64] | None = None
    noise_level: float | None = None
    reference: NDArray[np.complex64] | None = None
    field_map_hz: NDArray[np.float32] | None = None
    times: NDArray[np.float32] | None = None
    dwell_time: float = 0.0
    start_time: float = 0.0


class _Frames(Sequence[Frame]):
    def __init__(self, native: _core.Dataset) -> None:
        self._native = native
        self._indices = range(math.prod(native.stack))

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> list[Frame]: ...
    def __getitem__(self, index: int | slice) -> Frame | list[Frame]:
        if isinstance(index, slice):
            return [self[each] for each in self._indices[index]]
        fields = self._native.frame(self._indices[index], Call(None, None).execution())
        kspace, traj, shape, maps, units, fov, *others = fields
        return Frame(kspace, traj, tuple(shape) or None, maps, units, tuple(fov) or None, *others)


class Dataset:
    """A scan from `read_dataset`. `lanewise.mri.reconstruct` and `estimate_maps` take it in place of k-space.

    Attributes:
        frames: One for each slice, contrast, repetition, phase and set, row-major over `stack`. Each is read
            from the file as it is asked for.
        stack: The leading axes of the reconstructed image. Empty for a single frame.
        notes: What the reader decided or left out.
    """

    def __init__(self, native: _core.Dataset, arguments: dict[str, Any]) -> None:
        self._native = native
        self._arguments = arguments
        self.stack = tuple(native.stack)
        self.notes = native.notes
        self.frames: Sequence[Frame] = _Frames(native)

    def __reduce__(self) -> tuple[Any, ...]:
        return remake, (read_dataset, self._arguments)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self.frames)} x k-space {self.frames[0].kspace.shape}>"


def read_dataset(
    kspace: Path,
    traj: Path | None = None,
    maps: Path | None = None,
    *,
    shape: Sequence[int] | None = None,
    traj_units: str | None = None,
    fov: FieldOfView = None,
    measurement: int | None = None,
    frames: int = 1,
    partial_fourier: bool | None = None,
    keep_patient: bool = False,
    noise: Path | None = None,
    whiten: bool = True,
    noise_level: float | None = None,
    anatomy: Path | None = None,
    field_map: Path | None = None,
    times: Path | None = None,
    dwell_time: float | None = None,
    start_time: float | None = None,
) -> Dataset:
    """Reads a scan as `lanewise recon` does.

    Args:
        kspace: A Siemens .dat, an ISMRMRD or fastMRI .h5, or an array in .cfl, .npy, .npz or .mat.
        traj: An array. Without one, k-space whose file holds no trajectory is Cartesian.
        maps: An array.
        shape: The image's size. By default that of the header, the maps or the trajectory.
        traj_units: "fov", "pixel", "radians" or "1/m". By default the header's, or else "fov".
        fov: The field of view in metres, one for all axes or one each.
        measurement: Of a twix file's measurements, counted from 1. By default the last.
        frames: The length of the axis of time: the first of a NumPy array, or the last of a MATLAB one.
        partial_fourier: Whether a missing side of k-space is restored. By default for twix and ISMRMRD.
        keep_patient: Reads the patient's name, ID, birth date and sex, which then reach DICOM alone.
        noise: An array of noise samples, or a scan with noise records. By default the scan's own.
        whiten: False leaves the scan's own noise records unused.
        noise_level: The standard deviation of the noise in each complex sample.
        anatomy: The anatomical prior's reference: one image, or one for each slice.
        field_map: In hertz: one image, or one for each slice.
        times: Each sample's time in seconds, for the field map.
        dwell_time: In their place, the seconds between samples. By default the header's.
        start_time: The time of a readout's first sample.
    """
    arguments = dict(locals())
    require_numbers(int, measurement=measurement, frames=frames)
    require_numbers(float, noise_level=noise_level, dwell_time=dwell_time, start_time=start_time)
    files = _core.ScanFiles(kspace, traj, maps, traj_units, as_lengths(fov), as_shape(shape))
    restores = None if partial_fourier is None else bool(partial_fourier)
    files.choose_parts(measurement, frames, restores, bool(keep_patient))
    files.set_noise(noise, bool(whiten), noise_level)
    files.set_images(anatomy, field_map, times, dwell_time, start_time)
    native = _core.read_dataset(files, Call(None, None).execution())
    # The process that unpickles it may work in another folder.
    for name in ("kspace", "traj", "maps", "noise", "anatomy", "field_map", "times"):
        if arguments[name] is not None and not os.path.isabs(arguments[name]):
            arguments[name] = os.path.join(os.getcwd(), os.fsdecode(arguments[name]))
    return Dataset(native, arguments)


def read_array(path: Path, content: str = "image") -> NDArray[np.complex64]:
    """A .cfl or .npy file, or a variable of an .npz or .mat file.

    `content` says how to reorder BART's axes: "image" keeps them, "kspace" gives (coil, *samples), and
    "cartesian" and "maps" give (coil, *shape).
    """
    array: NDArray[np.complex64] = NUMPY.adopt(_core.read_array(path, content))
    return array


def read_trajectory(path: Path) -> NDArray[np.float32]:
    """As `read_array`, of shape (*samples, d). A complex array is kx + i·ky."""
    array: NDArray[np.float32] = NUMPY.adopt(_core.read_trajectory(path))
    return array


def write(path: Path, array: Array, content: str = "image", *, layout: Layout | None = None) -> None:
    """Writes an array, whole or not at all.

    Args:
        path: Ends in .cfl, .npy, .nii, .nii.gz, .png, or for DICOM in .dcm or a slash. NIfTI, PNG and DICOM
            hold magnitudes.
        array: Of any library, on any device.
        content: "image", "kspace", "cartesian", "trajectory" or "maps". It orders a .cfl's axes.
        layout: That of a dataset's reconstruction, for its frames, geometry and settings.
    """
    library = library_of(array)
    array = library.accept(array, "array")
    is_real = content == "trajectory" or not library.is_complex(array)
    with Call(None, None) as call:
        values = call.real(array) if is_real else call.complex(array, "array")
        call.wait()
        (_core.write_real if is_real else _core.write_complex)(
            path, values, content, layout, call.execution()
        )


def write_report(
    path: Path, result: Reconstruction, dataset: Dataset | None = None, *, traj: Array | None = None
) -> None:
    """Writes the page of `lanewise recon --report`. It never names the patient.

    Args:
        path: Ends in .html.
        result: From `lanewise.mri.reconstruct`.
        dataset: What was reconstructed, for its sampling and its notes.
        traj: The trajectory, if arrays were reconstructed.
    """
    frame = None if dataset is None else dataset.frames[len(dataset.frames) // 2]
    maps = frame.maps if frame and result.maps is None else result.maps
    traj = frame.traj if frame and traj is None else traj
    summary = [("device", result.device)]
    if result.layout is None:
        summary += [("lambda", f"{result.lam:.4g}"), ("iterations", str(result.iterations))]
    with Call(None, None) as call:
        image = call.complex(result.image, "image")
        shown = (
            call.optional_complex(maps, "maps"),
            None if traj is None else call.real(traj),
            None if frame is None else call.complex(frame.kspace, "kspace"),
        )
        call.wait()
        residuals, timings = result.residuals.tolist(), list(result.timings.items())
        notes = [] if dataset is None else dataset.notes
        _core.write_report(
            path, image, result.layout, summary, *shown, residuals, timings, notes, call.execution()
        )


def describe(path: Path) -> list[tuple[str, str]]:
    """What `lanewise info` prints about a file, as (name, value). Nothing in it is about the patient."""
    return _core.describe(path)

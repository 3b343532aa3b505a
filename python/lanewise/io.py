"""Reading scans from BART .cfl, .npy and ISMRMRD files, and writing arrays and pictures.

A file that cannot be read, understood or written raises `lanewise.FileError`.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from . import _core
from ._call import Call, FieldOfView, as_lengths, as_shape
from ._core import Layout
from ._libraries import NUMPY, Array, library_of
from ._sequence_files import NamedSequences, NamedSeries, read_sequences, read_series

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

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


class Dataset:
    """A scan from `read_dataset`. `lanewise.mri.reconstruct` and `estimate_maps` take it in place of k-space.

    Attributes:
        frames: One for each slice, contrast, repetition, phase and set, row-major over `stack`.
        stack: The leading axes of the reconstructed image. Empty for a single frame.
        notes: What the reader decided or left out.
    """

    def __init__(self, native: _core.Dataset) -> None:
        self._native = native
        self.stack = tuple(native.stack)
        self.notes = native.notes
        self.frames = [
            Frame(kspace, traj, tuple(shape) or None, maps, units, tuple(fov) or None, calibration)
            for kspace, traj, shape, maps, units, fov, calibration in native.frames()
        ]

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
) -> Dataset:
    """Reads a scan as `lanewise recon` does.

    Args:
        kspace: A .cfl, .npy or ISMRMRD .h5 file.
        traj: A .cfl or .npy file. Without one, k-space that holds no trajectory itself is Cartesian.
        maps: A .cfl or .npy file.
        shape: The image's size. By default that of the header, the maps or the trajectory.
        traj_units: "fov", "pixel", "radians" or "1/m". By default the header's, or else "fov".
        fov: The field of view in metres, one for all axes or one each.
    """
    return Dataset(_core.read_dataset(kspace, traj, maps, traj_units, as_lengths(fov), as_shape(shape)))


def read_array(path: Path, content: str = "image") -> NDArray[np.complex64]:
    """A .cfl or .npy file.

    `content` says how to reorder BART's axes: "image" keeps them, "kspace" gives (coil, *samples), and
    "cartesian" and "maps" give (coil, *shape).
    """
    array: NDArray[np.complex64] = NUMPY.adopt(_core.read_array(path, content))
    return array


def read_trajectory(path: Path) -> NDArray[np.float32]:
    """A .cfl or .npy file, as (*samples, d). A complex .npy is kx + i·ky."""
    array: NDArray[np.float32] = NUMPY.adopt(_core.read_trajectory(path))
    return array


def write(path: Path, array: Array, content: str = "image", *, layout: Layout | None = None) -> None:
    """Writes an array, whole or not at all.

    Args:
        path: Ends in .cfl, .npy, .nii, .nii.gz or .png. NIfTI and PNG hold magnitudes.
        array: Of any library, on any device.
        content: "image", "kspace", "cartesian", "trajectory" or "maps". It orders a .cfl's axes.
        layout: That of a dataset's reconstruction, for its frames, voxel size and orientation.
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


def describe(path: Path) -> list[tuple[str, str]]:
    """What `lanewise info` prints about a file, as (name, value). Nothing in it is about the patient."""
    return _core.describe(path)

"""MRI reconstruction, in single precision.

k-space is (coil, *samples), a trajectory is (*samples, d) and maps are (coil, *shape). Results belong to the
library of the k-space and lie on its device.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from . import _core
from ._calibration import (
    Compression,
    GradientDelays,
    compress,
    correct_delays,
    estimate_delays,
    estimate_noise,
    mix_coils,
    whiten,
    whitening_matrix,
)
from ._call import Call, FieldOfView, Progress, as_shape, parse_device, require_numbers
from ._libraries import NUMPY, Array, library_of
from ._operators import Sense
from ._partial_fourier import complete_partial_fourier
from ._reconstruct import Reconstruction, borrow_scan, reconstruct
from .io import Dataset

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = [
    "Compression",
    "GradientDelays",
    "Reconstruction",
    "Sense",
    "Simulation",
    "complete_partial_fourier",
    "compress",
    "correct_delays",
    "estimate_delays",
    "estimate_maps",
    "estimate_noise",
    "mix_coils",
    "reconstruct",
    "simulate",
    "whiten",
    "whitening_matrix",
]


@dataclass(frozen=True, eq=False)
class Simulation:
    """What `simulate` returns.

    Attributes:
        kspace: (coil, shot, sample). Cartesian: (coil, *shape), with zeros where nothing was sampled.
        traj: (shot, sample, d), in cycles per field of view. Cartesian: None.
        maps: (coil, *shape), of unit norm over the coils.
        image: The phantom, averaged over each pixel.
    """

    kspace: NDArray[np.complex64]
    traj: NDArray[np.float32] | None
    maps: NDArray[np.complex64]
    image: NDArray[np.complex64]


def estimate_maps(
    kspace: Array | Dataset,
    traj: Array | None = None,
    shape: Sequence[int] | None = None,
    *,
    traj_units: str = "fov",
    fov: FieldOfView = None,
    calibration: Array | None = None,
    calibration_size: int = 24,
    kernel_size: int | None = None,
    threshold: float = 1e-3,
    crop: float = 0.8,
    sets: int = 1,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Array:
    """Coil maps by ESPIRiT: (coil, *shape), of unit norm over the coils.

    Arguments that are not listed are those of `reconstruct`.

    Args:
        calibration_size: The most samples along each axis that are read from the centre of k-space.
        kernel_size: By default 6 in 2D and 5 in 3D, and less if the calibration region is small.
        threshold: Kernels whose squared singular value is below this share of the largest count as noise.
        crop: The maps are zero where their eigenvalue is below this.
        sets: Two describe an object that folds over. With more than one, the result is (set, coil, *shape).
    """
    require_numbers(int, calibration_size=calibration_size, kernel_size=kernel_size, sets=sets)
    require_numbers(float, threshold=threshold, crop=crop)
    with Call(parse_device(device), threads, progress) as call:
        scan = borrow_scan(call, kspace, traj, shape, traj_units, fov, calibration)
        maps = _core.estimate_maps(
            scan, calibration_size, kernel_size, threshold, crop, sets, call.execution()
        )
    return library_of(kspace).adopt(maps)


def simulate(
    shape: Sequence[int] = (256, 256),
    sampling: str = "radial",
    *,
    coils: int = 8,
    shots: int | None = None,
    acceleration: int = 1,
    calibration_size: int = 24,
    noise: float = 0.0,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """A multi-coil scan of a Shepp-Logan phantom, from closed-form Fourier transforms, as NumPy arrays.

    `device`, `threads` and `progress` are those of `reconstruct`.

    Args:
        shape: Two or three lengths.
        sampling: "radial", "spiral" (2D) or "cartesian".
        coils: How many receive coils surround the phantom.
        shots: Spokes or interleaves. By default, with N the longest axis: πN/2 spokes in 2D, N²/2 in 3D,
            or 16 interleaves, divided by `acceleration`.
        acceleration: Keeps about one shot in this many.
        calibration_size: The width of the centre that an accelerated Cartesian scan samples in full.
        noise: The standard deviation of the Gaussian noise in each complex sample. The skull is 1.
        seed: Of the noise.
    """
    require_numbers(
        int, coils=coils, shots=shots, acceleration=acceleration, calibration_size=calibration_size, seed=seed
    )
    require_numbers(float, noise=noise)
    if seed < 0:
        raise ValueError(f"seed is {seed}; expected 0 or more")
    execution = Call(parse_device(device), threads, progress).execution()
    kspace, traj, maps, image = _core.simulate(
        as_shape(shape), sampling, coils, shots, acceleration, calibration_size, noise, seed, execution
    )
    return Simulation(
        kspace=NUMPY.adopt(kspace),
        traj=None if traj is None else NUMPY.adopt(traj),
        maps=NUMPY.adopt(maps),
        image=NUMPY.adopt(image),
    )

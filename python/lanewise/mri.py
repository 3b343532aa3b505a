"""MRI reconstruction, in single precision.

k-space is (coil, *samples), a trajectory is (*samples, d) and maps are (coil, *shape). Results belong to the
library of the k-space and lie on its device.
"""

from __future__ import annotations

import warnings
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
from ._call import Call, FieldOfView, Progress, as_lengths, as_shape, parse_device, require_numbers
from ._libraries import NUMPY, Array, library_of
from ._operators import Sense
from .io import Dataset, Layout

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = [
    "Compression",
    "GradientDelays",
    "Reconstruction",
    "Sense",
    "Simulation",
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
class Reconstruction:
    """What `reconstruct` returns.

    Attributes:
        image: complex64.
        maps: The `maps` argument, or else the estimated maps. None if there was no need to estimate any.
        lam: The λ that was used.
        residuals: ‖Aᴴy − (AᴴA + λI) x‖ / ‖Aᴴy‖ after each iteration.
        converged: False only if `tol` was given and not reached.
        device: Where the work ran.
        layout: For `lanewise.io.write`, if the scan was a dataset.
    """

    image: Array
    maps: Array | None
    lam: float
    residuals: NDArray[np.float64]
    converged: bool
    device: str
    layout: Layout | None

    @property
    def iterations(self) -> int:
        """How many ran."""
        return len(self.residuals)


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


def _borrow_scan(
    call: Call,
    kspace: Array | Dataset,
    traj: Array | None,
    shape: Sequence[int] | None,
    traj_units: str,
    fov: FieldOfView,
    calibration: Array | None,
) -> _core.Scan | _core.Dataset:
    if isinstance(kspace, Dataset):
        if traj_units != "fov" or any(given is not None for given in (traj, shape, fov, calibration)):
            raise ValueError(
                "a dataset describes its own scan; give traj, shape, traj_units and fov to read_dataset"
            )
        return kspace._native
    return _core.Scan(
        call.complex(kspace, "kspace"),
        None if traj is None else call.real(traj),
        traj_units,
        as_lengths(fov),
        as_shape(shape),
        call.optional_complex(calibration, "calibration"),
    )


def reconstruct(
    kspace: Array | Dataset,
    traj: Array | None = None,
    shape: Sequence[int] | None = None,
    maps: Array | None = None,
    reg: str = "l2",
    lam: float | None = None,
    iterations: int | None = None,
    traj_units: str = "fov",
    *,
    tol: float | None = None,
    method: str = "cg",
    fov: FieldOfView = None,
    calibration: Array | None = None,
    precondition: bool = True,
    exact: bool = False,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Reconstruction:
    """Solves (AᴴA + λI) x = Aᴴy, where A is the coil maps followed by the Fourier transform.

    Args:
        kspace: (coil, *samples), or in any other axis order that matches `traj` in only one way.
            Or a `lanewise.io.Dataset`, whose frames are each reconstructed, cropped and stacked.
        traj: (*samples, d). None: `kspace` is Cartesian, centred at ⌊N/2⌋, and zero where unsampled.
        shape: The image's size. By default that of the maps, or else twice the largest |k|.
        maps: (coil, *shape). By default estimated by ESPIRiT.
        reg: The regulariser: "l2".
        lam: λ. By default chosen for the scan.
        iterations: Alone, exactly this many. With `tol`, a cap.
        traj_units: "fov" (cycles per field of view), "pixel" (±0.5), "radians" (±π) or "1/m".
        tol: Stops once the residual is this small, and warns if it never is.
        method: "cg", or "gridding" for the density-compensated adjoint.
        fov: The field of view in metres, one for all axes or one each. Only "1/m" reads it.
        calibration: Cartesian calibration lines, laid out like `kspace`, from which to estimate the maps.
        precondition: False runs plain conjugate gradients.
        exact: Takes Aᴴy and the kernel of AᴴA from the exact sum instead of the NUFFT, which is slower.
        device: "auto", "cpu", "cuda" or "cuda:N". "auto" takes the GPU that holds the inputs, or else
            whichever is faster.
        threads: CPU threads. By default OMP_NUM_THREADS, or else all that the process may use.
        progress: Called with (stage, done, total) between steps. It cancels the call by raising.
    """
    if reg != "l2":
        raise ValueError(f"reg is {reg!r}; expected 'l2'")
    if method not in ("cg", "gridding"):
        raise ValueError(f"method is {method!r}; expected 'cg' or 'gridding'")
    require_numbers(int, iterations=iterations)
    require_numbers(float, lam=lam, tol=tol)
    with Call(parse_device(device), threads, progress) as call:
        scan = _borrow_scan(call, kspace, traj, shape, traj_units, fov, calibration)
        given = call.optional_complex(maps, "maps")
        image, estimated, used_lam, residuals, converged, ran_on, layout = _core.reconstruct(
            scan,
            method == "gridding",
            given,
            lam,
            iterations,
            tol,
            bool(precondition),
            bool(exact),
            call.execution(),
        )
    if not converged:
        message = f"the residual did not reach tol={tol} in {len(residuals)} iterations"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    library = library_of(kspace)
    return Reconstruction(
        image=library.adopt(image),
        maps=maps if estimated is None else library.adopt(estimated),
        lam=used_lam,
        residuals=np.array(residuals),
        converged=converged,
        device=_core.device_name(ran_on),
        layout=layout,
    )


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
        scan = _borrow_scan(call, kspace, traj, shape, traj_units, fov, calibration)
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

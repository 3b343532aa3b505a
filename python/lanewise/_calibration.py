"""The steps between raw data and a reconstruction, which `lanewise.mri` exports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import _core
from ._call import Call, Progress, as_shape, parse_device, require_numbers
from ._libraries import NUMPY, Array, library_of
from .io import Dataset

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Compression:
    """What `compress` returns.

    Attributes:
        kspace: (virtual coil, *samples).
        matrix: (virtual coil, coil), with orthonormal rows. `mix_coils` applies it to maps or other data.
        shares: Each virtual coil's share of the energy, kept or not, from the strongest down.
    """

    kspace: Array
    matrix: NDArray[np.complex64]
    shares: NDArray[np.float64]


class GradientDelays(NamedTuple):
    """A symmetric matrix S, in samples of the readout. x, y and z are the trajectory's components.

    A spoke whose samples are a step d apart lies S·d from where its trajectory says.
    """

    xx: float
    yy: float
    xy: float = 0.0
    zz: float = 0.0
    xz: float = 0.0
    yz: float = 0.0


def mix_coils(
    matrix: Array,
    values: Array,
    *,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Array:
    """result[r] = Σ matrix[r, c] · values[c], for k-space, calibration lines or maps with the coils first.

    Here and in the other steps, `device`, `threads` and `progress` are those of `reconstruct`.
    """
    with Call(parse_device(device), threads, progress) as call:
        coils = call.complex(values, "values")
        mixed = _core.mix_coils(call.complex(matrix, "matrix"), coils, call.execution())
    return library_of(values).adopt(mixed)


def whitening_matrix(
    noise: Array, dwell_ratio: float = 1.0, *, device: str = "auto", threads: int | None = None
) -> NDArray[np.complex64]:
    """The (coil, coil) matrix with which `mix_coils` leaves the noise uncorrelated, and of variance 1.

    Args:
        noise: (coil, *samples), taken with no excitation.
        dwell_ratio: The time between its samples over that between the samples of the data.
    """
    require_numbers(float, dwell_ratio=dwell_ratio)
    with Call(parse_device(device), threads) as call:
        matrix = _core.whitening_matrix(call.complex(noise, "noise"), dwell_ratio, call.execution())
    return np.asarray(matrix)


def whiten(
    kspace: Array,
    noise: Array,
    dwell_ratio: float = 1.0,
    *,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Array:
    """`kspace`, (coil, *samples), mixed by `whitening_matrix(noise, dwell_ratio)`."""
    matrix = whitening_matrix(noise, dwell_ratio, device=device, threads=threads)
    return mix_coils(matrix, kspace, device=device, threads=threads, progress=progress)


def compress(
    kspace: Array,
    coils: int | None = None,
    *,
    energy: float = 0.995,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Compression:
    """Replaces the coils by their strongest principal components. Whiten them first.

    Args:
        kspace: (coil, *samples).
        coils: How many virtual coils to keep. By default the fewest that hold `energy`.
        energy: A share of the energy that stands above the weakest virtual coil's, which is mostly noise.
    """
    require_numbers(int, coils=coils)
    require_numbers(float, energy=energy)
    with Call(parse_device(device), threads, progress) as call:
        values = call.complex(kspace, "kspace")
        mixed, matrix, shares = _core.compress(values, coils, energy, call.execution())
    return Compression(library_of(kspace).adopt(mixed), NUMPY.adopt(matrix), np.array(shares))


def _borrow_samples(
    call: Call, kspace: Array | Dataset, traj: Array | None, shape: Sequence[int] | None = None
) -> _core.Scan:
    if isinstance(kspace, Dataset):
        if traj is not None or shape is not None:
            raise ValueError("a dataset describes its own scan; give traj and shape to read_dataset")
        return _core.middle_scan(kspace._native)
    points = None if traj is None else call.real(traj)
    return _core.scan_of(call.complex(kspace, "kspace"), points, as_shape(shape))


def estimate_noise(
    kspace: Array | Dataset,
    traj: Array | None = None,
    shape: Sequence[int] | None = None,
    *,
    threads: int | None = None,
) -> float:
    """The standard deviation of the noise in a complex sample, from the redundancy of outer k-space.

    The arguments are those of `reconstruct`. Of a dataset, the middle frame is read.
    """
    with Call(None, threads) as call:
        return _core.estimate_noise(_borrow_samples(call, kspace, traj, shape), call.execution())


def estimate_delays(
    kspace: Array | Dataset, traj: Array | None = None, *, threads: int | None = None
) -> GradientDelays:
    """The gradient delays of a radial scan that its trajectory, in any units, does not yet hold.

    The readouts must be spokes through the centre of k-space, in 2D or 3D, or a stack of those. Of a dataset,
    the middle frame is read.
    """
    with Call(None, threads) as call:
        return GradientDelays(*_core.estimate_delays(_borrow_samples(call, kspace, traj), call.execution()))


def correct_delays(
    traj: Array, delays: Sequence[float], *, device: str = "auto", threads: int | None = None
) -> Array:
    """`traj` with its spokes moved by `delays`: a `GradientDelays`, or its first two or more numbers."""
    if np.ndim(delays) != 1 or not 2 <= len(delays) <= len(GradientDelays._fields):
        raise ValueError(f"delays is {delays!r}; expected (xx, yy), (xx, yy, xy) or a GradientDelays")
    entries = GradientDelays(*map(float, delays))
    with Call(parse_device(device), threads) as call:
        moved = _core.correct_delays(call.real(traj), entries, call.execution())
    return library_of(traj).adopt(moved)

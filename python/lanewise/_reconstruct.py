"""`lanewise.mri.reconstruct` and its result."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from . import _core
from ._call import Call, FieldOfView, Progress, as_lengths, as_shape, parse_device, require_numbers
from ._libraries import Array, library_of
from .io import Dataset, Layout

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """What `reconstruct` returns.

    Attributes:
        image: complex64, of `shape` or (frame, *shape). Several sets of maps give a root sum of squares.
        maps: The `maps` argument, or else the estimated maps. None if there was no need to estimate any.
        lam: The λ that was used.
        residuals: ‖Aᴴy − (AᴴA + λI) x‖ / ‖Aᴴy‖ after each iteration. With an L1 prior, the image's
            relative change.
        converged: False only if `tol` was given and not reached.
        device: Where the work ran.
        layout: For `lanewise.io.write`, if the scan was a dataset.
        components: With a basis or several sets, (coefficient or frame, set, *shape), without an axis
            that the job lacks.
        time_lam: The λ along time.
        image_level: The magnitude that is typical where the image is bright. An L1 norm's weight is λ times
            that. 0 if nothing needed it.
        noise_level: As given, measured or estimated. None if nothing needed it.
        delays: With `correct_delays`: xx, yy and xy, in samples.
        virtual_coils: The coils that were solved for.
        segments: The time segments of a field map.
        coil_batches: More than 1 if the job did not fit whole.
        timings: The seconds that each stage took.
    """

    image: Array
    maps: Array | None
    lam: float
    residuals: NDArray[np.float64]
    converged: bool
    device: str
    layout: Layout | None
    components: Array | None
    time_lam: float
    image_level: float
    noise_level: float | None
    delays: tuple[float, float, float] | None
    virtual_coils: int
    segments: int
    coil_batches: int
    timings: dict[str, float]

    @property
    def iterations(self) -> int:
        """How many ran."""
        return len(self.residuals)


def borrow_scan(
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


def _borrow_real(call: Call, value: Array | None, name: str) -> _core.View | None:
    if value is None:
        return None
    library = library_of(value)
    array = library.accept(value, name)
    if library.is_complex(array):
        raise ValueError(f"{name} is complex; expected real numbers")
    return call.borrow(library, array, "float32")


def _count_frames(kspace: Array) -> int:
    shape = library_of(kspace).accept(kspace, "kspace").shape
    return int(shape[0]) if shape else 1


def reconstruct(
    kspace: Array | Dataset,
    traj: Array | None = None,
    shape: Sequence[int] | None = None,
    maps: Array | None = None,
    reg: str = "l2",
    lam: float | Literal["auto"] | None = None,
    iterations: int | None = None,
    traj_units: str = "fov",
    *,
    tol: float | None = None,
    method: str = "cg",
    fov: FieldOfView = None,
    calibration: Array | None = None,
    reference: Array | None = None,
    edge_threshold: float = 0.02,
    frames: bool = False,
    time_reg: str | None = None,
    time_lam: float | None = None,
    basis: Array | None = None,
    noise: Array | None = None,
    noise_level: float | None = None,
    field_map_hz: Array | None = None,
    smooth_field_map: bool = True,
    times: Array | None = None,
    dwell_time: float = 0.0,
    start_time: float = 0.0,
    segments: int | None = None,
    sets: int = 1,
    virtual_coils: int | None = None,
    correct_delays: bool = False,
    precondition: bool = True,
    exact: bool = False,
    max_memory: int | None = None,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Reconstruction:
    """Minimises ‖Ax − y‖² / 2 plus a prior, where A is the coil maps followed by the Fourier transform.

    With the default prior that is (AᴴA + λI) x = Aᴴy.

    Args:
        kspace: (coil, *samples), or in any other axis order that matches `traj` in only one way.
            Or a `lanewise.io.Dataset`, whose frames are each reconstructed, cropped and stacked.
        traj: (*samples, d). None: `kspace` is Cartesian, centred at ⌊N/2⌋, and zero where unsampled.
        shape: The image's size. By default that of the maps, or else twice the largest |k|.
        maps: (coil, *shape) or (set, coil, *shape). By default estimated by ESPIRiT.
        reg: The prior in space: "l2", "wavelet", "tv" or "anatomical".
        lam: λ. By default chosen from the level of the noise. "auto" makes the misfit equal the noise.
        iterations: Alone, exactly this many. With `tol`, a cap.
        traj_units: "fov" (cycles per field of view), "pixel" (±0.5), "radians" (±π) or "1/m".
        tol: Stops once the residual is this small, and warns if it never is.
        method: "cg", or "gridding" for the density-compensated adjoint.
        fov: The field of view in metres, one for all axes or one each. Only "1/m" reads it.
        calibration: Cartesian calibration lines, laid out like `kspace`, from which to estimate the maps.
        reference: For "anatomical": an image of the same size, whose magnitude has the edges.
        edge_threshold: A step in it of this share of its largest magnitude counts as an edge.
        frames: `kspace` is (frame, coil, …), and `traj` is (frame, *samples, d) or one for all frames.
            `time_reg` and `basis` imply it.
        time_reg: The prior along time: "tv" or "wavelet".
        time_lam: Its λ. By default chosen like `lam`.
        basis: (frame, coefficient). Each pixel's course in time is a combination of these columns.
        noise: (coil, *samples), taken with no excitation at the data's dwell time. It whitens the coils.
        noise_level: The standard deviation of a complex sample's noise. By default measured in `noise`,
            or else estimated from `kspace`.
        field_map_hz: Each pixel's off-resonance. Its signal turns by exp(−2πi · field · time).
        smooth_field_map: Smooths a map that is noisy, as a measured one is. False takes any map as it is.
        times: When each sample is taken, in seconds, broadcast to one frame's samples.
        dwell_time: In the place of `times`: the seconds between the samples of a readout.
        start_time: When a readout's first sample is taken.
        segments: The time segments that stand for the field map. By default enough for an error of 1e-4.
        sets: The sets of maps to estimate. Two describe an object larger than the field of view.
        virtual_coils: Compresses the coils to this many; 0 keeps all. By default, more than 16 coils with
            no maps given are compressed to those that hold signal.
        correct_delays: Estimates the gradient delays of a radial scan, and moves its spokes by them.
        precondition: False runs plain conjugate gradients.
        exact: Takes Aᴴy and the kernel of AᴴA from the exact sum instead of the NUFFT, which is slower.
        max_memory: The most bytes of working memory. A larger job runs in batches of coils.
        device: "auto", "cpu", "cuda" or "cuda:N". "auto" takes the GPU that holds the inputs, or else
            whichever is faster.
        threads: CPU threads. By default OMP_NUM_THREADS, or else all that the process may use.
        progress: Called with (stage, done, total) between steps. It cancels the call by raising.
    """
    if method not in ("cg", "gridding"):
        raise ValueError(f"method is {method!r}; expected 'cg' or 'gridding'")
    if isinstance(lam, str) and lam != "auto":
        raise ValueError(f"lam is {lam!r}; expected a number or 'auto'")
    given_lam = None if isinstance(lam, str) else lam
    require_numbers(int, iterations=iterations, segments=segments, sets=sets, virtual_coils=virtual_coils)
    require_numbers(float, lam=given_lam, tol=tol, time_lam=time_lam, edge_threshold=edge_threshold)
    require_numbers(
        float, noise_level=noise_level, dwell_time=dwell_time, start_time=start_time, max_memory=max_memory
    )
    with Call(parse_device(device), threads, progress) as call:
        scan = borrow_scan(call, kspace, traj, shape, traj_units, fov, calibration)
        if isinstance(scan, _core.Scan):
            has_frames = frames or time_reg not in (None, "none") or basis is not None
            scan.describe(
                _count_frames(kspace) if has_frames else 1,
                call.optional_complex(noise, "noise"),
                noise_level,
                _borrow_real(call, times, "times"),
                dwell_time,
                start_time,
            )
        elif frames or dwell_time or start_time or any(x is not None for x in (noise, noise_level, times)):
            raise ValueError("a dataset describes its own frames, noise and times; give those with arrays")
        options = _core.ReconstructionOptions(
            method == "gridding",
            call.optional_complex(maps, "maps"),
            iterations,
            tol,
            bool(precondition),
            bool(exact),
            None if max_memory is None else int(max_memory),
        )
        edges = call.optional_complex(reference, "reference")
        options.set_prior(str(reg), given_lam, isinstance(lam, str), edges, edge_threshold)
        options.set_time_prior(str(time_reg or "none"), time_lam, call.optional_complex(basis, "basis"))
        field = _borrow_real(call, field_map_hz, "field_map_hz")
        options.set_corrections(
            field, bool(smooth_field_map), segments, sets, virtual_coils, bool(correct_delays)
        )
        arrays, found, counts, course, ran_on, layout = _core.reconstruct(scan, options, call.execution())
    image, estimated, components = arrays
    residuals, converged, timings = course
    if not converged:
        message = f"the residual did not reach tol={tol} in {len(residuals)} iterations"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    library = library_of(kspace)
    return Reconstruction(
        image=library.adopt(image),
        maps=maps if estimated is None else library.adopt(estimated),
        lam=found[0],
        residuals=np.array(residuals),
        converged=converged,
        device=_core.device_name(ran_on),
        layout=layout,
        components=None if components is None else library.adopt(components),
        time_lam=found[1],
        image_level=found[4],
        noise_level=found[2],
        delays=found[3],
        virtual_coils=counts[0],
        segments=counts[1],
        coil_batches=counts[2],
        timings=dict(timings),
    )

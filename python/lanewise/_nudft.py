"""The exact non-uniform Fourier transform."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._call import Call, FieldOfView, as_lengths, as_shape, parse_device
from ._libraries import NUMPY, Array, Dtype, library_of
from ._operators import Method, Operator, complex_dtype, copy_of

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from ._core import View


def _borrow_in_double(call: Call, value: Array | None, name: str, dtype: Dtype = "float64") -> View | None:
    if value is None:
        return None
    library = library_of(value)
    array = library.accept(value, name)
    if dtype == "float64" and library.is_complex(array):
        raise ValueError(f"{name} is complex; expected real numbers")
    try:
        return call.borrow(library, array, dtype)
    except ValueError:  # JAX may have no double precision, but the host does
        return call.borrow(NUMPY, np.asarray(array), dtype)


class Nudft(Operator):
    """The non-uniform Fourier transform with no approximation, at a cost of samples × voxels.

    y(m) = (∏N)^-1/2 φ(m) Σ x(n) exp(−2πi k(m)·x(n) − i ω(n) t(m))

    It is used like `Nufft`. Leading axes are a batch, and results are of the argument's library and on its
    device. Their precision follows the argument's, as in SciPy. Phases always come from `traj` as given.

    Args:
        traj: k, as (*samples, d), with component d along axis d of the image.
        shape: The image's size. With `positions`, the shape of any array of voxels.
        basis: φ, the transform of a voxel's shape at each sample. By default 1.
        positions: x, as (*shape, d) or (voxel, d), in the unit that `traj_units` is per: fields of view,
            pixels (for "radians" too) or metres. By default voxel n lies n − ⌊N/2⌋ pixels from the origin.
        field_map: ω, each voxel's off-resonance in radians per second: 2π times that in hertz.
        times: t, when each sample is taken, in seconds. Like `basis` and `field_map`, it is broadcast.
        traj_units: "fov" (cycles per field of view), "pixel" (±0.5), "radians" (±π) or "1/m".
        fov: The field of view in metres, one for all axes or one each. Only "1/m" on a grid reads it.
        device: "auto", "cpu", "cuda" or "cuda:N". "auto" takes the GPU that holds `traj`, or else whichever
            is faster.
        threads: CPU threads. By default OMP_NUM_THREADS, or else all that the process may use.
    """

    def __init__(
        self,
        traj: Array,
        shape: Sequence[int],
        basis: Array | None = None,
        positions: Array | None = None,
        field_map: Array | None = None,
        times: Array | None = None,
        *,
        traj_units: str = "fov",
        fov: FieldOfView = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self._traj_library = library_of(traj)
        self._traj_is_double = self._traj_library.needs_double(self._traj_library.accept(traj, "traj"))
        with Call(parse_device(device), threads) as call:
            call.wait_on_exit()
            points = call.real(traj, "float64" if self._traj_is_double else "float32")
            self._plan = _core.Nudft(
                points,
                self._traj_is_double,
                as_shape(shape),
                traj_units,
                as_lengths(fov),
                _borrow_in_double(call, basis, "basis", "complex128"),
                _borrow_in_double(call, positions, "positions"),
                _borrow_in_double(call, field_map, "field_map"),
                _borrow_in_double(call, times, "times"),
                call.execution(),
            )
        self._traj_device = points[3]
        super().__init__(self._plan, device, threads)
        # Kept for pickling.
        arrays = {
            "traj": traj,
            "basis": basis,
            "positions": positions,
            "field_map": field_map,
            "times": times,
        }
        self._arrays = {name: copy_of(array, name) for name, array in arrays.items() if array is not None}
        self._settings = {"shape": as_shape(shape), "traj_units": traj_units, "fov": as_lengths(fov)}

    def toeplitz_kernel(self, dtype: DTypeLike | None = None) -> Array:
        """Q(j) = Σ |φ|² exp(2πi Σ k_d (j_d − N_d) / N_d) / ∏N, twice the image's size and placed like `traj`.

        normal(x)(n) = Σ Q(n − n' + N) x(n'). It exists on a grid with no field map. `dtype` is complex64 or
        complex128, and by default has the precision of `traj`.
        """
        if dtype is not None and np.dtype(dtype) not in (np.complex64, np.complex128):
            raise ValueError(f"dtype is {np.dtype(dtype)}; expected complex64 or complex128")
        double = self._traj_is_double if dtype is None else np.dtype(dtype) == np.complex128
        library, shape = self._traj_library, tuple(self._plan.kernel_shape)
        with Call(self._plan.device, self._threads) as call:
            call.order_with(library, self._traj_device)
            room, target = library.empty(shape, complex_dtype(double), self._traj_device)
            self._plan.toeplitz_kernel(double, target, call.execution())
        return library.finish(room)

    def _arguments(self) -> dict[str, Any]:
        return {**self._arrays, **self._settings, **super()._arguments()}

    def _method(self, name: str, double: bool) -> tuple[Method, Dtype, Dtype]:
        return (
            functools.partial(getattr(self._plan, name), double),
            complex_dtype(double),
            complex_dtype(double),
        )

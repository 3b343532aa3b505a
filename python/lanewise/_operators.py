"""Linear operators from images to k-space."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from . import _core
from ._call import Call, FieldOfView, as_lengths, as_shape, parse_device, require_numbers
from ._libraries import Array, library_of

if TYPE_CHECKING:
    from ._core import Execution, View


class _Operator:
    """A plan that stays on the device it was made for. Several threads may call it at once."""

    _takes_batches: bool

    def __init__(self, plan: _core.Nufft | _core.Sense, threads: int | None) -> None:
        self._plan = plan
        self._device = plan.device
        self._threads = threads
        self._image_shape = tuple(plan.image_shape)
        self._sample_shape = tuple(plan.sample_shape)

    @property
    def image_shape(self) -> tuple[int, ...]:
        """The shape that `forward` takes."""
        return self._image_shape

    @property
    def sample_shape(self) -> tuple[int, ...]:
        """The shape that `adjoint` takes."""
        return self._sample_shape

    @property
    def device(self) -> str:
        """Where the work runs. Arrays that lie elsewhere are copied there and back."""
        return _core.device_name(self._device)

    def forward(self, x: Array) -> Array:
        """The k-space samples of the image `x`."""
        return self._apply(self._plan.forward, x, "x", self._image_shape, self._sample_shape)

    def adjoint(self, y: Array) -> Array:
        """The conjugate transpose of `forward`, applied to the samples `y`."""
        return self._apply(self._plan.adjoint, y, "y", self._sample_shape, self._image_shape)

    def normal(self, x: Array) -> Array:
        """`adjoint(forward(x))`, as one convolution. The first call computes its kernel."""
        return self._apply(self._plan.normal, x, "x", self._image_shape, self._image_shape)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._image_shape} -> {self._sample_shape} on {self.device}>"

    def _apply(
        self,
        method: Callable[[View, View, Execution], None],
        value: Array,
        name: str,
        takes: tuple[int, ...],
        gives: tuple[int, ...],
    ) -> Array:
        library = library_of(value)
        with Call(self._device, self._threads) as call:
            source = call.complex(value, name)
            _, shape, _, device = source
            batch = shape[: -len(takes)] if self._takes_batches else ()
            if shape != batch + takes:
                rule = "it to end in " if self._takes_batches else ""
                raise ValueError(f"{name} has shape {shape}; expected {rule}{takes}")
            room, target = library.empty(batch + gives, "complex64", device)
            method(source, target, call.execution())
        return library.finish(room)


class Nufft(_Operator):
    """The non-uniform Fourier transform, in single precision.

    y(k) = (∏N)^-1/2 Σ x(n) exp(−2πi Σ k_d (n_d − ⌊N_d/2⌋) / N_d)

    Leading axes are a batch. Results are complex64, of the argument's library and on its device.

    Args:
        traj: (*samples, d), with component d along axis d of the image.
        shape: The image's size.
        tol: The relative error, in the 2-norm, that the transforms stay within.
        traj_units: "fov" (cycles per field of view), "pixel" (±0.5), "radians" (±π) or "1/m".
        fov: The field of view in metres, one for all axes or one each. Only "1/m" reads it.
        device: "auto", "cpu", "cuda" or "cuda:N". "auto" takes the GPU that holds `traj`, if one does.
        threads: CPU threads. By default OMP_NUM_THREADS, or else all that the process may use.
    """

    _takes_batches = True
    _plan: _core.Nufft

    def __init__(
        self,
        traj: Array,
        shape: Sequence[int],
        tol: float = 1e-4,
        *,
        traj_units: str = "fov",
        fov: FieldOfView = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        require_numbers(float, tol=tol)
        with Call(parse_device(device), threads) as call:
            call.wait_on_exit()
            points = call.real(traj)
            plan = _core.Nufft(points, as_shape(shape), tol, traj_units, as_lengths(fov), call.execution())
        super().__init__(plan, threads)
        self._traj_library = library_of(traj)
        self._traj_device = points[3]

    def density_compensation(self) -> Array:
        """The area of k-space, in grid cells, that each sample stands for: float32, placed like `traj`."""
        with Call(self._device, self._threads) as call:
            call.order_with(self._traj_library, self._traj_device)
            room, target = self._traj_library.empty(self._sample_shape, "float32", self._traj_device)
            self._plan.density_compensation(target, call.execution())
        return self._traj_library.finish(room)


class Sense(_Operator):
    """The operator A of `reconstruct`: coil maps, then the non-uniform Fourier transform.

    It takes one image to (coil, *samples). `maps` is (coil, *shape), and is copied. The other arguments are
    those of `lanewise.Nufft`.
    """

    _takes_batches = False

    def __init__(
        self,
        traj: Array,
        maps: Array,
        tol: float = 1e-4,
        *,
        traj_units: str = "fov",
        fov: FieldOfView = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        require_numbers(float, tol=tol)
        with Call(parse_device(device), threads) as call:
            call.wait_on_exit()
            points, coils = call.real(traj), call.complex(maps, "maps")
            plan = _core.Sense(points, coils, tol, traj_units, as_lengths(fov), call.execution())
        super().__init__(plan, threads)

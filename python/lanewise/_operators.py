"""Linear operators from images to k-space."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _core
from ._autograd import Learned, is_tensor, linear, with_moving_samples
from ._call import Call, FieldOfView, as_lengths, as_shape, parse_device, require_numbers
from ._libraries import Array, Dtype, library_of
from ._pickling import Replanned

if TYPE_CHECKING:
    from ._core import Execution, View

Method: TypeAlias = "Callable[[View, View, Execution], None]"

LEAST_SINGLE_TOLERANCE = 3e-6
"""Below it, rounding in the sums of crowded samples could exceed the tolerance."""
LEAST_FUSED_TOLERANCE = 1e-6
ROUNDING_PER_PIXEL = 6e-8
"""Twice the relative error that rounding a trajectory to single precision adds, for each pixel of an axis."""


def complex_dtype(double: bool) -> Dtype:
    return "complex128" if double else "complex64"


def copy_of(value: Array, name: str) -> Array:
    library = library_of(value)
    return library.copy(library.accept(value, name))


def _as_given(copy: Array, learned: Learned | None) -> Array:
    """The tensor itself if it requires a gradient, which must reach it."""
    return learned.unchanged() if learned else copy


class Operator(Replanned):
    """A plan that stays on the device it was made for. Several threads may call it at once.

    Leading axes are a batch. PyTorch can differentiate every method, to any order.
    """

    def __init__(
        self, plan: _core.Nufft | _core.Nudft | _core.Sense, device: str, threads: int | None
    ) -> None:
        self._device_asked_for = device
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
        return self._apply("forward", x)

    def adjoint(self, y: Array) -> Array:
        """The conjugate transpose of `forward`, applied to the samples `y`."""
        return self._apply("adjoint", y)

    def normal(self, x: Array) -> Array:
        """`adjoint(forward(x))`, as one convolution where it is one. The first call computes its kernel."""
        return self._apply("normal", x)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._image_shape} -> {self._sample_shape} on {self.device}>"

    def _arguments(self) -> dict[str, Any]:
        return {"device": self._device_asked_for, "threads": self._threads}

    def _method(self, name: str, double: bool) -> tuple[Method, Dtype, Dtype]:
        """For an argument of that precision: the method, the dtype it works in, and that of the result."""
        raise NotImplementedError

    def _apply(self, operation: str, value: Array) -> Array:
        return self._apply_to_tensor(operation, value) if is_tensor(value) else self._run(operation, value)

    def _apply_to_tensor(self, operation: str, value: Array) -> Array:
        return linear(self._run, operation, value)

    def _batch_of(self, operation: str, shape: tuple[int, ...]) -> tuple[int, ...]:
        name, takes = ("y", self._sample_shape) if operation == "adjoint" else ("x", self._image_shape)
        if shape[-len(takes) :] != takes:
            raise ValueError(f"{name} has shape {shape}; expected it to end in {takes}")
        return shape[: -len(takes)]

    def _run(self, operation: str, value: Array) -> Array:
        library = library_of(value)
        array = library.accept(value, "y" if operation == "adjoint" else "x")
        method, dtype, result_dtype = self._method(operation, library.needs_double(array))
        with Call(self._device, self._threads) as call:
            source = call.borrow(library, array, dtype)
            _, shape, _, device = source
            gives = self._sample_shape if operation == "forward" else self._image_shape
            room, target = library.empty(self._batch_of(operation, shape) + gives, dtype, device)
            method(source, target, call.execution())
        return library.convert(library.finish(room), result_dtype)


class Nufft(Operator):
    """The non-uniform Fourier transform, in 1 to 3 dimensions.

    y(k) = (∏N)^-1/2 Σ x(n) exp(−2πi Σ k_d (n_d − ⌊N_d/2⌋) / N_d)

    Leading axes are a batch. Results are of the argument's library and on its device, and have its precision,
    as in SciPy. The work is done in double wherever single precision could not meet `tol`. If `traj` is a
    tensor that requires a gradient, it gets one.

    Args:
        traj: (*samples, d), with component d along axis d of the image.
        shape: The image's size.
        tol: The relative error, in the 2-norm, that the transforms stay within: 1e-13 or more.
        traj_units: "fov" (cycles per field of view), "pixel" (±0.5), "radians" (±π) or "1/m".
        fov: The field of view in metres, one for all axes or one each. Only "1/m" reads it.
        device: "auto", "cpu", "cuda" or "cuda:N". "auto" takes the GPU that holds `traj`, if one does.
        threads: CPU threads. By default OMP_NUM_THREADS, or else all that the process may use.
    """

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
        lengths = as_shape(shape)
        library = self._traj_library = library_of(traj)
        # Kept for the plan in the other precision, which is made when it is first needed.
        self._traj = copy_of(traj, "traj")
        self._learned_traj = Learned.of(traj, "traj")
        self._settings = lengths, tol, traj_units, as_lengths(fov)
        self._traj_is_double = library.needs_double(self._traj)
        self._needs_double = tol < LEAST_SINGLE_TOLERANCE or (
            self._traj_is_double and tol < ROUNDING_PER_PIXEL * max(lengths, default=1)
        )
        self._plans = {self._needs_double: self._make_plan(self._needs_double, parse_device(device), threads)}
        super().__init__(self._plans[self._needs_double], device, threads)

    def density_compensation(self) -> Array:
        """The area of k-space, in grid cells, that each sample stands for: placed and typed like `traj`."""
        library, double = self._traj_library, self._needs_double
        place = library.view(self._traj)[3]
        with Call(self._device, self._threads) as call:
            call.order_with(library, place)
            room, target = library.empty(self._sample_shape, "float64" if double else "float32", place)
            self._plans[double].density_compensation(target, call.execution())
        return library.convert(library.finish(room), "float64" if self._traj_is_double else "float32")

    def _arguments(self) -> dict[str, Any]:
        settings = dict(zip(("shape", "tol", "traj_units", "fov"), self._settings, strict=True))
        return {"traj": _as_given(self._traj, self._learned_traj), **settings, **super()._arguments()}

    def _apply_to_tensor(self, operation: str, value: Array) -> Array:
        apply = super()._apply_to_tensor
        if self._learned_traj is None:
            return apply(operation, value)
        traj = self._learned_traj.unchanged()
        if not sys.modules["torch"].is_grad_enabled():
            return apply(operation, value)
        lengths, _, units, fov = self._settings
        if traj.shape[-1] < len(lengths):
            raise ValueError(
                f"traj has shape {tuple(traj.shape)}; a gradient needs a component for each of {lengths}"
            )
        if units in ("pixel", "radians"):
            cycles = [1 if units == "pixel" else 1 / math.tau] * len(lengths)
        else:
            cycles = [
                (1 if units == "fov" else fov[d % len(fov)]) / length for d, length in enumerate(lengths)
            ]
        return with_moving_samples(apply, operation, value, traj, lengths, cycles)

    def _make_plan(self, double: bool, device: int | None, threads: int | None) -> _core.Nufft:
        with Call(device, threads) as call:
            call.wait_on_exit()
            points = call.real(self._traj, "float64" if double else "float32")
            return (_core.NufftDouble if double else _core.Nufft)(points, *self._settings, call.execution())

    def _method(self, name: str, double: bool) -> tuple[Method, Dtype, Dtype]:
        in_double = double or self._needs_double
        if in_double not in self._plans:
            self._plans[in_double] = self._make_plan(in_double, self._device, self._threads)
        return getattr(self._plans[in_double], name), complex_dtype(in_double), complex_dtype(double)


class Sense(Operator):
    """The operator A of `reconstruct`: coil maps, then the non-uniform Fourier transform.

    It takes (*batch, *shape) to (*batch, coil, *samples), in single precision unless that is a PyTorch tensor
    in double. `maps` is (coil, *shape), and is copied. Like `traj`, it gets a gradient if it requires one.
    The other arguments are those of `lanewise.Nufft`.
    """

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
        # A tolerance past single precision is for tensors, which then do not take the fused operator.
        fused_tol = max(tol, LEAST_FUSED_TOLERANCE) if tol > 0 and is_tensor(maps) else tol
        with Call(parse_device(device), threads) as call:
            call.wait_on_exit()
            points, coils = call.real(traj), call.complex(maps, "maps")
            self._plan = _core.Sense(points, coils, fused_tol, traj_units, as_lengths(fov), call.execution())
        super().__init__(self._plan, device, threads)
        self._learned_traj, self._learned_maps = Learned.of(traj, "traj"), Learned.of(maps, "maps")
        self._tol = tol
        self._is_fused = fused_tol == tol and not (self._learned_traj or self._learned_maps)
        # Kept for the gradients that the fused operator cannot give.
        self._traj, self._maps = (copy_of(traj, "traj"), copy_of(maps, "maps"))
        self._units: dict[str, Any] = {"traj_units": traj_units, "fov": as_lengths(fov)}

    def _arguments(self) -> dict[str, Any]:
        traj, maps = _as_given(self._traj, self._learned_traj), _as_given(self._maps, self._learned_maps)
        return {"traj": traj, "maps": maps, "tol": self._tol, **self._units, **super()._arguments()}

    @functools.cached_property
    def _nufft(self) -> Nufft:
        traj = _as_given(self._traj, self._learned_traj)
        return Nufft(
            traj, self._image_shape, self._tol, **self._units, device=self.device, threads=self._threads
        )

    def _apply_to_tensor(self, operation: str, value: Array) -> Array:
        double = library_of(value).needs_double(value)
        if self._is_fused and not double:
            return super()._apply_to_tensor(operation, value)
        torch = sys.modules["torch"]
        self._batch_of(operation, tuple(value.shape))
        maps = self._learned_maps.unchanged() if self._learned_maps else torch.as_tensor(self._maps)
        maps = maps.to(value.device, getattr(torch, complex_dtype(double)))
        coil_axis = -maps.dim()
        result = self._nufft._apply(
            operation, value if operation == "adjoint" else maps * value.unsqueeze(coil_axis)
        )
        return result if operation == "forward" else (maps.conj() * result).sum(coil_axis)

    def _method(self, name: str, double: bool) -> tuple[Method, Dtype, Dtype]:
        if self._tol < LEAST_FUSED_TOLERANCE:
            raise ValueError(
                f"tol is {self._tol}; only PyTorch tensors can have less than {LEAST_FUSED_TOLERANCE}"
            )
        return getattr(self._plan, name), "complex64", "complex64"

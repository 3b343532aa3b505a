"""Linear convolution by FFT."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

from . import _core
from ._call import Call, parse_device
from ._libraries import CPU, Array, Dtype, library_of
from ._pickling import Replanned

Axes: TypeAlias = int | Sequence[int] | None


def _as_axes(axes: Axes) -> list[int]:
    if axes is None:
        return []
    try:
        listed = [
            operator.index(axis) for axis in ([axes] if isinstance(axes, int | numbers.Integral) else axes)
        ]
    except TypeError:
        listed = []
    if not listed:
        raise ValueError(f"axes is {axes!r}; expected one or more whole numbers")
    return listed


class Convolver(Replanned):
    """Convolution with one kernel, whose spectrum is computed once: `convolver(x)`.

    It keeps a copy of `h`, and a plan for the last `x`'s shape and dtype. The arguments are `convolve`'s.
    """

    def __init__(
        self,
        h: Array,
        mode: str = "full",
        axes: Axes = None,
        *,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self._library = library_of(h)
        self._kernel = self._library.copy(self._library.accept(h, "h"))
        self._mode = _core.parse_convolve_mode(str(mode))
        self._axes = _as_axes(axes)
        self._device = parse_device(device)
        self._threads = threads
        self._planned: tuple[object, _core._Convolver] | None = None
        self._settings = {"mode": mode, "axes": self._axes or None, "device": device, "threads": threads}

    def __call__(self, x: Array) -> Array:
        library = library_of(x)
        signal = library.accept(x, "x")
        double = library.needs_double(signal) or self._library.needs_double(self._kernel)
        dtype: Dtype = "float64" if double else "float32"
        if library.is_complex(signal) or self._library.is_complex(self._kernel):
            dtype = "complex128" if double else "complex64"

        place = library.view(signal)[3]
        if signal.ndim == self._kernel.ndim and 0 in (*signal.shape, *self._kernel.shape):
            return library.finish(library.empty((0,), dtype, place)[0])
        plan = self._plan_for(tuple(signal.shape), dtype, place)
        with Call(plan.device, self._threads) as call:
            source = call.borrow(library, signal, dtype)
            room, target = library.empty(tuple(plan.result_shape), dtype, place)
            plan.apply(source, target, call.execution())
        return library.finish(room)

    def _arguments(self) -> dict[str, Any]:
        return {"h": self._kernel, **self._settings}

    def _plan_for(self, shape: tuple[int, ...], dtype: Dtype, place: int) -> _core._Convolver:
        device = place if self._device is None and place != CPU else self._device
        planned = self._planned
        if planned is None or planned[0] != (shape, dtype, device):
            with Call(device, self._threads) as call:
                kernel = call.borrow(self._library, self._kernel, dtype)
                make = getattr(_core, f"Convolver_{dtype}")
                planned = (
                    (shape, dtype, device),
                    make(kernel, shape, self._mode, self._axes, call.execution()),
                )
            self._planned = planned
        return planned[1]


def convolve(
    x: Array,
    h: Array,
    mode: str = "full",
    axes: Axes = None,
    *,
    device: str = "auto",
    threads: int | None = None,
) -> Array:
    """The linear convolution of `x` with `h`, as `scipy.signal.fftconvolve` gives it.

    The result is of the library of `x` and on its device. It is complex if either argument is, and in double
    precision if either is double or holds whole numbers.

    Args:
        x: The signal.
        h: The kernel, with as many axes.
        mode: "full", "same" (the middle, of the shape of `x`) or "valid" (where one covers the other whole).
        axes: Those to convolve; by default all. Along the others the arrays broadcast.
        device: "auto", "cpu", "cuda" or "cuda:N". "auto" takes the GPU that holds either argument, if any.
        threads: CPU threads. By default OMP_NUM_THREADS, or else all that the process may use.
    """
    is_plain = axes is None and device in ("auto", "cpu") and threads in (None, 1)
    if is_plain and (result := _core.convolve_small(x, h, str(mode))) is not None:
        return result
    return Convolver(h, mode, axes, device=device, threads=threads)(x)

"""Brings arrays of any library and dtype to an FFT plan."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _core
from ._call import Call, as_shape, parse_device
from ._core import fft_of_numpy
from ._libraries import CPU, NUMPY, Array, Dtype, Library, library_of
from ._pickling import Replanned

if TYPE_CHECKING:
    from ._core import View

Integers: TypeAlias = int | Sequence[int] | None

# The bits that name a function.
FORWARD = 0
INVERSE = 1
REAL = 2
SEVERAL_AXES = 4

_OTHER_DIRECTION: dict[str | None, str] = {None: "forward", "backward": "forward", "forward": "backward"}


def is_long_double(array: Array) -> bool:
    return isinstance(array, np.ndarray) and array.dtype.char in "gG"


def _accept(value: Array) -> tuple[Library, Array]:
    library = library_of(value)
    if library is NUMPY:
        value = np.asarray(value)
        if is_long_double(value):
            raise ValueError(f"x has dtype {value.dtype}; expected single or double precision")
        if value.dtype.kind not in "biufc":
            value = value.astype(np.float64)
    return library, library.accept(value, "x")


def _dtypes(kind: int, double: bool) -> tuple[Dtype, Dtype]:
    """Of a transform's input and output."""
    real: Dtype = "float64" if double else "float32"
    spectrum: Dtype = "complex128" if double else "complex64"
    signal = real if kind & REAL else spectrum
    return (spectrum, signal) if kind & INVERSE else (signal, spectrum)


def _convert(library: Library, array: Array, dtype: Dtype) -> Array:
    if dtype.startswith("float") and library.is_complex(array):
        raise TypeError("x must be a real sequence")
    return library.convert(array, dtype)


def _apply(plan: _core.Fft, kind: int, call: Call, source: View, library: Library, dtype: Dtype) -> Array:
    """Returns room for `library.finish`."""
    inverse = bool(kind & INVERSE)
    room, target = library.empty(tuple(plan.shape if inverse else plan.spectrum_shape), dtype, source[3])
    plan.apply(inverse, source, target, call.execution())
    return room


def transform(
    kind: int,
    x: Array,
    lengths: Integers,
    axes: Integers,
    norm: str | None,
    overwrite: bool,
    workers: int | None,
    plan: None,
    device: object,
) -> Array:
    """Any function of scipy.fft's that is not Hermitian."""
    if plan is not None:
        raise NotImplementedError("plan must be None, as in SciPy; call a Plan's forward or inverse instead")
    if (
        device is None
        and (result := fft_of_numpy(kind, x, lengths, axes, norm, overwrite, workers)) is not None
    ):
        return result

    library, given = _accept(x)
    double = library.needs_double(given)
    takes, gives = _dtypes(kind, double)
    array = _convert(library, given, takes)
    chosen = parse_device(device) if device is not None else None
    if library is NUMPY and chosen in (None, CPU):
        return fft_of_numpy(kind, array, lengths, axes, norm, overwrite or array is not given, workers)

    with Call(chosen, _core.read_workers(workers)) as call:
        source = call.borrow(library, array, takes)
        # Moving an array takes longer than transforming it where it lies.
        place = source[3] if chosen is None else chosen
        found = _core.plan_fft(kind, source[1], double, lengths, axes, norm, place, call.execution())
        if found is None:
            return x
        room = _apply(found, kind, call, source, library, gives)
    return library.finish(room)


def hermitian(kind: int, x: Array, lengths: Integers, axes: Integers, norm: str | None, *rest: Any) -> Array:
    """hfft(x) is irfft(conj(x)), and ihfft(x) is conj(rfft(x)), each with the other direction's norm."""
    library, array = _accept(x)
    norm = _OTHER_DIRECTION.get(norm, norm)
    if kind & INVERSE:
        return library.conjugate(transform(kind ^ INVERSE | REAL, array, lengths, axes, norm, *rest))
    return transform(kind | INVERSE | REAL, library.conjugate(array), lengths, axes, norm, *rest)


class Plan(Replanned):
    """An FFT for one shape and dtype, which stays on the device it was made for.

    Several threads may call it at once. Arguments are converted to its precision.

    Args:
        shape: The signal's.
        dtype: The signal's: complex64 or complex128 as in `fftn`, or float32 or float64 as in `rfftn`.
        axes: Those to transform; the others are a batch. By default all.
        norm: "backward", "ortho" or "forward".
        workers: CPU threads.
        device: "cpu" (the default), "cuda" or "cuda:N". Arrays that lie elsewhere are copied there and back.
    """

    def __init__(
        self,
        shape: Sequence[int],
        dtype: Any = "complex64",
        axes: Integers = None,
        norm: str | None = None,
        workers: int | None = None,
        *,
        device: object = None,
    ) -> None:
        name = str(dtype).removeprefix("torch.")
        name = name if name != str(dtype) else np.dtype(dtype).name
        if name not in ("complex64", "complex128", "float32", "float64"):
            raise ValueError(f"dtype is {name}; expected complex64, complex128, float32 or float64")
        self._kind = SEVERAL_AXES | (REAL if name.startswith("float") else 0)
        self._double = name in ("complex128", "float64")
        self._threads = _core.read_workers(workers)
        chosen = parse_device(device)
        self._device = CPU if chosen is None else chosen
        execution = Call(self._device, self._threads).execution()
        plan = _core.plan_fft(
            self._kind, as_shape(shape), self._double, None, axes, norm, self._device, execution
        )
        if plan is None:
            raise ValueError("at least 1 axis must be transformed")
        self._plan = plan
        self._settings = {"dtype": name, "axes": copy.copy(axes), "norm": norm, "workers": workers}

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape that `forward` takes."""
        return tuple(self._plan.shape)

    @property
    def spectrum_shape(self) -> tuple[int, ...]:
        """The shape that `inverse` takes."""
        return tuple(self._plan.spectrum_shape)

    @property
    def device(self) -> str:
        """Where the work runs."""
        return _core.device_name(self._device)

    def forward(self, x: Array, out: Array | None = None) -> Array:
        """The spectrum of `x`, in a new array or in `out`, which may be `x`."""
        result = self._plan.apply_to_numpy(False, x, out, self._threads)
        return self._apply(self._kind, x, self.shape, out) if result is None else result

    def inverse(self, x: Array, out: Array | None = None) -> Array:
        """The signal whose spectrum is `x`, in a new array or in `out`, which may be `x`."""
        result = self._plan.apply_to_numpy(True, x, out, self._threads)
        return self._apply(self._kind | INVERSE, x, self.spectrum_shape, out) if result is None else result

    def __repr__(self) -> str:
        return f"<Plan {_dtypes(self._kind, self._double)[0]} {self.shape} on {self.device}>"

    def _arguments(self) -> dict[str, Any]:
        return {"shape": self.shape, **self._settings, "device": self.device}

    def _apply(self, kind: int, x: Array, shape: tuple[int, ...], out: Array | None) -> Array:
        library, array = _accept(x)
        takes, gives = _dtypes(kind, self._double)
        with Call(self._device, self._threads) as call:
            source = call.borrow(library, _convert(library, array, takes), takes)
            if source[1] != shape:
                raise ValueError(f"x has shape {source[1]}; expected {shape}")
            if out is not None:
                self._plan.apply(bool(kind & INVERSE), source, call.output(out, gives), call.execution())
                return out
            room = _apply(self._plan, kind, call, source, library, gives)
        return library.finish(room)

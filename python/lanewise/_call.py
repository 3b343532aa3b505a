"""One call into the library: its arrays, and the stream that orders its work."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from . import _core
from ._libraries import CPU, DEFAULT_STREAM, Array, Dtype, Library, library_of

if TYPE_CHECKING:
    from ._core import Execution, View

Progress: TypeAlias = Callable[[str, int, int], object]
"""Called with (stage, done, total) between steps. It cancels the call by raising."""
FieldOfView: TypeAlias = float | Sequence[float] | None


def parse_device(device: object) -> int | None:
    if device == "auto":
        return None
    return CPU if device == "cpu" else _core.parse_device("auto" if device is None else str(device))


def require_numbers(kind: type[int] | type[float], /, **arguments: object) -> None:
    """Names an argument that the extension would refuse with no more than a list of signatures."""
    conversion, expected = ("__index__", "a whole number") if kind is int else ("__float__", "a number")
    for name, value in arguments.items():
        if value is not None and not hasattr(value, conversion):
            raise ValueError(f"{name} is {value!r}; expected {expected}")


def as_shape(shape: Sequence[int] | None) -> list[int]:
    try:
        return [] if shape is None else [operator.index(length) for length in shape]
    except TypeError:
        raise ValueError(f"shape is {shape!r}; expected whole numbers, such as (256, 256)") from None


def as_lengths(fov: FieldOfView) -> list[float]:
    if fov is None:
        return []
    return [float(fov)] if isinstance(fov, numbers.Real | float) else [float(length) for length in fov]


class Call:
    """Borrows arrays for the length of a `with` block.

    Work is queued on the current stream of the first array that lies on the working GPU. Arrays that are
    ordered in any other way are waited for before the call, and the call is waited for after it.
    """

    def __init__(self, device: int | None, threads: int | None, progress: Progress | None = None) -> None:
        self._device = device
        self._threads = 0 if threads is None else operator.index(threads)
        self._progress = progress
        self._borrowed: list[Array] = []
        self._queue: tuple[int, int] | None = None
        self._must_wait = False

    def __enter__(self) -> Call:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._must_wait:
            self.wait()

    def wait(self) -> None:
        """Waits for the work queued so far."""
        if self._queue:
            _core.synchronize(*self._queue)

    def wait_on_exit(self) -> None:
        """For a result that may next be used on any stream."""
        self._must_wait = True

    def complex(self, value: Array, name: str) -> View:
        library = library_of(value)
        return self.borrow(library, library.accept(value, name), "complex64")

    def optional_complex(self, value: Array | None, name: str) -> View | None:
        return None if value is None else self.complex(value, name)

    def real(self, value: Array, dtype: Dtype = "float32") -> View:
        """Of the real arguments, only a trajectory may arrive with a complex dtype."""
        library = library_of(value)
        array = library.accept(value, "traj")
        if library.is_complex(array):
            # BART stores real coordinates as complex numbers.
            if array.imag.any():
                raise ValueError(
                    "traj has an imaginary part; expected real coordinates of shape (*samples, d). "
                    "For kx + i ky, pass stack([traj.real, traj.imag], -1)"
                )
            array = array.real
        return self.borrow(library, array, dtype)

    def execution(self) -> Execution:
        """Call it once every array is borrowed."""
        return self._device, self._threads, self._queue[1] if self._queue else DEFAULT_STREAM, self._progress

    def order_with(self, library: Library, device: int) -> None:
        """Orders the call with what a library does on a device."""
        if device == CPU:
            return
        queue = device, library.stream(device)
        if self._queue is None and self._device in (None, CPU, device):
            self._queue = queue
        if queue != self._queue:
            _core.synchronize(*queue)
        if queue != self._queue or not library.orders_by_stream:
            self._must_wait = True

    def output(self, value: Array, dtype: Dtype) -> View:
        """The caller's own room for a result."""
        library = library_of(value)
        if not library.is_writable(value, dtype):
            found = getattr(value, "dtype", type(value).__name__)
            raise ValueError(f"out is {found}; expected a writable NumPy, PyTorch or CuPy array of {dtype}")
        return self.borrow(library, value, dtype)

    def borrow(self, library: Library, array: Array, dtype: Dtype) -> View:
        """For an array that its library has accepted."""
        array = library.convert(array, dtype)
        self._borrowed.append(array)
        view = library.view(array)
        self.order_with(library, view[3])
        return view

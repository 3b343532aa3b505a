"""Dynamic time warping."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._call import Call, Progress, parse_device, require_numbers
from ._libraries import CPU, NUMPY, Array, Dtype, Library, library_of
from ._pairs import NO_LENGTHS, Batch, result_shapes, shaped

Series: TypeAlias = Any
"""An array of (step), (series, step) or (series, step, channel), or a list of (step) or (step, channel)."""


def _real(value: Array, name: str) -> tuple[Library, Array]:
    library = library_of(value)
    array = library.accept(value, name)
    if library.is_complex(array):
        raise ValueError(f"{name} is complex; expected real numbers, with the parts as two channels")
    return library, array


def _as_series(value: Series, name: str) -> Batch:
    is_list = isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object)
    if is_list and len(value) > 0 and np.ndim(value[0]) > 0:
        library = library_of(value[0])
        arrays = [_real(series, f"{name}[{i}]")[1] for i, series in enumerate(value)]
        for i, array in enumerate(arrays):
            if array.ndim not in (1, 2) or array.shape[1:] != arrays[0].shape[1:]:
                raise ValueError(
                    f"{name}[{i}] has shape {tuple(array.shape)}; "
                    "expected (step) or (step, channel), with as many channels in each"
                )
        lengths = np.fromiter(map(len, arrays), np.int64, len(arrays))
        return Batch(library, getattr(library.module, "numpy", library.module).concatenate(arrays), lengths)
    library, array = _real(value, name)
    if array.ndim == 1 and not (is_list and len(array) == 0):
        return Batch(library, array[None], NO_LENGTHS, is_single=True)
    if array.ndim == 0:
        raise ValueError(f"{name} is one number; expected a series, or several")
    return Batch(library, array, NO_LENGTHS)


def _as_radius(radius: int | None) -> int | None:
    require_numbers(int, radius=radius)
    return None if radius is None else max(-(2**62), min(operator.index(radius), 2**62))


def dtw(
    xs: Series,
    ys: Series | None = None,
    radius: int | None = None,
    *,
    matched: bool = False,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Array:
    """Dynamic time warping: the root of the least sum of squared differences, for each x with each y.

    The result is `(len(xs), len(ys))`, of the library of `xs` and on its device. It is float32 if both are.

    Args:
        xs: An array of `(series, step)` or `(series, step, channel)`, or a list of series of any lengths,
            each `(step)` or `(step, channel)`. A single series of one axis adds no axis to the result.
        ys: Likewise. By default `xs`, and then each distance is computed once.
        radius: Steps i and j may meet if |i − j| ≤ radius. For lengths m and n the band is widened to reach
            both corners: min(0, n − m) − radius ≤ j − i ≤ max(0, n − m) + radius.
        matched: Compares only each x with the y of the same index.
        device: "auto", "cpu", "cuda" or "cuda:N". "auto" takes the GPU that holds the series, or else
            whichever is faster.
        threads: CPU threads. By default OMP_NUM_THREADS, or else all that the process may use.
        progress: Called with (stage, done, total). It cancels the call by raising.
    """
    x = _as_series(xs, "xs")
    y = x if ys is None or ys is xs else _as_series(ys, "ys")
    double = x.library.needs_double(x.values) or y.library.needs_double(y.values)
    dtype: Dtype = "float64" if double else "float32"
    computed, returned = result_shapes(x, y, matched)
    with Call(parse_device(device), threads, progress) as call:
        rows = call.borrow(x.library, x.values, dtype)
        columns = rows if y is x else call.borrow(y.library, y.values, dtype)
        room, distances = x.library.empty(computed, dtype, rows[3])
        sweep = _core.dtw_float64 if double else _core.dtw_float32
        sweep(
            rows,
            x.lengths,
            columns,
            y.lengths,
            distances,
            _as_radius(radius),
            bool(matched),
            call.execution(),
        )
    return shaped(x.library, x.library.finish(room), returned)


class WarpingPath(NamedTuple):
    """What `dtw_path` returns."""

    distance: float
    path: Array
    """NumPy's (step, 2): the pairs (i, j) that meet, from (0, 0) to the last step of both."""


def dtw_path(x: Array, y: Array, radius: int | None = None, *, threads: int | None = None) -> WarpingPath:
    """The distance and path of two series of `(step)` or `(step, channel)`, in float64 on the CPU."""
    with Call(CPU, threads) as call:
        views = []
        for library, array in (_real(x, "x"), _real(y, "y")):
            # JAX may have no float64.
            owner, values = (library, array) if library.orders_by_stream else (NUMPY, np.asarray(array))
            views.append(call.borrow(owner, values, "float64"))
        distance, path = _core.dtw_path(views[0], views[1], _as_radius(radius), call.execution())
    return WarpingPath(distance, NUMPY.adopt(path))

"""Sorting along an axis, or in ragged segments."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import _core
from ._call import Call, parse_device, require_numbers
from ._libraries import NUMPY, Array, Dtype, Library, dtype_name, library_of

if TYPE_CHECKING:
    from ._core import SortKeys, SortOptions, View

# Narrower numbers are sorted as 32-bit ones, which hold them exactly.
_WORKING: dict[str, Dtype] = {
    **dict.fromkeys(("bool", "int8", "uint8", "int16", "uint16", "int32"), "int32"),
    **dict.fromkeys(("float16", "bfloat16", "float32"), "float32"),
    "uint32": "uint32",
    "int64": "int64",
    "uint64": "uint64",
    "float64": "float64",
    "complex64": "complex64",
}


class _Operand:
    """An array that a call has borrowed, and the results that follow its library and device."""

    def __init__(self, call: Call, value: Array, name: str, flatten: bool, is_key: bool = True) -> None:
        self.library: Library = library_of(value)
        array = self.library.accept(value, name)
        self.given: Dtype = dtype_name(array.dtype)
        if self.given not in _WORKING or (is_key and self.given == "complex64"):
            expected = "real numbers" if is_key else "numbers"
            raise ValueError(f"{name} has dtype {self.given}; expected {expected} of at most 64 bits")
        self.dtype = _WORKING[self.given]
        self.given_shape = tuple(array.shape)
        view = call.borrow(self.library, array.reshape(-1) if flatten else array, self.dtype)
        self.shape, self._place = view[1], view[3]
        self.fields: SortKeys = self.dtype[0], 4 if self.dtype.endswith("32") else 8, view

    def room(self, dtype: Dtype, shape: tuple[int, ...]) -> tuple[Array, View]:
        return self.library.empty(shape, dtype, self._place)

    def finish(self, room: Array) -> Array:
        """In the dtype that was given."""
        return self.library.convert(self.library.finish(room), self.given)


def _options(
    call: Call, axis: int | None, descending: bool, method: str, offsets: Array | None
) -> SortOptions:
    require_numbers(int, axis=axis)
    if axis is not None and abs(axis) >= 2**31:
        raise ValueError(f"axis is {axis}; expected an axis of the array")
    view = None
    if offsets is not None:
        library = library_of(offsets)
        array = library.accept(offsets, "offsets")
        if "int" not in dtype_name(array.dtype):
            raise ValueError(f"offsets has dtype {dtype_name(array.dtype)}; expected whole numbers")
        if not library.orders_by_stream:  # JAX may have no int64
            library, array = NUMPY, NUMPY.accept(array, "offsets")
        view = call.borrow(library, array, "int64")
    return 0 if axis is None else axis, bool(descending), str(method), view


def _merge_axes(x: Array, axes: Sequence[int]) -> tuple[Array, list[int]]:
    """`x` with the axes merged into a last one, and its shape with them kept at length 1."""
    library = library_of(x)
    array = library.accept(x, "x")
    rank = array.ndim
    chosen = {axis % rank for axis in axes if axis in range(-rank, rank)}
    if len(chosen) != len(axes):
        raise ValueError(f"axis is {axes}; expected distinct axes from {-rank} to {rank - 1}")
    others = [i for i in range(rank) if i not in chosen]
    moved = getattr(array, "permute", array.transpose)([*others, *chosen])
    shape = [*(array.shape[i] for i in others), math.prod(array.shape[i] for i in chosen)]
    return moved.reshape(shape), [1 if i in chosen else array.shape[i] for i in range(rank)]


def sort(
    x: Array,
    axis: int | None = -1,
    *,
    descending: bool = False,
    offsets: Array | None = None,
    method: str = "auto",
    out: Array | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> Array:
    """A sorted copy of `x`, of its library and dtype and on its device.

    NaNs come last in either direction, and −0 ties with +0. No key's bits are changed.

    Args:
        axis: None sorts the flattened array.
        offsets: Cuts an `x` of one axis into segments `x[offsets[i]:offsets[i + 1]]`, and sorts each. They
            run from 0 to `len(x)`.
        method: "auto", or "transposition" for odd-even transposition, which takes quadratic time.
        out: Room for the result, which may be `x`. It needs a dtype of 32 or 64 bits.
        device: "auto", "cpu", "cuda" or "cuda:N". "auto" takes the GPU that holds `x`, if any.
        threads: CPU threads. By default OMP_NUM_THREADS, or else all that the process may use.
    """
    is_plain = (
        offsets is None
        and out is None
        and threads in (None, 1)
        and method == "auto"
        and device in ("auto", "cpu")
    )
    if is_plain and (result := _core.sort_if_small(x, axis, descending, False)) is not None:
        return result
    with Call(parse_device(device), threads) as call:
        keys = _Operand(call, x, "x", axis is None)
        options = _options(call, axis, descending, method, offsets)
        if out is not None:
            _core.sort(keys.fields, call.output(out, keys.dtype), options, call.execution())
            return out
        room, target = keys.room(keys.dtype, keys.shape)
        _core.sort(keys.fields, target, options, call.execution())
    return keys.finish(room)


def argsort(
    x: Array,
    axis: int | None = -1,
    *,
    descending: bool = False,
    offsets: Array | None = None,
    method: str = "auto",
    device: str = "auto",
    threads: int | None = None,
) -> Array:
    """The int64 indices along the axis that sort `x`. Ties keep their order, in either direction.

    With `offsets` they count from the start of `x`, so that `x[order]` is sorted. The arguments are `sort`'s.
    """
    is_plain = offsets is None and threads in (None, 1) and method == "auto" and device in ("auto", "cpu")
    if is_plain and (order := _core.sort_if_small(x, axis, descending, True)) is not None:
        return order
    with Call(parse_device(device), threads) as call:
        keys = _Operand(call, x, "x", axis is None)
        options = _options(call, axis, descending, method, offsets)
        room, target = keys.room("int64", keys.shape)
        _core.argsort(keys.fields, target, options, call.execution())
    return keys.library.finish(room)


def sort_pairs(
    keys: Array,
    values: Array,
    axis: int | None = -1,
    *,
    descending: bool = False,
    offsets: Array | None = None,
    method: str = "auto",
    device: str = "auto",
    threads: int | None = None,
) -> tuple[Array, Array]:
    """Keys and values of one shape, both in the order of `argsort(keys)`. The arguments are `sort`'s."""
    with Call(parse_device(device), threads) as call:
        first = _Operand(call, keys, "keys", axis is None)
        second = _Operand(call, values, "values", axis is None, is_key=False)
        if second.given_shape != first.given_shape:
            raise ValueError(f"values has shape {second.given_shape}; expected {first.given_shape}")
        options = _options(call, axis, descending, method, offsets)
        key_room, key_target = first.room(first.dtype, first.shape)
        value_room, value_target = second.room(second.dtype, second.shape)
        _core.sort_pairs(first.fields, key_target, second.fields, value_target, options, call.execution())
    return first.finish(key_room), second.finish(value_room)


def median(
    x: Array,
    axis: int | tuple[int, ...] | None = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    method: str = "auto",
    device: str = "auto",
    threads: int | None = None,
) -> Array:
    """The middle of each row or segment, or the mean of its middle two, as `numpy.median` gives it.

    By default it is that of the whole array. It is NaN where a row is empty or holds a NaN, and float64 for
    whole numbers. `axis` may name several. The other arguments are `sort`'s.
    """
    if isinstance(axis, tuple | list):
        rows, kept = _merge_axes(x, axis)
        medians = median(rows, -1, offsets=offsets, method=method, device=device, threads=threads)
        return medians.reshape(kept) if keepdims and offsets is None else medians
    with Call(parse_device(device), threads) as call:
        keys = _Operand(call, x, "x", axis is None and offsets is None)
        options = _options(call, axis, False, method, offsets)
        is_real = keys.dtype.startswith("float")
        shape = tuple(_core.median_shape(keys.shape, options))
        room, target = keys.room(keys.dtype if is_real else "float64", shape)
        _core.median(keys.fields, target, options, call.execution())
    result = keys.finish(room) if is_real else keys.library.finish(room)
    if keepdims and offsets is None:
        rank = len(keys.given_shape)
        return result.reshape(
            [1 if axis is None or i == axis % rank else length for i, length in enumerate(keys.given_shape)]
        )
    return result[()] if keys.library is NUMPY and not shape else result

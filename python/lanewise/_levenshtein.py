"""Edit distance."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from typing import Any

import numpy as np

from . import _core
from ._call import Call, Progress, parse_device
from ._libraries import CPU, NUMPY, Array, dtype_name, library_of
from ._pairs import (
    NO_LENGTHS,
    Alignment,
    Batch,
    Text,
    Texts,
    adopt_scores,
    as_alignment,
    as_list,
    as_one_text,
    result_shapes,
)

_PLAIN = {
    (device, threads): Call(parse_device(device), threads).execution()
    for device in ("auto", "cpu")
    for threads in (None, 1)
}
# Making the scalar takes longer than two words do.
_as_int32 = functools.lru_cache(256)(np.int32)


def _is_integer_array(value: Texts) -> bool:
    return hasattr(value, "ndim") and dtype_name(getattr(value, "dtype", "")).startswith(("int", "uint"))


class _Symbols(dict[Hashable, int]):
    """Numbers tokens past the code points, which stand for themselves."""

    def __missing__(self, token: Hashable) -> int:
        self[token] = ord(token) if isinstance(token, str) and len(token) == 1 else 0x110000 + len(self)
        return self[token]

    def encode(self, text: Text, name: str) -> bytes:
        if (letters := as_one_text(text)) is not None:
            return letters.encode("utf-32-le", "surrogatepass")
        try:
            tokens = text.tolist() if hasattr(text, "tolist") else text
            return np.fromiter(map(self.__getitem__, tokens), np.uint32).tobytes()
        except TypeError:
            raise ValueError(f"{name} is {text!r:.60}; expected a string, or a sequence of tokens") from None

    def batch(self, value: Texts, name: str) -> Batch:
        text = as_one_text(value)
        is_single = text is not None or (_is_integer_array(value) and getattr(value, "ndim", 0) == 1)
        texts: list[Any] = [value if text is None else text] if is_single else as_list(value, name)
        if strings := _core.code_points(texts):
            encoded, lengths = strings[0], np.frombuffer(strings[1], np.int64)
        else:
            each = [self.encode(text, f"{name}[{i}]") for i, text in enumerate(texts)]
            encoded, lengths = b"".join(each), np.fromiter(map(len, each), np.int64, len(each)) // 4
        return Batch(NUMPY, np.frombuffer(encoded, np.int32), lengths, is_single)


def _as_symbols(value: Array) -> Batch | None:
    """An array whose integers can be read as they are."""
    if not _is_integer_array(value) or value.ndim not in (1, 2) or 0 in value.shape:
        return None
    library = library_of(value)
    array = library.accept(value, "xs")
    if "64" in dtype_name(array.dtype) and not -(2**31) <= int(array.min()) <= int(array.max()) < 2**31:
        return None
    return Batch(library, array[None] if array.ndim == 1 else array, NO_LENGTHS, array.ndim == 1)


def levenshtein(
    xs: Texts,
    ys: Texts | None = None,
    *,
    matched: bool = False,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Array:
    """The fewest insertions, deletions and substitutions that turn each x into each y, as int32.

    Args:
        xs: Strings, which are compared by code point; bytes; lists of any hashable tokens, such as words; or
            an integer array of `(text, step)`. A single string adds no axis to the result.
        ys: Likewise. By default `xs`.

    The other arguments are those of `dtw`.
    """
    if (
        type(xs) is str
        and type(ys) is str
        and progress is None
        and (execution := _PLAIN.get((device, threads)))
    ):
        return _as_int32(_core.edit_distance(xs, ys, execution))
    is_same = ys is None or ys is xs
    x = _as_symbols(xs)
    y = x if is_same else _as_symbols(ys)
    if x is None or y is None:
        symbols = _Symbols()
        x = symbols.batch(xs, "xs")
        y = x if is_same else symbols.batch(ys, "ys")
    with Call(parse_device(device), threads, progress) as call:
        rows = call.borrow(x.library, x.values, "int32")
        columns = rows if y is x else call.borrow(y.library, y.values, "int32")
        distances = _core.levenshtein(rows, x.lengths, columns, y.lengths, bool(matched), call.execution())
    return adopt_scores(x.library, distances, result_shapes(x, y, matched)[1])


def levenshtein_alignment(x: Text, y: Text, *, threads: int | None = None) -> Alignment:
    """The edits that turn one text into another, on the CPU. The score is their number."""
    symbols = _Symbols()
    with Call(CPU, threads) as call:
        rows = call.borrow(NUMPY, np.frombuffer(symbols.encode(x, "x"), np.int32), "int32")
        columns = call.borrow(NUMPY, np.frombuffer(symbols.encode(y, "y"), np.int32), "int32")
        return as_alignment(_core.levenshtein_alignment(rows, columns, call.execution()), x, y)

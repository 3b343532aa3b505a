"""What the functions that compare sequences in pairs share."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._libraries import NUMPY, Array, Library

if TYPE_CHECKING:
    from ._core import Exporter

Text: TypeAlias = str | bytes | Sequence[Hashable]
Texts: TypeAlias = str | bytes | Iterable[Text] | Array

NO_LENGTHS = np.empty(0, np.int64)


@dataclass
class Batch:
    """One argument: sequences end to end with their lengths, or all of one length along the first axis."""

    library: Library
    values: Array
    lengths: Array
    is_single: bool = False

    def __len__(self) -> int:
        return len(self.lengths) or len(self.values)


def result_shapes(x: Batch, y: Batch, matched: bool) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Of the scores as they are computed, and as they are returned: a single sequence has no axis."""
    if matched:
        return (len(x),), () if x.is_single and y.is_single else (len(x),)
    return (len(x), len(y)), tuple(len(batch) for batch in (x, y) if not batch.is_single)


def shaped(library: Library, scores: Array, shape: tuple[int, ...]) -> Array:
    scores = scores.reshape(shape)
    return scores[()] if library is NUMPY else scores


def adopt_scores(library: Library, scores: Exporter | None, shape: tuple[int, ...]) -> Array:
    return shaped(library, np.empty(0, np.int32) if scores is None else library.adopt(scores), shape)


def as_one_text(value: Any) -> str | None:
    """The letters of a string, of bytes or of a Biopython sequence; None for anything else."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, str):
        return value
    if hasattr(value, "reverse_complement"):
        value = bytes(getattr(value, "seq", value))
    return value.decode("latin-1") if isinstance(value, bytes | bytearray) else None


def as_list(value: Texts, name: str) -> list[Any]:
    if isinstance(value, list):
        return value
    if not isinstance(value, Iterable):
        raise ValueError(f"{name} is {value!r}; expected a text, or several")
    return list(value.tolist() if hasattr(value, "tolist") else value)


@dataclass(frozen=True)
class Alignment:
    """It covers `x[x_begin:x_end]` and `y[y_begin:y_end]`."""

    score: int
    x_begin: int
    x_end: int
    y_begin: int
    y_end: int
    operations: str
    """For each column: = equal, X different, I only in x, D only in y."""
    cigar: str
    aligned_x: Any
    """With - for each gap. For tokens it is a list, with None for each gap."""
    aligned_y: Any


def _with_gaps(text: Text, first: int, operations: str, gap: str) -> Any:
    letters: Any = text if (one := as_one_text(text)) is None else one
    rest = iter(letters[first:])
    if isinstance(letters, str):
        return "".join("-" if operation == gap else str(next(rest)) for operation in operations)
    return [None if operation == gap else next(rest) for operation in operations]


def as_alignment(found: tuple[int, int, int, int, int, str, str], x: Text, y: Text) -> Alignment:
    return Alignment(*found, _with_gaps(x, found[1], found[5], "D"), _with_gaps(y, found[3], found[5], "I"))

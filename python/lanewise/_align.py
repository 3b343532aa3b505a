"""Local and global alignment."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._call import Call, Progress, parse_device
from ._libraries import CPU, NUMPY, Array
from ._pairs import (
    NO_LENGTHS,
    Alignment,
    Batch,
    Texts,
    adopt_scores,
    as_alignment,
    as_list,
    as_one_text,
    result_shapes,
)

Matrix: TypeAlias = str | os.PathLike[str] | Mapping[tuple[str, str], int] | Any
_Table: TypeAlias = tuple[str, list[int]]

_BLOSUM62 = _core.substitution_matrix("BLOSUM62")


def _whole(value: Any, name: str) -> int:
    try:
        if value == int(value) and abs(value) < 2**31:
            return int(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{name} is {value!r}; expected a whole number")


def _as_matrix(matrix: Matrix, match: int | None, mismatch: int | None) -> _Table:
    if match is not None or mismatch is not None:
        if not (matrix is None or (isinstance(matrix, str) and matrix == "BLOSUM62")):
            raise ValueError("give matrix, or match and mismatch, but not both")
        return _core.uniform_matrix(_whole(match, "match"), _whole(mismatch, "mismatch"))
    if isinstance(matrix, str) and matrix == "BLOSUM62":
        return _BLOSUM62
    if isinstance(matrix, str | os.PathLike):
        return _core.substitution_matrix(os.fspath(matrix))
    if not hasattr(matrix, "items"):
        raise ValueError(
            f"matrix is {matrix!r:.60}; expected a name, a path, or a score for each pair of letters"
        )
    scores = {tuple(pair): score for pair, score in matrix.items()}
    if not all(len(pair) == 2 and all(isinstance(a, str) and len(a) == 1 for a in pair) for pair in scores):
        raise ValueError("matrix has a key that is no pair of letters; expected keys such as ('A', 'C')")
    letters = sorted({letter for pair in scores for letter in pair})
    listed = [
        _whole(scores.get((a, b), scores.get((b, a))), f"matrix[{a!r}, {b!r}]")
        for a in letters
        for b in letters
    ]
    return "".join(letters), listed


def _scoring(mode: str, matrix: _Table, gap_open: int, gap_extend: int) -> tuple[str, _Table, int, int]:
    return str(mode), matrix, _whole(gap_open, "gap_open"), _whole(gap_extend, "gap_extend")


def _as_residues(sequence: Any, name: str) -> str:
    residues = as_one_text(sequence)
    if residues is None:
        raise ValueError(f"{name} is {sequence!r:.60}; expected a string of residues")
    return residues


def _as_sequences(value: Texts, name: str) -> Batch:
    if (residues := as_one_text(value)) is not None:
        return Batch(NUMPY, [residues], NO_LENGTHS, is_single=True)
    listed = [
        x if type(x) is str else _as_residues(x, f"{name}[{i}]") for i, x in enumerate(as_list(value, name))
    ]
    return Batch(NUMPY, listed, NO_LENGTHS)


def align(
    xs: Texts,
    ys: Texts | None = None,
    mode: str = "local",
    matrix: Matrix = "BLOSUM62",
    gap_open: int = 11,
    gap_extend: int = 1,
    *,
    match: int | None = None,
    mismatch: int | None = None,
    matched: bool = False,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Array:
    """The score of the best alignment of each x with each y, as a NumPy array of int32.

    Args:
        xs: Strings of residues, in either letter case. A single string adds no axis to the result.
        ys: Likewise. By default `xs`.
        mode: "local" (Smith-Waterman) or "global" (Needleman-Wunsch, with gaps at the ends charged too).
        matrix: BLOSUM45, 50, 62, 80 or 90, PAM30, 70 or 250, or NUC.4.4; the path of a file in NCBI's layout;
            or a mapping from pairs of letters to scores. A letter that it lacks scores as X, or as N.
        gap_open: A gap of k residues costs gap_open + (k − 1)·gap_extend.
        gap_extend: No more than `gap_open`.
        match: With `mismatch`, takes the place of a matrix: 2 and -3 are usual for DNA.

    The other arguments are those of `dtw`.
    """
    scoring = _scoring(mode, _as_matrix(matrix, match, mismatch), gap_open, gap_extend)
    execution = Call(parse_device(device), threads, progress).execution()
    if type(xs) is str and type(ys) is str:
        return np.int32(_core.score_pair(xs, ys, scoring, execution))
    x = _as_sequences(xs, "xs")
    y = x if ys is None or ys is xs else _as_sequences(ys, "ys")
    scores = _core.align(x.values, None if y is x else y.values, scoring, bool(matched), execution)
    return adopt_scores(NUMPY, scores, result_shapes(x, y, matched)[1])


def alignment(
    x: str,
    y: str,
    mode: str = "local",
    matrix: Matrix = "BLOSUM62",
    gap_open: int = 11,
    gap_extend: int = 1,
    *,
    match: int | None = None,
    mismatch: int | None = None,
    threads: int | None = None,
) -> Alignment:
    """The best alignment of two sequences, on the CPU. The arguments are those of `align`."""
    x, y = _as_residues(x, "x"), _as_residues(y, "y")
    scoring = _scoring(mode, _as_matrix(matrix, match, mismatch), gap_open, gap_extend)
    with Call(CPU, threads) as call:
        return as_alignment(_core.alignment(x, y, scoring, call.execution()), x, y)

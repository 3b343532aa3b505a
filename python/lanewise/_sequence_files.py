"""Sequences and time series in files."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import _core
from ._libraries import NUMPY, Array


class NamedSequences(NamedTuple):
    """What `read_sequences` returns, in the file's order."""

    names: list[str]
    sequences: list[str]


class NamedSeries(NamedTuple):
    """What `read_series` returns, in the file's order."""

    series: Array
    """(series, step) or (series, step, channel); a list of arrays if their lengths differ."""
    labels: list[str]
    """Empty if the file has none."""
    names: list[str]


def read_sequences(path: str | os.PathLike[str], column: str = "") -> NamedSequences:
    """FASTA, FASTQ, a table's column or one sequence a line, in upper case and with only its letters."""
    return NamedSequences(*_core.read_sequences(path, column))


def read_series(
    path: str | os.PathLike[str], layout: str | None = None, columns: Sequence[str] = ()
) -> NamedSeries:
    """A UCR table, a CSV file or a .npy. `layout` is "rows", "labelled", "columns" or "channels"."""
    exporter, lengths, names, labels = _core.read_series(path, layout, list(columns))
    values = NUMPY.adopt(exporter)
    series = np.split(values[:, 0] if values.shape[1] == 1 else values, np.cumsum(lengths)[:-1])
    return NamedSeries(np.stack(series) if len(set(lengths)) == 1 else series, labels, names)

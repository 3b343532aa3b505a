"""A model of what a warp does: the bank conflicts of its accesses, and how busy its lanes are."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._call import Call, require_numbers
from ._libraries import CPU, NUMPY

__all__ = [
    "BankConflicts",
    "Utilisation",
    "bank_conflicts",
    "multisection",
    "smallest_padding",
    "tile",
    "utilisation",
    "wavefront",
]


@dataclass(frozen=True)
class BankConflicts:
    """In one pass each bank gives one word, to all the lanes that want it."""

    addresses: NDArray[np.int64]
    """(access, lane), in elements and after padding; -1 for an idle lane."""
    banks: NDArray[np.int64]
    """(access, lane): that of each element's first byte."""
    passes: NDArray[np.int64]
    """Of each access."""
    conflicts: NDArray[np.int64]
    """Of each access: the passes beyond the ideal."""
    ways: NDArray[np.int64]
    """Of each access: the most words that one bank had to give in turn."""


@dataclass(frozen=True)
class Utilisation:
    """How busy the lanes are."""

    share: float
    """`busy / total`"""
    busy: int
    total: int
    """Lane-cycles."""
    by_lane: NDArray[np.float64]
    """The share of the cycles in which each lane did work."""

    def __float__(self) -> float:
        return self.share


def _table(values: ArrayLike, name: str, dtype: type[np.generic]) -> NDArray[Any]:
    table = np.atleast_2d(NUMPY.accept(values, name))
    with np.errstate(invalid="ignore"):
        converted = table.real.astype(dtype)
    if not np.array_equal(table, converted):
        expected = "booleans, or zeros and ones" if dtype is np.bool_ else "whole numbers"
        raise ValueError(f"{name} holds {table[table != converted][0]}; expected {expected}")
    return converted


def _require_sizes(**arguments: int | None) -> None:
    require_numbers(int, **arguments)
    for name, value in arguments.items():
        if value is not None and abs(value) >= 2**31:
            raise ValueError(f"{name} is {value}; expected less than 2**31")


def tile(rows: int, columns: int, walk: str = "columns", *, lanes: int = 32) -> NDArray[np.int64]:
    """(access, lane): the elements of a row-major tile, a line at a time, with -1 for an idle lane.

    `walk` is "rows", "columns", "diagonals" or "anti-diagonals". A line longer than `lanes` takes several
    accesses.
    """
    _require_sizes(rows=rows, columns=columns, lanes=lanes)
    return np.asarray(_core.warp_tile(rows, columns, str(walk), lanes))


def bank_conflicts(
    elements: ArrayLike,
    *,
    columns: int | None = None,
    padding: int = 0,
    element_bytes: int = 4,
    banks: int = 32,
    bank_bytes: int = 4,
) -> BankConflicts:
    """What accesses to shared memory cost.

    Args:
        elements: (access, lane), or (lane,) for one access: the index that each lane takes, or -1.
        columns: The length of a row, if there is `padding`.
        padding: Elements added after each row.
    """
    _require_sizes(
        columns=columns, padding=padding, element_bytes=element_bytes, banks=banks, bank_bytes=bank_bytes
    )
    if padding and columns is None:
        raise ValueError(f"padding is {padding}, but columns is None; expected the length of a row")
    table = _table(elements, "elements", np.int64)
    addresses, in_banks, costs = _core.warp_banks(
        (element_bytes, banks, bank_bytes),
        NUMPY.view(table),
        1 if columns is None else columns,
        padding,
        Call(CPU, 1).execution(),
    )
    passes, conflicts, ways = np.array(costs, np.int64).reshape(-1, 3).T
    return BankConflicts(np.asarray(addresses), np.asarray(in_banks), passes, conflicts, ways)


def smallest_padding(
    elements: ArrayLike, columns: int, *, element_bytes: int = 4, banks: int = 32, bank_bytes: int = 4
) -> int | None:
    """The fewest elements to add to each row of `columns` that leave no conflict; None if none do."""
    _require_sizes(columns=columns, element_bytes=element_bytes, banks=banks, bank_bytes=bank_bytes)
    table = _table(elements, "elements", np.int64)
    memory = element_bytes, banks, bank_bytes
    return _core.warp_smallest_padding(memory, NUMPY.view(table), columns, Call(CPU, 1).execution())


def utilisation(activity: ArrayLike) -> Utilisation:
    """The share of lane-cycles that do work, from (cycle, lane) booleans."""
    table = _table(activity, "activity", np.bool_)
    share, busy, total, by_lane = _core.warp_activity(NUMPY.view(table))
    return Utilisation(share, busy, total, np.array(by_lane))


def wavefront(n: int, waves: int | None = None) -> NDArray[np.bool_]:
    """(wave, lane): the activity of an n × n wavefront, with a lane on each row. It has 2n − 1 waves."""
    _require_sizes(n=n, waves=waves)
    return np.asarray(_core.warp_wavefront(n, waves))


def multisection(lanes: int = 32) -> NDArray[np.bool_]:
    """(instruction, lane): the activity of `if (s < 0) if (t > 0) { a = x; b = x + h; }`.

    The lanes cut [0, 1] into steps of h, and s and t are x² − 0.5 at the ends of a step.
    """
    _require_sizes(lanes=lanes)
    return np.asarray(_core.warp_multisection(lanes))

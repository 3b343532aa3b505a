"""Pickling for objects whose real state lies in the library, and perhaps on a GPU."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def remake(make: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    return make(**arguments)


class Replanned:
    """Is pickled and copied as its constructor's arguments, and so plans afresh where it arrives."""

    def _arguments(self) -> dict[str, Any]:
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        return remake, (type(self), self._arguments())

"""Pickling for objects whose real state lies in the library, and perhaps on a GPU."""

from __future__ import annotations

from typing import Any


def _make(kind: type, arguments: dict[str, Any]) -> Any:
    return kind(**arguments)


class Replanned:
    """Is pickled and copied as its constructor's arguments, and so plans afresh where it arrives."""

    def _arguments(self) -> dict[str, Any]:
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        return _make, (type(self), self._arguments())

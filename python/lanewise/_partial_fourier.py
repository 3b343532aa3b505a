"""Partial Fourier reconstruction."""

from __future__ import annotations

from . import _core
from ._call import Call, parse_device
from ._libraries import Array, library_of


def complete_partial_fourier(
    image: Array, kspace: Array, *, device: str = "auto", threads: int | None = None
) -> Array:
    """`image` with the side of k-space that the scan left out restored by POCS. A copy, if none was.

    Args:
        image: (*batch, *shape), reconstructed with coil maps, so that it has its phase.
        kspace: (coil, *shape), with zeros where nothing was sampled.
    """
    library = library_of(image)
    with Call(parse_device(device), threads) as call:
        given = call.complex(image, "image")
        room, result = library.empty(tuple(given[1]), "complex64", given[3])
        _core.complete_partial_fourier(given, call.complex(kspace, "kspace"), result, call.execution())
    return library.finish(room)

"""The transforms of `scipy.fft`. `lanewise.fft` describes their arguments."""

from __future__ import annotations

from ._fft_call import FORWARD, INVERSE, REAL, SEVERAL_AXES, Integers, hermitian, transform
from ._libraries import Array


def fft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The discrete Fourier transform, along one axis."""
    return transform(FORWARD, x, n, axis, norm, overwrite_x, workers, plan, device)


def ifft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The inverse of `fft`."""
    return transform(INVERSE, x, n, axis, norm, overwrite_x, workers, plan, device)


def rfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The first N // 2 + 1 frequencies of a real signal, along one axis."""
    return transform(REAL, x, n, axis, norm, overwrite_x, workers, plan, device)


def irfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The inverse of `rfft`. A signal of odd length needs `n`."""
    return transform(REAL | INVERSE, x, n, axis, norm, overwrite_x, workers, plan, device)


def hfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The real spectrum of a Hermitian signal, given by its first half, along one axis."""
    return hermitian(FORWARD, x, n, axis, norm, overwrite_x, workers, plan, device)


def ihfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The inverse of `hfft`."""
    return hermitian(INVERSE, x, n, axis, norm, overwrite_x, workers, plan, device)


def fft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The discrete Fourier transform, along two axes."""
    return transform(SEVERAL_AXES, x, s, axes, norm, overwrite_x, workers, plan, device)


def ifft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The inverse of `fft2`."""
    return transform(INVERSE | SEVERAL_AXES, x, s, axes, norm, overwrite_x, workers, plan, device)


def rfft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The first N // 2 + 1 frequencies of a real signal, along two axes."""
    return transform(REAL | SEVERAL_AXES, x, s, axes, norm, overwrite_x, workers, plan, device)


def irfft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The inverse of `rfft2`. A signal of odd length needs `s`."""
    return transform(REAL | INVERSE | SEVERAL_AXES, x, s, axes, norm, overwrite_x, workers, plan, device)


def hfft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The real spectrum of a Hermitian signal, given by its first half, along two axes."""
    return hermitian(SEVERAL_AXES, x, s, axes, norm, overwrite_x, workers, plan, device)


def ihfft2(
    x: Array,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The inverse of `hfft2`."""
    return hermitian(INVERSE | SEVERAL_AXES, x, s, axes, norm, overwrite_x, workers, plan, device)


def fftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The discrete Fourier transform, along any axes."""
    return transform(SEVERAL_AXES, x, s, axes, norm, overwrite_x, workers, plan, device)


def ifftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The inverse of `fftn`."""
    return transform(INVERSE | SEVERAL_AXES, x, s, axes, norm, overwrite_x, workers, plan, device)


def rfftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The first N // 2 + 1 frequencies of a real signal, along any axes."""
    return transform(REAL | SEVERAL_AXES, x, s, axes, norm, overwrite_x, workers, plan, device)


def irfftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The inverse of `rfftn`. A signal of odd length needs `s`."""
    return transform(REAL | INVERSE | SEVERAL_AXES, x, s, axes, norm, overwrite_x, workers, plan, device)


def hfftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The real spectrum of a Hermitian signal, given by its first half, along any axes."""
    return hermitian(SEVERAL_AXES, x, s, axes, norm, overwrite_x, workers, plan, device)


def ihfftn(
    x: Array,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: object = None,
) -> Array:
    """The inverse of `hfftn`."""
    return hermitian(INVERSE | SEVERAL_AXES, x, s, axes, norm, overwrite_x, workers, plan, device)

"""The peers' side of the reconstruction benchmark: what an expert would write, and BART."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any
Adjoint = Callable[[Array, Array, tuple[int, ...]], Array]
TOLERANCE = 1e-4


def ducc_adjoint(threads: int) -> Adjoint:
    nufft = importlib.import_module("ducc0").nufft

    def adjoint(radians: Array, values: Array, shape: tuple[int, ...]) -> Array:
        plan = nufft.plan(
            nu2u=True, coord=radians, grid_shape=shape, epsilon=TOLERANCE, nthreads=threads, fft_order=False
        )
        return plan.nu2u(points=values, forward=False)

    return adjoint


def finufft_adjoint(module: str, **options: object) -> Adjoint:
    """FINUFFT's, or cuFINUFFT's."""
    library = importlib.import_module(module)

    def adjoint(radians: Array, values: Array, shape: tuple[int, ...]) -> Array:
        plan = library.Plan(1, shape, len(values), TOLERANCE, dtype="complex64", **options)
        plan.setpts(*radians.T.copy())
        return plan.execute(values).reshape(len(values), *shape)

    return adjoint


def expert_script(xp: Any, fft: Any, adjoint: Adjoint, scan: Any, lam: float, iterations: int) -> Array:
    """A NUFFT library for Aᴴy and the Toeplitz kernel, then CG on zero-padded library FFTs."""
    shape = scan.maps.shape[1:]
    padded = tuple(2 * length for length in shape)
    axes = tuple(range(1, len(shape) + 1))
    crop = (slice(None), *(slice(length) for length in shape))
    pixels = float(np.prod(shape))
    radians = scan.traj.reshape(-1, len(shape)) * xp.asarray([2 * np.pi / n for n in shape], "float32")
    values = scan.kspace.reshape(len(scan.maps), -1)
    conjugates = scan.maps.conj()

    residual = (conjugates * adjoint(radians, values, shape)).sum(0) / pixels**0.5
    spread = adjoint(radians, xp.ones_like(values[:1]), padded)[0]
    kernel = fft.fftn(xp.fft.ifftshift(spread)).real / pixels
    image = xp.zeros_like(residual)
    direction = residual.copy()
    power = xp.vdot(residual, residual).real
    for _ in range(iterations):
        spectra = fft.fftn(scan.maps * direction, padded, axes, overwrite_x=True)
        spectra *= kernel
        applied = (conjugates * fft.ifftn(spectra, axes=axes, overwrite_x=True)[crop]).sum(
            0
        ) + lam * direction
        step = power / xp.vdot(direction, applied).real
        image += step * direction
        residual -= step * applied
        power, before = xp.vdot(residual, residual).real, power
        direction = residual + power / before * direction
    return image


def objective(scan: Any, image: Array, lam: float) -> float:
    """‖Ax − y‖² + λ‖x‖² at the best multiple of the image, by an independent transform in double."""
    shape = scan.maps.shape[1:]
    image = image.reshape(shape).astype(complex)
    radians = scan.traj.reshape(-1, len(shape)) * (2 * np.pi / np.array(shape))
    plan = importlib.import_module("ducc0").nufft.plan(
        nu2u=False, coord=radians, grid_shape=shape, epsilon=1e-9, fft_order=False
    )
    model = plan.u2nu(grid=scan.maps * image, forward=True).ravel() / np.sqrt(image.size)
    data = scan.kspace.ravel().astype(complex)
    energy = np.vdot(model, model).real + lam * np.vdot(image, image).real
    return float(np.vdot(data, data).real - abs(np.vdot(model, data)) ** 2 / energy)

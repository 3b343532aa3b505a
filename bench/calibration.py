"""Calibration: ESPIRiT beside `bart ecalib`, and the steps that mix coils beside NumPy."""

from __future__ import annotations

import importlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
from report import Row, median_seconds, program, skipped

import lanewise as lw

Array = Any
CALIBRATION_SIZE = 24


def loop_maps(shape: tuple[int, ...], coils: int) -> Array:
    """The fields of small loops round the object, which are as hard to compress as a real array's."""
    place = np.stack(np.meshgrid(*(np.arange(n) / n - 0.5 for n in shape), indexing="ij"), -1)
    height = 1 - (2 * np.arange(coils) + 1) / coils if len(shape) == 3 else np.arange(coils) % 2 * 0.6 - 0.3
    turn = np.arange(coils) * np.pi * (3 - 5**0.5)
    ring = np.sqrt(1 - height**2)
    maps = []
    for axis in np.stack([ring * np.cos(turn), ring * np.sin(turn), height], -1):
        away = np.pad(place, [(0, 0)] * len(shape) + [(0, 3 - len(shape))]) - 0.62 * axis
        square = (away**2).sum(-1, keepdims=True) + 0.03
        field = (3 * away * (away @ axis)[..., None] / square - axis) / square**1.5
        maps.append(field[..., 0] + 1j * field[..., 1])
    return np.array(maps, np.complex64)


def centre_of_scan(shape: tuple[int, ...], coils: int) -> tuple[Array, tuple[slice, ...]]:
    """The calibration block of a noisy Cartesian scan, and where it lies in k-space of `shape`."""
    small = (2 * CALIBRATION_SIZE,) * len(shape)
    axes = tuple(range(1, len(shape) + 1))
    images = loop_maps(small, coils) * lw.mri.simulate(small, "cartesian", coils=1).image
    kspace = scipy.fft.fftshift(scipy.fft.fftn(scipy.fft.ifftshift(images, axes), axes=axes), axes)
    kspace += (
        1e-3
        * np.abs(kspace).max()
        * (np.random.default_rng(0).normal(size=(*kspace.shape, 2)) @ [1, 1j])
        / len(shape)
    )

    def block(lengths: tuple[int, ...]) -> tuple[slice, ...]:
        return slice(None), *(
            slice((n - CALIBRATION_SIZE) // 2, (n + CALIBRATION_SIZE) // 2) for n in lengths
        )

    return kspace[block(small)], block(shape)


def cartesian_scan(xp: Any, shape: tuple[int, ...], coils: int) -> Array:
    centre, place = centre_of_scan(shape, coils)
    kspace = xp.zeros((coils, *shape), "complex64")
    kspace[place] = xp.asarray(centre)
    return kspace


def command_seconds(folder: Path, threads: int, command: list[str], limit: float) -> float:
    """The least time of a whole process, or `limit` if it runs past that."""
    environment = os.environ | {"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": str(threads)}
    times: list[float] = []
    while sum(times) < 1 and len(times) < 5:
        start = time.perf_counter()
        try:
            subprocess.run(
                command, cwd=folder, env=environment, check=True, capture_output=True, timeout=limit
            )
        except subprocess.TimeoutExpired:
            return limit
        times.append(time.perf_counter() - start)
    return min(times)


def bart_has_openblas() -> bool:
    bart = shutil.which("bart")
    return (
        bart is not None
        and "openblas" in subprocess.run(["ldd", bart], capture_output=True, text=True).stdout
    )


def missed_signal(maps: Array) -> float:
    """The share of the true coil images that the maps cannot describe."""
    shape = maps.shape[1:]
    images = loop_maps(shape, len(maps)) * lw.mri.simulate(shape, "cartesian", coils=1).image
    return float(np.linalg.norm(images - maps * (maps.conj() * images).sum(0)) / np.linalg.norm(images))


def beside_bart(shape: tuple[int, ...], coils: int, sets: int, threads: int) -> Iterator[Row]:
    work = f"ESPIRiT, {' x '.join(map(str, shape))}, {coils} coils, {sets} set(s)"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lw.io.write(folder / "k.cfl", cartesian_scan(np, shape, coils), "cartesian")
        command = [str(program("lanewise")), *f"maps k.cfl -o m.cfl --sets {sets} --device cpu".split()]
        ours = command_seconds(folder, threads, command, 60)
        if not bart_has_openblas():
            yield Row(work, ours, note="BART with OpenBLAS is not installed")
            return
        # The same kernel as ours, which in 3D is smaller and quicker than BART's default.
        limit = max(10, 6 * ours)
        theirs = command_seconds(
            folder, threads, f"bart ecalib -m{sets} -k{8 - len(shape)} k b".split(), limit
        )
        yield Row(
            work, ours, "bart ecalib", theirs, 5, note="BART was stopped there" if theirs == limit else ""
        )
        if theirs < limit and sets == 1:
            found, bart = (missed_signal(lw.io.read_array(folder / f"{n}.cfl", "maps")) for n in "mb")
            yield Row("  signal that the maps miss", found, "bart ecalib", bart, unit="")


def mixing(xp: Any, samples: int, threads: int) -> Iterator[Row]:
    """Beside matrix products, whose BLAS takes its threads from the environment."""
    coils, kept = 32, 12
    kspace = xp.random.default_rng(0).standard_normal((coils, 2 * samples), dtype="float32").view("complex64")
    noise = kspace[:, :4096].copy()

    def seconds(work: Callable[[], Array]) -> float:
        return median_seconds(lambda: complex(work()[0, 0]))

    def whiten() -> Array:
        return xp.linalg.inv(xp.linalg.cholesky(noise @ noise.conj().T)) @ kspace

    def compress() -> Array:
        return xp.linalg.eigh(kspace @ kspace.conj().T)[1][:, -kept:].conj().T @ kspace

    size = f"{coils} coils of {samples} samples"
    ours = seconds(lambda: lw.mri.whiten(kspace, noise, device=device_of(xp), threads=threads))
    yield Row(f"whitening, {size}", ours, xp.__name__, seconds(whiten))
    ours = seconds(lambda: lw.mri.compress(kspace, kept, device=device_of(xp), threads=threads).kspace)
    yield Row(f"compression, {size}", ours, xp.__name__, seconds(compress))


def device_of(xp: Any) -> str:
    return "cpu" if xp is np else "cuda"


def estimates(xp: Any, threads: int) -> Iterator[Row]:
    for sampling, acceleration, steps in [
        ("radial", 1, {"noise level": lw.mri.estimate_noise, "gradient delays": lw.mri.estimate_delays}),
        ("spiral", 4, {"maps from a sparse centre": partial(lw.mri.estimate_maps, device=device_of(xp))}),
    ]:
        scan = lw.mri.simulate((256, 256), sampling, acceleration=acceleration, noise=0.01)
        arrays = xp.asarray(scan.kspace), xp.asarray(scan.traj)
        for name, step in steps.items():
            seconds = median_seconds(partial(step, *arrays, threads=threads), 0.3)
            yield Row(f"{name}, 256 x 256 {sampling}, 8 coils", seconds)


def on_gpu(threads: int) -> Iterator[Row]:
    try:
        cupy = importlib.import_module("cupy")
    except ImportError:
        yield skipped("calibration on a GPU", "CuPy is not installed")
        return
    for shape, coils in [((256, 256), 8), ((256, 256), 32), ((256,) * 3, 8), ((256,) * 3, 32)]:
        maps = partial(lw.mri.estimate_maps, cartesian_scan(cupy, shape, coils), threads=threads)
        yield Row(f"ESPIRiT, {' x '.join(map(str, shape))}, {coils} coils", median_seconds(maps, 0.3))
    yield from mixing(cupy, 1 << 23, threads)
    yield from estimates(cupy, threads)


def on_cpu(threads: int) -> Iterator[Row]:
    yield from beside_bart((256, 256), 8, 2, threads)
    for shape in [(256, 256), (96, 96, 96)]:
        for coils in (8, 32):
            yield from beside_bart(shape, coils, 1, threads)
    yield from mixing(np, 1 << 18, threads)
    yield from estimates(np, threads)


def measure(device: str, threads: int) -> Iterator[Row]:
    return on_gpu(threads) if device == "cuda" else on_cpu(threads)

"""Priors beside BART, whose λ is tuned for each case; and on a GPU, the large jobs."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from reconstruction import command_seconds
from report import ROOT, Row, median_seconds, program, skipped

import lanewise as lw

Array = Any
BART_PRIORS = {"l2": "-l2 -r {}", "wavelet": "-e -R W:3:0:{}", "tv": "-R T:3:0:{}"}
BRAIN = ROOT.parent / "shared/data/mri/cartesian_brain"


@dataclass
class Case:
    name: str
    kspace: Array
    traj: Array
    maps: Array
    truth: Array

    def solve(self, **options: Any) -> lw.mri.Reconstruction:
        return lw.mri.reconstruct(self.kspace, self.traj, maps=self.maps, **options)

    def error(self, image: Array) -> float:
        """Of the magnitudes, at their best multiple, since BART scales its images."""
        found, truth = np.abs(image).ravel().astype(float), np.abs(self.truth).ravel()
        return distance(found * (found @ truth) / max(found @ found, 1e-300), truth)

    def write(self, folder: Path) -> str:
        """Returns the flag for its trajectory."""
        lw.io.write(folder / "m.cfl", self.maps, "maps")
        lw.io.write(folder / "k.cfl", self.kspace, "maps" if self.traj is None else "kspace")
        if self.traj is None:
            return ""
        lw.io.write(folder / "t.cfl", self.traj, "trajectory")
        return "-t t"


def distance(found: Array, expected: Array) -> float:
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def simulated(size: int, sampling: str, acceleration: int, noise: float) -> Case:
    scan = lw.mri.simulate((size, size), sampling, acceleration=acceleration, noise=noise)
    return Case(f"{sampling}/{acceleration}, σ {noise}", scan.kspace, scan.traj, scan.maps, scan.image)


def thinned_brain() -> Case:
    """A scanned brain with a third of its outer samples dropped, against the reconstruction from all."""
    kspace = np.load(BRAIN / "cartesian_ksp.npy")
    kept = np.random.default_rng(0).random(kspace.shape[1:]) < 2 / 3
    kept[103:127, 78:102] = True
    truth = lw.io.read_array(BRAIN / "ref.cfl").squeeze()
    return Case("scanned brain", kspace * kept, None, lw.mri.estimate_maps(kspace), truth)


def tune(error_at: Callable[[float], float], start: float) -> tuple[float, float]:
    """Walks downhill by factors of two. Returns λ and its error."""
    error_at = cache(error_at)
    for factor in (2, 0.5):
        while error_at(start * factor) < 0.995 * error_at(start):
            start *= factor
    return start, error_at(start)


def tuned_bart(case: Case, reg: str, folder: Path, threads: int) -> tuple[float, float]:
    """Its least error, and the seconds of a run."""
    trajectory = case.write(folder)
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    seconds = []

    def error_at(lam: float) -> float:
        command = f"bart pics {BART_PRIORS[reg].format(lam)} {trajectory} k m b"
        start = time.perf_counter()
        subprocess.run(command.split(), cwd=folder, env=environment, check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
        return case.error(lw.io.read_array(folder / "b.cfl"))

    first = case.solve(iterations=1).lam if reg == "l2" else 0.02 if case.traj is None else 0.002
    return tune(error_at, first)[1], min(seconds)


def time_to_error(case: Case, reg: str, folder: Path, threads: int) -> Row:
    work = f"{reg}, {case.name}: to BART's error"
    goal, peer = tuned_bart(case, reg, folder, threads)
    start = case.solve(reg=reg, iterations=1).lam
    lam, least = tune(lambda lam: case.error(case.solve(reg=reg, lam=lam, iterations=8).image), start)
    for iterations in (2, 3, 4, 5, 6, 8, 12, 20, 40):
        least = min(least, found := case.error(case.solve(reg=reg, lam=lam, iterations=iterations).image))
        if found <= goal:
            options = f"--reg {reg} --lambda {lam} --iterations {iterations} --device cpu"
            ours = command_seconds(
                folder, threads, f"lanewise recon k {case.write(folder)} --maps m -o x {options}"
            )
            target = 5 if case.traj is None else 20
            return Row(work, ours, "bart pics", peer, target, note=f"{goal:.3f}, in {iterations} iterations")
    return Row(work + ", not reached", least, target=goal, unit="")


def on_cpu(threads: int) -> Iterator[Row]:
    if shutil.which("bart") is None:
        yield skipped("priors beside BART", "bart is not installed")
        return
    cases = [simulated(192, "radial", 4, 0.03), simulated(256, "cartesian", 4, 0.02)]
    if BRAIN.exists():
        cases.append(thinned_brain())
    else:
        yield skipped("scanned brain", f"{BRAIN} is absent")
    with tempfile.TemporaryDirectory() as name:
        for case in cases:
            for reg in ("wavelet", "tv"):
                yield time_to_error(case, reg, Path(name), threads)
        for sampling, acceleration, noise in [
            ("radial", 1, 0.1),
            ("radial", 4, 0.01),
            ("spiral", 1, 0.05),
            ("spiral", 2, 0.02),
            ("cartesian", 2, 0.02),
            ("cartesian", 4, 0.005),
        ]:
            case = simulated(96, sampling, acceleration, noise)
            for reg in BART_PRIORS:
                ratio = case.error(case.solve(reg=reg).image) / tuned_bart(case, reg, Path(name), threads)[0]
                yield Row(f"default {reg}, {case.name}: error / BART's", ratio, target=1.05, unit="")


def moving_phantom(size: int, frames: int, spokes: int, noise: float) -> Case:
    """Golden-angle spokes through a phantom with a beating disc and one that takes up contrast."""
    still = lw.mri.simulate((size, size), shots=1)
    place, phase = (np.arange(size) - size // 2) / size, np.arange(frames)[:, None, None] / frames

    def disc(x: Array, y: Array, radius: Array) -> Array:
        return np.clip((radius - np.hypot(place[:, None] - x, place - y)) * size + 0.5, 0, 1)

    beating = disc(0.05, 0.08 * np.sin(2 * np.pi * phase), 0.07 + 0.02 * np.sin(6 * np.pi * phase))
    truth = still.image + 0.5 * beating + 1.8 * phase * np.exp(1 - 3 * phase) * disc(-0.15, -0.1, 0.05)
    angles = np.arange(frames * spokes).reshape(frames, spokes, 1) * np.pi * (5**0.5 - 1) / 2
    traj = (
        np.stack([np.cos(angles), np.sin(angles)], -1) * (np.arange(-size, size)[:, None] + 0.5) / 2
    ).astype("f")
    kspace = np.stack([lw.mri.Sense(k, still.maps).forward(x) for k, x in zip(traj, truth, strict=True)])
    kspace += noise / 2**0.5 * np.random.default_rng(0).standard_normal((*kspace.shape, 2)) @ [1, 1j]
    return Case(f"{frames} frames of {size}², σ {noise}", kspace, traj, still.maps, truth)


def time_to_converge(
    work: str, solve: Callable[..., lw.mri.Reconstruction], truth: Array, target: float
) -> Row:
    """From arrays on the host to an image there, with the default λ."""
    converged = solve(iterations=600).image
    for iterations in (10, 15, 20, 30, 40, 50, 65, 80, 100, 130, 170, 250):
        if distance(solve(iterations=iterations).image, converged) < 0.01:
            note = f"{iterations} iterations; error {distance(abs(converged), abs(truth)):.3f}"
            return Row(
                work, median_seconds(partial(solve, iterations=iterations), 0.5), target=target, note=note
            )
    return skipped(work, "not within 1% after 250 iterations")


def whole_process(threads: int) -> Row:
    with tempfile.TemporaryDirectory() as name:
        files = ["-t", "t.cfl", "--device", "cuda", "--threads", str(threads), "--quiet"]
        make = ["simulate", "-o", "k.cfl", "--size", "256x256x256", "--shots", "16384", "--coils", "32"]
        subprocess.run([program("lanewise"), *make, "--noise", "0.02", *files], cwd=name, check=True)
        start = time.perf_counter()
        solve = ["recon", "k.cfl", "-o", "x.cfl", "--iterations", "30"]
        subprocess.run([program("lanewise"), *solve, *files], cwd=name, check=True)
        return Row("256³ from 32 coils, maps included, whole process", time.perf_counter() - start, target=10)


def on_gpu(threads: int) -> Iterator[Row]:
    for noise in (0.01, 0.05):
        series = moving_phantom(256, 100, 21, noise)
        solve = partial(series.solve, time_reg="tv", device="cuda")
        yield time_to_converge(f"{series.name}, to 1%", solve, series.truth, 1)

    scan = lw.mri.simulate((128, 128, 128), coils=1, shots=2224, noise=0.05)
    assert scan.traj is not None
    kspace, traj = (
        scan.kspace[:, :, ::2].reshape(1, -1)[:, :284_592],
        scan.traj[:, ::2].reshape(-1, 3)[:284_592],
    )
    solve = partial(
        lw.mri.reconstruct,
        kspace,
        traj,
        (128, 128, 128),
        reg="anatomical",
        reference=np.sqrt(scan.image),
        device="cuda",
    )
    yield time_to_converge("Stone's experiment, to 1%", solve, scan.image, 0.1)

    yield from in_batches()
    yield whole_process(threads)


def in_batches() -> Iterator[Row]:
    for sampling, reg, limit in [("cartesian", "l2", 350), ("radial", "l2", 500), ("radial", "tv", 600)]:
        scan = lw.mri.simulate((128, 128, 128), sampling, coils=16, acceleration=2, noise=0.02)
        solve = partial(lw.mri.reconstruct, scan.kspace, scan.traj, maps=scan.maps, reg=reg, device="cuda")
        whole, batched = solve().image, solve(max_memory=limit * 10**6)
        note = f"{batched.coil_batches} batches; two whole runs: {distance(solve().image, whole):.1e}"
        work = f"{reg}, {sampling} 128³ in {limit} MB: the image's change"
        yield Row(work, distance(batched.image, whole), target=1e-4, unit="", note=note)


def measure(device: str, threads: int) -> Iterator[Row]:
    return on_gpu(threads) if device == "cuda" else on_cpu(threads)

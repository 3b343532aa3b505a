"""The NUFFT at tolerance 1e-4, execution only, beside FINUFFT and ducc0 at their best settings."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from reconstruction import native
from report import Row, median_seconds, skipped

import lanewise as lw

TOLERANCE = 1e-4
CUFINUFFT_MILLISECONDS = {"A": (1.11, 0.16), "B": (34.8, 6.4), "C": (150, 40)}
"""cuFINUFFT 2.5.1 at its defaults on an H100, for 8 transforms of type 1 and of type 2."""

Transform = Callable[[np.ndarray], np.ndarray]
Pair = tuple[Transform, Transform]


def finufft_pairs(
    radians: np.ndarray, shape: tuple[int, ...], batch: int, threads: int
) -> Iterator[tuple[str, Pair]]:
    finufft = importlib.import_module("finufft")
    for upsampling in (1.25, 2.0):
        options = {"dtype": "complex64", "nthreads": threads, "upsampfac": upsampling}
        plans = [finufft.Plan(kind, shape, batch, TOLERANCE, **options) for kind in (1, 2)]
        for plan in plans:
            plan.setpts(*radians.T.copy())
        yield f"FINUFFT at {upsampling}", (plans[0].execute, plans[1].execute)


def ducc_pairs(
    radians: np.ndarray, shape: tuple[int, ...], batch: int, threads: int
) -> Iterator[tuple[str, Pair]]:
    plan = partial(
        importlib.import_module("ducc0").nufft.plan,
        coord=radians,
        grid_shape=shape,
        epsilon=TOLERANCE,
        nthreads=threads,
    )
    to_grid, from_grid = plan(nu2u=True), plan(nu2u=False)
    yield (
        "ducc0",
        (lambda y: to_grid.nu2u(points=y, forward=False), lambda x: from_grid.u2nu(grid=x, forward=True)),
    )


def error(found: np.ndarray, expected: np.ndarray) -> float:
    return float(np.linalg.norm(found.ravel() - expected.ravel()) / np.linalg.norm(expected))


def compare(name: str, traj: np.ndarray, shape: tuple[int, ...], batch: int, threads: int) -> Iterator[Row]:
    random = np.random.default_rng(1)
    traj = traj.reshape(-1, len(shape)).astype(np.float32)
    radians = (traj * (2 * np.pi / np.array(shape))).astype(np.float32)
    inputs = [
        random.standard_normal((batch, *item, 2), np.float32).view(np.complex64)[..., 0]
        for item in (traj.shape[:1], shape)
    ]
    ours = lw.Nufft(traj, shape, TOLERANCE, device="cpu", threads=threads)
    precise = lw.Nufft(traj, shape, 1e-7, device="cpu")
    try:
        peers = dict(
            pair for make in (finufft_pairs, ducc_pairs) for pair in make(radians, shape, batch, threads)
        )
    except ImportError as missing:
        yield skipped(name, str(missing))
        return

    for kind, (method, data) in enumerate(zip(("adjoint", "forward"), inputs, strict=True)):
        expected = getattr(precise, method)(data[0])
        times = {peer: median_seconds(partial(pair[kind], data), 0.3) for peer, pair in peers.items()}
        best = min(times, key=times.__getitem__)
        theirs = peers[best][kind](data).reshape(batch, -1)[0] / np.sqrt(np.prod(shape))
        apply = partial(getattr(ours, method), data)
        note = f"errors {error(apply()[0], expected):.1e} and {error(theirs, expected):.1e}"
        work = f"{name}, {batch} of type {kind + 1}"
        yield Row(work, median_seconds(apply, 0.3), best, times[best], 2 if batch >= 8 else 1.2, note=note)


def on_cpu(threads: int) -> Iterator[Row]:
    def spokes(shape: tuple[int, ...], shots: int) -> np.ndarray:
        return lw.mri.simulate(shape, coils=1, shots=shots).traj

    def uniform(shape: tuple[int, ...], count: int) -> np.ndarray:
        return (np.random.default_rng(2).random((count, len(shape))) - 0.5) * shape

    for name, traj, shape in [
        ("256², radial", spokes((256, 256), 402), (256, 256)),
        ("128³, 284,672 radial points", spokes((128,) * 3, 1112), (128,) * 3),
        ("500 x 300, 1e6 random points", uniform((500, 300), 10**6), (500, 300)),
        ("50³, 3e5 random points", uniform((50,) * 3, 300_000), (50,) * 3),
        ("1000, 1e6 random points", uniform((1000,), 10**6), (1000,)),
    ]:
        for batch in (8, 1):
            yield from compare(name, traj, shape, batch, threads)


def on_gpu(threads: int) -> Iterator[Row]:
    for case, milliseconds in CUFINUFFT_MILLISECONDS.items():
        for batch, targets in {8: (3, 2), 1: (1, 1)}.items():
            for kind, method in enumerate(("adjoint", "forward")):
                ours = native("cuda", threads, case, method, batch)["seconds"]
                peer = milliseconds[kind] / 1e3 * batch / 8
                yield Row(
                    f"{case}, {batch} of type {kind + 1}", ours, "cuFINUFFT, recorded", peer, targets[kind]
                )


def measure(device: str, threads: int) -> Iterator[Row]:
    return on_gpu(threads) if device == "cuda" else on_cpu(threads)

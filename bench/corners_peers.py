"""The peers of `corners`, as functions of threads, inputs and settings that import only what they need.

As a script it is a peer's whole process: `corners_peers.py MODULE FUNCTION THREADS SETTINGS FILE...` reads
the files, calls the function and writes peer.npy.
"""

from __future__ import annotations

import functools
import json
import math
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

Array = Any
Shape = list[int]
module = functools.cache(import_module)


def numpy_fft(threads: int, x: Array, axes: Shape) -> Array:
    """On a GPU this is CuPy's, and so are the other functions of NumPy."""
    return np.fft.fft(x, axis=axes[0]) if len(axes) == 1 else np.fft.fftn(x, axes=axes)


def scipy_fft(threads: int, x: Array, axes: Shape) -> Array:
    return module("scipy.fft").fftn(x, axes=axes, workers=threads)


def ducc_fft(threads: int, x: Array, axes: Shape) -> Array:
    return module("ducc0").fft.c2c(x, axes, nthreads=threads)


def numpy_convolve(threads: int, x: Array, h: Array) -> Array:
    return np.convolve(x, h, "same")


def scipy_convolve(threads: int, x: Array, h: Array) -> Array:
    with module("scipy.fft").set_workers(threads):
        return module("scipy.signal").oaconvolve(x, h, "same")


def scipy_filter(threads: int, x: Array, h: Array) -> Array:
    return module("scipy.ndimage").convolve(x, h, mode="constant")


def cupy_convolve(threads: int, x: Array, h: Array) -> Array:
    return module("cupyx.scipy.signal").fftconvolve(x, h, "same")


def adjoint_by(adjoint: Any, kspace: Array, traj: Array, shape: Shape) -> Array:
    radians = traj.reshape(-1, len(shape)) * np.asarray([2 * np.pi / n for n in shape], "f", like=traj)
    return adjoint(radians, kspace.reshape(len(kspace), -1), tuple(shape)) / math.prod(shape) ** 0.5


def ducc_nufft(threads: int, kspace: Array, traj: Array, shape: Shape) -> Array:
    return adjoint_by(module("peers").ducc_adjoint(threads), kspace, traj, shape)


def finufft(threads: int, kspace: Array, traj: Array, shape: Shape) -> Array:
    return adjoint_by(module("peers").finufft_adjoint("finufft", nthreads=threads), kspace, traj, shape)


def cufinufft(threads: int, kspace: Array, traj: Array, shape: Shape) -> Array:
    return adjoint_by(module("peers").finufft_adjoint("cufinufft"), kspace, traj, shape)


def matrix_product(threads: int, kspace: Array, traj: Array, shape: Shape) -> Array:
    """On a plane the exact sum factors by axis."""
    turns = traj.reshape(-1, 2).astype(float)
    rows, columns = (
        np.exp(2j * np.pi * (np.outer(np.arange(n, like=traj) - n // 2, turns[:, d] / n) % 1).astype("f"))
        for d, n in enumerate(shape)
    )
    return rows * kspace.reshape(len(kspace), 1, -1) @ columns.T / math.prod(shape) ** 0.5


def ducc_script(threads: int, kspace: Array, traj: Array, maps: Array, *_: Array, **settings: Any) -> Array:
    """It has the L2 prior alone, which is the cheapest."""
    peers, fft = module("peers"), module("scipy.fft")
    scan = SimpleNamespace(kspace=kspace, traj=traj, maps=maps)
    with fft.set_workers(threads):
        return peers.expert_script(np, fft, peers.ducc_adjoint(threads), scan, **settings)


def cufinufft_script(
    threads: int, kspace: Array, traj: Array, maps: Array, *_: Array, **settings: Any
) -> Array:
    peers, scan = module("peers"), SimpleNamespace(kspace=kspace, traj=traj, maps=maps)
    adjoint = peers.finufft_adjoint("cufinufft")
    return peers.expert_script(module("cupy"), module("cupyx.scipy.fft"), adjoint, scan, **settings)


def simulation(bodies: Array, integrator: str, step: float) -> Any:
    sim = module("rebound").Simulation()
    for m, x, y, z, vx, vy, vz in bodies.tolist():
        sim.add(m=m, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    sim.integrator, sim.dt = integrator, step
    return sim


def whfast(threads: int, states: Array, steps: int, step: float) -> Array:
    ends = []
    for system in states:
        sim = simulation(system, "whfast", step)
        sim.integrator.safe_mode = 0
        sim.steps(steps)
        ends.append([body.xyz for body in sim.particles])
    return np.array(ends)


def whfast512(threads: int, states: Array, steps: int, step: float) -> Array:
    """As many systems at a time as fill its eight lanes."""
    together = min(len(states), 8 // (states.shape[1] - 1))
    ends = []
    for systems in states.reshape(-1, together * states.shape[1], 7):
        sim = simulation(systems, "whfast512", step)
        sim.integrator.N_systems, sim.integrator.concatenate_steps, sim.exact_finish_time = together, steps, 0
        sim.steps(1)
        ends.append([body.xyz for body in sim.particles])
    return np.array(ends)


def scipy_cg(threads: int, A: Any, b: Array, iterations: int) -> Array:
    linalg, inverse = module("scipy.sparse.linalg"), 1 / A.diagonal()
    return linalg.cg(
        A, b, rtol=0, maxiter=iterations, M=linalg.LinearOperator(A.shape, lambda r: inverse * r)
    )[0]


def eigen_cg(threads: int, A: Any, b: Array, iterations: int) -> Array:
    x = np.empty_like(b)
    module("linalg").call_eigen(
        "eigen_sparse_cg", len(b), A.indptr, A.indices, A.data, b, x, iterations, threads
    )
    return x


def pyamg_jacobi(threads: int, A: Any, b: Array, iterations: int) -> Array:
    x = np.zeros_like(b)
    module("pyamg.relaxation.relaxation").jacobi(A, x, b, iterations)
    return x


def kepler(x: Any, e: Any, M: Any) -> Any:
    return x - e * np.sin(x) - M


def scipy_roots(threads: int, e: Array, M: Array, xtol: float) -> Array:
    if e.size == 1:
        a, b = e.item(), M.item()
        return module("scipy.optimize").brentq(lambda x: x - a * math.sin(x) - b, 0, math.tau, xtol=xtol)
    find_root = module("scipy.optimize.elementwise").find_root
    return find_root(kepler, (0, math.tau), args=(e, M), tolerances={"xatol": xtol}).x


def numpy_sort(threads: int, x: Array) -> Array:
    return np.sort(x)


def numpy_argsort(threads: int, x: Array) -> Array:
    return np.argsort(x, kind="stable")


def read(name: str) -> Any:
    if name.endswith(".txt"):
        return Path(name).read_text().splitlines()
    return module("scipy.io").mmread(name).tocsr() if name.endswith(".mtx") else np.load(name)


if __name__ == "__main__":
    home, function, count, settings, *files = sys.argv[1:]
    np.save(
        "peer.npy", getattr(module(home), function)(int(count), *map(read, files), **json.loads(settings))
    )

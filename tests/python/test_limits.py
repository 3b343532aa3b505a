"""Each limit in the manual is refused before memory or time is spent on the job."""

import resource
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from direct_sums import random_trajectory
from features import planets

import lanewise as lw

ROOM = 400 << 20
TRAJ = random_trajectory((50,), (16, 16))


def huge(*shape, dtype=np.float32):
    """Takes no memory."""
    return np.broadcast_to(np.ones((), dtype), shape)


def waves(*shape):
    return huge(*shape, dtype=np.complex64)


def ensemble(systems, bodies):
    return lw.orbits.Ensemble(*(huge(systems, bodies, *axis, dtype=float) for axis in ((), (3,), (3,))))


def root(expression, **options):
    return lw.find_root(expression, 0, 1, **options)


def no_entries(rows):
    return scipy.sparse.coo_array((rows, rows))


MEMORY = "memory|allocate"
LIMITS = {
    "FFT length": (lambda: lw.fft.Plan((2**40 + 1,), "complex64"), r"2\^40"),
    "FFT plan": (lambda: lw.fft.Plan((2**31 - 1,), "complex64").forward(waves(2**31 - 1)), MEMORY),
    "FFT padding": (lambda: lw.fft.fft(np.ones(4), 2**33), MEMORY),
    "convolution's axes": (lambda: lw.fft.convolve(huge(*[2] * 8), huge(*[2] * 8)), "7"),
    "convolution": (lambda: lw.fft.convolve(huge(1, 10**5), huge(10**5, 1)), MEMORY),
    "NUFFT axis": (lambda: lw.Nufft(TRAJ, (16, 4097)), "4096"),
    "NUFFT line": (lambda: lw.Nufft(TRAJ[:, :1], (2**28 + 1,)), "268435456"),
    "NUFFT samples": (lambda: lw.Nufft(huge(2**31, 2), (16, 16)), f"{MEMORY}|2147483647"),
    "NUFFT volume": (lambda: lw.Nufft(huge(9, 3), (4096,) * 3).adjoint(waves(9)), MEMORY),
    "exact sum's axis": (lambda: lw.Nudft(TRAJ, (16, 4097)), "4096"),
    "exact sum's samples": (lambda: lw.Nudft(huge(2**31, 2), (16, 16)), "2147483647"),
    "image's axis": (lambda: lw.mri.reconstruct(waves(2, 50), TRAJ, shape=(16, 4097)), "4096"),
    "Cartesian axis": (lambda: lw.mri.reconstruct(waves(2, 4097, 10**5)), "4096"),
    "scan's samples": (lambda: lw.mri.reconstruct(waves(1, 2**31), huge(2**31, 2)), "2147483647"),
    "volume": (lambda: lw.mri.reconstruct(waves(8, 2048, 2048, 2048)), MEMORY),
    "maps' coils": (lambda: lw.mri.estimate_maps(waves(257, 64, 64)), "256"),
    "maps' sets": (lambda: lw.mri.estimate_maps(waves(8, 64, 64), sets=5), "4"),
    "whitening's coils": (lambda: lw.mri.whitening_matrix(waves(1025, 10**6)), "1024"),
    "compression's coils": (lambda: lw.mri.compress(waves(1025, 10**6)), "1024"),
    "simulation": (lambda: lw.mri.simulate((2048,) * 3), f"{MEMORY}|samples"),
    "matrix's rows": (lambda: lw.linalg.Matrix(no_entries(2**31)), f"{MEMORY}|rows"),
    "operator's rows": (lambda: lw.linalg.cg(lambda x: x, huge(2**31)), "rows"),
    "dense matrix": (lambda: lw.linalg.cg(huge(10**5, 10**5), huge(10**5)), MEMORY),
    "expression's length": (lambda: root("x" + "+x" * 10**6), "20.?000"),
    "expression's nesting": (lambda: root("(" * 201 + "x" + ")" * 201), "200"),
    "parameters": (lambda: root("x" + "".join(f"+p{i}" for i in range(101))), "100"),
    "roots": (lambda: root("x - k", params={"k": huge(10**10)}), MEMORY),
    "pieces": (lambda: lw.find_all_roots("sin(x)", 1, 9, pieces=2**50), "pieces"),
    "sorted length": (lambda: lw.median(huge(2**32)), "4294967295"),
    "sort": (lambda: lw.argsort(huge(10**5, 10**5)), MEMORY),
    "series' steps": (lambda: lw.dtw(huge(1, 2**29 + 1)), "536870912"),
    "series' channels": (lambda: lw.dtw(huge(1, 2, 65537)), "65536"),
    "pairs": (lambda: lw.dtw(huge(10**6, 2)), MEMORY),
    "traced path": (lambda: lw.dtw_path(huge(10**7), huge(10**7)), MEMORY),
    "traced alignment": (lambda: lw.alignment("A" * 10**7, "C" * 10**7), MEMORY),
    "score": (lambda: lw.align(["AC"], match=128, mismatch=-1), "127"),
    "bodies": (lambda: ensemble(1, 65), "64"),
    "systems": (lambda: ensemble(10**9, 3), MEMORY),
    "map's axis": (lambda: lw.orbits.stability_map(planets(2), ("a2", 2, 3, 8193), ("e2", 0, 0.5)), "8192"),
    "map": (lambda: lw.orbits.stability_map(planets(2), ("a2", 2, 3, 8192), ("e2", 0, 0.5, 8192)), MEMORY),
    "snapshots": (
        lambda: lw.orbits.integrate(planets(2), 1, snapshot_times=np.linspace(0, 1, 10**6)),
        MEMORY,
    ),
    "warp's lanes": (lambda: lw.warp.wavefront(10**9), "lanes"),
}


@pytest.fixture
def _little_memory():
    # CUDA and the threads take much address space as they start.
    lw.devices()
    lw.sort(huge(1000, 1000), device="cpu")
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + ROOM, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


@pytest.mark.usefixtures("_little_memory")
@pytest.mark.parametrize("name", LIMITS)
def test_a_job_past_a_limit_is_refused_at_once(name):
    job, cause = LIMITS[name]
    start = time.thread_time()
    with pytest.raises((ValueError, MemoryError), match=cause):
        job()
    assert time.thread_time() - start < 5

"""A small job for every feature. Each maker takes a device, plans afresh, and returns the call.

`python features.py PART PARTS` runs a share of them on the GPU, for compute-sanitizer.
"""

import sys

import numpy as np
import scipy.sparse
from direct_sums import random_complex, random_trajectory

import lanewise as lw

RANDOM = np.random.default_rng(0)
SHAPE = (40, 36)
TRAJ = random_trajectory((20, 90), SHAPE)
IMAGES = random_complex((3, *SHAPE))
SCAN = lw.mri.simulate((32, 32), coils=3, noise=1e-3, device="cpu")
ROWS = RANDOM.normal(size=(300, 200))
DENSE = ROWS.T @ ROWS + 300 * np.eye(200)
SPARSE = scipy.sparse.diags([-1.0, 4.0, -1.0], [-1, 0, 1], (20_000, 20_000), format="csr")
PROTEINS = ["".join(RANDOM.choice(list("ACDEFGHIKLMNPQRSTVWY"), 40 + n)) for n in range(40)]


def planets(count, systems=40):
    radii = 1.5 ** np.arange(count) * np.linspace(1, 1.1, systems)[:, None]
    return lw.orbits.Ensemble.from_elements([1] + [1e-5] * count, a=radii, frame="jacobi", angles="deg")


def fft_plan(device):
    plan = lw.fft.Plan((30, 1001), "complex64", device=device)
    return lambda: plan.forward(random_complex((30, 1001)))


def convolver(signal, kernel, device):
    plan = lw.fft.Convolver(kernel, "same", device=device)
    return lambda: plan(signal)


def reconstruction(scan, **options):
    return lambda: abs(lw.mri.reconstruct(scan.kspace, scan.traj, iterations=3, **options).image)


def round_trip(plan, image):
    return lambda: plan.normal(image) + plan.adjoint(plan.forward(image))


def solver(solve, matrix, device):
    kept = lw.linalg.Matrix(matrix, device=device)
    return lambda: solve(kept, np.ones(matrix.shape[:-1])).x


def orbits(ensemble, **options):
    return lambda: lw.orbits.integrate(ensemble, 10, **options).ensemble.pos


def roots(function, device):
    return lambda: lw.find_root(function, -9, 9, params={"k": ROWS[:30]}, device=device).x


FEATURES = {
    "fft": lambda device: lambda: lw.fft.rfftn(ROWS, device=device),
    "fft plan": fft_plan,
    "fft of a long line": lambda device: lambda: lw.fft.fft(random_complex((2, 16384)), device=device),
    "fft of columns": lambda device: lambda: lw.fft.fft(IMAGES, axis=1, device=device),
    "convolution": lambda device: convolver(ROWS, ROWS[:9, :7], device),
    "convolution of volumes": lambda device: convolver(IMAGES, IMAGES[:, :9, :7], device),
    "nufft": lambda device: round_trip(lw.Nufft(TRAJ, SHAPE, device=device), IMAGES),
    "nufft of lines": lambda device: round_trip(lw.Nufft(TRAJ[..., 1:], (36,), device=device), IMAGES[0]),
    "exact sum": lambda device: round_trip(lw.Nudft(TRAJ[:2], SHAPE, device=device), IMAGES[0]),
    "nufft of a volume": lambda device: round_trip(
        lw.Nufft(random_trajectory((500,), (8, 9, 10)), (8, 9, 10), device=device), random_complex((8, 9, 10))
    ),
    "exact sum in double": lambda device: round_trip(
        lw.Nudft(TRAJ[:2], SHAPE, device=device), IMAGES[0].astype(complex)
    ),
    "sense": lambda device: round_trip(lw.mri.Sense(TRAJ, IMAGES, device=device), IMAGES[0]),
    "simulate": lambda device: lambda: lw.mri.simulate((24, 24), coils=2, device=device).kspace,
    "reconstruct": lambda device: reconstruction(SCAN, device=device),
    "total variation": lambda device: reconstruction(SCAN, maps=SCAN.maps, reg="tv", device=device),
    "wavelets": lambda device: reconstruction(SCAN, maps=SCAN.maps, reg="wavelet", device=device),
    "whiten": lambda device: lambda: lw.mri.whiten(SCAN.kspace, IMAGES, device=device),
    "sparse cg": lambda device: solver(lw.linalg.cg, SPARSE, device),
    "sparse jacobi": lambda device: solver(lw.linalg.jacobi, SPARSE, device),
    "dense cg": lambda device: solver(lw.linalg.cg, DENSE, device),
    "batched cg": lambda device: solver(lw.linalg.cg, np.tile(DENSE[:9, :9], (300, 1, 1)), device),
    "roots": lambda device: roots("x + sin(x) / 2 - k", device),
    "roots of a function": lambda device: roots(lambda x, k: x**3 + x - k, "cpu"),
    "all roots": lambda device: lambda: lw.find_all_roots("sin(x)", 1, 20, device=device).x,
    "sort": lambda device: lambda: lw.sort(ROWS, device=device),
    "argsort of a long row": lambda device: lambda: lw.argsort(ROWS.ravel(), device=device),
    "sort of segments": lambda device: (
        lambda: lw.sort(ROWS[:9].ravel(), offsets=[0, 3, 3, 40, 600, 1800], device=device)
    ),
    "median": lambda device: lambda: lw.median(ROWS, device=device),
    "dtw": lambda device: lambda: lw.dtw(ROWS[:20, :60], device=device),
    "dtw of many pairs": lambda device: lambda: lw.dtw(ROWS[:, :12], device=device),
    "dtw of a long pair": lambda device: lambda: lw.dtw(ROWS[:5].ravel(), ROWS[5:9].ravel(), device=device),
    "align": lambda device: lambda: lw.align(PROTEINS, device=device),
    "align many pairs": lambda device: lambda: lw.align([p[:12] for p in PROTEINS] * 6, device=device),
    "levenshtein": lambda device: lambda: lw.levenshtein(PROTEINS, device=device),
    "orbits": lambda device: orbits(planets(2), transits=True, device=device),
    "megno": lambda device: orbits(planets(3), megno=True, device=device),
    "saba": lambda device: orbits(planets(4), method="saba", device=device),
    "orbits with stops": lambda device: orbits(planets(5), hill_radii=1, max_distance=100, device=device),
    "adaptive orbits": lambda device: orbits(planets(2), method="hermite-adaptive", device=device),
    # On a GPU these kernels have the largest stacks.
    "crowded orbits": lambda device: orbits(planets(12, 4), method="hermite", megno=True, device=device),
}


def assert_near(found, expected):
    """Devices, and numbers of threads, round differently."""
    assert np.shape(found) == np.shape(expected)
    assert np.linalg.norm(np.subtract(found, expected)) <= 1e-3 * np.linalg.norm(expected)


if __name__ == "__main__":
    part, parts = map(int, sys.argv[1:])
    for name, make in list(FEATURES.items())[part::parts]:
        print(name, flush=True)
        assert_near(make("cuda")(), make("cpu")())

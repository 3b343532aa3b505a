"""Races CG, steepest descent and Jacobi on one scan. Usage: how_cg_converges.py OUTPUT_FOLDER"""

import sys
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import lanewise as lw

Image = NDArray[np.complex64]
Operator = Callable[[Image], Image]

LAMBDA = 0.05
STEPS = 60


def jacobi(matrix: Operator, b: Image, diagonal: float, damping: float = 1) -> Iterator[Image]:
    """Each pixel solves its own equation, as if the others stood still."""
    x = np.zeros_like(b)
    while True:
        x = x + damping / diagonal * (b - matrix(x))
        yield x


def descend(matrix: Operator, b: Image, conjugate: bool) -> Iterator[Image]:
    """Goes to the lowest point along one direction after another.

    Steepest descent follows the residual. CG adds just enough of the last direction to keep its gains.
    """
    x, residual, direction = np.zeros_like(b), b, b
    while True:
        bent = matrix(direction)
        before = np.vdot(residual, residual).real
        step = before / np.vdot(direction, bent).real
        x, residual = x + step * direction, residual - step * bent
        direction = residual + (np.vdot(residual, residual).real / before * direction if conjugate else 0)
        yield x


def largest_eigenvalue(matrix: Operator, x: Image) -> float:
    for _ in range(30):
        x = matrix(x / np.linalg.norm(x))
    return float(np.linalg.norm(x))


def main(folder: Path) -> None:
    scan = lw.mri.simulate((96, 96), "radial", acceleration=2, noise=0.005)
    sense = lw.mri.Sense(scan.traj, scan.maps, tol=1e-5)
    b = sense.adjoint(scan.kspace)

    def matrix(x: Image) -> Image:
        return np.asarray(sense.normal(x) + LAMBDA * x)

    def solve(steps: int) -> Image:
        result = lw.mri.reconstruct(scan.kspace, scan.traj, maps=scan.maps, lam=LAMBDA, iterations=steps)
        return np.asarray(result.image)

    # The maps have unit norm, so every pixel's diagonal entry is the same.
    diagonal = scan.kspace[0].size / b.size + LAMBDA
    largest = largest_eigenvalue(matrix, b)
    print(f"the diagonal is {diagonal:.2f}; the eigenvalues lie between {LAMBDA} and {largest:.0f}")
    runs = {
        "Jacobi": list(islice(jacobi(matrix, b, diagonal), 3)),
        "damped Jacobi": list(islice(jacobi(matrix, b, diagonal, 1.8 * diagonal / largest), STEPS)),
        "steepest descent": list(islice(descend(matrix, b, conjugate=False), STEPS)),
        "CG": list(islice(descend(matrix, b, conjugate=True), STEPS)),
        "preconditioned CG": [solve(steps) for steps in range(1, STEPS // 2 + 1)],
    }
    solution = solve(STEPS)
    errors = {
        name: [np.linalg.norm(x - solution) / np.linalg.norm(solution) for x in images]
        for name, images in runs.items()
    }
    for name, curve in errors.items():
        print(f"{name}: error {curve[-1]:.2g} after {len(curve)} steps")
    assert errors["preconditioned CG"][-1] < errors["CG"][-1] < errors["steepest descent"][-1] < 1
    assert errors["Jacobi"][-1] > 1

    figure, axes = plt.subplots(figsize=(6.4, 3.8), dpi=90, layout="constrained")
    for name, curve in errors.items():
        axes.semilogy([1, *curve], label=name)
    axes.set(xlabel="step", ylabel="distance from the solution", xlim=(0, STEPS), ylim=(1e-4, 30))
    figure.legend(ncols=3, loc="outside upper center")
    figure.savefig(folder / "cg_errors.png")

    figure, panels = plt.subplots(1, 4, figsize=(9.6, 2.7), dpi=72, layout="constrained")
    for panel, (name, images) in zip(panels, list(runs.items())[1:], strict=True):
        panel.imshow(np.abs(images[11]).T, cmap="gray", vmin=0, vmax=0.6)
        panel.set(title=name, xticks=[], yticks=[])
    figure.savefig(folder / "cg_images.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Opens a scan and reconstructs it. Usage: reconstruct_a_scan.py OUTPUT_FOLDER"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import lanewise as lw


def error(image: NDArray[np.complex64], truth: NDArray[np.complex64]) -> float:
    """Of the magnitudes, after scaling: estimated maps fix neither the phase nor the gain."""
    found, expected = np.abs(image), np.abs(truth)
    found *= np.vdot(found, expected) / np.vdot(found, found)
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def main(folder: Path) -> None:
    # A stand-in for the scanner: eight coils, and a quarter of the spokes that the image needs.
    simulated = lw.mri.simulate((128, 128), "radial", acceleration=4, noise=0.01)
    assert simulated.traj is not None
    lw.io.write(folder / "kspace.cfl", simulated.kspace, "kspace")
    lw.io.write(folder / "traj.cfl", simulated.traj, "trajectory")

    dataset = lw.io.read_dataset(folder / "kspace.cfl", folder / "traj.cfl")
    frame = dataset.frames[0]
    assert frame.traj is not None
    print(f"k-space {frame.kspace.shape}, trajectory {frame.traj.shape}")

    gridded = lw.mri.reconstruct(dataset, method="gridding")
    solved = lw.mri.reconstruct(dataset)
    assert solved.maps is not None
    lw.io.write(folder / "image.nii.gz", solved.image, layout=solved.layout)
    errors = error(gridded.image, simulated.image), error(solved.image, simulated.image)
    print(f"error {errors[0]:.3f} by gridding, {errors[1]:.3f} after {solved.iterations} iterations of CG")

    exact = lw.mri.reconstruct(dataset, iterations=solved.iterations, exact=True)
    change = np.linalg.norm(exact.image - solved.image) / np.linalg.norm(exact.image)
    print(f"the exact sum changes the image by {change:.1e}")
    assert errors[1] < errors[0]
    assert change < 1e-2

    figure, (spokes, *panels) = plt.subplots(1, 4, figsize=(9.6, 2.7), dpi=72, layout="constrained")
    spokes.plot(frame.traj[:, [0, -1], 0].T, frame.traj[:, [0, -1], 1].T, color="black", linewidth=0.4)
    spokes.set(title=f"{len(frame.traj)} spokes", aspect="equal")
    pictures = {"one coil's map": solved.maps[0], "gridding": gridded.image, "CG": solved.image}
    for panel, (title, picture) in zip(panels, pictures.items(), strict=True):
        magnitude = np.abs(picture).T
        panel.imshow(magnitude, cmap="gray", vmax=magnitude.max() * (1 if "map" in title else 0.5))
        panel.set(title=title, xticks=[], yticks=[])
    figure.savefig(folder / "scan.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

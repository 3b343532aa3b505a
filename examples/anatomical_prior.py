"""The experiment of Stone, Haldar and others (2008). Usage: anatomical_prior.py OUTPUT_FOLDER"""

import sys
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import lanewise as lw

SHAPE = (128, 128, 128)
SAMPLES = 284_592
NOISE = 0.05


def main(folder: Path) -> None:
    # Every other sample of a spoke, since the simulator reads each one out twice oversampled.
    scan = lw.mri.simulate(SHAPE, coils=1, shots=2224, noise=NOISE)
    assert scan.traj is not None
    kspace = scan.kspace[:, :, ::2].reshape(1, -1)[:, :SAMPLES]
    traj = scan.traj[:, ::2].reshape(-1, 3)[:SAMPLES]
    truth = np.abs(scan.image)
    # The same edges under another contrast, as a second scan of the subject would give.
    reference = np.sqrt(truth)

    methods = {
        "gridding": lambda: lw.mri.reconstruct(kspace, traj, SHAPE, method="gridding"),
        "l2": lambda: lw.mri.reconstruct(kspace, traj, SHAPE, iterations=20),
        "anatomical": lambda: lw.mri.reconstruct(kspace, traj, SHAPE, reg="anatomical", reference=reference),
    }
    pictures, errors = {"truth": truth}, {}
    for name, method in methods.items():
        start = time.perf_counter()
        result = method()
        seconds = time.perf_counter() - start
        image = np.abs(result.image)
        errors[name] = np.linalg.norm(image - truth) / np.linalg.norm(truth)
        pictures[f"{name}: {errors[name]:.0%}"] = image
        effort = f"{result.iterations} iterations, {seconds:.2f} s on {result.device}"
        print(f"{name}: error {errors[name]:.1%}, λ {result.lam:.3g}, {effort}")
    assert errors["anatomical"] < min(0.12, errors["l2"] / 2, errors["gridding"] / 3)

    figure, panels = plt.subplots(1, 4, figsize=(9.6, 2.7), dpi=72, layout="constrained")
    for panel, (title, picture) in zip(panels, pictures.items(), strict=True):
        panel.imshow(picture[:, :, 48].T, cmap="gray", vmin=0, vmax=0.5)
        panel.set(title=title, xticks=[], yticks=[])
    figure.savefig(folder / "anatomical.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

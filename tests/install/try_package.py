"""Checks an installed package against what its command made of the same samples."""

import os
import sys
from pathlib import Path

import numpy as np

import lanewise as lw

package = Path(lw.__file__).parent
assert package.is_relative_to(sys.prefix)
assert (package / "py.typed").exists()
assert (package / "_core.pyi").exists()

os.chdir(sys.argv[1])
image = lw.mri.reconstruct(lw.io.read_dataset("scan.h5")).image
assert np.abs(image).max() > 0
np.testing.assert_allclose(image, np.load("image.npy"), atol=1e-3 * np.abs(image).max())
for name in ("signal.npz", "signal.mat"):
    np.testing.assert_array_equal(lw.io.read_array(name), np.arange(12).reshape(3, 4))

scan = lw.mri.simulate((128, 128), "radial")
found, truth = np.abs(lw.mri.reconstruct(scan.kspace, scan.traj).image), np.abs(scan.image)
assert np.vdot(found, truth) > 0.99 * np.linalg.norm(found) * np.linalg.norm(truth)

if "--bundled" in sys.argv:
    mapped = {Path(line.split()[-1]) for line in Path("/proc/self/maps").read_text().splitlines()}
    for name in ("libfmt", "libgomp", "libhdf5", "libmatio", "libpng", "libpugixml", "libzip"):
        copies = [path for path in mapped if path.name.startswith(name)]
        assert copies, name
        assert all(path.is_relative_to(package.parent.resolve()) for path in copies), copies

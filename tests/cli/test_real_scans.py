"""Each scan reconstructs from its files as they are, with default settings, to about what BART gets."""

import os
from pathlib import Path

import numpy as np
import pytest
from command_line import ROOT, magnitude_error, read_cfl, run

DATA = Path(os.environ.get("LANEWISE_DATA", ROOT.parent / "shared/data")).resolve() / "mri"


@pytest.mark.parametrize(
    ("name", "kspace", "trajectory", "bound"),
    [
        ("radial_phantom", "kMB1_top_SP69.cfl", "traj.cfl", 0.25),
        ("spiral_brain_3d", "ksp.cfl", "traj.cfl", 0.1),
        ("cartesian_brain", "cartesian_ksp.npy", None, 0.1),
        ("ismrmrd_spiral", "signals_spiralout_clean_slc30.h5", None, 0.05),
    ],
)
def test_agrees_with_bart(name, kspace, trajectory, bound):
    folder = DATA / name
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent; set LANEWISE_DATA")
    run("recon", folder / kspace, *(["-t", folder / trajectory] if trajectory else []), "-o", "x.npy")
    assert magnitude_error(np.load("x.npy"), read_cfl(folder / "ref").squeeze()) < bound

"""Each scan reconstructs from its files as they are, with default settings, to about what BART gets."""

import os
from pathlib import Path

import nibabel
import numpy as np
import pytest
from command_line import ROOT, magnitude_error, read_cfl, run

DATA = Path(os.environ.get("LANEWISE_DATA", ROOT.parent / "shared/data")).resolve() / "mri"


def folder_of(name):
    if not (DATA / name).is_dir():
        pytest.skip(f"{DATA / name} is absent; set LANEWISE_DATA")
    return DATA / name


@pytest.mark.parametrize(
    ("name", "arguments", "bound"),
    [
        ("radial_phantom", "kMB1_top_SP69.cfl -t traj.cfl", 0.25),
        ("spiral_brain_3d", "ksp.cfl -t traj.cfl", 0.1),
        ("cartesian_brain", "cartesian_ksp.npy", 0.1),
        ("ismrmrd_spiral", "signals_spiralout_clean_slc30.h5", 0.05),
        ("siemens_gre", "gre.dat", 0.06),
        (
            "spiral_phantom_b0",
            "acrph_noncart_ksp.mat -t ktraj_noncart.npy --traj-units 1/m --fov 0.384",
            0.15,
        ),
    ],
)
def test_agrees_with_bart(name, arguments, bound):
    run("recon", *arguments.split(), "-o", Path("x.npy").absolute(), cwd=folder_of(name))
    assert magnitude_error(np.load("x.npy"), read_cfl(DATA / name / "ref").squeeze()) < bound


def test_the_air_in_a_scanned_phantom_is_at_the_top():
    """It lay on the table as a supine patient does, so the top is anterior."""
    run("recon", folder_of("siemens_gre") / "gre.dat", "-o", "x.nii.gz")
    image = nibabel.as_closest_canonical(nibabel.load("x.nii.gz"))
    assert image.header.get_zooms() == (1.25, 1.25, 4)
    beside_middle = image.get_fdata()[55:70, :, 0]
    assert beside_middle[:, 149:154].mean() < 0.3 * beside_middle[:, 14:19].mean()

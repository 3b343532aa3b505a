import h5py
import nibabel
import numpy as np
import pytest
from command_line import centred_fft, magnitude_error, noise, refusal, relative_error, run, table
from ismrmrd_files import space
from phantoms import coil_maps, oversampled, phantom

HEADER = f"""<?xml version="1.0"?><ismrmrdHeader xmlns="http://www.ismrm.org/ISMRMRD"><encoding>
    {space("encodedSpace", (64, 37, 1), (280, 161.4, 4.5))}{space("reconSpace", (32, 32, 1), (140, 140, 3))}
    <trajectory>cartesian</trajectory></encoding></ismrmrdHeader>"""


def write_fastmri(kspace, header=HEADER):
    with h5py.File("scan.h5", "w") as file:
        file["kspace"] = kspace.astype(np.complex64)
        file["ismrmrd_header"] = header
        file.attrs["patient_id"] = "0123456789abcdef"


@pytest.mark.parametrize(
    ("coils", "header"), [((3,), HEADER), ((), np.bytes_(HEADER))], ids=["multi", "single"]
)
def test_gridding_gives_the_collections_own_images(coils, header):
    images = noise(2, *coils, 64, 38)
    write_fastmri(centred_fft(images), header)
    run("recon", "scan.h5", "--method", "gridding", "-o", "x.npy", "-o", "x.nii")
    expected = np.linalg.norm(images.reshape(2, -1, 64, 38), axis=1)[:, 16:48, 3:35]
    assert relative_error(np.load("x.npy"), expected) < 1e-5
    assert nibabel.load("x.nii").header.get_zooms() == pytest.approx((280 / 64, 161.4 / 38, 4.5))
    facts = run("info", "scan.h5").stdout
    assert (table(facts)["format"], table(facts)["slices"]) == ("fastMRI", "2")
    assert "0123456789abcdef" not in facts


def test_a_masked_scan_is_unfolded():
    image = phantom(32, 38)
    lines = np.arange(38)
    mask = (lines % 2 == 1) | (np.abs(lines - 19) < 8)
    write_fastmri(np.stack([centred_fft(oversampled(coil_maps(6, 32, 38) * image)) * mask] * 3))
    run("recon", "scan.h5", "-o", "x.npy")
    assert magnitude_error(np.load("x.npy"), np.stack([image[:, 3:35]] * 3)) < 0.03


def test_other_shapes_are_refused():
    write_fastmri(noise(2, 2, 2, 8, 8))
    assert "kspace is 2 x 2 x 2 x 8 x 8; expected" in refusal("info", "scan.h5")
    with h5py.File("scan.h5", "w") as file:
        file.create_dataset("kspace", (1000, 1000, 1000, 1000), np.complex64, chunks=True)
    assert "claims to be 1000 x" in refusal("recon", "scan.h5", "-o", "x.npy")
